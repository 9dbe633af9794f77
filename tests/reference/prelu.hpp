#pragma once

#include "support/array.hpp"

namespace tenon::reference {

// `alpha` broadcasts to `x` as in NumPy.

test::Array prelu(const test::Array& x, const test::Array& alpha);

struct PreluGradients {
  test::Array dx;
  test::Array dalpha;
};

PreluGradients prelu_backward(const test::Array& x, const test::Array& alpha, const test::Array& dy);

}  // namespace tenon::reference
