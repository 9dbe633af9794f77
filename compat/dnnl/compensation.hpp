#pragma once

// The sums that follow s8 weights whose descriptor has a compensation flag. Tenon's products need none, so it never
// chooses such a descriptor, but a client may write one.

#include "dnnl/buffer.hpp"

namespace tenon::onednn {

/// The size of a tensor whose elements take `bytes`, with its sums.
int64_t with_compensation(const Desc& desc, int64_t bytes);

/// Refuses flags that a reorder cannot write.
void check_compensation(const Desc& desc, Device device);

/// Writes the sums of `values` after the elements of `weights`.
void write_compensation(const ConstView& values, const Buffer& weights, const Context& context);

}  // namespace tenon::onednn
