#include "support/draw.hpp"

#include <algorithm>
#include <numeric>

namespace tenon::test {

Dims Draw::shape(int least_rank, int most_rank, int64_t most) {
  Dims dims;
  for (int64_t rank = integer(least_rank, most_rank); rank > 0; --rank) {
    const int64_t size = integer(1, std::min(most, one_of<int64_t>({3, 9, 40, 300, most})));
    most /= size;
    dims.push_back(size);
    std::swap(dims[dims.size() - 1], dims[static_cast<int>(integer(0, dims.size() - 1))]);
  }
  return dims;
}

Dims Draw::broadcast_from(const Dims& shape) {
  Dims dims = shape;
  for (int64_t& size : dims) size = flag() ? 1 : size;
  return dims;
}

Layout Draw::layout(Type type, const Dims& shape) {
  enum Style { dense, permuted, spaced, reversed };
  const Style style = one_of({dense, dense, permuted, permuted, spaced, reversed});

  std::vector<int> order(shape.size());  // Innermost first.
  std::iota(order.rbegin(), order.rend(), 0);
  for (int i = 0; style >= permuted && i < shape.size(); ++i) std::swap(order[i], order[integer(i, shape.size() - 1)]);

  Dims strides = shape;
  int64_t stride = style >= spaced ? one_of({1, 1, 2, 3}) : 1;
  for (const int axis : order) {
    strides[axis] = style == reversed && flag() ? -stride : stride;
    stride = stride * std::max<int64_t>(shape[axis], 1) + (style >= spaced ? one_of({0, 0, 1, 5}) : 0);
  }
  return {type, shape, strides};
}

}  // namespace tenon::test
