#pragma once

#include <array>
#include <span>

#include "core/matrix.hpp"
#include "cpu/epilogue.hpp"
#include "tenon/context.hpp"

namespace tenon::cpu {

/// c = steps((a - a_zero) * (b - b_zero) + addends)
///
/// Floats are summed in f32. Bytes are summed in i32, and only they have zero points and addends, which are i32 too.
struct MatrixProduct {
  int64_t rows;
  int64_t columns;
  int64_t depth;
  AnyMatrix a;  ///< rows x depth
  AnyMatrix b;  ///< depth x columns
  AnyMatrix c;  ///< rows x columns
  /// Unless 0, `b` is as `detail::Packing` has it, with this many elements from one block to the next. Its row stride
  /// is then the width of a block, and its column stride the size of a group.
  int64_t b_panel = 0;
  AnyMatrix a_zero = {};  ///< Spans `a`, and is constant along one of its axes.
  AnyMatrix b_zero = {};  ///< Spans `b`, and is constant along the depth.
  std::array<AnyMatrix, 3> addends = {};
  std::span<MatrixStep> steps = {};

  /// Every matrix has a number, and the operand of step i has `first_step + i`.
  enum Slot { a_slot, b_slot, c_slot, a_zero_slot, b_zero_slot, first_addend, first_step = first_addend + 3 };
  int slots() const { return first_step + static_cast<int>(steps.size()); }
  AnyMatrix& operator[](int slot) {
    if (slot >= first_step) return steps[slot - first_step].operand;
    if (slot >= first_addend) return addends[slot - first_addend];
    constexpr AnyMatrix MatrixProduct::*members[] = {&MatrixProduct::a, &MatrixProduct::b, &MatrixProduct::c,
                                                     &MatrixProduct::a_zero, &MatrixProduct::b_zero};
    return this->*members[slot];
  }

  /// The first element of `b` from this term and this column on. Where it is packed, they start a group and a block.
  void* b_at(int64_t term, int64_t column) const {
    return b_panel == 0 ? b.at(term, column) : advance(b.at(term, 0), column / b.row * b_panel * size_of(b.type));
  }

  bool has_addends() const {
    return addends[0].data != nullptr || addends[1].data != nullptr || addends[2].data != nullptr;
  }
  /// Whether some matrix is `c` itself, whose old values must then last until the steps run.
  bool reads_c(std::span<const MatrixStep> among) const;
  /// Moves all but `a`, `b` and `c` on to this element of the result.
  void move_fusion(int64_t row, int64_t column);
  /// Becomes c' = b' * a'.
  void transpose();
};

class Batch;
struct MatrixPlan;

/// Computes `product` for each item of `batch`, and leaves both spoiled.
void multiply(MatrixProduct& product, Batch& batch, const Context& context);
/// The same after `plan_product`.
void multiply(MatrixProduct& product, const Batch& batch, const MatrixPlan& plan, const Context& context);

}  // namespace tenon::cpu
