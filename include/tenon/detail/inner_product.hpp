#pragma once

#include "tenon/detail/packing.hpp"
#include "tenon/inner_product.hpp"

namespace tenon::detail {

// Each check throws what its operator would for these shapes and types on `device`. Views in `options` need no data.

TENON_API void check_inner_product(const Layout& src, const Layout& weights, const Layout& dst,
                                   const InnerProductOptions& options, Device device = {});
TENON_API void check_inner_product_backward_data(const Layout& diff_dst, const Layout& weights, const Layout& diff_src,
                                                 Device device = {});
/// An absent `diff_bias` is null.
TENON_API void check_inner_product_backward_weights(const Layout& src, const Layout& diff_dst,
                                                    const Layout& diff_weights, const Layout* diff_bias,
                                                    Device device = {});

/// `inner_product` with its weights given as `packing_for` has a `b` of inputs x outputs, so `packed` has rank 4. The
/// depth runs over the input axes of `src` in row-major order: permute the view of `src` to suit the weights.
TENON_API void inner_product_packed(ConstView src, ConstView packed, View dst, const InnerProductOptions& options = {});

}  // namespace tenon::detail
