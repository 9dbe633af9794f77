#pragma once

#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon {

/// One pass of a fully connected layer, already checked. Each tensor stands for itself or for its gradient.
struct LayerProduct {
  enum Result { into_src, into_weights, into_dst };

  Result result;             ///< The tensor that is written, as the product of the other two.
  const ConstView& src;      ///< [batch, inputs...]
  const ConstView& weights;  ///< [outputs, inputs...], or if `packed` [blocks, inputs..., block]
  const ConstView& dst;      ///< [batch, outputs]
  const ConstView* bias = nullptr;
  bool accumulate = false;
  bool packed = false;
};

/// Runs it as one matrix product where the input axes of `src` and `weights` merge alike. Otherwise it runs piece by
/// piece, and a tensor whose axes do not merge passes through scratch.
void multiply_layer(const LayerProduct& layer, const Context& context);

/// sums[o] = (accumulate ? sums[o] : 0) + sum over n of matrix[n, o]
void sum_rows(const ConstView& matrix, const View& sums, bool accumulate, const Context& context);

}  // namespace tenon
