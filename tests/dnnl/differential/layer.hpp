#pragma once

#include "attributes.hpp"

namespace differential {

/// The tensors of a product. In a backward pass, some stand for their gradients.
struct Layer {
  struct Shapes {
    Dims src, weights, bias, dst;
  };

  Layer(Trial& trial, dnnl_prop_kind_t direction, const Shapes& shapes);

  Takes takes() const {
    const bool quantized = is_integer(weights.data_type);
    return {quantized, quantized, is_forward(direction)};
  }

  /// Gives the tensors to the trial's next run.
  void give(Trial& trial) const;

  dnnl_prop_kind_t direction;
  Desc src, weights, bias, dst;
};

/// Mostly forward.
dnnl_prop_kind_t draw_pass(Trial& trial);

}  // namespace differential
