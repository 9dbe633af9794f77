#include "core/loop_plan.hpp"

#include <cstdlib>
#include <utility>

namespace tenon {
namespace {

int64_t broadcast_stride(const Layout* layout, int axis_from_end) {
  if (layout == nullptr || axis_from_end >= layout->rank()) return 0;
  const int axis = layout->rank() - 1 - axis_from_end;
  return layout->shape()[axis] == 1 ? 0 : layout->strides()[axis];
}

LoopAxis axis_from_end(const Dims& shape, std::span<const Layout* const> operands, int from_end) {
  LoopAxis axis{.size = shape[shape.size() - 1 - from_end]};
  int operand = 0;
  for (const Layout* layout : operands) axis.strides[operand++] = broadcast_stride(layout, from_end);
  return axis;
}

bool belongs_inside(const LoopAxis& a, const LoopAxis& b) {
  for (int operand = 0; operand < max_loop_operands; ++operand) {
    const int64_t along_a = std::abs(a.strides[operand]);
    const int64_t along_b = std::abs(b.strides[operand]);
    if (along_a != 0 && along_b != 0 && along_a != along_b) return along_a < along_b;
  }
  return false;
}

bool continues(const LoopAxis& inner, const LoopAxis& outer) {
  for (int operand = 0; operand < max_loop_operands; ++operand) {
    if (inner.strides[operand] * inner.size != outer.strides[operand]) return false;
  }
  return true;
}

void reverse(LoopAxis& axis, LoopPlan& plan) {
  for (int operand = 0; operand < max_loop_operands; ++operand) {
    plan.offsets[operand] += (axis.size - 1) * axis.strides[operand];
    axis.strides[operand] = -axis.strides[operand];
  }
}

void insert_sorted(const LoopAxis& axis, LoopPlan& plan) {
  int place = plan.rank++;
  for (; place > 0 && belongs_inside(axis, plan.axes[place - 1]); --place) plan.axes[place] = plan.axes[place - 1];
  plan.axes[place] = axis;
}

void merge_axes(LoopPlan& plan) {
  int merged = 0;
  for (int axis = 0; axis < plan.rank; ++axis) {
    if (merged > 0 && continues(plan.axes[merged - 1], plan.axes[axis])) {
      plan.axes[merged - 1].size *= plan.axes[axis].size;
    } else {
      plan.axes[merged++] = plan.axes[axis];
    }
  }
  plan.rank = merged;
  while (plan.rank < 2) plan.axes[plan.rank++] = {.size = 1};
}

}  // namespace

bool broadcasts_to(const Dims& from, const Dims& to) {
  const int added = to.size() - from.size();
  if (added < 0) return false;
  for (int axis = 0; axis < from.size(); ++axis) {
    if (from[axis] != 1 && from[axis] != to[added + axis]) return false;
  }
  return true;
}

LoopPlan plan_loops(const Dims& shape, std::span<const Layout* const> operands) {
  LoopAxis axes[max_rank];
  for (int from_end = 0; from_end < shape.size(); ++from_end) axes[from_end] = axis_from_end(shape, operands, from_end);
  return plan_loops(std::span(axes, shape.size()));
}

LoopPlan plan_loops(std::span<const LoopAxis> axes) {
  LoopPlan plan;
  plan.rank = 0;
  for (int64_t& offset : plan.offsets) offset = 0;

  for (LoopAxis axis : axes) {
    if (axis.size == 1) continue;
    if (axis.strides[0] < 0) reverse(axis, plan);
    insert_sorted(axis, plan);
  }
  merge_axes(plan);
  return plan;
}

LoopPlan plan_row_major(const Dims& shape, std::initializer_list<const Layout*> operands) {
  LoopPlan plan;
  plan.rank = 0;
  for (int64_t& offset : plan.offsets) offset = 0;
  for (int from_end = 0; from_end < shape.size(); ++from_end) {
    const LoopAxis axis = axis_from_end(shape, {operands.begin(), operands.size()}, from_end);
    if (axis.size != 1) plan.axes[plan.rank++] = axis;
  }
  merge_axes(plan);
  return plan;
}

LoopAxis in_steps_of(LoopAxis axis, int64_t step) {
  if (step >= axis.size) return {.size = 1};
  axis.size = divide_up(axis.size, step);
  for (int64_t& stride : axis.strides) stride *= step;
  return axis;
}

int fastest_axis(const LoopPlan& plan, int operand) {
  const auto pace = [&](int axis) {
    const int64_t stride = plan.axes[axis].strides[operand];
    return stride == 0 ? INT64_MAX : std::abs(stride);
  };
  int fastest = 0;
  for (int axis = 1; axis < plan.rank; ++axis) {
    if (pace(axis) < pace(fastest)) fastest = axis;
  }
  return fastest;
}

void move_inward(LoopPlan& plan, int from, int to) {
  for (; from > to; --from) std::swap(plan.axes[from], plan.axes[from - 1]);
}

int64_t loop_count(const LoopPlan& plan, int first_axis) {
  int64_t count = 1;
  for (int axis = first_axis; axis < plan.rank; ++axis) count *= plan.axes[axis].size;
  return count;
}

}  // namespace tenon
