#pragma once

#include <optional>

#include "tenon/context.hpp"
#include "tenon/epilogue.hpp"
#include "tenon/quantization.hpp"
#include "tenon/tensor.hpp"
#include "tenon/view.hpp"

// A fully connected layer: f32 on the CPU, and any mix of f32, bf16 and f16 on CUDA. `src` is [batch, inputs...] with
// rank 2 to 5, `weights` is [outputs, inputs...], `bias` is [outputs] and `dst` is [batch, outputs]. A gradient has the
// shape of its tensor. Each may have any strides.

namespace tenon {

struct InnerProductOptions {
  Context context = {};
  std::optional<ConstView> bias = {};
  /// A scale or zero point of `weights` varies only by output, and a scale of `src` only along the batch. The zero
  /// point of `src` varies along the batch or, at rank 2, along the inputs.
  Quantization src_quantization = {};
  Quantization weights_quantization = {};
  Quantization dst_quantization = {};
  Epilogue epilogue = {};
};

struct InnerProductBackwardDataOptions {
  Context context = {};
};

struct InnerProductBackwardWeightsOptions {
  Context context = {};
  std::optional<View> diff_bias = {};
  /// Adds to `diff_weights` and `diff_bias` instead of overwriting them.
  bool accumulate = false;
};

/// A copy of a layer's weights, in the order that `inner_product` reads fastest at any batch size.
class TENON_API PackedWeights {
 public:
  explicit PackedWeights(ConstView weights, const Context& context = {});

  /// The shape of the weights that were packed.
  const Dims& shape() const { return shape_; }

 private:
  friend void inner_product(ConstView src, const PackedWeights& weights, View dst, const InnerProductOptions& options);

  Dims shape_;
  Tensor packed_;
};

/// The shape of `dst`: [batch, outputs].
TENON_API Dims inner_product_shape(const Dims& src, const Dims& weights);

/// dst[n, o] = bias[o] + sum over i of src[n, i] * weights[o, i]
TENON_API void inner_product(ConstView src, ConstView weights, View dst, const InnerProductOptions& options = {});
TENON_API void inner_product(ConstView src, const PackedWeights& weights, View dst,
                             const InnerProductOptions& options = {});

/// diff_src[n, i] = sum over o of diff_dst[n, o] * weights[o, i]
TENON_API void inner_product_backward_data(ConstView diff_dst, ConstView weights, View diff_src,
                                           const InnerProductBackwardDataOptions& options = {});

/// diff_weights[o, i] = sum over n of diff_dst[n, o] * src[n, i]
/// diff_bias[o]       = sum over n of diff_dst[n, o]
TENON_API void inner_product_backward_weights(ConstView src, ConstView diff_dst, View diff_weights,
                                              const InnerProductBackwardWeightsOptions& options = {});

}  // namespace tenon
