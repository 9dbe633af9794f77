#pragma once

#include "support/array.hpp"
#include "tenon/getitem.hpp"

namespace tenon::reference {

/// For each element of x[subscript], its row-major position in an x of `shape`; -1 if an index is out of range.
test::Array getitem_sources(const Dims& shape, const Subscript& subscript);

/// y = x at `sources`, and 0 where there is none.
test::Array getitem(const test::Array& x, const test::Array& sources);

/// `dx` with each element of `dy` added at its source.
test::Array getitem_backward(const test::Array& dy, const test::Array& sources, test::Array dx);

}  // namespace tenon::reference
