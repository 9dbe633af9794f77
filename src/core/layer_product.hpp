#pragma once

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

}  // namespace tenon
