#include "cpu/matrix_operands.hpp"

#include <bit>
#include <cstdlib>

namespace tenon::cpu {
namespace {

// Packing an operand for alignment or locality alone pays once it is read for this many rows or columns of the other.
constexpr int64_t uses_to_align = 48;
constexpr int64_t uses_to_transpose = 128;
// Up to this many rows, widening a packed `b` in each strip costs less than a pass of its own.
constexpr int64_t uses_to_widen = 24;
// A `b` that spans no more elements than this stays in L1 whatever its strides.
constexpr int64_t small_span = 4096;

bool packs_a(const MatrixProduct& p, const MatrixPlan& plan, int64_t columns) {
  if (p.a.type != plan.arithmetic.a_type || !plan.arithmetic.groups(p.a, p.depth)) return true;
  if (plan.form == MatrixPlan::tiles) return std::abs(p.a.column) > line_words && columns > uses_to_transpose;
  return p.a.column != 1 || (columns > uses_to_align && !starts_lines(p.rows == 1 ? AnyMatrix{p.a.data} : p.a));
}

bool packs_b(const MatrixProduct& p, const MatrixPlan& plan, int64_t rows) {
  const Arithmetic& arithmetic = plan.arithmetic;
  const bool wide = p.b.type == arithmetic.b_type;
  if (!wide && arithmetic.widening == nullptr) return true;
  if (plan.form == MatrixPlan::dots) return p.b.row != 1 || !arithmetic.groups(p.b.transposed(), p.depth);
  if (p.b_panel != 0) return p.b.column != arithmetic.group() || (!wide && rows > uses_to_widen);
  if (arithmetic.group() > 1 || p.b.column != 1) return true;
  const bool is_one_panel = p.b.row == p.columns && p.columns <= plan.kernels.tile.columns;
  return rows > plan.kernels.tile.rows && !(wide && (is_one_panel || std::abs(p.b.row) * p.depth <= small_span));
}

}  // namespace

BlockOperands::BlockOperands(const MatrixProduct& product, const MatrixPlan& plan, int64_t rows, int64_t columns,
                             const BlockSize& most, detail::Scratch& scratch)
    : product_(product), plan_(plan), packs_b_(packs_b(product, plan, rows)) {
  const bool dots = plan.form == MatrixPlan::dots;
  const bool widens = !packs_b_ && product.b.type != plan.arithmetic.b_type;
  const WordKernels& forms = widens ? *plan.arithmetic.widening : *plan.arithmetic.kernels;
  kernel = dots ? forms.multiply_dots : forms.multiply_tiles;

  if (packs_a(product, plan, columns))
    packed_a_ = scratch.take<Word>(most.repeats * most.rows * spread_stride(most.words));
  if (packs_b_ || (!dots && (widens || !plan.kernels.reads_ragged_edges))) {
    // A panel of bf16 pairs is unzipped two rows at a time, hence the extra one.
    packed_b_words_ =
        dots ? most.columns * spread_stride(most.words) : round_up(most.columns, line_words) * (most.words + 1);
    packed_b_ = scratch.take<Word>(most.repeats * packed_b_words_);
  }
}

void BlockOperands::find_a(Block& block, const Place& place, bool is_new) const {
  AnyMatrix a = place.a_of(product_);
  if (packed_a_ == nullptr) {
    block.a = words_in_place(a, plan_.arithmetic);
    return;
  }
  const Packer packer(plan_.arithmetic, plan_.arithmetic.a_type, plan_.kernels);
  const Matrix<Word> packed = {packed_a_, spread_stride(block.depth), 1};
  for (int64_t i = 0; is_new && i < block.repeats.count; ++i, a.data = advance(a.data, block.repeats.a)) {
    packer.pack(block.rows, place.depth.size, a, packed.from(i * block.rows, 0));
  }
  block.a = words_of(packed);
  block.repeats.a = block.rows * block.a.row;
}

void BlockOperands::find_b(Block& block, const Place& place, bool is_new) const {
  if (plan_.form == MatrixPlan::tiles) return find_panels(block, place, is_new);
  AnyMatrix lines = place.b_of(product_).transposed();
  if (!packs_b_) {
    block.b = words_in_place(lines, plan_.arithmetic).transposed();
    return;
  }
  const Packer packer(plan_.arithmetic, plan_.arithmetic.b_type, plan_.kernels);
  const Matrix<Word> packed = {packed_b_, spread_stride(block.depth), 1};
  for (int64_t i = 0; is_new && i < block.repeats.count; ++i, lines.data = advance(lines.data, block.repeats.b)) {
    packer.pack(block.columns, place.depth.size, lines, packed.from(i * block.columns, 0));
  }
  block.b = words_of(packed).transposed();
  block.repeats.b = block.columns * block.b.column;
}

void BlockOperands::find_panels(Block& block, const Place& place, bool is_new) const {
  const Arithmetic& arithmetic = plan_.arithmetic;
  const MatrixKernels& kernels = plan_.kernels;
  const AnyMatrix b = place.b_of(product_);
  const bool came_packed = product_.b_panel != 0;
  const int64_t width = kernels.tile.columns;
  const int64_t whole = block.columns & -width;
  const int64_t edge = block.columns - whole;
  const int64_t panel_bytes = (came_packed ? product_.b_panel : width * b.column) * size_of(b.type);
  const int64_t repeat_bytes = block.repeats.b;
  const auto panel_at = [&](int64_t column) {
    return advance(b.data, (column >> std::countr_zero<uint64_t>(width)) * panel_bytes);
  };
  block.b = words_in_place(b.transposed(), arithmetic).transposed();
  block.b_panel = panel_bytes;
  block.b_edge = {static_cast<const std::byte*>(panel_at(whole)), block.b.row, block.b.column};
  block.repeats.b_edge = repeat_bytes;
  if (packed_b_ == nullptr) return;

  const Packer packer(arithmetic, arithmetic.b_type, kernels);
  const auto pack_panel = [&](int64_t first, int64_t columns, int64_t padded) {
    for (int64_t i = 0; i < block.repeats.count; ++i) {
      const AnyMatrix from = {advance(panel_at(first), i * repeat_bytes), b.row, b.column, b.type};
      Word* const to = packed_b_ + i * packed_b_words_ + first * block.depth;
      if (came_packed) {
        packer.widen_panel(padded, place.depth.size, from, to);
      } else {
        packer.pack(columns, place.depth.size, from.transposed(), {to, 1, padded});
      }
    }
  };
  // Contiguous rows of f32 are left for the first strip to pack, which costs less than a pass of their own.
  const bool has_f32_rows = b.type == Type::f32 && arithmetic.format == WordFormat::f32 && b.column == 1;
  if (packs_b_ && is_new && has_f32_rows && block.rows >= kernels.least_packing_rows && block.repeats.count == 1) {
    block.packed_b = packed_b_;
  } else if (packs_b_) {
    for (int64_t first = 0; is_new && first < whole; first += width) pack_panel(first, width, width);
    block.b = words_of({packed_b_, width, 1});
    block.b_panel = width * block.depth * word_bytes;
    block.repeats.b = packed_b_words_ * word_bytes;
  }
  const int64_t padded = (edge + kernels.lanes - 1) & -kernels.lanes;
  if (edge > 0 && (packs_b_ || b.type != arithmetic.b_type || (!came_packed && edge < padded))) {
    if (is_new) pack_panel(whole, edge, padded);
    block.b_edge = words_of({packed_b_ + whole * block.depth, padded, 1});
    block.repeats.b_edge = packed_b_words_ * word_bytes;
  }
}

}  // namespace tenon::cpu
