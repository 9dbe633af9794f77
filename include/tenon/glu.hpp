#pragma once

#include "tenon/context.hpp"
#include "tenon/view.hpp"

// The gated linear unit. `x` is cut into the halves a and b along `options.axis`, whose size is even. Each tensor has
// its own layout, and is f32, bf16 or f16.

namespace tenon {

struct GluOptions {
  Context context = {};
  /// A negative one counts from the end.
  int axis = -1;
};

/// The shape of `y`: that of a half.
TENON_API Dims glu_shape(const Dims& x, int axis);

/// y = a * sigmoid(b)
TENON_API void glu(ConstView x, View y, const GluOptions& options = {});

/// The halves of dx are dy * sigmoid(b) and dy * a * sigmoid'(b). `dx` may be `x` itself.
TENON_API void glu_backward(ConstView x, ConstView dy, View dx, const GluOptions& options = {});

}  // namespace tenon
