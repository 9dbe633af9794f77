#include "cuda/rows.cuh"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "cuda/cub.hpp"
#include "tenon/copy.hpp"

namespace tenon::cuda {
namespace {

struct MarkJob {
  const std::uint8_t* mask;
  Walk<2> walk;
  int64_t* marks;
};

TENON_KERNEL mark_kernel(const __grid_constant__ MarkJob job) {
  const int64_t i = item_index();
  if (i < job.walk.count()) job.marks[i] = job.mask[job.walk.locate(i).offsets[Selector::own_operand]] != 0 ? 1 : 0;
}

/// How many true elements each mask has, in device memory.
struct MaskTotals {
  int count;
  const int64_t* of[max_rank];
};

struct MaskJob {
  const int64_t* ranks;  ///< How many elements are true up to and including each; null for an empty mask.
  Walk<2> walk;
  MaskTotals totals;
  bool masks_set_last_axis;
  int64_t last_axis;
  int64_t positions;
  Flag flag;
  int64_t* resolved;
};

TENON_KERNEL mask_kernel(const __grid_constant__ MaskJob job) {
  const int64_t total = job.ranks != nullptr ? job.ranks[job.walk.count() - 1] : 0;
  bool axis_is_set = !job.masks_set_last_axis;
  for (int i = 0; i < job.totals.count; ++i) axis_is_set = axis_is_set || *job.totals.of[i] == job.last_axis;
  const bool broadcasts = total == 1 && axis_is_set;

  const int64_t position = item_index();
  if (position == 0 && total != job.last_axis && !broadcasts) job.flag.raise();
  if (position >= job.positions) return;

  const int64_t wanted = broadcasts ? 0 : position % job.last_axis;
  int64_t shift = no_row;
  if (wanted < total) {
    int64_t low = 0;
    for (int64_t high = job.walk.count() - 1; low < high;) {
      const int64_t middle = (low + high) / 2;
      job.ranks[middle] > wanted ? high = middle : low = middle + 1;
    }
    shift = job.walk.locate(low).offsets[Selector::table_operand];
  }
  job.resolved[position] = combine(job.resolved[position], shift);
}

struct FindJob {
  RowFinder finder;
  int64_t first;
  int64_t end;
  int64_t* rows;  ///< Null if the positions are only checked.
};

TENON_KERNEL find_kernel(const __grid_constant__ FindJob job) {
  const int64_t position = job.first + item_index();
  if (position >= job.end) return;
  const int64_t row = job.finder.row(position);
  if (job.rows != nullptr) job.rows[position] = row;
}

Flag flag_of(const GetitemProblem& problem, int selector) {
  if (problem.errors == nullptr) return {};
  const int64_t size = size_of(problem.error_type);
  Flag flag{advance(problem.errors, selector * problem.error_stride * size), size, 0};
  tenon::fill(View(&flag.minus_one, Layout(problem.error_type, {})), -1);
  return flag;
}

bool is_mask(const Selector& selector) { return selector.type == Type::boolean; }

std::span<const Selector> selectors_of(const GetitemProblem& problem) {
  return {problem.selectors, problem.selectors + problem.selector_count};
}

const int64_t* rank_true_elements(const Selector& mask, detail::DeviceScratch& scratch, const Context& context) {
  const Walk<2> walk(mask.walk);
  auto* const ranks = scratch.take<int64_t>(walk.count());
  launch_for_each(mark_kernel, walk.count(), {static_cast<const std::uint8_t*>(mask.data), walk, ranks}, context);
  running_sums(ranks, walk.count(), scratch, context);
  return ranks;
}

void resolve_masks(const GetitemProblem& problem, int64_t* resolved, detail::DeviceScratch& scratch,
                   const Context& context) {
  const int64_t* ranks[max_rank] = {};
  MaskTotals totals{};
  for (int i = 0; i < problem.selector_count; ++i) {
    const Selector& mask = problem.selectors[i];
    if (!is_mask(mask) || loop_count(mask.walk) == 0) continue;
    ranks[i] = rank_true_elements(mask, scratch, context);
    totals.of[totals.count++] = ranks[i] + loop_count(mask.walk) - 1;
  }
  for (int i = 0; i < problem.selector_count; ++i) {
    if (!is_mask(problem.selectors[i])) continue;
    const Walk<2> walk = ranks[i] != nullptr ? Walk<2>(problem.selectors[i].walk) : Walk<2>();
    const MaskJob job{
        ranks[i], walk, totals, problem.masks_set_last_axis, problem.last_axis, problem.positions, flag_of(problem, i),
        resolved};
    launch_for_each(mask_kernel, max(problem.positions, 1), job, context);
  }
}

/// Calls `visit(steps, stride)` for each way in which a selector can move a row.
template <class Visit>
void for_each_movement(const GetitemProblem& problem, Visit visit) {
  for (const Selector& selector : selectors_of(problem)) {
    if (!is_mask(selector)) {
      visit(selector.limit - 1, selector.stride);
      continue;
    }
    for (const LoopAxis& axis : std::span(selector.walk.axes, selector.walk.rank)) {
      visit(axis.size - 1, axis.strides[Selector::table_operand]);
    }
  }
}

}  // namespace

RowFinder prepare_rows(const GetitemProblem& problem, detail::DeviceScratch& scratch, const Context& context) {
  const auto selectors = selectors_of(problem);
  const int64_t masks = std::count_if(selectors.begin(), selectors.end(), is_mask);
  int64_t* resolved = nullptr;
  if (masks > 0 || problem.selector_count > RowFinder::most_indices)
    resolved = scratch.take<int64_t>(problem.positions);

  RowFinder finder{};
  if (masks > 0) {
    check(cudaMemsetAsync(resolved, 0, problem.positions * sizeof(int64_t), stream_of(context)), "clearing scratch");
    resolve_masks(problem, resolved, scratch, context);
    finder.resolved = resolved;
  }
  if (problem.positions == 0) return finder;

  for (int i = 0; i < problem.selector_count; ++i) {
    const Selector& index = selectors[i];
    if (is_mask(index)) continue;
    if (finder.index_count == RowFinder::most_indices) {
      launch_for_each(find_kernel, problem.positions, {finder, 0, problem.positions, resolved}, context);
      finder = {resolved};
    }
    finder.indices[finder.index_count++] = {
        index.data,   index.type == Type::i64, Walk<1>(index.walk), index.length, index.limit,
        index.stride, flag_of(problem, i)};
  }
  if (problem.errors != nullptr) {
    launch_for_each(find_kernel, problem.positions - problem.used, {finder, problem.used, problem.positions, nullptr},
                    context);
  }
  return finder;
}

RowRange row_range(const GetitemProblem& problem) {
  int64_t lowest = 0;
  int64_t highest = 0;
  int64_t unit = 0;
  for_each_movement(problem, [&](int64_t steps, int64_t stride) {
    if (steps <= 0) return;
    (stride < 0 ? lowest : highest) += steps * stride;
    unit = std::gcd(unit, stride);
  });
  return {lowest, max(unit, 1), (highest - lowest) / max(unit, 1) + 1};
}

int64_t row_access_width(const GetitemProblem& problem) {
  const int64_t size = size_of(problem.type);
  int64_t strides = 0;
  for_each_movement(problem, [&](int64_t /*steps*/, int64_t stride) { strides |= stride; });
  for (const LoopAxis& axis : std::span(problem.places.axes, problem.places.rank)) strides |= axis.strides[0];
  const int64_t most = power_of_two_in(strides, widest_access / size);
  return min(access_width(problem.row, GetitemProblem::table_operand, problem.table, size, most),
             access_width(problem.row, GetitemProblem::picked_operand, problem.picked, size, most));
}

Items::Items(const GetitemProblem& problem, int64_t rows, int64_t packets)
    : rows_are_fast_(std::abs(problem.places.axes[0].strides[0]) <
                     std::abs(problem.row.axes[0].strides[GetitemProblem::picked_operand])),
      fast_count_(rows_are_fast_ ? rows : packets),
      count_(rows * packets) {}

Walk<2> row_walk(const GetitemProblem& problem, int64_t width) {
  LoopPlan row = problem.row;
  row.axes[0] = in_steps_of(row.axes[0], width);
  return Walk<2>(row);
}

}  // namespace tenon::cuda
