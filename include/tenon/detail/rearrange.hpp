#pragma once

#include "tenon/rearrange.hpp"

namespace tenon::detail {

/// Throws what `channel_shuffle` would throw about tensors of this shape.
TENON_API void check_channel_shuffle(const Dims& shape, const ChannelShuffleOptions& options);

}  // namespace tenon::detail
