#pragma once

#include "tenon/adam.hpp"

namespace tenon::detail {

/// Throws what `adam` would throw about these shapes, types and options. `who` starts the message.
TENON_API void check_adam(const char* who, const Layout& gradient, std::int64_t step, const Layout& weights,
                          const Layout& mean, const Layout& mean_square, const AdamOptions& options);

}  // namespace tenon::detail
