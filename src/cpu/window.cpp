// The taps of pooling and resampling. A gradient gathers through the transposed taps, so each output has one owner.

#include "cpu/window.hpp"

#include <memory>
#include <numeric>

#include "cpu/copy.hpp"
#include "cpu/window_loop.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {
namespace {

using detail::Scratch;

constexpr float unit_weight = 1;

Taps* no_taps(int64_t positions, Scratch& scratch) {
  Taps* taps = scratch.take<Taps>(positions);
  std::uninitialized_fill_n(taps, positions, Taps{.weights = &unit_weight});
  return taps;
}

/// Taps are numbered through the window or the image, whose later axes have `inner` places.
AxisTaps pooling_taps(const Slide& slide, bool numbers_image, int64_t inner, bool count_padding, Scratch& scratch) {
  Taps* taps = no_taps(slide.outputs, scratch);
  for (int64_t output = 0; output < slide.outputs; ++output) {
    const int64_t start = output * slide.stride - slide.padding;
    const auto taps_before = [&](int64_t position) {
      if (position <= start) return int64_t{0};
      const bool all = position > start + (slide.size - 1) * slide.dilation;
      return all ? slide.size : divide_up(position - start, slide.dilation);
    };
    const int64_t skipped = taps_before(0);
    const int64_t count = taps_before(slide.inputs) - skipped;
    if (count == 0) continue;
    const int64_t first = start + skipped * slide.dilation;
    taps[output] = {static_cast<int32_t>(first), static_cast<int32_t>(count),
                    static_cast<int32_t>((numbers_image ? first : skipped) * inner),
                    static_cast<float>(count_padding ? slide.size : count), &unit_weight};
  }
  return {taps, slide.dilation, numbers_image ? slide.dilation * inner : inner, 0};
}

/// For each input, the first of the outputs that read it, and how many do.
Taps* readers_of(const AxisTaps& forward, int64_t inputs, int64_t outputs, Scratch& scratch) {
  Taps* readers = no_taps(inputs, scratch);
  for (int32_t output = 0; output < outputs; ++output) {
    const Taps& taps = forward.of[output];
    for (int64_t k = 0; k < taps.count; ++k) {
      Taps& input = readers[taps.first + k * forward.source_step];
      if (input.count++ > 0) continue;
      input.first = output;
      input.number = static_cast<int32_t>(taps.number + k * forward.number_step);
    }
  }
  return readers;
}

AxisTaps pooling_gradient_taps(const AxisTaps& forward, const Slide& slide, bool numbers_image, Scratch& scratch) {
  auto* shares = scratch.take<float>(slide.outputs);
  for (int64_t output = 0; output < slide.outputs; ++output) shares[output] = 1 / forward.of[output].divisor;
  Taps* readers = readers_of(forward, slide.inputs, slide.outputs, scratch);
  for (Taps& taps : std::span(readers, slide.inputs)) taps.weights = shares + taps.first;
  // output * stride + tap * dilation is the same for all readers of an input.
  const int64_t common = std::gcd(slide.stride, slide.dilation);
  const int64_t step = slide.dilation / common;
  return {readers, step, numbers_image ? 0 : -(slide.stride / common) * forward.number_step, step};
}

AxisTaps resampling_taps(int64_t inputs, int64_t outputs, Interpolation interpolation, Scratch& scratch) {
  Taps* taps = no_taps(outputs, scratch);
  auto* weights = scratch.take<float>(2 * outputs);
  const int64_t unit = 2 * outputs;  // Places are whole multiples of 1 / unit, so that no position is off by rounding.
  for (int64_t output = 0; output < outputs; ++output, weights += 2) {
    const int64_t centre = (2 * output + 1) * inputs;
    const bool is_linear = interpolation == Interpolation::linear;
    const int64_t place = is_linear ? std::clamp(centre - outputs, int64_t{0}, (inputs - 1) * unit) : centre;
    const int64_t rest = is_linear ? place % unit : 0;
    weights[0] = static_cast<float>(unit - rest) / static_cast<float>(unit);
    weights[1] = static_cast<float>(rest) / static_cast<float>(unit);
    taps[output] = {.first = static_cast<int32_t>(place / unit), .count = rest == 0 ? 1 : 2, .weights = weights};
  }
  return {taps};
}

AxisTaps resampling_gradient_taps(const AxisTaps& forward, int64_t inputs, int64_t outputs, Scratch& scratch) {
  Taps* readers = readers_of(forward, inputs, outputs, scratch);
  auto* weights = scratch.take<float>(2 * outputs);
  for (int64_t input = 0; input < inputs; ++input) {
    readers[input].weights = weights;
    for (const Taps& reader : std::span(forward.of + readers[input].first, readers[input].count))
      *weights++ = reader.weights[input - reader.first];
  }
  return {readers};
}

int64_t spatial_size(const Layout& image, int axis) {
  const int own_axis = image.rank() - spatial_axes + axis;
  return own_axis >= 2 ? image.shape()[own_axis] : 1;
}

/// Completes a problem that has nothing to compute. An empty tensor's other axes may be too long to list taps for.
bool settles_without_taps(const WindowProblem& problem, Direction direction) {
  if (problem.dst.count() == 0) return true;
  if (direction == Direction::forward || problem.src.count() > 0) return false;
  fill(problem.dst, 0, problem.context);
  return true;
}

}  // namespace

void pool(const WindowProblem& problem, const Slides& slides, Direction direction, bool count_padding) {
  if (settles_without_taps(problem, direction)) return;
  Scratch scratch;
  AxisTaps axes[spatial_axes];
  const bool numbers_image = problem.numbering == detail::PoolNumbering::image;
  int64_t inner = 1;
  for (int axis = spatial_axes - 1; axis >= 0; --axis) {
    const Slide& slide = slides[axis];
    axes[axis] = pooling_taps(slide, numbers_image, inner, count_padding, scratch);
    if (direction == Direction::backward) axes[axis] = pooling_gradient_taps(axes[axis], slide, numbers_image, scratch);
    inner *= numbers_image ? slide.inputs : slide.size;
  }
  reduce_windows(problem, axes);
}

void resample(const WindowProblem& problem, Interpolation interpolation, Direction direction) {
  if (settles_without_taps(problem, direction)) return;
  Scratch scratch;
  AxisTaps axes[spatial_axes];
  const bool is_forward = direction == Direction::forward;
  for (int axis = 0; axis < spatial_axes; ++axis) {
    const int64_t inputs = spatial_size(is_forward ? problem.src : problem.dst, axis);
    const int64_t outputs = spatial_size(is_forward ? problem.dst : problem.src, axis);
    axes[axis] = resampling_taps(inputs, outputs, interpolation, scratch);
    if (!is_forward) axes[axis] = resampling_gradient_taps(axes[axis], inputs, outputs, scratch);
  }
  reduce_windows(problem, axes);
}

}  // namespace tenon::cpu
