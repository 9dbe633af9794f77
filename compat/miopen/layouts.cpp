#include "layouts.hpp"

#include <algorithm>
#include <utility>

namespace tenon::miopen {

using std::int64_t;

Dims memory_order(const Layout& tensor) {
  Dims order;
  for (int axis = 0; axis < tensor.rank(); ++axis) order.push_back(axis);
  std::ranges::sort(order, {},
                    [&](int64_t axis) { return std::pair(-tensor.strides()[static_cast<int>(axis)], axis); });
  return order;
}

Dims batch_then_memory_order(const Layout& tensor) {
  Dims order = memory_order(tensor);
  int64_t* const batch = std::ranges::find(order, 0);
  std::rotate(order.begin(), batch, batch + 1);
  return order;
}

Layout packed(Type type, const Dims& shape, const Dims& order) {
  Dims strides = Layout(type, shape).strides();  // This refuses a shape that is too large.
  int64_t stride = 1;
  for (int place = order.size() - 1; place >= 0; --place) {
    const auto axis = static_cast<int>(order[place]);
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return {type, shape, strides};
}

bool lie_alike(const Layout& a, const Layout& b) {
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a.shape()[axis] > 1 && a.strides()[axis] != b.strides()[axis]) return false;
  }
  return true;
}

// From the innermost axis on, each new axis takes its steps from a run of evenly spaced elements.
std::optional<Layout> reshaped(const Layout& tensor, const Dims& shape) {
  Dims strides = shape;
  int unused = tensor.rank();
  int64_t run = 1;
  int64_t stride = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    while (run % shape[axis] != 0) {
      const int next = --unused;
      if (tensor.shape()[next] == 1) continue;
      if (run == 1) stride = tensor.strides()[next];
      if (tensor.strides()[next] != stride * run) return std::nullopt;
      run *= tensor.shape()[next];
    }
    strides[axis] = stride;
    stride *= shape[axis];
    run /= shape[axis];
  }
  return Layout(tensor.type(), shape, strides);
}

View permuted(const ConstView& tensor, const Dims& order) {
  Dims shape;
  Dims strides;
  for (const int64_t axis : order) {
    shape.push_back(tensor.shape()[static_cast<int>(axis)]);
    strides.push_back(tensor.strides()[static_cast<int>(axis)]);
  }
  return seen_as(tensor, {tensor.type(), shape, strides});
}

}  // namespace tenon::miopen
