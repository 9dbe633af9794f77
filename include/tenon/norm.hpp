#pragma once

// Normalisations. All compute
//
//   y = (x - mean) / sqrt(variance + epsilon) * scale + shift
//
// and differ in which elements share a mean and a variance. The variance divides by their number, not by one less.
//
// Data and parameters are f32, bf16 or f16, and statistics are f32. Every tensor has its own layout. `y` may be `x`
// itself, and `dx` may be `dy` itself. An absent scale is 1 and an absent shift is 0.
//
// A backward function takes the statistics of its forward call, and the same scale, epsilon, axis and groups. `dx` has
// the type of `dy`; `dscale` and `dshift` have the shape of the scale, and either may be absent.

#include <cstdint>
#include <optional>

#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon {

struct BatchNormOptions {
  Context context = {};
  std::optional<ConstView> scale = {};
  std::optional<ConstView> shift = {};
  float epsilon = 1e-5F;
  /// Ends with y = y > 0 ? y : relu_slope * y.
  bool relu = false;
  float relu_slope = 0;
  /// u8, in the shape of `x`: receives y > 0, for the backward pass. It needs `relu`, with a slope of 0.
  std::optional<View> relu_mask = {};
};

struct BatchNormBackwardOptions {
  Context context = {};
  std::optional<ConstView> scale = {};
  float epsilon = 1e-5F;
  /// Adds to `dscale` and `dshift` instead of overwriting them.
  bool accumulate = false;
  /// The statistics do not depend on `x`, as in `batch_norm_inference`.
  bool fixed_statistics = false;
  /// `dy` counts as 0 where this is.
  std::optional<ConstView> relu_mask = {};
};

/// `x` is [batch, channels, spatial...]. Each channel has one mean, variance, scale and shift.
TENON_API void batch_norm(ConstView x, View y, std::optional<View> mean, std::optional<View> variance,
                          const BatchNormOptions& options = {});

/// `batch_norm` with given statistics. `x` and `y` may also be i8.
TENON_API void batch_norm_inference(ConstView x, ConstView mean, ConstView variance, View y,
                                    const BatchNormOptions& options = {});

TENON_API void batch_norm_backward(ConstView x, ConstView mean, ConstView variance, ConstView dy, View dx,
                                   std::optional<View> dscale, std::optional<View> dshift,
                                   const BatchNormBackwardOptions& options = {});

struct GroupNormOptions {
  Context context = {};
  std::optional<ConstView> scale = {};
  std::optional<ConstView> shift = {};
  float epsilon = 1e-5F;
};

struct GroupNormBackwardOptions {
  Context context = {};
  std::optional<ConstView> scale = {};
  float epsilon = 1e-5F;
  /// Adds to `dscale` and `dshift` instead of overwriting them.
  bool accumulate = false;
};

/// `x` is [batch, channels, spatial...], and its channels fall into `groups` equal runs. The statistics are
/// [batch, groups]; the scale and the shift are [channels].
TENON_API void group_norm(ConstView x, std::int64_t groups, View y, std::optional<View> mean,
                          std::optional<View> variance, const GroupNormOptions& options = {});

TENON_API void group_norm_backward(ConstView x, std::int64_t groups, ConstView mean, ConstView variance, ConstView dy,
                                   View dx, std::optional<View> dscale, std::optional<View> dshift,
                                   const GroupNormBackwardOptions& options = {});

struct LayerNormOptions {
  Context context = {};
  std::optional<ConstView> scale = {};
  std::optional<ConstView> shift = {};
  float epsilon = 1e-5F;
  /// The first of the axes that are normalised. A negative one counts from the end.
  int axis = -1;
};

struct LayerNormBackwardOptions {
  Context context = {};
  std::optional<ConstView> scale = {};
  float epsilon = 1e-5F;
  /// As in `LayerNormOptions`.
  int axis = -1;
  /// Adds to `dscale` and `dshift` instead of overwriting them.
  bool accumulate = false;
};

/// The statistics have the axes of `x` before `options.axis`; the scale and the shift have the rest.
TENON_API void layer_norm(ConstView x, View y, std::optional<View> mean, std::optional<View> variance,
                          const LayerNormOptions& options = {});

TENON_API void layer_norm_backward(ConstView x, ConstView mean, ConstView variance, ConstView dy, View dx,
                                   std::optional<View> dscale, std::optional<View> dshift,
                                   const LayerNormBackwardOptions& options = {});

/// `layer_norm` about zero: y = x / sqrt(mean_square + epsilon) * scale + shift
TENON_API void rms_norm(ConstView x, View y, std::optional<View> mean_square, const LayerNormOptions& options = {});

TENON_API void rms_norm_backward(ConstView x, ConstView mean_square, ConstView dy, View dx, std::optional<View> dscale,
                                 std::optional<View> dshift, const LayerNormBackwardOptions& options = {});

}  // namespace tenon
