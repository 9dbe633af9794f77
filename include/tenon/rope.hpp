#pragma once

#include "tenon/context.hpp"
#include "tenon/view.hpp"

// Rotary position embedding, on neighbouring pairs along the last axis, whose size is even. `cos` and `sin` have that
// axis whole, and broadcast along the others. Each tensor has its own layout, and is f32, bf16 or f16.

namespace tenon {

struct RopeOptions {
  Context context = {};
};

/// For even i: y[i] = x[i] * cos[i] - x[i + 1] * sin[i], and y[i + 1] = x[i + 1] * cos[i + 1] + x[i] * sin[i + 1]
///
/// `y` has the shape of `x` and may be `x` itself.
TENON_API void rope(ConstView x, ConstView cos, ConstView sin, View y, const RopeOptions& options = {});

/// The gradient of `x`. `dx` may be `dy` itself.
TENON_API void rope_backward(ConstView dy, ConstView cos, ConstView sin, View dx, const RopeOptions& options = {});

}  // namespace tenon
