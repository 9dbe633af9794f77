#pragma once

#include <initializer_list>
#include <span>

#include "core/math.hpp"
#include "tenon/view.hpp"

namespace tenon {

inline constexpr int max_loop_operands = 6;

/// One loop of a nest: its length, and how many elements each operand moves per step.
struct LoopAxis {
  int64_t size;
  int64_t strides[max_loop_operands];
};

/// The fewest nested loops that walk several tensors together. Plain data, so that any device can follow it.
///
/// `axes[0]` is the innermost loop. There are always at least two, so a plan can be read as planes of rows; only that
/// padding has size 1. An operand's stride is 0 where it is broadcast, or, for an output, reduced.
struct LoopPlan {
  int rank;
  int64_t offsets[max_loop_operands];  ///< Each operand's first element, in elements from its data pointer.
  LoopAxis axes[max_rank];
};

/// Whether NumPy's rule stretches `from` to `to`.
bool broadcasts_to(const Dims& from, const Dims& to);

/// Plans a walk over `shape`, which is not empty and which every operand broadcasts to.
///
/// The walk ascends through the memory of the first operand; where that one is broadcast, later ones decide. A null
/// operand keeps its place and never moves.
LoopPlan plan_loops(const Dims& shape, std::span<const Layout* const> operands);
inline LoopPlan plan_loops(const Dims& shape, std::initializer_list<const Layout*> operands) {
  return plan_loops(shape, std::span(operands.begin(), operands.size()));
}

/// The same for loops that are given by their strides, in any order.
LoopPlan plan_loops(std::span<const LoopAxis> axes);

/// The loop that takes `step` of the steps of `axis` at a time. Its last step may reach past the end.
LoopAxis in_steps_of(LoopAxis axis, int64_t step);

/// The axis along which `operand` takes its shortest steps, other than none. Ties go to the innermost.
int fastest_axis(const LoopPlan& plan, int operand);

/// Moves loop `from` inward to place `to`, keeping the order of the others.
void move_inward(LoopPlan& plan, int from, int to);

/// As `plan_loops`, but the walk keeps the row-major order of `shape`.
LoopPlan plan_row_major(const Dims& shape, std::initializer_list<const Layout*> operands);

/// The number of steps of the loops from `first_axis` outward.
int64_t loop_count(const LoopPlan& plan, int first_axis = 0);

/// A position in the loops of a plan from `first_axis` outward.
class LoopCursor {
 public:
  /// Starts `position` steps into the walk.
  LoopCursor(const LoopPlan& plan, int first_axis, int64_t position) : plan_(plan), first_axis_(first_axis) {
    for (int operand = 0; operand < max_loop_operands; ++operand) offsets_[operand] = plan.offsets[operand];
    for (int axis = first_axis; position > 0 && axis < plan.rank; ++axis) {
      move(axis, position % plan.axes[axis].size);
      position /= plan.axes[axis].size;
    }
  }

  int64_t offset(int operand) const { return offsets_[operand]; }
  int64_t coordinate(int axis) const { return coordinates_[axis]; }

  /// Takes one step. After the last it wraps around to the first.
  void next() {
    for (int axis = first_axis_; axis < plan_.rank; ++axis) {
      if (coordinates_[axis] + 1 < plan_.axes[axis].size) return move(axis, 1);
      move(axis, -coordinates_[axis]);
    }
  }

 private:
  void move(int axis, int64_t steps) {
    coordinates_[axis] += steps;
    for (int operand = 0; operand < max_loop_operands; ++operand) {
      offsets_[operand] += steps * plan_.axes[axis].strides[operand];
    }
  }

  const LoopPlan& plan_;
  int first_axis_;
  int64_t offsets_[max_loop_operands];
  int64_t coordinates_[max_rank] = {};
};

}  // namespace tenon
