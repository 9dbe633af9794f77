#pragma once

#include "support/array.hpp"

namespace tenon::reference {

/// A forward result, and the gradient of x for a given dy.
struct BothWays {
  test::Array y;
  test::Array dx;
};

BothWays glu(const test::Array& x, const test::Array& dy, int axis);
BothWays rope(const test::Array& x, const test::Array& cos, const test::Array& sin, const test::Array& dy);

}  // namespace tenon::reference
