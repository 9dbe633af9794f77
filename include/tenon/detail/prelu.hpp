#pragma once

#include <optional>

#include "tenon/view.hpp"

namespace tenon::detail {

/// Throws what `prelu` would throw about these shapes and types.
TENON_API void check_prelu(const Layout& x, const Layout& alpha, const Layout& y, std::optional<int> axis = {},
                           Device device = {});

/// Throws what `prelu_backward` would throw about these shapes and types. An absent gradient is null.
TENON_API void check_prelu_backward(const Layout& x, const Layout& alpha, const Layout& dy, const Layout* dx,
                                    const Layout* dalpha, std::optional<int> axis = {}, Device device = {});

}  // namespace tenon::detail
