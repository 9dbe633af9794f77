#include "cpu/rnn/sequence.hpp"

#include "core/threads.hpp"
#include "cpu/kernels.hpp"
#include "cpu/matrix_arithmetic.hpp"
#include "cpu/rnn/workspace.hpp"

namespace tenon::cpu {
namespace {

PlaneCopy plane(int64_t rows, int64_t columns, const AnyMatrix& from, const AnyMatrix& to) {
  return {rows, columns, from.data, from.row, from.column, to.data, to.row, to.column};
}

Rows corner(Rows matrix, Piece piece) { return matrix.from(piece.rows.begin, piece.columns.begin); }
AnyMatrix corner(const AnyMatrix& matrix, Piece piece) { return matrix.from(piece.rows.begin, piece.columns.begin); }

/// Room for one piece, as a matrix of which that piece alone exists.
Rows take_piece(detail::Scratch& scratch, Piece piece) {
  return take_rows(scratch, piece.rows.size, piece.columns.size).from(-piece.rows.begin, -piece.columns.begin);
}

/// to += from, from the first element of each.
void add_rows(int64_t rows, int64_t columns, const AnyMatrix& from, Rows to) {
  kernels().matrix.add_floats(rows, columns, from.as<const Word>(), any_matrix(to).as<Word>());
}

}  // namespace

AnyMatrix last_matrix(const ConstView& view) {
  const int rank = view.rank();
  return {const_cast<void*>(view.data()), rank > 1 ? view.strides()[rank - 2] : 0, view.strides()[rank - 1],
          view.type()};
}

void copy_piece(Piece piece, const AnyMatrix& from, const AnyMatrix& to) {
  PlaneCopier(from.type, to.type)(plane(piece.rows.size, piece.columns.size, corner(from, piece), corner(to, piece)));
}

void add_piece(Piece piece, const AnyMatrix& from, Rows to) {
  if (from.type == Type::f32)
    return add_rows(piece.rows.size, piece.columns.size, corner(from, piece), corner(to, piece));
  detail::Scratch scratch;
  const AnyMatrix floats = any_matrix(take_piece(scratch, piece));
  copy_piece(piece, from, floats);
  add_piece(piece, floats, to);
}

Sequence::Sequence(const AnyMatrix& matrix, std::optional<int64_t> step_stride, const Schedule& schedule,
                   const Precision& bytes)
    : matrix_(matrix),
      step_stride_(step_stride),
      schedule_(&schedule),
      precision_{matrix.type, bytes.scale, bytes.shift},
      reader_(matrix.type, Type::f32),
      writer_(Type::f32, matrix.type) {}

Sequence::Sequence(const ConstView& view, const Schedule& schedule, const Precision& bytes)
    : Sequence(last_matrix(view), view.rank() == 3 ? std::optional(view.strides()[0]) : std::nullopt, schedule, bytes) {
  if (view.rank() == 3 && schedule.batch() == 1) matrix_.row = view.strides()[0];
}

Sequence::Sequence(Rows rows, const Schedule& schedule) : Sequence(any_matrix(rows), std::nullopt, schedule, {}) {}

Sequence Sequence::state(const ConstView& view, int64_t index, const Schedule& schedule, const Precision& bytes) {
  AnyMatrix matrix = last_matrix(view);
  const int64_t directions = view.shape()[1];
  const int64_t first = index / directions * view.strides()[0] + index % directions * view.strides()[1];
  matrix.data = advance(matrix.data, first * size_of(view.type()));
  return {matrix, 0, schedule, bytes};
}

Sequence Sequence::from_column(int64_t column) const {
  Sequence part = *this;
  if (matrix_.data != nullptr) part.matrix_ = matrix_.from(0, column);
  return part;
}

std::optional<Rows> Sequence::in_place() const {
  const bool even = !step_stride_ || (schedule_->is_full() &&
                                      (schedule_->steps() == 1 || *step_stride_ == schedule_->batch() * matrix_.row));
  if (!even || matrix_.data == nullptr || matrix_.type != Type::f32 || matrix_.column != 1) return std::nullopt;
  return Rows{static_cast<float*>(matrix_.data), matrix_.row};
}

template <class Visit>
void Sequence::for_each_run(int64_t step, Piece piece, Visit visit) const {
  if (piece.rows.size <= 0 || piece.columns.size <= 0) return;
  AnyMatrix here = matrix_.from(step_stride_ ? 0 : schedule_->first_row(step), piece.columns.begin);
  here.data = advance(here.data, step * step_stride_.value_or(0) * size_of(here.type));
  const int64_t* const samples = schedule_->samples();
  if (!step_stride_ || samples == nullptr) return visit(piece.rows, here.from(piece.rows.begin, 0));
  for (int64_t rank = piece.rows.begin; rank < piece.rows.begin + piece.rows.size; ++rank) {
    visit(Range{rank, 1}, here.from(samples[rank], 0));
  }
}

void Sequence::read(int64_t step, Piece piece, Rows to) const {
  for_each_run(step, piece, [&](Range rows, const AnyMatrix& here) {
    const Rows there = to.from(rows.begin, piece.columns.begin);
    reader_(plane(rows.size, piece.columns.size, here, any_matrix(there)));
    if (is_byte(matrix_.type)) kernels().rnn.decode(rows.size, piece.columns.size, there, precision_);
  });
}

void Sequence::write(int64_t step, Piece piece, Rows from) const {
  std::optional<detail::Scratch> scratch;
  if (is_byte(matrix_.type)) {
    const Rows encoded = take_piece(scratch.emplace(), piece);
    kernels().rnn.encode(piece.rows.size, piece.columns.size, corner(from, piece), corner(encoded, piece), precision_);
    from = encoded;
  }
  for_each_run(step, piece, [&](Range rows, const AnyMatrix& here) {
    writer_(plane(rows.size, piece.columns.size, any_matrix(from.from(rows.begin, piece.columns.begin)), here));
  });
}

void Sequence::add_to(int64_t step, Piece piece, Rows to) const {
  if (matrix_.type == Type::f32) {
    return for_each_run(step, piece, [&](Range rows, const AnyMatrix& here) {
      add_rows(rows.size, piece.columns.size, here, to.from(rows.begin, piece.columns.begin));
    });
  }
  detail::Scratch scratch;
  const Rows floats = take_piece(scratch, piece);
  read(step, piece, floats);
  add_piece(piece, any_matrix(floats), to);
}

void Sequence::store(int64_t step, Piece piece, Rows from, bool adds, const Precision& precision) const {
  if (!adds) return write(step, piece, from);
  detail::Scratch scratch;
  const Rows sums = take_piece(scratch, piece);
  read(step, piece, sums);
  add_piece(piece, any_matrix(from), sums);
  kernels().rnn.round(piece.rows.size, piece.columns.size, corner(sums, piece), precision);
  write(step, piece, sums);
}

template <class Visit>
void Sequence::for_all_steps(int64_t width, const Context& context, Visit visit) const {
  const int threads = threads_for(context, nanoseconds_to_move(2 * schedule_->rows() * width * word_bytes));
  parallel_for(threads, schedule_->steps(), [&](int64_t begin, int64_t end) {
    for (int64_t step = begin; step < end; ++step) {
      visit(step, Piece{{0, schedule_->running(step)}, {0, width}}, schedule_->first_row(step));
    }
  });
}

void Sequence::read_all(int64_t width, Rows to, const Context& context) const {
  for_all_steps(width, context, [&](int64_t step, Piece piece, int64_t row) { read(step, piece, to.from(row)); });
}

void Sequence::write_all(int64_t width, Rows from, const Context& context) const {
  for_all_steps(width, context, [&](int64_t step, Piece piece, int64_t row) { write(step, piece, from.from(row)); });
}

}  // namespace tenon::cpu
