#pragma once

#include <optional>

#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon {

struct LrnOptions {
  Context context = {};
  /// A window reaches (size - 1) / 2 positions to each side, and stops at the tensor's edges.
  std::int64_t size = 5;
  float alpha = 1e-4F;
  float beta = 0.75F;
  float k = 1;
  /// Whether a window spans every spatial axis, instead of the channels.
  bool within_channel = false;
  /// Makes a window reach size / 2 positions ahead, so that one of even size is whole.
  bool longer_ahead = false;
  /// For `lrn` alone: receives w, in the shape of `x`.
  std::optional<View> normalizer = {};
};

/// Local response normalisation: y = x * w^-beta, where w = k + alpha / n * the sum of x^2 over the window
///
/// n is `size` to the power of the window's axes. `x` and `y` are [batch, channels, spatial...]. Each has its own
/// layout, and its own type among f32, bf16 and f16.
TENON_API void lrn(ConstView x, View y, const LrnOptions& options = {});

/// dx = dy * w^-beta - 2 * alpha * beta / n * x * the sum of x * dy * w^(-beta - 1) over the window
TENON_API void lrn_backward(ConstView x, ConstView dy, View dx, const LrnOptions& options = {});

}  // namespace tenon
