#pragma once

#include <cstdint>
#include <optional>

#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon {

struct AdamOptions {
  Context context = {};
  double rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 0;
  /// Multiplies the gradient first: to undo the scaling of a loss, or with -1 to maximise.
  double gradient_scale = 1;
  /// For AMSGrad: a third state. It keeps the greatest `mean_square` so far, and takes its place in the last line.
  std::optional<View> max_mean_square = {};
  /// Makes the last line weights -= step_size * mean / (sqrt(mean_square) + epsilon).
  std::optional<double> step_size = {};
};

/// Step number `step` of Adam, counted from 1. It updates the weights and both moments, which start as zeros:
///
///   g = gradient_scale * gradient + weight_decay * weights
///   mean = beta1 * mean + (1 - beta1) * g
///   mean_square = beta2 * mean_square + (1 - beta2) * g^2
///   weights -= rate * mean / (1 - beta1^step) / (sqrt(mean_square / (1 - beta2^step)) + epsilon)
///
/// All have one shape. Each has its own layout, and is f32, bf16 or f16.
TENON_API void adam(ConstView gradient, std::int64_t step, View weights, View mean, View mean_square,
                    const AdamOptions& options = {});

/// As `adam`, but g has no decay, and the weights are first multiplied by 1 - rate * weight_decay.
TENON_API void adamw(ConstView gradient, std::int64_t step, View weights, View mean, View mean_square,
                     const AdamOptions& options = {});

}  // namespace tenon
