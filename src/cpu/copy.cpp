#include "cpu/copy.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/loop_plan.hpp"
#include "core/memory.hpp"
#include "core/overlap.hpp"
#include "core/threads.hpp"
#include "cpu/kernels.hpp"

namespace tenon::cpu {
namespace {

enum Operand { dst_operand, src_operand };

// One piece of work: large enough to hide the cost of a call, and small enough to share evenly.
constexpr int64_t tile_elements = 16384;
// A transposing tile reads from this many cache lines at once, which must stay in L1.
constexpr int64_t transposed_columns = 64;
// A strided conversion passes through two buffers of this many elements, which must stay in L1.
constexpr int64_t staged_elements = 1024;

/// Makes the source's fastest axis the plan's second. Returns whether that is faster than the first.
bool pair_fastest_axes(LoopPlan& plan) {
  const int fastest = fastest_axis(plan, src_operand);
  if (fastest == 0 || plan.axes[0].strides[src_operand] == 0) return false;
  move_inward(plan, fastest, 1);
  return true;
}

}  // namespace

PlaneCopier::PlaneCopier(Type from, Type to)
    : src_size_(size_of(from)),
      dst_size_(size_of(to)),
      move_src_(kernels().copy.move(src_size_)),
      move_dst_(kernels().copy.move(dst_size_)),
      convert_(from == to ? nullptr : kernels().copy.convert(from, to)) {}

void PlaneCopier::operator()(const PlaneCopy& plane) const {
  if (convert_ == nullptr) return move_src_(plane);
  if (plane.src_column == 1 && plane.dst_column == 1) return convert_(plane);

  const int64_t columns = min(plane.columns, plane.rows == 1 ? staged_elements : transposed_columns);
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

void PlaneCopier::operator()(std::span<const LoopAxis> axes, const void* src, void* dst) const {
  LoopPlan plan = plan_loops(axes);
  pair_fastest_axes(plan);
  const LoopAxis& columns = plan.axes[0];
  const LoopAxis& rows = plan.axes[1];
  LoopCursor plane(plan, 2, 0);
  for (int64_t left = loop_count(plan, 2); left > 0; --left, plane.next()) {
    (*this)({rows.size, columns.size, advance(src, plane.offset(src_operand) * src_size_), rows.strides[src_operand],
             columns.strides[src_operand], advance(dst, plane.offset(dst_operand) * dst_size_),
             rows.strides[dst_operand], columns.strides[dst_operand]});
  }
}

void PlaneCopier::convert_staged(const PlaneCopy& plane) const {
  alignas(cache_line) int64_t gathered[staged_elements];
  alignas(cache_line) int64_t converted[staged_elements];
  const auto [rows, columns, src, src_row, src_column, dst, dst_row, dst_column] = plane;
  move_src_({rows, columns, src, src_row, src_column, gathered, columns, 1});
  convert_({1, rows * columns, gathered, 0, 1, converted, 0, 1});
  move_dst_({rows, columns, converted, columns, 1, dst, dst_row, dst_column});
}

void copy(const ConstView& src, const View& dst, const Context& context) {
  if (dst.count() == 0 || (src.type() == dst.type() && coincide(src, dst))) return;
  LoopPlan plan = plan_loops(dst.shape(), {&dst, &src});
  const bool transposing = pair_fastest_axes(plan);

  const LoopAxis columns = plan.axes[0];
  const LoopAxis rows = plan.axes[1];
  const int64_t tile_columns = min(columns.size, transposing ? transposed_columns : tile_elements);
  const int64_t tile_rows = min(rows.size, tile_elements / tile_columns);
  plan.axes[0] = in_steps_of(columns, tile_columns);
  plan.axes[1] = in_steps_of(rows, tile_rows);

  const PlaneCopier copy_plane(src.type(), dst.type());
  const int64_t src_size = size_of(src.type());
  const int64_t dst_size = size_of(dst.type());
  const int threads = threads_for(context, nanoseconds_to_move(dst.count() * (src_size + dst_size)));
  parallel_for(threads, loop_count(plan), [&](int64_t begin, int64_t end) {
    LoopCursor tile(plan, 0, begin);
    for (int64_t i = begin; i < end; ++i, tile.next()) {
      copy_plane({
          .rows = min(tile_rows, rows.size - tile.coordinate(1) * tile_rows),
          .columns = min(tile_columns, columns.size - tile.coordinate(0) * tile_columns),
          .src = advance(src.data(), tile.offset(src_operand) * src_size),
          .src_row = rows.strides[src_operand],
          .src_column = columns.strides[src_operand],
          .dst = advance(dst.data(), tile.offset(dst_operand) * dst_size),
          .dst_row = rows.strides[dst_operand],
          .dst_column = columns.strides[dst_operand],
      });
    }
  });
}

void fill(const View& dst, double value, const Context& context) {
  int64_t element = 0;
  PlaneCopier(Type::f64, dst.type())({1, 1, &value, 0, 1, &element, 0, 1});
  copy(ConstView(&element, Layout(dst.type(), {})), dst, context);
}

}  // namespace tenon::cpu
