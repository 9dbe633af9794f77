#pragma once

#include "tenon/pool.hpp"

namespace tenon::detail {

/// Throws what pooling, in either direction, would throw about these shapes and types. `who` starts the message.
TENON_API void check_pool(const char* who, const Layout& x, const PoolWindow& window, const Layout& y,
                          const Epilogue& epilogue = {});

/// The narrowest type that numbers the taps of a checked window.
TENON_API Type pool_index_type(const PoolWindow& window);

/// What an index of max pooling counts through, in row-major order.
enum class PoolNumbering { window, image };

/// Turns the indices of pooling an image of the shape `x` into the numbering `wanted`, from the other. They are i32,
/// dense and row-major. The window has no dilation, and a channel has under 2^31 elements.
TENON_API void renumber_pool_indices(const Dims& x, const PoolWindow& window, PoolNumbering wanted, View indices,
                                     const Context& context);

/// As `check_pool`, for resampling.
TENON_API void check_resample(const char* who, const Layout& x, const Layout& y, const Epilogue& epilogue = {});

}  // namespace tenon::detail
