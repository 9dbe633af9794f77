// Picks the driver for a convolution, from its shapes, strides and types alone.

#include "cpu/convolution/convolution.hpp"

#include "cpu/convolution/depthwise.hpp"
#include "cpu/convolution/direct.hpp"
#include "cpu/convolution/planar.hpp"
#include "cpu/convolution/pointwise.hpp"
#include "cpu/convolution/weight_gradient_direct.hpp"
#include "cpu/convolution/weight_gradient_winograd.hpp"
#include "cpu/convolution/winograd.hpp"
#include "cpu/convolution/winograd_plan.hpp"
#include "cpu/kernels.hpp"
#include "cpu/matrix_arithmetic.hpp"

namespace tenon::cpu {
namespace {

// Up to this stride, transposing whole rows of pixels beats gathering those that are read.
constexpr int64_t most_transposed_stride = 4;

/// The last spatial axes along which nothing moves. They would leave every row a single pixel.
int idle_axes(const Convolution& convolution) {
  const auto is_idle = [](const Sweep& sweep) {
    return sweep.reads == 1 && sweep.writes == 1 && sweep.taps == 1 && sweep.padding == 0;
  };
  int count = 0;
  while (count < image_axes - 2 && is_idle(convolution.sweeps[image_axes - 1 - count])) ++count;
  return count;
}

Convolution without_idle_axes(Convolution convolution) {
  const int count = idle_axes(convolution);
  drop_last(convolution.sweeps, count, {});
  drop_last(convolution.src.along, count, {});
  drop_last(convolution.dst.along, count, {});
  drop_last(convolution.weights.tap, count, convolution.weights.panel);
  return convolution;
}

/// An equal problem that spares the drivers some corners.
Convolution simplified(Convolution convolution, detail::Scratch& scratch) {
  if (convolution.inputs == 0 || convolution.all_reads().count() == 0) {
    // One input whose only tap is always in the padding.
    Word* const zero = scratch.take<Word>(1);
    *zero = 0;
    convolution.inputs = 1;
    convolution.transposed = false;
    convolution.src = {.data = zero, .type = convolution.src.type};
    convolution.weights = {.data = zero, .type = convolution.weights.type};
    for (Sweep& sweep : convolution.sweeps.values) sweep = {.writes = sweep.writes, .padding = -1};
  }
  for (int axis = 1; axis < image_axes && !convolution.transposed; ++axis) {
    Sweep& sweep = convolution.sweeps[axis];
    int64_t& step = convolution.src.along[axis];
    if (sweep.taps > 1 || sweep.padding != 0 || (step == 1 && sweep.stride <= most_transposed_stride)) continue;
    sweep.reads = divide_up(sweep.reads, sweep.stride);
    step = sweep.reads > 1 ? step * sweep.stride : 0;
    sweep.stride = 1;
  }
  return convolution;
}

}  // namespace

detail::Packing filter_packing(Type type, int64_t inputs, int64_t outputs) {
  const MatrixKernels& matrix = kernels().matrix;
  if (inputs == 0 || outputs < matrix.tile.columns) return {};
  return cpu::packing_for(type, inputs, matrix.tile.columns);
}

bool uses_winograd(const Convolution& convolution, bool into_weights, ConvolutionAlgorithm algorithm) {
  const Convolution squeezed = without_idle_axes(convolution);
  return into_weights ? winograd_sums_weight_gradient(squeezed, algorithm) : winograd_tile(squeezed, algorithm) != 0;
}

void convolve(const Convolution& given, const Fusion& fusion, const ConstView& dst, ConvolutionAlgorithm algorithm,
              const Context& context) {
  detail::Scratch scratch;
  const Convolution squeezed = without_idle_axes(given);
  const ConvolutionResult result(squeezed, fusion, dst, scratch, idle_axes(given));
  if (const int64_t tile = winograd_tile(squeezed, algorithm))
    return convolve_by_winograd(squeezed, tile, result, context);
  const Convolution convolution = simplified(squeezed, scratch);
  const ChannelZeroPoints zero_points(given.inputs > 0 ? fusion : Fusion{}, dst.rank());
  if (convolve_pointwise(convolution, result, context)) return;
  if (suits_planar(convolution)) return convolve_planar(convolution, result, context);
  if (suits_depthwise(convolution, false)) return convolve_depthwise(convolution, result, zero_points, context);
  convolve_directly(convolution, result, zero_points, context);
}

void convolve_into_weights(const Convolution& given, const WeightGradient& gradient, ConvolutionAlgorithm algorithm,
                           const Context& context) {
  const Convolution convolution = without_idle_axes(given);
  if (winograd_sums_weight_gradient(convolution, algorithm))
    return sum_weight_gradient_by_winograd(convolution, gradient, context);
  if (!fills_dot_tiles(convolution) && suits_depthwise(convolution, true))
    return convolve_depthwise_into_weights(convolution, gradient, context);
  sum_weight_gradient_directly(convolution, gradient, context);
}

}  // namespace tenon::cpu
