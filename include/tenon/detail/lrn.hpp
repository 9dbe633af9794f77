#pragma once

#include "tenon/lrn.hpp"

namespace tenon::detail {

/// Throws what `lrn` would throw about these shapes and types.
TENON_API void check_lrn(const Layout& x, const Layout& y, const LrnOptions& options);

/// Throws what `lrn_backward` would throw about these shapes and types.
TENON_API void check_lrn_backward(const Layout& x, const Layout& dy, const Layout& dx, const LrnOptions& options);

}  // namespace tenon::detail
