#pragma once

#include "tenon/view.hpp"

namespace tenon::detail {

/// Throws what `softmax` and `log_softmax` would throw about these shapes and types, in the name of `who`.
TENON_API void check_softmax(const char* who, const Layout& x, const Layout& y, int axis);

/// The same for their gradients.
TENON_API void check_softmax_backward(const char* who, const Layout& y, const Layout& dy, const Layout& dx, int axis);

}  // namespace tenon::detail
