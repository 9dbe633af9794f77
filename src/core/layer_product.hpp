#pragma once

#include "core/matmul_problem.hpp"
#include "tenon/view.hpp"

namespace tenon {

/// One pass of a fully connected layer, already checked. Each tensor stands for itself or for its gradient.
struct LayerProduct {
  enum Result { into_src, into_weights, into_dst };

  Result result;             ///< The tensor that is written, as the product of the other two.
  const ConstView& src;      ///< [batch, inputs...]
  const ConstView& weights;  ///< [outputs, inputs...], or if `packed` as `detail::Packing` has it
  const ConstView& dst;      ///< [batch, outputs]
  /// Over the matrices of the product. A gradient has only a `beta`, of 0 or 1.
  const Fusion& fusion;
  bool packed = false;

  const ConstView& written() const { return result == into_src ? src : result == into_weights ? weights : dst; }
};

}  // namespace tenon
