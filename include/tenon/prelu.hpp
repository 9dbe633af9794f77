#pragma once

#include <optional>

#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon {

struct PreluOptions {
  Context context = {};
  /// The axis of `x` that a vector of slopes runs along. A negative one counts from the end.
  std::optional<int> axis = {};
};

struct PreluBackwardOptions {
  Context context = {};
  /// As in `PreluOptions`.
  std::optional<int> axis = {};
  /// Adds to `dalpha` instead of overwriting it.
  bool accumulate = false;
};

/// y = x > 0 ? x : alpha * x
///
/// `alpha` is a single element, a vector along `options.axis`, or broadcasts at the rank of `x`.
/// `y` has the shape of `x` and may be `x` itself. Each tensor has its own layout, and its own type among f32, bf16,
/// f16, i32, i8 and u8.
TENON_API void prelu(ConstView x, ConstView alpha, View y, const PreluOptions& options = {});

/// dx = x > 0 ? dy : alpha * dy
/// dalpha = the sum of (x > 0 ? 0 : x * dy) over the elements that share a slope
///
/// `dy` and `dx` have the shape of `x`, and `dalpha` that of `alpha`. Either gradient may be absent. `dx` may be `dy`
/// or `x` itself. Types and layouts are as free as in `prelu`.
TENON_API void prelu_backward(ConstView x, ConstView alpha, ConstView dy, std::optional<View> dx,
                              std::optional<View> dalpha, const PreluBackwardOptions& options = {});

}  // namespace tenon
