#pragma once

// The engine's packed weights as a blocked descriptor.

#include "dnnl/desc.hpp"

namespace tenon::onednn {

// Both take the weights' axes in `order`: first that of the product's columns, then those of its depth, outermost
// first. Before them all come `stacked` axes along which whole matrices follow each other.

/// Gives `weights` the packed layout. Returns false, and changes nothing, if they have none.
bool lay_out_packed(Desc& weights, const Dims& order, Device device, int stacked = 0);

/// The layout of rank 4 that the engine takes for one matrix, if `weights` are packed.
std::optional<Layout> packed_layout(const Desc& weights, const Dims& order, Device device, int stacked = 0);

/// The `axes` of `layout`, in that order.
Layout with_axes(const Layout& layout, const Dims& axes);

}  // namespace tenon::onednn
