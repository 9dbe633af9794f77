#pragma once

#include "cpu/convolution/convolution.hpp"

namespace tenon::cpu {

/// The general method, for any types, strides and geometry.
void sum_weight_gradient_directly(const Convolution& convolution, const WeightGradient& gradient,
                                  const Context& context);

}  // namespace tenon::cpu
