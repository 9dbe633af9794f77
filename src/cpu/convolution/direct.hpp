#pragma once

#include "cpu/convolution/result.hpp"
#include "cpu/convolution/zero_points.hpp"

namespace tenon::cpu {

/// The general driver, for any types, strides and geometry. Its vectors run along the outputs of a group.
void convolve_directly(const Convolution& convolution, const ConvolutionResult& result,
                       const ChannelZeroPoints& zero_points, const Context& context);

}  // namespace tenon::cpu
