#pragma once

#include "cpu/convolution/convolution.hpp"

namespace tenon::cpu {

/// It follows from shapes and types alone.
bool winograd_sums_weight_gradient(const Convolution& convolution, ConvolutionAlgorithm algorithm);

/// If any weight's gradient comes out as infinite or NaN, it computes them all again, directly.
void sum_weight_gradient_by_winograd(const Convolution& convolution, const WeightGradient& gradient,
                                     const Context& context);

}  // namespace tenon::cpu
