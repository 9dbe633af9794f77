#include "reference/softmax.hpp"

#include <algorithm>
#include <cmath>

namespace tenon::reference {

using test::Array;
using test::for_each_index;

namespace {

Array one_per_line(Dims shape, int axis, double value) {
  shape[axis] = 1;
  return {shape, value};
}

}  // namespace

Array softmax(const Array& x, int axis, bool logarithm, double scale) {
  Array peak = one_per_line(x.shape, axis, -INFINITY);
  Array sum = one_per_line(x.shape, axis, 0);
  Array y = x;
  for_each_index(x.shape, [&](const Dims& i) { peak[i] = std::max(peak[i], x[i]); });
  for_each_index(x.shape, [&](const Dims& i) { sum[i] += std::exp(y[i] -= peak[i]); });
  for_each_index(x.shape, [&](const Dims& i) {
    const double log_y = y[i] - std::log(sum[i]);
    y[i] = scale * (logarithm ? log_y : std::exp(log_y));
  });
  return y;
}

Array softmax_backward(const Array& y, const Array& dy, int axis, bool logarithm) {
  Array sum = one_per_line(y.shape, axis, 0);
  Array dx = dy;
  for_each_index(y.shape, [&](const Dims& i) { sum[i] += logarithm ? dy[i] : y[i] * dy[i]; });
  for_each_index(y.shape,
                 [&](const Dims& i) { dx[i] = logarithm ? dy[i] - std::exp(y[i]) * sum[i] : y[i] * (dy[i] - sum[i]); });
  return dx;
}

Array cross_entropy(const Array& logits, const Array& labels, int axis, std::optional<std::int64_t> ignored) {
  const Array log_p = softmax(logits, axis, true);
  Array loss(labels.shape, 0.0);
  for_each_index(logits.shape, [&](const Dims& i) {
    const auto label = static_cast<std::int64_t>(labels[i]);
    if (label == i[axis] && label != ignored) loss[i] = -log_p[i];
  });
  return loss;
}

Array cross_entropy_backward(const Array& logits, const Array& labels, const Array& dloss, int axis,
                             std::optional<std::int64_t> ignored) {
  Array dlogits = softmax(logits, axis, false);
  for_each_index(logits.shape, [&](const Dims& i) {
    const auto label = static_cast<std::int64_t>(labels[i]);
    dlogits[i] = label == ignored ? 0 : dloss[i] * (dlogits[i] - (label == i[axis] ? 1 : 0));
  });
  return dlogits;
}

}  // namespace tenon::reference
