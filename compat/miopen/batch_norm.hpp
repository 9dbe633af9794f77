#pragma once

// Batch norm on views, for its own entry points and for fusion plans. Each function checks all before its first write.

#include <optional>

#include "miopen/api/batch_norm.h"
#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon::miopen {

/// The dense layout of the parameters and statistics of `x`: [1, C, 1, ...] or [1, C, H, W].
Layout batch_norm_layout(const Layout& x, const miopenBatchNormMode_t& mode);

/// What both directions take. Parameters and statistics have the shape of `batch_norm_layout`, but for axes of size 1.
struct BatchNorm {
  Context context = {};
  miopenBatchNormMode_t mode = miopenBNSpatial;
  double epsilon = 0;
  std::optional<ConstView> scale = {};
  /// The backward direction needs it only with an activation.
  std::optional<ConstView> bias = {};
  /// Null for none. It is applied to y, and undone first on the way back.
  const miopenActivationDescriptor* activation = nullptr;
};

/// Two tensors, which are both present or both absent.
struct Statistics {
  std::optional<View> mean = {};
  std::optional<View> variance = {};
  /// For inference: `variance` holds 1 / sqrt(variance + epsilon), and the epsilon is 0.
  bool inverse = false;

  explicit operator bool() const { return mean.has_value(); }
};

/// Without `estimated`, it uses the batch's own statistics. `y` may be `x`.
void run_inference(const BatchNorm& norm, const ConstView& x, const View& y, const Statistics& estimated);

/// `saved` always receives the inverse. next = (1 - factor) * previous + factor * the batch's, whose variance is
/// unbiased. `y` may be `x`, and `next` may be `previous`.
void run_training(const BatchNorm& norm, const ConstView& x, const View& y, const Statistics& saved,
                  const Statistics& previous, const Statistics& next, double factor);

/// `saved` always holds the inverse; without it, the statistics are computed again. `dx` may be `dy`.
void run_backward(const BatchNorm& norm, const ConstView& x, const ConstView& dy, const View& dx,
                  const std::optional<View>& dscale, const std::optional<View>& dbias, const Statistics& saved);

}  // namespace tenon::miopen
