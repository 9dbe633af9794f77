#pragma once

#include "tenon/activation.hpp"
#include "tenon/binary.hpp"

// Each throws what its operator would about these shapes and types on `device`. The views in an epilogue need no data.

namespace tenon::detail {

TENON_API void check_activation(const Activation& function, const Layout& x, const Layout& y,
                                const Epilogue& epilogue = {}, Device device = {});

TENON_API void check_activation_backward(const Activation& function, const Layout& saved, const Layout& dy,
                                         const Layout& dx, bool from_output, Device device = {});

TENON_API void check_binary(Binary::Kind kind, const Layout& a, const Layout& b, const Layout& y,
                            const Epilogue& epilogue = {}, Device device = {});

/// Checks the term at `index` of a `weighted_sum`.
TENON_API void check_term(std::size_t index, const Layout& x, const Layout& y, Device device = {});

}  // namespace tenon::detail
