#pragma once

#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon {

struct SoftmaxOptions {
  Context context = {};
  /// The axis that the sums run along. A negative one counts from the end.
  int axis = -1;
  /// Multiplies the result before it is rounded to the type of `y`.
  float scale = 1;
};

struct SoftmaxBackwardOptions {
  Context context = {};
  /// As in `SoftmaxOptions`.
  int axis = -1;
};

/// y = scale * exp(x) / sum(exp(x))
///
/// `y` has the shape of `x` and may be `x` itself. Each has its own layout, and its own type among f32, bf16, f16, i8
/// and u8.
TENON_API void softmax(ConstView x, View y, const SoftmaxOptions& options = {});

/// y = scale * (x - log(sum(exp(x))))
///
/// The tensors are as in `softmax`.
TENON_API void log_softmax(ConstView x, View y, const SoftmaxOptions& options = {});

/// dx = y * (dy - sum(y * dy)), where `y` is what `softmax` gave with a scale of 1.
///
/// All have one shape, and `dx` may be `y` or `dy` itself. Each has its own layout, and is f32, bf16 or f16.
TENON_API void softmax_backward(ConstView y, ConstView dy, View dx, const SoftmaxBackwardOptions& options = {});

/// dx = dy - exp(y) * sum(dy), where `y` is what `log_softmax` gave with a scale of 1.
///
/// The tensors are as in `softmax_backward`.
TENON_API void log_softmax_backward(ConstView y, ConstView dy, View dx, const SoftmaxBackwardOptions& options = {});

}  // namespace tenon
