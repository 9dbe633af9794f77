#pragma once

#include "tenon/detail/packing.hpp"
#include "tenon/matmul.hpp"

namespace tenon::detail {

/// Throws what `matmul` would for these shapes and types on `device`. The views in `options` need no data.
TENON_API void check_matmul(const Layout& a, const Layout& b, const Layout& c, const MatmulOptions& options,
                            Device device = {});

/// `matmul` with one `b` for the whole batch, of rank 2, given as `packing_for` has it.
TENON_API void matmul_packed(ConstView a, ConstView packed, View c, const MatmulOptions& options = {});

}  // namespace tenon::detail
