#pragma once

#include <span>

#include "core/loop_plan.hpp"
#include "cpu/kernels/tile.hpp"

namespace tenon::cpu {

/// One tensor of a streaming operator.
struct TileOperand {
  /// Null for an output or a sum that nobody wants.
  const ConstView* view;
  Role role;
  /// The type that the kernel takes. In a tile it has at most 32 bits.
  Type type = Type::f32;
  /// Whether a sum adds to what the tensor holds.
  bool accumulate = false;
};

/// The type in which a kernel that has those two forms takes these tensors.
template <class... Layouts>
Type bf16_or_f32(const Layouts&... tensors) {
  return ((tensors.type() == Type::bf16) && ...) ? Type::bf16 : Type::f32;
}

/// The most elements that an operand's buffer holds. A few such buffers must stay in L1.
inline constexpr int64_t buffer_elements = 2048;

/// Rows of a multiple of this many elements start on a cache line, whatever their type.
inline constexpr int64_t aligned_elements = 64;

/// How far a tile reaches along the only two axes that it may cover in part.
struct TileReach {
  int64_t cut;
  int64_t outer;

  friend bool operator==(TileReach, TileReach) = default;
};

/// Cuts a streaming operator's work into tiles, by shapes, strides and types alone.
///
/// A tile is a box. One of its rows covers the axes before `cut_axis()` whole, and `row_steps()` of that axis. Further
/// rows lie either further along it or along the next axis, the outer one.
///
/// An axis is *shared* if the sums, or without any the parameters, stay put along it. Tiles that differ only along
/// shared axes form a group, and come one after another.
class Tiling {
 public:
  Tiling(const Dims& shape, std::span<const TileOperand> operands);

  const LoopAxis& axis(int index) const { return plan_.axes[index]; }
  bool shared(int index) const;
  int cut_axis() const { return cut_axis_; }
  int64_t row_steps() const { return row_steps_; }
  /// The number of elements in one step of the cut axis.
  int64_t step_elements() const { return step_elements_; }
  int64_t columns() const { return step_elements_ * row_steps_; }
  bool one_row() const { return reach_ == TileReach{row_steps_, 1}; }
  /// The reach of a tile that meets no edge.
  TileReach reach() const { return reach_; }

  /// Whether all parameters and sums have one value a row.
  bool uniform() const { return uniform_; }
  /// Whether the kernel cannot use an operand where it lies, so that it passes through a buffer.
  bool staged(int operand) const;
  /// The elements from one row of an operand to the next, where it lies.
  int64_t row_stride(int operand) const;

  /// The loops over tiles.
  const LoopPlan& tiles() const { return tiles_; }
  int64_t tiles_per_group() const { return tiles_per_group_; }
  TileReach reach_at(const LoopCursor& tile) const {
    return {min(reach_.cut, axis(cut_axis_).size - tile.coordinate(cut_loop_) * reach_.cut),
            min(reach_.outer, axis(cut_axis_ + 1).size - tile.coordinate(outer_loop_) * reach_.outer)};
  }

 private:
  bool pair_transposed_axes();
  void choose_plain_row(bool transposing);
  void choose_expanded_row();
  bool expansion_pays() const;
  void choose_rows(bool transposing);
  void order_tiles();

  bool per_element(int operand) const;
  bool contiguous(int operand) const;
  bool rows_are_uniform() const;

  std::span<const TileOperand> operands_;
  LoopPlan plan_;
  int64_t count_;
  int cut_axis_ = 0;
  int64_t step_elements_ = 1;
  int64_t row_steps_ = 1;
  TileReach reach_ = {};
  bool uniform_ = false;

  LoopPlan tiles_;
  int64_t tiles_per_group_ = 1;
  int cut_loop_ = 0;
  int outer_loop_ = 0;
};

}  // namespace tenon::cpu
