#pragma once

// Convolutions of many small groups, with a lane for each channel of `dst`.

#include "cpu/convolution/convolution.hpp"
#include "cpu/convolution/result.hpp"
#include "cpu/convolution/zero_points.hpp"

namespace tenon::cpu {

/// How many groups share a vector in this driver; 0 if a group does not fit one.
int64_t groups_per_vector(const Convolution& convolution);

/// Whether it beats the general drivers, and its scratch stays bounded.
bool suits_depthwise(const Convolution& convolution, bool into_weights);

void convolve_depthwise(const Convolution& convolution, const ConvolutionResult& result,
                        const ChannelZeroPoints& zero_points, const Context& context);

void convolve_depthwise_into_weights(const Convolution& convolution, const WeightGradient& gradient,
                                     const Context& context);

}  // namespace tenon::cpu
