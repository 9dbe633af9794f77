#pragma once

#include "cpu/convolution/result.hpp"
#include "tenon/context.hpp"

namespace tenon::cpu {

/// Winograd's method in tiles of `tile` x `tile` outputs, as `winograd_tile` chose.
void convolve_by_winograd(const Convolution& convolution, int64_t tile, const ConvolutionResult& result,
                          const Context& context);

}  // namespace tenon::cpu
