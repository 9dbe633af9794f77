#pragma once

#include <cstdint>

#include "tenon/inner_product.hpp"

namespace tenon::detail {

// Each check throws what its operator would for these shapes and types on `device`. An absent bias is null.

TENON_API void check_inner_product(const Layout& src, const Layout& weights, const Layout* bias, const Layout& dst,
                                   Device device = {});
TENON_API void check_inner_product_backward_data(const Layout& diff_dst, const Layout& weights, const Layout& diff_src,
                                                 Device device = {});
TENON_API void check_inner_product_backward_weights(const Layout& src, const Layout& diff_dst,
                                                    const Layout& diff_weights, const Layout* diff_bias,
                                                    Device device = {});

/// How many outputs make one block of packed weights, or 0 where packing would not pay, as on a GPU. It suits every
/// batch size.
TENON_API std::int64_t packed_block(Type type, std::int64_t outputs, std::int64_t inputs, Device device = {});

/// `inner_product` with weights[o, i...] = packed[o / block, i..., o % block]
///
/// `packed` is [ceil(outputs / block), inputs..., block]: dense, with its input axes in any order, and zero past the
/// last output. `block` is what `packed_block` gave.
TENON_API void inner_product_packed(ConstView src, ConstView packed, View dst, const InnerProductOptions& options = {});

}  // namespace tenon::detail
