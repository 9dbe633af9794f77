#pragma once

#include "cpu/window.hpp"

namespace tenon::cpu {

/// From the numbers of taps to positions in a channel if `to_image`, and otherwise back.
void renumber_pool_indices(const Slides& slides, bool to_image, const View& indices, const Context& context);

}  // namespace tenon::cpu
