#pragma once

#include "support/array.hpp"
#include "tenon/convolution.hpp"

// Each adds to its last argument. The weights have no axis for the groups. A transposed convolution is the same three
// with `src` and `dst` exchanged.

namespace tenon::reference {

void convolution(const test::Array& src, const test::Array& weights, const ConvolutionGeometry& geometry,
                 test::Array& dst);

void convolution_backward_data(const test::Array& diff_dst, const test::Array& weights,
                               const ConvolutionGeometry& geometry, test::Array& diff_src);

void convolution_backward_weights(const test::Array& src, const test::Array& diff_dst,
                                  const ConvolutionGeometry& geometry, test::Array& diff_weights);

}  // namespace tenon::reference
