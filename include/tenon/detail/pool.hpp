#pragma once

#include "tenon/pool.hpp"

namespace tenon::detail {

/// Throws what pooling, in either direction, would throw about these shapes and types. `who` starts the message.
TENON_API void check_pool(const char* who, const Layout& x, const PoolWindow& window, const Layout& y,
                          const Epilogue& epilogue = {});

/// The narrowest type that numbers the taps of a checked window.
TENON_API Type pool_index_type(const PoolWindow& window);

/// As `check_pool`, for resampling.
TENON_API void check_resample(const char* who, const Layout& x, const Layout& y, const Epilogue& epilogue = {});

}  // namespace tenon::detail
