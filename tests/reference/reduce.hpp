#pragma once

#include "support/array.hpp"
#include "tenon/reduce.hpp"

namespace tenon::reference {

/// Without the epilogue. `shape` is that of the result.
test::Array reduce(const test::Array& x, const Dims& shape, const ReduceOptions& options);

/// The result has size 1 on `axis`.
test::Array arg_extreme(const test::Array& x, int axis, bool greatest);

}  // namespace tenon::reference
