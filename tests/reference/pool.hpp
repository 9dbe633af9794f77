#pragma once

#include "support/array.hpp"
#include "tenon/pool.hpp"
#include "tenon/resample.hpp"

namespace tenon::reference {

// A window here has every list filled in.

struct Maxima {
  test::Array y;
  test::Array indices;  ///< -1 for a window of padding alone.
};

Maxima max_pool(const test::Array& x, const PoolWindow& window);
test::Array max_pool_backward(const test::Array& dy, const test::Array& indices, const PoolWindow& window,
                              const Dims& x);

test::Array average_pool(const test::Array& x, const PoolWindow& window, bool count_padding);
test::Array average_pool_backward(const test::Array& dy, const PoolWindow& window, bool count_padding, const Dims& x);

test::Array resample(const test::Array& x, Interpolation interpolation, const Dims& y);
test::Array resample_backward(const test::Array& dy, Interpolation interpolation, const Dims& x);

}  // namespace tenon::reference
