#include "cpu/window_lanes.hpp"

#include "cpu/kernels.hpp"

namespace tenon::cpu {
namespace {

/// One channel at one position of an output row.
struct Element {
  const Taps* taps;
  Range sources;  ///< From its first tap to its last, in elements of a source row.
};
using Row = std::span<const Element>;

/// The first elements of a row that make one group.
struct Cut {
  int64_t count = 0;
  Range sources = {0, 0};
  int64_t tap_count = 0;
};

/// As many as fill the lanes and read at most `reach` neighbouring elements; always at least one.
Cut first_cut(Row row, int64_t lanes, int64_t reach) {
  Cut cut;
  for (; cut.count < min(lanes, std::ssize(row)); ++cut.count) {
    const Element& next = row[cut.count];
    if (next.taps->count == 0) continue;
    const Range so_far = cut.tap_count > 0 ? cut.sources : next.sources;
    const int64_t begin = min(so_far.begin, next.sources.begin);
    const int64_t size = max(so_far.begin + so_far.size, next.sources.begin + next.sources.size) - begin;
    if (size > reach && cut.tap_count > 0) break;
    cut.sources = {begin, size};
    cut.tap_count = max(cut.tap_count, next.taps->count);
  }
  return cut;
}

int64_t count_cuts(Row row, int64_t lanes, int64_t reach) {
  int64_t count = 0;
  for (; !row.empty(); ++count) row = row.subspan(first_cut(row, lanes, reach).count);
  return count;
}

LaneGroup make_group(const WindowPlan& plan, Row row, const Cut& cut, int64_t first_output, detail::Scratch& scratch) {
  const AxisTaps& axis = plan.axes[2];
  const int64_t room = max(cut.tap_count, 1);
  auto* const lane_taps = scratch.take<LaneTap>(room);
  std::fill_n(lane_taps, room, LaneTap{});
  LaneGroup group = {{}, {first_output, cut.count}, cut.sources, lane_taps, cut.tap_count};
  std::fill_n(group.divisor, most_lanes, 1.0F);
  for (int64_t lane = 0; lane < cut.count; ++lane) {
    const Taps taps = *row[lane].taps;
    if (taps.count == 0) continue;
    const int64_t first = row[lane].sources.begin - cut.sources.begin;
    group.divisor[lane] = taps.divisor;
    for (int64_t k = 0; k < cut.tap_count; ++k) {
      const int64_t own = min(k, taps.count - 1);
      lane_taps[k].source[lane] = static_cast<int32_t>(first + own * axis.source_step * plan.interleaved);
      lane_taps[k].number[lane] = static_cast<int32_t>(taps.number + own * axis.number_step);
      lane_taps[k].weight[lane] = own == k ? taps.weights[k * axis.weight_step] : 0;
    }
  }
  return group;
}

}  // namespace

std::span<const LaneGroup> lane_groups(const WindowPlan& plan, Range outputs, detail::Scratch& scratch) {
  const AxisTaps& axis = plan.axes[2];
  const int64_t turns = plan.interleaved;
  auto* const elements = scratch.take<Element>(outputs.size * turns);
  for (int64_t x = 0; x < outputs.size; ++x) {
    const Taps& taps = axis.of[outputs.begin + x];
    const int64_t size = (taps.count - 1) * axis.source_step * turns + 1;
    for (int64_t turn = 0; turn < turns; ++turn)
      elements[x * turns + turn] = {&taps, {taps.first * turns + turn, size}};
  }

  // Groups that read one vector are cheaper, unless there are more of them.
  const Row row(elements, outputs.size * turns);
  const int64_t lanes = kernels().window.lanes;
  const int64_t count = count_cuts(row, lanes, 2 * lanes);
  const int64_t reach = count_cuts(row, lanes, lanes) == count ? lanes : 2 * lanes;

  const std::span groups(scratch.take<LaneGroup>(count), count);
  int64_t done = 0;
  for (LaneGroup& group : groups) {
    Cut cut = first_cut(row.subspan(done), lanes, reach);
    if (cut.tap_count == 0) cut.sources.begin = sources_of(axis, outputs).begin * turns;  // Within a staged source.
    group = make_group(plan, row.subspan(done), cut, outputs.begin * turns + done, scratch);
    done += cut.count;
  }
  return groups;
}

}  // namespace tenon::cpu
