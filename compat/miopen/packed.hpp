#pragma once

#include <algorithm>
#include <utility>

#include "tenon/detail/scratch.hpp"
#include "tenon/view.hpp"

namespace tenon::miopen {

/// The axes of `tensor`, from the outermost in memory to the innermost.
inline Dims memory_order(const Layout& tensor) {
  Dims order;
  for (int axis = 0; axis < tensor.rank(); ++axis) order.push_back(axis);
  std::ranges::sort(order, {},
                    [&](std::int64_t axis) { return std::pair(-tensor.strides()[static_cast<int>(axis)], axis); });
  return order;
}

/// A layout with no gaps, whose axes lie in `order`.
inline Layout packed(Type type, const Dims& shape, const Dims& order) {
  Dims strides = shape;
  std::int64_t stride = 1;
  for (int place = order.size() - 1; place >= 0; --place) {
    const auto axis = static_cast<int>(order[place]);
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return {type, shape, strides};
}

/// Whether two tensors of one shape put each element in the same place.
inline bool lie_alike(const Layout& a, const Layout& b) {
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a.shape()[axis] > 1 && a.strides()[axis] != b.strides()[axis]) return false;
  }
  return true;
}

/// A temporary tensor of a packed layout.
inline View temporary(detail::DeviceScratch& scratch, const Layout& layout, Device device) {
  return {scratch.take<char>(layout.count() * size_of(layout.type())), layout, device};
}

}  // namespace tenon::miopen
