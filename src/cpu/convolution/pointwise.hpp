#pragma once

#include "cpu/convolution/result.hpp"

namespace tenon::cpu {

/// A 1x1 filter between planes of floats is a matrix product for each image and group, with vectors along the pixels
/// and nothing to transpose. Runs it as such if that suits, and returns whether it did.
bool convolve_pointwise(const Convolution& convolution, const ConvolutionResult& result, const Context& context);

}  // namespace tenon::cpu
