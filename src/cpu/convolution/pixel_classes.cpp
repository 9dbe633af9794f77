#include "cpu/convolution/pixel_classes.hpp"

namespace tenon::cpu {
namespace {

/// Replaces `list`, which has `count` offsets, by `times` copies of it that are `step` apart. Returns their number.
template <class Offsets>
int64_t repeat(Offsets* list, int64_t count, int64_t times, Offsets step) {
  const auto [first, second] = step;
  for (int64_t i = count; i < count * times; ++i) {
    const auto [x, y] = list[i - count];
    list[i] = {x + first, y + second};
  }
  return count * times;
}

}  // namespace

PixelClasses::PixelClasses(const Convolution& convolution, const Box& most_pixels, const Box& most_taps,
                           detail::Scratch& scratch)
    : convolution_(convolution) {
  for (int axis = 0; axis < image_axes; ++axis) segments_[axis] = scratch.take<Segment>(most_pixels[axis].size);
  rows_ = scratch.take<RowOffsets>(most_pixels.count());
  classes_ = scratch.take<PixelClass>(most_pixels.count());
  pairs_ = scratch.take<PairOffsets>(most_pixels.count() * most_taps.count());
}

std::span<const PixelClass> PixelClasses::sort(const Box& block, const Box& taps, const Box& window,
                                               const OperandStrides& strides) {
  Box choices;
  for (int axis = 0; axis < image_axes; ++axis) {
    choices[axis] = {0, cut_axis(axis, block[axis], taps[axis], window[axis].begin, strides)};
  }
  PixelClass* end = classes_;
  RowOffsets* rows = rows_;
  PairOffsets* pairs = pairs_;
  for_each_pixel(choices, [&](const Box& choice) {
    *rows = {};
    *pairs = {};
    for (int axis = 0; axis < image_axes; ++axis) {
      const Segment& segment = segments_[axis][choice[axis].begin];
      *rows = {rows->a + segment.first_row.a, rows->c + segment.first_row.c};
      *pairs = {pairs->a + segment.first_pair.a, pairs->b + segment.first_pair.b};
    }
    int64_t row_count = 1;
    int64_t pair_count = 1;
    int64_t joined = 1;
    for (int axis = image_axes - 1; axis >= 0; --axis) {
      const Segment& segment = segments_[axis][choice[axis].begin];
      row_count = repeat(rows, row_count, segment.positions, segment.row_step);
      if (axis == image_axes - 1 && segment.taps > 1 && strides.a_tap != 0 && segment.pair_step.a == strides.a_tap &&
          segment.pair_step.b == strides.b_tap) {
        joined = segment.taps;
      } else {
        pair_count = repeat(pairs, pair_count, segment.taps, segment.pair_step);
      }
    }
    if (pair_count == 0) {
      for (RowOffsets& row : std::span(rows, row_count)) row.a = 0;  // It may lie outside `src`.
    }
    *end++ = {{rows, rows + row_count}, {pairs, pairs + pair_count}, joined};
    rows += row_count;
    pairs += pair_count;
  });
  return {classes_, end};
}

int64_t PixelClasses::cut_axis(int axis, Range positions, Range taps, int64_t origin, const OperandStrides& strides) {
  const bool transposed = convolution_.transposed;
  const int64_t a = strides.a[axis];
  const int64_t b = strides.b[axis];
  const int64_t c = strides.c[axis];
  Sweep whole = convolution_.sweeps[axis];
  whole.writes = positions.begin + positions.size;
  whole.taps = taps.size;
  whole.padding -= taps.begin * whole.dilation;

  Segment* end = segments_[axis];
  for (int64_t i = 0; i < min(count_phases(whole, transposed), positions.size); ++i) {
    const Phase phase = phase_of(whole, transposed, positions.begin + i);
    const Sweep& sweep = phase.sweep;
    for (int64_t p = transposed ? 0 : positions.begin, next = 0; p < sweep.writes; p = next) {
      const Range inside = taps_inside(sweep, p);
      next = p + 1;
      if (inside.size == 0) {
        while (next < sweep.writes && taps_inside(sweep, next).size == 0) ++next;
      } else {
        // Until the last tap leaves, or the one before the first enters.
        const Range stays = positions_inside(sweep, inside.begin + inside.size - 1);
        next = stays.begin + stays.size;
        if (inside.begin > 0) next = min(next, positions_inside(sweep, inside.begin - 1).begin);
      }
      const int64_t read = inside.size == 0 ? origin : p * sweep.stride + inside.begin * sweep.dilation - sweep.padding;
      *end++ = {.positions = next - p,
                .first_row = {(read - origin) * a, (phase.first + p * phase.step - positions.begin) * c},
                .row_step = {next - p > 1 && inside.size > 0 ? sweep.stride * a : 0, next - p > 1 ? phase.step * c : 0},
                .taps = inside.size,
                .first_pair = {0, inside.size > 0 ? (phase.first_tap + inside.begin * phase.tap_step) * b : 0},
                .pair_step = inside.size > 1 ? PairOffsets{sweep.dilation * a, phase.tap_step * b} : PairOffsets{}};
    }
  }
  return end - segments_[axis];
}

}  // namespace tenon::cpu
