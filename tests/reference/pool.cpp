#include "reference/pool.hpp"

#include <cmath>

namespace tenon::reference {
namespace {

using test::Array;
using test::for_each_index;

struct Tap {
  Dims source;
  int number;
  double weight;
};
using Taps = std::vector<Tap>;

Dims pooled(Dims shape, const PoolWindow& window) {
  for (int axis = 0; axis < window.size.size(); ++axis) {
    const int64_t padded = window.padding_before[axis] + shape[2 + axis] + window.padding_after[axis];
    shape[2 + axis] = (padded - 1 - (window.size[axis] - 1) * window.dilation[axis]) / window.stride[axis] + 1;
  }
  return shape;
}

/// The taps of `output` that are inside `x`, weighted for an average.
Taps taps_of(const Dims& output, const Dims& x, const PoolWindow& window, bool count_padding = false) {
  Taps taps;
  int number = 0;
  for_each_index(window.size, [&](const Dims& tap) {
    Dims source = output;
    bool inside = true;
    for (int axis = 0; axis < tap.size(); ++axis) {
      int64_t& position = source[2 + axis];
      position = position * window.stride[axis] + tap[axis] * window.dilation[axis] - window.padding_before[axis];
      inside = inside && 0 <= position && position < x[2 + axis];
    }
    if (inside) taps.push_back({source, number, 0});
    ++number;
  });
  for (Tap& tap : taps) tap.weight = 1.0 / (count_padding ? number : static_cast<double>(taps.size()));
  return taps;
}

Taps samples_of(const Dims& output, const Dims& x, const Dims& y, Interpolation interpolation) {
  Taps taps = {{output, 0, 1}};
  for (int axis = 2; axis < x.size(); ++axis) {
    const auto size = static_cast<double>(x[axis]);
    const double centre = (static_cast<double>(output[axis]) + 0.5) * size / static_cast<double>(y[axis]);
    const double place =
        interpolation == Interpolation::nearest ? std::floor(centre) : std::clamp(centre - 0.5, 0.0, size - 1);
    Taps split;
    for (Tap tap : taps) {
      for (const double position : {std::floor(place), std::floor(place) + 1}) {
        tap.source[axis] = static_cast<int64_t>(position);
        const double share = 1 - std::abs(position - place);
        if (share > 0) split.push_back({tap.source, 0, tap.weight * share});
      }
    }
    taps = split;
  }
  return taps;
}

Array gather(const Array& x, const Dims& shape, const std::function<Taps(const Dims&)>& taps) {
  Array y(shape, 0.0);
  for_each_index(shape, [&](const Dims& output) {
    for (const Tap& tap : taps(output)) y[output] += tap.weight * x[tap.source];
  });
  return y;
}

Array scatter(const Array& dy, const Dims& shape, const std::function<Taps(const Dims&)>& taps) {
  Array dx(shape, 0.0);
  for_each_index(dy.shape, [&](const Dims& output) {
    for (const Tap& tap : taps(output)) dx[tap.source] += tap.weight * dy[output];
  });
  return dx;
}

}  // namespace

Maxima max_pool(const Array& x, const PoolWindow& window) {
  const Dims shape = pooled(x.shape, window);
  Maxima result = {Array(shape, -HUGE_VAL), Array(shape, -1.0)};
  for_each_index(shape, [&](const Dims& output) {
    for (const Tap& tap : taps_of(output, x.shape, window)) {
      const double value = x[tap.source];
      if (result.indices[output] >= 0 && value <= result.y[output]) continue;
      if (std::isnan(result.y[output]) && !std::isnan(value)) continue;
      result.y[output] = value;
      result.indices[output] = tap.number;
    }
  });
  return result;
}

Array max_pool_backward(const Array& dy, const Array& indices, const PoolWindow& window, const Dims& x) {
  return scatter(dy, x, [&](const Dims& output) {
    for (const Tap& tap : taps_of(output, x, window)) {
      if (tap.number == indices[output]) return Taps{{tap.source, 0, 1}};
    }
    return Taps{};
  });
}

Array average_pool(const Array& x, const PoolWindow& window, bool count_padding) {
  return gather(x, pooled(x.shape, window),
                [&](const Dims& at) { return taps_of(at, x.shape, window, count_padding); });
}

Array average_pool_backward(const Array& dy, const PoolWindow& window, bool count_padding, const Dims& x) {
  return scatter(dy, x, [&](const Dims& at) { return taps_of(at, x, window, count_padding); });
}

Array resample(const Array& x, Interpolation interpolation, const Dims& y) {
  return gather(x, y, [&](const Dims& at) { return samples_of(at, x.shape, y, interpolation); });
}

Array resample_backward(const Array& dy, Interpolation interpolation, const Dims& x) {
  return scatter(dy, x, [&](const Dims& at) { return samples_of(at, x, dy.shape, interpolation); });
}

}  // namespace tenon::reference
