#pragma once

#include <optional>

#include "tenon/context.hpp"
#include "tenon/view.hpp"

// Each tensor has its own layout, and but for the labels is f32, bf16 or f16.

namespace tenon {

struct SoftMarginLossOptions {
  Context context = {};
  /// 1 / n makes a sum of n losses their mean.
  float scale = 1;
};

/// loss = scale * log(1 + exp(-x * target))
///
/// `target` has the shape of `x`. So has `loss`, or it is a scalar and receives the sum.
TENON_API void soft_margin_loss(ConstView x, ConstView target, View loss, const SoftMarginLossOptions& options = {});

/// dx = -scale * dloss * target * sigmoid(-x * target)
///
/// `dloss` broadcasts to `x`, and `dx` may be any input of its shape.
TENON_API void soft_margin_loss_backward(ConstView x, ConstView target, ConstView dloss, View dx,
                                         const SoftMarginLossOptions& options = {});

struct MultiMarginLossOptions {
  Context context = {};
  /// 1 or 2.
  int power = 1;
  float margin = 1;
  /// [classes]. Absent for 1.
  std::optional<ConstView> weights = {};
  /// One i32. With it, a label that names no class does not throw `index_out_of_range`: it sets this to -1, and its
  /// example's results stay as they were.
  std::optional<View> errors = {};
};

/// loss = weights[label] / classes * the sum over the other classes c of max(0, margin - x[label] + x[c])^power
///
/// `x` is [examples, classes]. `labels` and `loss` are [examples], and `labels` is i32 or i64.
TENON_API void multi_margin_loss(ConstView x, ConstView labels, View loss, const MultiMarginLossOptions& options = {});

/// The gradient of `x`. `dloss` broadcasts to `labels`, and `dx` may be `x` itself.
TENON_API void multi_margin_loss_backward(ConstView x, ConstView labels, ConstView dloss, View dx,
                                          const MultiMarginLossOptions& options = {});

}  // namespace tenon
