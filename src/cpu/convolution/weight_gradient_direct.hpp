#pragma once

#include "cpu/convolution/convolution.hpp"

namespace tenon::cpu {

/// Whether even a narrow group keeps the general method busy, and so need not share its vectors with others.
bool fills_dot_tiles(const Convolution& convolution);

/// The general method, for any types, strides and geometry.
void sum_weight_gradient_directly(const Convolution& convolution, const WeightGradient& gradient,
                                  const Context& context);

}  // namespace tenon::cpu
