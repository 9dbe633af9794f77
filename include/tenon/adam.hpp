#pragma once

#include <cstdint>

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
};

/// Step number `step` of Adam, counted from 1. It updates the weights and both moments, which start as zeros:
///
///   g = gradient + weight_decay * weights
///   mean = beta1 * mean + (1 - beta1) * g
///   mean_square = beta2 * mean_square + (1 - beta2) * g^2
///   weights -= rate * mean / (1 - beta1^step) / (sqrt(mean_square / (1 - beta2^step)) + epsilon)
///
/// All have one shape. Each has its own layout, and is f32, bf16 or f16.
TENON_API void adam(ConstView gradient, std::int64_t step, View weights, View mean, View mean_square,
                    const AdamOptions& options = {});

/// As `adam`, but g = gradient, and the weights are first multiplied by 1 - rate * weight_decay.
TENON_API void adamw(ConstView gradient, std::int64_t step, View weights, View mean, View mean_square,
                     const AdamOptions& options = {});

}  // namespace tenon
