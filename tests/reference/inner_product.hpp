#pragma once

#include "support/array.hpp"

namespace tenon::test::reference {

/// `bias` is [outputs].
Array inner_product(const Array& src, const Array& weights, const Array& bias);

/// Returns diff_src.
Array inner_product_backward_data(const Array& diff_dst, const Array& weights);

/// Adds to `diff_weights` and `diff_bias`.
void inner_product_backward_weights(const Array& src, const Array& diff_dst, Array& diff_weights, Array& diff_bias);

}  // namespace tenon::test::reference
