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

/// `max_pool` and its gradient, with indices in either numbering, and of any width: u8, i32, i64, or f16 to stand for
/// u16. The caller has made sure that every number fits that type, and i32.
TENON_API void numbered_max_pool(ConstView x, const PoolWindow& window, View y, View indices, PoolNumbering numbering,
                                 const Context& context);
TENON_API void numbered_max_pool_backward(ConstView dy, ConstView indices, PoolNumbering numbering,
                                          const PoolWindow& window, View dx, const Context& context);

/// As `check_pool`, for resampling.
TENON_API void check_resample(const char* who, const Layout& x, const Layout& y, const Epilogue& epilogue = {});

}  // namespace tenon::detail
