#pragma once

#include "support/array.hpp"

namespace tenon::reference {

/// `bias` is [outputs].
test::Array inner_product(const test::Array& src, const test::Array& weights, const test::Array& bias);

/// Returns diff_src.
test::Array inner_product_backward_data(const test::Array& diff_dst, const test::Array& weights);

/// Adds to `diff_weights` and `diff_bias`.
void inner_product_backward_weights(const test::Array& src, const test::Array& diff_dst, test::Array& diff_weights,
                                    test::Array& diff_bias);

}  // namespace tenon::reference
