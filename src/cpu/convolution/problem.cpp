#include "cpu/convolution/problem.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace tenon::cpu {
namespace {

// Both round a numerator of either sign.
int64_t floor_of(int64_t value, int64_t divisor) {
  if (divisor == 1) return value;
  return value >= 0 ? value / divisor : -divide_up(-value, divisor);
}
int64_t ceiling_of(int64_t value, int64_t divisor) { return -floor_of(-value, divisor); }

/// The i in [0, count) for which `start + i * step` is in [0, limit).
Range inside(int64_t start, int64_t step, int64_t count, int64_t limit) {
  const int64_t first = min(max(ceiling_of(-start, step), 0), count);
  return {first, max(min(ceiling_of(limit - start, step), count) - first, 0)};
}

}  // namespace

Image image_of(const ConstView& tensor, int rank) {
  const auto stride = [&](int axis) {
    axis -= rank - tensor.rank();
    return axis < 0 || tensor.shape()[axis] == 1 ? 0 : tensor.strides()[axis];
  };
  Image image = {const_cast<void*>(tensor.data()), {stride(0)}, stride(1), tensor.type()};
  for (int axis = 2; axis < rank; ++axis) image.along[image_axes - rank + axis] = stride(axis);
  return image;
}

Image channels_last(void* data, Type type, const Box& box, int64_t pixel) {
  Image image = {data, {}, 1, type};
  for (int axis = image_axes - 1; axis >= 0; pixel *= box[axis--].size) image.along[axis] = pixel;
  return image;
}

PixelRuns runs_of(const Box& box, const Image* images, int count, bool any_axis) {
  PixelRuns runs = {{}, image_axes - 1, 1};
  for (int axis = 0; axis < image_axes; ++axis) runs.starts[axis] = {0, box[axis].size};
  while (any_axis && runs.axis > 0 && box[runs.axis].size == 1) --runs.axis;
  for (int axis = runs.axis; axis >= 0; --axis) {
    const auto continues = [&](const Image& image) {
      return image.along[axis] == runs.length * image.along[runs.axis];
    };
    if (box[axis].size > 1 && !std::all_of(images, images + count, continues)) break;
    runs.length *= std::exchange(runs.starts[axis].size, 1);
  }
  return runs;
}

Phase phase_of(const Sweep& sweep, bool transposed, int64_t first) {
  if (!transposed) return {sweep, 0, 1, 0, 1};
  const int64_t common = std::gcd(sweep.stride, sweep.dilation);
  const int64_t tap_step = sweep.stride / common;
  // The taps run backwards, so that their reads ascend.
  int64_t last = sweep.taps - 1;
  const auto offset = [&] { return first + sweep.padding - last * sweep.dilation; };
  while (last >= 0 && offset() % sweep.stride != 0) last = sweep.taps - last < tap_step ? last - 1 : -1;
  const Sweep part = {.reads = sweep.reads,
                      .writes = divide_up(sweep.writes - first, sweep.stride),
                      .taps = last < 0 ? 0 : last / tap_step + 1,
                      .dilation = sweep.dilation / common,
                      .padding = -offset() / sweep.stride};
  return {part, first, sweep.stride, max(last, 0), -tap_step};
}

Range taps_inside(const Sweep& sweep, int64_t p) {
  return inside(p * sweep.stride - sweep.padding, sweep.dilation, sweep.taps, sweep.reads);
}

Range positions_inside(const Sweep& sweep, int64_t tap) {
  return inside(tap * sweep.dilation - sweep.padding, sweep.stride, sweep.writes, sweep.reads);
}

Range reach_of(const Sweep& sweep, bool transposed, Range positions, Range taps) {
  const int64_t last = positions.begin + positions.size - 1;
  const int64_t near = taps.begin * sweep.dilation - sweep.padding;
  const int64_t far = near + (taps.size - 1) * sweep.dilation;
  const int64_t low =
      transposed ? ceiling_of(positions.begin - far, sweep.stride) : positions.begin * sweep.stride + near;
  const int64_t high = transposed ? floor_of(last - near, sweep.stride) : last * sweep.stride + far;
  const int64_t begin = min(max(low, 0), sweep.reads);
  return {begin, max(min(high + 1, sweep.reads) - begin, 0)};
}

int64_t largest_reach(const Sweep& sweep, bool transposed, int64_t positions, int64_t taps) {
  const int64_t span = (taps - 1) * sweep.dilation;
  const int64_t steps = positions - 1;
  return min(sweep.reads, 1 + (transposed ? (steps + span) / sweep.stride : steps * sweep.stride + span));
}

}  // namespace tenon::cpu
