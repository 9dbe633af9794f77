#pragma once

#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon::detail {

/// y = alpha * x + beta * y, in double precision, for the types that `weighted_sum` would round or refuse.
///
/// They have one shape and any types, and `y` may be `x` itself. Where `beta` is 0, `y` is not read.
TENON_API void scale_add(double alpha, ConstView x, double beta, View y, const Context& context);

}  // namespace tenon::detail
