#pragma once

#include <cstdint>
#include <optional>

#include "tenon/context.hpp"
#include "tenon/epilogue.hpp"
#include "tenon/quantization.hpp"
#include "tenon/view.hpp"

// `src` is [batch, inputs, spatial...] and `dst` is [batch, outputs, spatial...], with 1 to 3 spatial axes. `bias` is
// [outputs]. `weights` is [outputs, inputs / groups, taps...], and in a transposed convolution
// [inputs, outputs / groups, taps...]; its first axis may also come as two, of which the first is the groups.
// A gradient has the shape of its tensor. Each may have any strides.

namespace tenon {

/// Each list has one value for each spatial axis. Tap k of position p of `dst` reads position
/// `p * stride + k * dilation - padding_before` of `src`. A transposed convolution exchanges the two tensors.
struct ConvolutionGeometry {
  /// Empty for 1.
  Dims stride = {};
  /// Empty for 1, at which the taps are neighbours.
  Dims dilation = {};
  /// Empty for 0. A negative padding crops.
  Dims padding_before = {};
  /// Empty for `padding_before`.
  Dims padding_after = {};
  /// The channels of both tensors are cut into this many runs, and each run of outputs sees only its run of inputs.
  std::int64_t groups = 1;
};

/// Winograd's method takes 3x3 filters of f32 at stride 1 with fewer multiplications, and rounds more coarsely.
enum class ConvolutionAlgorithm {
  fastest,   ///< Winograd's method where the shape says that it pays.
  direct,    ///< Never.
  winograd,  ///< Wherever it applies.
};

struct ConvolutionOptions {
  Context context = {};
  std::optional<ConstView> bias = {};
  /// Its scale varies only along the batch, and its zero point only along the channels.
  Quantization src_quantization = {};
  /// Its scale and zero point are each a single element, or a vector with a value for each channel of `dst`.
  Quantization weights_quantization = {};
  Quantization dst_quantization = {};
  Epilogue epilogue = {};
  ConvolutionAlgorithm algorithm = ConvolutionAlgorithm::fastest;
};

struct ConvolutionBackwardDataOptions {
  Context context = {};
  ConvolutionAlgorithm algorithm = ConvolutionAlgorithm::fastest;
};

struct ConvolutionBackwardWeightsOptions {
  Context context = {};
  std::optional<View> diff_bias = {};
  /// Adds to `diff_weights` and `diff_bias` instead of overwriting them.
  bool accumulate = false;
  ConvolutionAlgorithm algorithm = ConvolutionAlgorithm::fastest;
};

/// The shape of `dst`: a position for each place where the whole filter fits into the padded `src`.
TENON_API Dims convolution_shape(const Dims& src, const Dims& weights, const ConvolutionGeometry& geometry);

/// dst[n, o, p] = epilogue(bias[o] + sum over i and k of src[n, i, position of tap k of p] * weights[o, i, k])
TENON_API void convolution(ConstView src, ConstView weights, const ConvolutionGeometry& geometry, View dst,
                           const ConvolutionOptions& options = {});

/// diff_src[n, i, q] = sum over o, and over the p whose tap k is at q, of diff_dst[n, o, p] * weights[o, i, k]
TENON_API void convolution_backward_data(ConstView diff_dst, ConstView weights, const ConvolutionGeometry& geometry,
                                         View diff_src, const ConvolutionBackwardDataOptions& options = {});

/// diff_weights[o, i, k] = sum over n and p of diff_dst[n, o, p] * src[n, i, position of tap k of p]
/// diff_bias[o]          = sum over n and p of diff_dst[n, o, p]
TENON_API void convolution_backward_weights(ConstView src, ConstView diff_dst, const ConvolutionGeometry& geometry,
                                            View diff_weights, const ConvolutionBackwardWeightsOptions& options = {});

/// The least shape of `dst`. Each spatial axis may be up to `stride - 1` longer.
TENON_API Dims transposed_convolution_shape(const Dims& src, const Dims& weights, const ConvolutionGeometry& geometry);

/// dst[n, o, q] = epilogue(bias[o] + sum over i, and over the p whose tap k is at q, of src[n, i, p] * weights[i, o,
/// k])
TENON_API void transposed_convolution(ConstView src, ConstView weights, const ConvolutionGeometry& geometry, View dst,
                                      const ConvolutionOptions& options = {});

TENON_API void transposed_convolution_backward_data(ConstView diff_dst, ConstView weights,
                                                    const ConvolutionGeometry& geometry, View diff_src,
                                                    const ConvolutionBackwardDataOptions& options = {});

TENON_API void transposed_convolution_backward_weights(ConstView src, ConstView diff_dst,
                                                       const ConvolutionGeometry& geometry, View diff_weights,
                                                       const ConvolutionBackwardWeightsOptions& options = {});

}  // namespace tenon
