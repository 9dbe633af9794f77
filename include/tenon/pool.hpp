#pragma once

#include <optional>

#include "tenon/context.hpp"
#include "tenon/epilogue.hpp"
#include "tenon/view.hpp"

namespace tenon {

/// A window that slides over the 1 to 3 spatial axes of a [batch, channels, spatial...] tensor. Each list has one value
/// for each such axis. Tap k of output position o reads position `o * stride + k * dilation - padding_before`.
struct PoolWindow {
  Dims size;
  /// Empty for `size`.
  Dims stride = {};
  /// Empty for 1, at which the taps are neighbours.
  Dims dilation = {};
  /// Empty for 0.
  Dims padding_before = {};
  /// Empty for `padding_before`. A negative one crops.
  Dims padding_after = {};
};

struct MaxPoolOptions {
  Context context = {};
  Epilogue epilogue = {};
};

struct MaxPoolBackwardOptions {
  Context context = {};
};

struct AveragePoolOptions {
  Context context = {};
  /// Divides by the window's whole size, instead of by the number of its taps inside `x`.
  bool count_padding = false;
  Epilogue epilogue = {};
};

struct AveragePoolBackwardOptions {
  Context context = {};
  /// As in `AveragePoolOptions`.
  bool count_padding = false;
};

/// The shape of `y`: a position for each place where the whole window fits into the padded `x`.
TENON_API Dims pool_shape(const Dims& x, const PoolWindow& window);

/// y = epilogue(the greatest x in each window)
///
/// `indices` has the shape of `y`, and gets the number of the tap that won, counting through the window in row-major
/// order. It is i32, or u8 for at most 256 taps. The first of equal values wins, and NaN beats all.
/// Each tensor has its own layout. `x` and `y` each have their own type among f32, bf16, f16, i32, i8 and u8.
TENON_API void max_pool(ConstView x, const PoolWindow& window, View y, std::optional<View> indices = {},
                        const MaxPoolOptions& options = {});

/// dx = the sum of dy over the windows whose index names that element
TENON_API void max_pool_backward(ConstView dy, ConstView indices, const PoolWindow& window, View dx,
                                 const MaxPoolBackwardOptions& options = {});

/// y = epilogue(the sum of x in each window / its number of taps)
///
/// Types and layouts are as free as in `max_pool`.
TENON_API void average_pool(ConstView x, const PoolWindow& window, View y, const AveragePoolOptions& options = {});

/// dx = the sum of (dy / its window's number of taps) over the windows that hold that element
TENON_API void average_pool_backward(ConstView dy, const PoolWindow& window, View dx,
                                     const AveragePoolBackwardOptions& options = {});

}  // namespace tenon
