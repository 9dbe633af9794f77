#pragma once

#include "core/function_ref.hpp"
#include "cpu/tiling.hpp"
#include "tenon/context.hpp"

namespace tenon::cpu {

/// Runs a streaming operator: calls `kernel` on tiles that cover `shape` once, from as many threads as pay.
///
/// The operands broadcast to `shape`, and the walk follows the memory of the first. All sums have one shape. Their bits
/// depend on shapes, strides and types alone, and scratch is bounded. `effort` is roughly how many times longer the
/// kernel takes than moving its data would.
/// Where this call is one part of a larger job, `footprint` is the number of bytes that the job passes through the
/// cache.
void for_each_tile(const Dims& shape, std::span<const TileOperand> operands, FunctionRef<void(const Tile&)> kernel,
                   const Context& context, int effort = 1, int64_t footprint = 0);

/// Tensors that total this much outgrow a last-level cache, and are not worth keeping in it.
int64_t least_streaming_bytes();

}  // namespace tenon::cpu
