#include "cpu/getitem_positions.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "core/threads.hpp"
#include "cpu/copy.hpp"
#include "cpu/getitem_mask.hpp"
#include "cpu/kernels.hpp"
#include "tenon/detail/fail.hpp"

namespace tenon::cpu {
namespace {

// Keys that are found only to be checked pass through a buffer of this many, in L1.
constexpr int64_t checked_keys = 1024;

bool is_mask(const Selector& selector) { return selector.type == Type::boolean; }

/// Calls `visit(size, stride)` for each axis of the table that `selector` addresses.
template <class Visit>
void for_each_table_axis(const Selector& selector, Visit visit) {
  if (!is_mask(selector)) return visit(selector.limit, selector.stride);
  for (int axis = 0; axis < selector.walk.rank; ++axis) {
    visit(selector.walk.axes[axis].size, selector.walk.axes[axis].strides[Selector::table_operand]);
  }
}

/// Cuts `count` steps of a walk, from `begin`, into planes, and calls `visit(plane, steps_before_it)` on each.
template <class Visit>
void for_each_plane(const LoopPlan& walk, int64_t begin, int64_t count, Visit visit) {
  const int64_t width = walk.axes[0].size;
  const int64_t column_stride = walk.axes[0].strides[0];
  if (begin + count <= width) return visit(PositionPlane{1, count, begin * column_stride, 0, column_stride}, 0);

  const int64_t height = walk.axes[1].size;
  const int64_t row_stride = walk.axes[1].strides[0];
  LoopCursor outer(walk, 2, begin / width / height);
  int64_t row = begin / width % height;
  int64_t column = begin % width;
  for (int64_t done = 0; done < count;) {
    const int64_t columns = min(width - column, count - done);
    const int64_t rows = columns < width ? 1 : min(height - row, (count - done) / width);
    const int64_t first = outer.offset(0) + row * row_stride + column * column_stride;
    visit(PositionPlane{rows, columns, first, row_stride, column_stride}, done);
    done += rows * columns;
    column = 0;
    row = (row + rows) % height;
    if (row == 0) outer.next();
  }
}

}  // namespace

Positions::Positions(const GetitemProblem& problem, const Context& context)
    : problem_(problem), kernels_(kernels().getitem) {
  number_rows();
  list_masks(context);
  check(problem.errors == nullptr ? 0 : problem.used, context);
  if (problem.errors == nullptr && faulty_ != 0) refuse(__builtin_ctz(faulty_));
}

void Positions::number_rows() {
  for (int i = 0; i < problem_.selector_count; ++i) {
    for_each_table_axis(problem_.selectors[i],
                        [&](int64_t /*size*/, int64_t stride) { unit_ = std::gcd(unit_, stride); });
  }
  unit_ = max(unit_, 1);
  for (int i = 0; i < problem_.selector_count; ++i) {
    const Selector& selector = problem_.selectors[i];
    if (is_mask(selector)) continue;
    const int64_t weight = selector.stride / unit_;
    const int64_t reach = (selector.limit - 1) * weight;
    sources_[i] = {.rule = {selector.data, selector.length, selector.limit, weight},
                   .add = selector.type == Type::i32 ? kernels_.add_i32 : kernels_.add_i64,
                   .walk = &selector.walk};
    first_key_ -= min(reach, 0);
    key_count_ += std::abs(reach);
    row_count_ *= selector.limit;
  }
  origin_ = -first_key_ * unit_;
}

// Each mask becomes a vector of indices, along the block's last axis, into the span of the table that it covers.
void Positions::list_masks(const Context& context) {
  const int64_t wanted = problem_.last_axis;
  bool last_axis_explained = !problem_.masks_set_last_axis || wanted == 1;
  int last_mask = 0;
  const auto miscounted = [&](int selector, int64_t count) {
    detail::require(problem_.errors != nullptr, problem_.name, "the mask that is tensor ", selector,
                    " of the subscript has ", count, " true elements but the shapes ask for ", wanted);
    faulty_ |= 1U << selector;
  };

  int64_t* keys = nullptr;
  for (int i = 0; i < problem_.selector_count; ++i) {
    const Selector& mask = problem_.selectors[i];
    if (!is_mask(mask)) continue;
    int64_t first_key = 0;
    int64_t span = 1;
    for_each_table_axis(mask, [&](int64_t size, int64_t stride) {
      const int64_t reach = (size - 1) * (stride / unit_);
      first_key -= min(reach, 0);
      span += std::abs(reach);
      row_count_ *= size;
    });
    origin_ -= first_key * unit_;
    key_count_ += span - 1;

    const int64_t capacity = problem_.positions > 0 ? wanted : 0;
    keys = scratch_.take<int64_t>(capacity);
    const int64_t count = list_true(mask, first_key, unit_, capacity, keys, context);
    if (count != wanted && count != 1) miscounted(i, count);
    if (count < capacity) std::fill(keys + count, keys + capacity, count == 1 ? keys[0] : -1);
    last_axis_explained = last_axis_explained || count != 1;
    last_mask = i;

    const Layout list(Type::i64, {capacity});
    mask_walk_ = plan_row_major({problem_.positions / max(wanted, 1), capacity}, {&list});
    sources_[i] = {.rule = {keys, 0, span, 1}, .add = kernels_.add_i64, .walk = &mask_walk_};
  }
  if (last_axis_explained) return;
  miscounted(last_mask, 1);
  if (problem_.positions > 0) std::fill(keys + 1, keys + wanted, -1);
}

void Positions::check(int64_t begin, const Context& context) const {
  const int64_t count = problem_.positions - begin;
  if (count == 0) return;
  parallel_for(threads_for(context, count / 4 * problem_.selector_count), count, [&](int64_t first, int64_t last) {
    int64_t keys[checked_keys];
    for (int64_t i = first; i < last; i += checked_keys) find_keys(begin + i, min(checked_keys, last - i), keys);
  });
}

void Positions::refuse(int selector) const {
  const Selector& indices = problem_.selectors[selector];
  LoopCursor cursor(indices.walk, 0, 0);
  for (int64_t position = 0;; ++position, cursor.next()) {
    const int64_t index = indices.type == Type::i32 ? static_cast<const std::int32_t*>(indices.data)[cursor.offset(0)]
                                                    : static_cast<const int64_t*>(indices.data)[cursor.offset(0)];
    const int64_t wrapped = index < 0 ? index + indices.length : index;
    if (0 <= wrapped && wrapped < indices.limit) continue;
    detail::fail(ErrorKind::index_out_of_range, problem_.name, "index ", index, ", at position ", position,
                 " of the subscript's tensor ", selector, ", is out of range for an axis of length ", indices.limit);
  }
}

bool Positions::find_keys(int64_t begin, int64_t count, int64_t* keys) const {
  const bool from_zero = first_key_ == 0 && problem_.selector_count > 0;
  if (!from_zero) std::fill_n(keys, count, first_key_);
  unsigned faulty = 0;
  for (int i = 0; i < problem_.selector_count; ++i) {
    const Source& source = sources_[i];
    for_each_plane(*source.walk, begin, count, [&](const PositionPlane& plane, int64_t done) {
      if (!source.add(source.rule, plane, from_zero && i == 0, keys + done)) faulty |= 1U << i;
    });
  }
  if ((faulty & ~faulty_.load(std::memory_order_relaxed)) != 0) faulty_ |= faulty;
  return faulty == 0;
}

void Positions::find_places(int64_t begin, int64_t count, int64_t* places) const {
  for_each_plane(problem_.places, begin, count,
                 [&](const PositionPlane& plane, int64_t done) { kernels_.enumerate(plane, places + done); });
}

std::span<const std::byte> Positions::indices_of(int64_t begin, int64_t count) const {
  if (problem_.selector_count != 1) return {};
  const LoopAxis& run = sources_[0].walk->axes[0];
  if (run.strides[0] != 1 || begin + count > run.size) return {};
  const int64_t size = sources_[0].add == kernels_.add_i32 ? sizeof(std::int32_t) : sizeof(int64_t);
  return {static_cast<const std::byte*>(sources_[0].rule.data) + begin * size, static_cast<std::size_t>(count * size)};
}

int64_t Positions::move_packed(PackedKernel kernel, const RowPairs& strip, int64_t begin, int64_t end) const {
  const bool dense_rows = strip.width == 1 || (strip.table_column == 1 && strip.picked_column == 1);
  const bool packed =
      dense_rows && strip.unit == strip.width && places_are_even() && problem_.places.axes[0].strides[0] == strip.width;
  if (!packed || (strip.lookahead > 0 && strip.width > PackedPairs::max_prefetched_width)) return begin;
  const std::span<const std::byte> indices = indices_of(begin, end - begin);
  if (indices.empty() || sources_[0].rule.weight != 1) return begin;
  return begin + kernel({.count = end - begin,
                         .indices = indices.data(),
                         .index_type = sources_[0].add == kernels_.add_i32 ? Type::i32 : Type::i64,
                         .rows = sources_[0].rule.limit,
                         .width = strip.width,
                         .table = strip.table,
                         .picked = advance(strip.picked, even_place_bytes(begin)),
                         .lookahead = strip.lookahead});
}

void Positions::report() const {
  for (int i = 0; i < problem_.selector_count; ++i) {
    if ((faulty_ >> i & 1) == 0) continue;
    void* const flag = advance(problem_.errors, i * problem_.error_stride * size_of(problem_.error_type));
    fill(View(flag, Layout(problem_.error_type, {})), -1, {});
  }
}

}  // namespace tenon::cpu
