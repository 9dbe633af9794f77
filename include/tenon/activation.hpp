#pragma once

#include "tenon/context.hpp"
#include "tenon/epilogue.hpp"
#include "tenon/view.hpp"

namespace tenon {

struct ActivationOptions {
  Context context = {};
  /// Applied after the activation, before the result is rounded.
  Epilogue epilogue = {};
};

struct ActivationBackwardOptions {
  Context context = {};
  /// The tensor that was saved is the forward pass's `y`, not its `x`. For `sigmoid`, `tanh`, `exp`, `sqrt` and `clip`,
  /// and for `relu` and `elu` where `alpha` is not negative.
  bool from_output = false;
};

/// y = epilogue(function(x))
///
/// `y` has the shape of `x` and may be `x` itself. Each tensor has its own layout, and its own type among f32, bf16,
/// f16, i32, i8 and u8.
TENON_API void activation(const Activation& function, ConstView x, View y, const ActivationOptions& options = {});

/// dx = dy * function'(x), where `saved` is x unless `options.from_output`
///
/// All three have one shape, and `dx` may be `dy` or `saved` itself. Types and layouts are as free as in `activation`.
TENON_API void activation_backward(const Activation& function, ConstView saved, ConstView dy, View dx,
                                   const ActivationBackwardOptions& options = {});

}  // namespace tenon
