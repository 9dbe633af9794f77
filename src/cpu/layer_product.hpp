#pragma once

#include "core/layer_product.hpp"
#include "tenon/context.hpp"

namespace tenon::cpu {

/// Runs it as one matrix product where the input axes of `src` and `weights` merge alike. Otherwise it runs piece by
/// piece, and a tensor whose axes do not merge passes through scratch.
void multiply_layer(const LayerProduct& layer, const Context& context);

void sum_rows(const ConstView& matrix, const View& sums, bool accumulate, const Context& context);

/// Copies a layer's weights into the order of `detail::Packing`.
void pack_weights(const ConstView& weights, const View& packed, const Context& context);

}  // namespace tenon::cpu
