#pragma once

#include "tenon/reduce.hpp"

namespace tenon::detail {

/// Throws what `reduce` would throw about these shapes and types. The views in `options` need no data.
TENON_API void check_reduce(const Layout& x, const Layout& y, const ReduceOptions& options);

}  // namespace tenon::detail
