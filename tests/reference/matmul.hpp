#pragma once

#include "support/array.hpp"

namespace tenon::reference {

/// a * b. The batch axes broadcast.
test::Array matmul(const test::Array& a, const test::Array& b);

/// real = scale * (stored - zero_point). Both broadcast to their tensor.
struct Quantization {
  test::Array scale = {{}, 1.0};
  test::Array zero_point = {{}, 0.0};

  test::Array real(test::Array stored) const;
  /// Not yet rounded.
  test::Array stored(test::Array real) const;
};

}  // namespace tenon::reference
