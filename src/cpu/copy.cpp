#include "cpu/copy.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <tuple>

#include "core/loop_plan.hpp"
#include "core/memory.hpp"
#include "core/overlap.hpp"
#include "core/threads.hpp"
#include "cpu/kernels.hpp"

namespace tenon::cpu {
namespace {

enum Operand { dst_operand, src_operand };

// A thread's piece of work is a box: large enough to hide the cost of starting it, and small enough to stay in L2.
constexpr int64_t box_elements = 16384;
// Tensors that total this much are likely to come from memory. Only then does prefetching the next box pay.
constexpr int64_t least_prefetched_bytes = int64_t{6} << 20;
// Smaller planes cost more to start than to move: those of rows, and the dearer ones to transpose.
constexpr int64_t least_plane_elements = 512;
constexpr int64_t least_transposed_elements = 64;
// Shorter rows are gathered before they are converted.
constexpr int64_t least_converted_columns = 16;
// A strided conversion passes through two buffers of this many elements, which must stay in L1.
constexpr int64_t staged_elements = 2048;
// Staged pieces are at least this wide where the plane is, so that transposing them fills registers.
constexpr int64_t staged_columns = 64;

int longest_axis(const LoopPlan& plan, int first) {
  return static_cast<int>(std::ranges::max_element(plan.axes + first, plan.axes + plan.rank, {}, &LoopAxis::size) -
                          plan.axes);
}

/// Puts first the two axes that the kernels should see, and returns how many rows they should see at once.
///
/// Those are the fastest axes of the two sides, unless they make a tiny plane. Longer ones then take their place, and
/// since several planes now share each cache line, they go in pieces that stay in L1.
int64_t choose_plane(LoopPlan& plan) {
  const int fastest = fastest_axis(plan, src_operand);
  const bool transposing = fastest > 0 && plan.axes[0].strides[src_operand] != 0;
  if (transposing) move_inward(plan, fastest, 1);
  const int64_t least = transposing ? least_transposed_elements : least_plane_elements;
  const auto tiny = [&] { return plan.rank > 2 && plan.axes[0].size * plan.axes[1].size < least; };
  if (!tiny()) return plan.axes[1].size;

  move_inward(plan, longest_axis(plan, 1), 1);
  if (LoopAxis& other = plan.axes[longest_axis(plan, 2)]; transposing && tiny() && other.size > plan.axes[0].size) {
    std::swap(plan.axes[0], other);
  }
  return max(staged_elements / (plan.axes[0].size * loop_count(plan, 2)), divide_up(least, plan.axes[0].size));
}

/// How far a box reaches along each axis. It grows on whichever side has the shorter runs in memory.
Dims choose_box(const LoopPlan& plan) {
  Dims box;
  int order[2][max_rank] = {};  // Each side's axes, fastest first.
  for (int axis = 0; axis < plan.rank; ++axis) {
    box.push_back(1);
    order[dst_operand][axis] = order[src_operand][axis] = axis;
  }
  std::ranges::sort(order[src_operand], order[src_operand] + plan.rank, {}, [&](int axis) {
    const int64_t stride = plan.axes[axis].strides[src_operand];
    return std::pair(stride == 0 ? INT64_MAX : std::abs(stride), axis);
  });

  for (int64_t elements = 1; elements < box_elements;) {
    int64_t shortest = INT64_MAX;
    int next = 0;
    for (const int* side : order) {
      int64_t run = box[*side];
      while (box[*side] == plan.axes[*side].size) run *= box[*++side];
      if (run < shortest) std::tie(shortest, next) = std::pair(run, *side);
    }
    // No sliver is left over.
    const int64_t reach = 3 * box[next] >= plan.axes[next].size ? plan.axes[next].size : 2 * box[next];
    elements = (elements >> std::countr_zero(static_cast<std::uint64_t>(box[next]))) * reach;
    box[next] = reach;
  }
  return box;
}

/// If the innermost run is one aligned word on both sides, makes that word the element. Returns the elements' type.
///
/// The pairs and quadruples of a packed layout then move by a plain transpose.
Type widen_elements(LoopPlan& plan, Type type, const void* src, const void* dst) {
  const int64_t group = plan.axes[0].size;
  const int64_t bytes = group * size_of(type);
  if (bytes != 2 && bytes != 4 && bytes != 8) return type;
  for (const Operand side : {dst_operand, src_operand}) {
    const auto address = reinterpret_cast<std::intptr_t>(side == src_operand ? src : dst);
    if (plan.axes[0].strides[side] != 1 || address % bytes != 0 || plan.offsets[side] % group != 0) return type;
    for (int axis = 1; axis < plan.rank; ++axis) {
      if (plan.axes[axis].strides[side] % group != 0) return type;
    }
  }
  for (int axis = 1; axis < plan.rank; ++axis) {
    for (int64_t& stride : plan.axes[axis].strides) stride /= group;
  }
  LoopPlan wide = plan_loops(std::span(plan.axes + 1, plan.rank - 1));
  for (const Operand side : {dst_operand, src_operand}) wide.offsets[side] += plan.offsets[side] / group;
  plan = wide;
  return bytes == 2 ? Type::bf16 : bytes == 4 ? Type::i32 : Type::i64;
}

/// Copies box by box, from as many threads as pay.
void copy_boxes(const LoopPlan& plan, Type src_type, const void* src, Type dst_type, void* dst,
                const Context& context) {
  const PlaneCopier copier(src_type, dst_type);
  const int64_t src_size = size_of(src_type);
  const int64_t dst_size = size_of(dst_type);
  const auto src_at = [&](int64_t offset) { return advance(src, offset * src_size); };
  const auto dst_at = [&](int64_t offset) { return advance(dst, offset * dst_size); };
  if (loop_count(plan) <= box_elements) {
    return copier(std::span(plan.axes, plan.rank), src_at(plan.offsets[src_operand]),
                  dst_at(plan.offsets[dst_operand]));
  }

  const Dims box = choose_box(plan);
  LoopPlan boxes = plan;
  for (int axis = 0; axis < plan.rank; ++axis) boxes.axes[axis] = in_steps_of(plan.axes[axis], box[axis]);
  const int64_t bytes = loop_count(plan) * (src_size + dst_size);
  parallel_for(threads_for(context, nanoseconds_to_move(bytes)), loop_count(boxes), [&](int64_t begin, int64_t end) {
    LoopPlan inside = plan;
    LoopCursor cursor(boxes, 0, begin);
    for (int64_t i = begin; i < end; ++i) {
      for (int axis = 0; axis < plan.rank; ++axis) {
        inside.axes[axis].size = min(box[axis], plan.axes[axis].size - cursor.coordinate(axis) * box[axis]);
      }
      const int64_t from = cursor.offset(src_operand);
      const int64_t to = cursor.offset(dst_operand);
      cursor.next();
      const bool prefetching = bytes >= least_prefetched_bytes && i + 1 < end;
      copier(std::span(inside.axes, plan.rank), src_at(from), dst_at(to),
             prefetching ? cursor.offset(src_operand) - from : 0, prefetching ? cursor.offset(dst_operand) - to : 0);
    }
  });
}

}  // namespace

PlaneCopier::PlaneCopier(Type from, Type to)
    : src_size_(size_of(from)),
      dst_size_(size_of(to)),
      move_src_(kernels().copy.move(src_size_)),
      move_dst_(kernels().copy.move(dst_size_)),
      convert_(from == to ? nullptr : kernels().copy.convert(from, to)) {}

void PlaneCopier::operator()(const PlaneCopy& plane) const {
  if (plane.rows == 0 || plane.columns == 0) return;
  if (convert_ == nullptr) return move_src_(plane);
  const bool long_rows = plane.columns >= least_converted_columns || plane.rows == 1;
  if (plane.src_column == 1 && plane.dst_column == 1 && long_rows) return convert_(plane);

  const int64_t columns = min(plane.columns, max(staged_elements / plane.rows / staged_columns, 1) * staged_columns);
  const int64_t rows = staged_elements / columns;
  for (int64_t row = 0; row < plane.rows; row += rows) {
    for (int64_t column = 0; column < plane.columns; column += columns) {
      PlaneCopy piece = plane;
      piece.rows = min(rows, plane.rows - row);
      piece.columns = min(columns, plane.columns - column);
      piece.src = advance(plane.src, (row * plane.src_row + column * plane.src_column) * src_size_);
      piece.dst = advance(plane.dst, (row * plane.dst_row + column * plane.dst_column) * dst_size_);
      convert_staged(piece);
    }
  }
}

void PlaneCopier::operator()(std::span<const LoopAxis> axes, const void* src, void* dst, int64_t src_ahead,
                             int64_t dst_ahead) const {
  LoopPlan plan = plan_loops(axes);
  const int64_t rows_at_once = choose_plane(plan);
  const LoopAxis& columns = plan.axes[0];
  const LoopAxis& rows = plan.axes[1];
  LoopCursor plane(plan, 2, 0);
  for (int64_t row = 0; row < rows.size; row += rows_at_once) {
    const auto offset = [&](Operand side) { return plane.offset(side) + row * rows.strides[side]; };
    for (int64_t left = loop_count(plan, 2); left > 0; --left, plane.next()) {
      (*this)({
          .rows = min(rows_at_once, rows.size - row),
          .columns = columns.size,
          .src = advance(src, offset(src_operand) * src_size_),
          .src_row = rows.strides[src_operand],
          .src_column = columns.strides[src_operand],
          .dst = advance(dst, offset(dst_operand) * dst_size_),
          .dst_row = rows.strides[dst_operand],
          .dst_column = columns.strides[dst_operand],
          .src_ahead = src_ahead,
          .dst_ahead = dst_ahead,
      });
    }
  }
}

void PlaneCopier::convert_staged(const PlaneCopy& plane) const {
  alignas(cache_line) int64_t gathered[staged_elements];
  alignas(cache_line) int64_t converted[staged_elements];
  const auto [rows, columns, src, src_row, src_column, dst, dst_row, dst_column, src_ahead, dst_ahead] = plane;
  const bool src_dense = src_column == 1 && (src_row == columns || rows == 1);
  if (!src_dense) move_src_({rows, columns, src, src_row, src_column, gathered, columns, 1, src_ahead, 0});
  const void* const from = src_dense ? src : gathered;
  if (dst_column == 1 && dst_row != columns && columns >= least_converted_columns) {
    return convert_({rows, columns, from, columns, 1, dst, dst_row, 1});
  }
  const bool dst_dense = dst_column == 1 && (dst_row == columns || rows == 1);
  convert_({1, rows * columns, from, 0, 1, dst_dense ? dst : converted, 0, 1});
  if (!dst_dense) move_dst_({rows, columns, converted, columns, 1, dst, dst_row, dst_column, 0, dst_ahead});
}

void copy(const ConstView& src, const View& dst, const Context& context) {
  if (dst.count() == 0 || (src.type() == dst.type() && coincide(src, dst))) return;
  LoopPlan plan = plan_loops(dst.shape(), {&dst, &src});
  if (src.type() != dst.type()) return copy_boxes(plan, src.type(), src.data(), dst.type(), dst.data(), context);
  const Type type = widen_elements(plan, src.type(), src.data(), dst.data());
  copy_boxes(plan, type, src.data(), type, dst.data(), context);
}

void fill(const View& dst, double value, const Context& context) {
  int64_t element = 0;
  PlaneCopier(Type::f64, dst.type())({1, 1, &value, 0, 1, &element, 0, 1});
  copy(ConstView(&element, Layout(dst.type(), {})), dst, context);
}

}  // namespace tenon::cpu
