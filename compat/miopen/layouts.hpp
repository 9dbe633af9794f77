#pragma once

// Other ways to see a tensor, none of which moves its data.

#include <optional>

#include "tenon/view.hpp"

namespace tenon::miopen {

/// The axes of `tensor`, from the outermost in memory to the innermost.
Dims memory_order(const Layout& tensor);

/// The same, but axis 0 comes first.
Dims batch_then_memory_order(const Layout& tensor);

/// A layout with no gaps, whose axes lie in `order`.
Layout packed(Type type, const Dims& shape, const Dims& order);

/// Whether two tensors of one shape put each element in the same place.
bool lie_alike(const Layout& a, const Layout& b);

/// The same elements in the same row-major order under another shape, if strides can say that.
std::optional<Layout> reshaped(const Layout& tensor, const Dims& shape);

/// The memory of `tensor` from element `offset` on, under another layout. Only an output may be written through it.
inline View seen_as(const ConstView& tensor, const Layout& layout, std::int64_t offset = 0) {
  return {static_cast<char*>(const_cast<void*>(tensor.data())) + offset * size_of(tensor.type()), layout,
          tensor.device()};
}

/// Axis i of the result is axis `order[i]`.
View permuted(const ConstView& tensor, const Dims& order);

}  // namespace tenon::miopen
