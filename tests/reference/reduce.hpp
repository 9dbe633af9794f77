#pragma once

#include "support/array.hpp"
#include "tenon/reduce.hpp"

namespace tenon::reference {

/// Without the preparation or the epilogue. `shape` is that of the result.
test::Array reduce(const test::Array& x, const Dims& shape, const ReduceOptions& options);

/// The result has size 1 on `axis`.
test::Array arg_extreme(const test::Array& x, int axis, bool greatest);

/// What `magnitudes` and `nan_as` make of `x`.
test::Array prepared(test::Array x, bool magnitudes, std::optional<float> nan_as);

/// Both have size 1 on the axis.
struct Selection {
  test::Array values;
  test::Array indices;
};
Selection kth_value(const test::Array& x, std::int64_t k, int axis);

}  // namespace tenon::reference
