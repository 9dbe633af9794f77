#include "reference/convolution.hpp"

namespace tenon::reference {
namespace {

using test::Array;
using test::int64_t;

Dims spatial(const Dims& shape) { return {shape.begin() + 2, shape.end()}; }
int64_t count(const Dims& shape) { return Layout(Type::u8, spatial(shape)).count(); }

/// Calls `visit(in src, in weights, in dst)` with the positions of every term of the forward sums.
template <class Visit>
void for_each_term(const Dims& src, const Dims& weights, const Dims& dst, const ConvolutionGeometry& geometry,
                   Visit visit) {
  struct Link {
    int64_t read, tap, written;
  };
  std::vector<Link> links;
  const int64_t taps = count(weights);
  int64_t visited = 0;
  test::for_each_index(spatial(dst), [&](const Dims& p) {
    test::for_each_index(spatial(weights), [&](const Dims& k) {
      const int64_t pair = visited++;
      int64_t read = 0;
      for (int axis = 0; axis < p.size(); ++axis) {
        const auto value_or = [&](const Dims& list, int64_t absent) { return list.empty() ? absent : list[axis]; };
        const int64_t q = p[axis] * value_or(geometry.stride, 1) + k[axis] * value_or(geometry.dilation, 1) -
                          value_or(geometry.padding_before, 0);
        if (q < 0 || q >= src[2 + axis]) return;
        read = read * src[2 + axis] + q;
      }
      links.push_back({read, pair % taps, pair / taps});
    });
  });

  const int64_t reads = count(src);
  const int64_t writes = count(dst);
  test::for_each_index({dst[0], dst[1], weights[1]}, [&](const Dims& index) {
    const int64_t n = index[0], o = index[1], i = index[2];
    const int64_t from = (n * src[1] + o / (dst[1] / geometry.groups) * weights[1] + i) * reads;
    const int64_t filter = (o * weights[1] + i) * taps;
    const int64_t to = (n * dst[1] + o) * writes;
    for (const Link& link : links) visit(from + link.read, filter + link.tap, to + link.written);
  });
}

}  // namespace

void convolution(const Array& src, const Array& weights, const ConvolutionGeometry& geometry, Array& dst) {
  for_each_term(src.shape, weights.shape, dst.shape, geometry,
                [&](int64_t x, int64_t w, int64_t y) { dst.values[y] += src.values[x] * weights.values[w]; });
}

void convolution_backward_data(const Array& diff_dst, const Array& weights, const ConvolutionGeometry& geometry,
                               Array& diff_src) {
  for_each_term(diff_src.shape, weights.shape, diff_dst.shape, geometry,
                [&](int64_t x, int64_t w, int64_t y) { diff_src.values[x] += diff_dst.values[y] * weights.values[w]; });
}

void convolution_backward_weights(const Array& src, const Array& diff_dst, const ConvolutionGeometry& geometry,
                                  Array& diff_weights) {
  for_each_term(src.shape, diff_weights.shape, diff_dst.shape, geometry,
                [&](int64_t x, int64_t w, int64_t y) { diff_weights.values[w] += src.values[x] * diff_dst.values[y]; });
}

}  // namespace tenon::reference
