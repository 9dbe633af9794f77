#include "reference/lrn.hpp"

#include <cmath>

namespace tenon::reference {

using test::Array;
using test::int64_t;

namespace {

/// alpha / n * the sum of `terms` over each element's window, or `mirrored` over the windows that hold it
Array scaled_window_sums(const Array& terms, const LrnOptions& options, bool mirrored) {
  Array sums(terms.shape, 0.0);
  int64_t behind = (options.size - 1) / 2;
  int64_t ahead = options.longer_ahead ? options.size / 2 : behind;
  if (mirrored) std::swap(behind, ahead);
  test::for_each_index(terms.shape, [&](const Dims& centre) {
    Dims first = centre;
    Dims window = centre;
    double scale = options.alpha;
    for (int axis = 0; axis < centre.size(); ++axis) {
      const bool spanned = options.within_channel ? axis >= 2 : axis == 1;
      if (spanned) first[axis] = std::max<int64_t>(centre[axis] - behind, 0);
      if (spanned) scale /= static_cast<double>(options.size);
      window[axis] = spanned ? std::min(centre[axis] + ahead + 1, terms.shape[axis]) - first[axis] : 1;
    }
    double& sum = sums[centre];
    test::for_each_index(window, [&](Dims i) {
      for (int axis = 0; axis < i.size(); ++axis) i[axis] += first[axis];
      sum += scale * terms[i];
    });
  });
  return sums;
}

}  // namespace

Array lrn_normalizer(Array x, const LrnOptions& options) {
  for (double& value : x.values) value *= value;
  Array w = scaled_window_sums(x, options, false);
  for (double& value : w.values) value += options.k;
  return w;
}

Array lrn(const Array& x, const LrnOptions& options) {
  Array y = lrn_normalizer(x, options);
  test::for_each_index(x.shape, [&](const Dims& i) { y[i] = x[i] * std::pow(y[i], -options.beta); });
  return y;
}

Array lrn_backward(const Array& x, const Array& dy, const LrnOptions& options) {
  const Array w = lrn_normalizer(x, options);
  Array terms = x;
  test::for_each_index(x.shape, [&](const Dims& i) { terms[i] *= dy[i] * std::pow(w[i], -1.0 - options.beta); });
  Array dx = scaled_window_sums(terms, options, true);
  test::for_each_index(x.shape, [&](const Dims& i) {
    dx[i] = dy[i] * std::pow(w[i], -options.beta) - 2.0 * options.beta * x[i] * dx[i];
  });
  return dx;
}

}  // namespace tenon::reference
