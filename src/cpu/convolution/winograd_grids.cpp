#include "cpu/convolution/winograd_grids.hpp"

#include <algorithm>

#include "cpu/copy.hpp"
#include "cpu/kernels.hpp"

namespace tenon::cpu {
namespace {

// Planes of channels are transposed this many at a time: they then fit the ways of L1 at any stride.
constexpr int64_t least_transposed_channels = 8;

}  // namespace

Box pixels_read(const Convolution& convolution) {
  return window_of(convolution, convolution.all_writes(), convolution.all_taps());
}

Box clipped(Box box, const Box& bounds) {
  for (int axis = 0; axis < image_axes; ++axis) {
    const auto clip = [&limits = bounds[axis]](int64_t position) {
      return std::clamp(position, limits.begin, limits.begin + limits.size);
    };
    const int64_t begin = clip(box[axis].begin);
    box[axis] = {begin, clip(box[axis].begin + box[axis].size) - begin};
  }
  return box;
}

int64_t channels_together(const Image& image, int64_t all) {
  return image.channel == 1 ? all : max(least_transposed_channels, kernels().matrix.lanes);
}

Image stage_channels_last(const Image& from, const Box& window, int64_t channels, float* staged, int64_t pixel) {
  const Image images[] = {from, channels_last(staged, Type::f32, window, pixel)};
  const PixelRuns runs = runs_of(window, images, 2, true);
  const int64_t step = channels_together(from, channels);
  const PlaneCopier copier(Type::f32, Type::f32);
  for_each_pixel(runs.starts, [&](const Box& at) {
    for (int64_t c = 0; c < channels; c += step) {
      copier({runs.length, min(step, channels - c), from.from(at, c).data, from.along[runs.axis], from.channel,
              images[1].from(at, c).data, pixel, 1});
    }
  });
  return images[1];
}

}  // namespace tenon::cpu
