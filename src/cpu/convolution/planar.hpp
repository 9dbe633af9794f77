#pragma once

// Convolutions with few outputs in all, with a lane for each position along a row.

#include "cpu/convolution/result.hpp"

namespace tenon::cpu {

/// Whether it fills vectors better than the other drivers, and its scratch stays bounded.
bool suits_planar(const Convolution& convolution);

void convolve_planar(const Convolution& convolution, const ConvolutionResult& result, const Context& context);

}  // namespace tenon::cpu
