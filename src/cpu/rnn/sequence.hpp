#pragma once

#include "cpu/copy.hpp"
#include "cpu/kernels/rnn.hpp"
#include "cpu/rnn/schedule.hpp"

namespace tenon::cpu {

inline AnyMatrix any_matrix(Rows rows) { return {rows.data, rows.stride, 1, Type::f32}; }

/// The last two axes of `view`, at the first place on the others.
AnyMatrix last_matrix(const ConstView& view);

// Each works on one piece of both matrices.

/// to = from
void copy_piece(Piece piece, const AnyMatrix& from, const AnyMatrix& to);
/// to += from
void add_piece(Piece piece, const AnyMatrix& from, Rows to);

/// A sequence or a state of any type and layout, which the driver reads and writes as f32, a piece at a time.
///
/// In a piece, row i is the sample of rank i. The matrix on the driver's side has the same rows and columns.
class Sequence {
 public:
  /// A user's sequence. `bytes` says what those stand for.
  Sequence(const ConstView& view, const Schedule& schedule, const Precision& bytes = {});
  /// One of the driver's own.
  Sequence(Rows rows, const Schedule& schedule);
  /// The state of one layer and direction, as a sequence whose steps all coincide.
  static Sequence state(const ConstView& view, int64_t index, const Schedule& schedule, const Precision& bytes = {});

  Sequence from_column(int64_t column) const;

  /// All its rows, if they are packed f32 at an even stride.
  std::optional<Rows> in_place() const;

  void read(int64_t step, Piece piece, Rows to) const;
  void write(int64_t step, Piece piece, Rows from) const;
  /// to += this
  void add_to(int64_t step, Piece piece, Rows to) const;
  /// this = (adds ? this : 0) + from. A sum is rounded to `precision` even if this is f32.
  void store(int64_t step, Piece piece, Rows from, bool adds, const Precision& precision = {}) const;

  // These move the first `width` columns of all steps, on several threads.
  void read_all(int64_t width, Rows to, const Context& context) const;
  void write_all(int64_t width, Rows from, const Context& context) const;

 private:
  Sequence(const AnyMatrix& matrix, std::optional<int64_t> step_stride, const Schedule& schedule,
           const Precision& bytes);

  /// Calls `visit(rows, here)` for runs of a piece's rows that are evenly spaced. `here` starts at the run.
  template <class Visit>
  void for_each_run(int64_t step, Piece piece, Visit visit) const;

  /// Calls `visit(step, piece, first_row)` for every step.
  template <class Visit>
  void for_all_steps(int64_t width, const Context& context, Visit visit) const;

  AnyMatrix matrix_;
  std::optional<int64_t> step_stride_;  // Absent if it is packed.
  const Schedule* schedule_;
  Precision precision_;
  PlaneCopier reader_;
  PlaneCopier writer_;
};

}  // namespace tenon::cpu
