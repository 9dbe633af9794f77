#pragma once

#include "tenon/copy.hpp"

namespace tenon::detail {

/// Throws what `copy` would for these shapes and types on `device`. The views in `options` need no data.
TENON_API void check_copy(const Layout& src, const Layout& dst, const CopyOptions& options, Device device = {});

}  // namespace tenon::detail
