#include "reference/lrn.hpp"

#include <cmath>

namespace tenon::reference {

using test::Array;
using test::int64_t;

namespace {

/// alpha / n * the sum of `terms` over each element's window
Array scaled_window_sums(const Array& terms, const LrnOptions& options) {
  Array sums(terms.shape, 0.0);
  const int64_t radius = (options.size - 1) / 2;
  test::for_each_index(terms.shape, [&](const Dims& centre) {
    Dims first = centre;
    Dims window = centre;
    double scale = options.alpha;
    for (int axis = 0; axis < centre.size(); ++axis) {
      const bool spanned = options.within_channel ? axis >= 2 : axis == 1;
      if (spanned) first[axis] = std::max<int64_t>(centre[axis] - radius, 0);
      if (spanned) scale /= static_cast<double>(options.size);
      window[axis] = spanned ? std::min(centre[axis] + radius + 1, terms.shape[axis]) - first[axis] : 1;
    }
    double& sum = sums[centre];
    test::for_each_index(window, [&](Dims i) {
      for (int axis = 0; axis < i.size(); ++axis) i[axis] += first[axis];
      sum += scale * terms[i];
    });
  });
  return sums;
}

Array responses(Array x, const LrnOptions& options) {
  for (double& value : x.values) value *= value;
  Array w = scaled_window_sums(x, options);
  for (double& value : w.values) value += options.k;
  return w;
}

}  // namespace

Array lrn(const Array& x, const LrnOptions& options) {
  Array y = responses(x, options);
  test::for_each_index(x.shape, [&](const Dims& i) { y[i] = x[i] * std::pow(y[i], -options.beta); });
  return y;
}

Array lrn_backward(const Array& x, const Array& dy, const LrnOptions& options) {
  const Array w = responses(x, options);
  Array terms = x;
  test::for_each_index(x.shape, [&](const Dims& i) { terms[i] *= dy[i] * std::pow(w[i], -1.0 - options.beta); });
  Array dx = scaled_window_sums(terms, options);
  test::for_each_index(x.shape, [&](const Dims& i) {
    dx[i] = dy[i] * std::pow(w[i], -options.beta) - 2.0 * options.beta * x[i] * dx[i];
  });
  return dx;
}

}  // namespace tenon::reference
