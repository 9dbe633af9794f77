#pragma once

#include "tenon/context.hpp"
#include "tenon/epilogue.hpp"
#include "tenon/view.hpp"

namespace tenon {

/// How a value is read between two positions.
enum class Interpolation {
  nearest,  ///< From the nearer one, and at a tie from the later.
  linear,
};

struct ResampleOptions {
  Context context = {};
  Interpolation interpolation = Interpolation::linear;
  Epilogue epilogue = {};
};

struct ResampleBackwardOptions {
  Context context = {};
  Interpolation interpolation = Interpolation::linear;
};

/// y[o] = epilogue(x[(o + 0.5) * size of x / size of y - 0.5]) along each spatial axis, clamped to the edges
///
/// Both are [batch, channels, spatial...], with 1 to 3 spatial axes. Each has its own layout, and its own type among
/// f32, bf16, f16, i32, i8 and u8.
TENON_API void resample(ConstView x, View y, const ResampleOptions& options = {});

/// dx = the sum of dy, each times the weight that this element of x has in that element of y
TENON_API void resample_backward(ConstView dy, View dx, const ResampleBackwardOptions& options = {});

}  // namespace tenon
