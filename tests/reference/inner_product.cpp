#include "reference/inner_product.hpp"

namespace tenon::reference {

using test::Array;
using test::for_each_index;
namespace {

/// Calls `visit` with the positions in src, weights and dst of each term.
template <class Visit>
void for_each_term(const Dims& src, const Dims& dst, Visit visit) {
  int64_t inputs = 1;
  for (int axis = 1; axis < src.size(); ++axis) inputs *= src[axis];
  for (int64_t n = 0; n < dst[0]; ++n) {
    for (int64_t o = 0; o < dst[1]; ++o) {
      for (int64_t i = 0; i < inputs; ++i) visit(n * inputs + i, o * inputs + i, n * dst[1] + o);
    }
  }
}

}  // namespace

Array inner_product(const Array& src, const Array& weights, const Array& bias) {
  Array dst({src.shape[0], weights.shape[0]}, 0.0);
  for_each_index(dst.shape, [&](const Dims& index) { dst[index] = bias[index]; });
  for_each_term(src.shape, dst.shape,
                [&](int64_t s, int64_t w, int64_t d) { dst.values[d] += src.values[s] * weights.values[w]; });
  return dst;
}

Array inner_product_backward_data(const Array& diff_dst, const Array& weights) {
  Dims shape = weights.shape;
  shape[0] = diff_dst.shape[0];
  Array diff_src(shape, 0.0);
  for_each_term(shape, diff_dst.shape,
                [&](int64_t s, int64_t w, int64_t d) { diff_src.values[s] += diff_dst.values[d] * weights.values[w]; });
  return diff_src;
}

void inner_product_backward_weights(const Array& src, const Array& diff_dst, Array& diff_weights, Array& diff_bias) {
  for_each_term(src.shape, diff_dst.shape,
                [&](int64_t s, int64_t w, int64_t d) { diff_weights.values[w] += diff_dst.values[d] * src.values[s]; });
  for_each_index(diff_dst.shape, [&](const Dims& index) { diff_bias[index] += diff_dst[index]; });
}

}  // namespace tenon::reference
