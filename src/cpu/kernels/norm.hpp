#pragma once

#include "cpu/kernels/tile.hpp"
#include "tenon/types.hpp"

namespace tenon::cpu {

/// Which kernel ends a forward pass over channels.
enum class NormEnding { plain, relu, masked_relu, leaky_relu };

/// A tile kernel, and the type in which it takes its data.
struct TypedKernel {
  TileKernel run;
  Type type;
};

/// One value for each of `count` consecutive channels, as the steps between two passes over their data see them.
struct ChannelValues {
  int64_t count;
  float elements;  ///< How many share a mean.
  float epsilon;
  const float* scale;
  float* mean;
  float* variance;
  float* first;   ///< The first sum of a pass,
  float* second;  ///< and the second.
  float* gain;
};

/// Batch and group norm. Each tile kernel is for data of `type`, or else of f32.
struct ChannelNormKernels {
  /// On (x, pivot, first, second): sums x - pivot and its square.
  TypedKernel (*deviations)(Type type);
  /// On (y, x, mean, gain, shift), then a mask or a slope if the ending has one: y = (x - mean) * gain + shift.
  TypedKernel (*affine)(Type type, NormEnding ending);
  /// On (dx, dy, mask): dx = mask ? dy : 0.
  TypedKernel (*gate)(Type type);
  /// On (x, mean, first, second, dy): sums dy and dy * (x - mean).
  TypedKernel (*correlations)(Type type);
  /// On (dx, dy, x, gain, slope, offset): dx = gain * dy + slope * x + offset.
  TypedKernel (*gradient)(Type type);

  /// Turns pivots, which are in `mean`, and the sums of `deviations` into statistics. Returns whether they are
  /// accurate.
  bool (*find_moments)(const ChannelValues& values);
  /// gain = scale / sqrt(variance + epsilon)
  void (*find_gains)(const ChannelValues& values);
  /// Turns the sums of `correlations` into the terms of dshift and dscale.
  void (*find_terms)(const ChannelValues& values);
  /// From the sums of scale * those terms over all that share a mean, puts `offset` in `first` and `slope` in `second`.
  void (*find_slopes)(const ChannelValues& values);
};

/// Rows of a layer or RMS norm. Each is contiguous, and strides count elements from one to the next.
struct NormRows {
  template <class T>
  struct Strided {
    T* data;
    int64_t stride;
  };

  int64_t count;
  int64_t columns;
  float epsilon;
  bool centered;  ///< False for RMS norm.
  bool fixed_statistics;
  bool inverse;  ///< `variance` holds 1 / sqrt(variance + epsilon).
  Traffic traffic;
  Strided<void> result;
  Strided<const void> x;
  Strided<const void> dy;
  Strided<float> mean;      ///< Null if absent.
  Strided<float> variance;  ///< The same.
  const float* scale;
  const float* shift;
  /// Null, or running sums with room for whole vectors.
  float* dscale;
  float* dshift;
};

struct RowNormKernels {
  using Kernel = void (*)(const NormRows&);
  /// For data of f32, bf16 or f16.
  Kernel (*find)(Type type, bool backward);
};

}  // namespace tenon::cpu
