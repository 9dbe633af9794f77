#pragma once

#include "core/matmul_problem.hpp"
#include "cpu/convolution/problem.hpp"
#include "tenon/convolution.hpp"
#include "tenon/detail/packing.hpp"

namespace tenon::cpu {

/// See `detail::filter_packing`.
detail::Packing filter_packing(Type type, int64_t inputs, int64_t outputs);

bool uses_winograd(const Convolution& convolution, bool into_weights, ConvolutionAlgorithm algorithm);

/// Writes `dst`, which is not empty, though `src` may be. `fusion` is as `ConvolutionResult` takes it. The zero point
/// of its `a` varies only along the channels of `src`, and that of its `b` only along those of `dst`.
void convolve(const Convolution& convolution, const Fusion& fusion, const ConstView& dst,
              ConvolutionAlgorithm algorithm, const Context& context);

/// What the gradient of the weights comes with.
struct WeightGradient {
  /// Gets the sum of each channel of `dst`, unless it is null. Only its type and the stride of its channels count.
  Image bias;
  bool accumulate;
};

/// Writes the weights. No tensor is empty.
void convolve_into_weights(const Convolution& convolution, const WeightGradient& gradient,
                           ConvolutionAlgorithm algorithm, const Context& context);

}  // namespace tenon::cpu
