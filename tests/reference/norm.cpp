#include "reference/norm.hpp"

#include <cmath>
#include <numeric>

namespace tenon::reference {
namespace {

int64_t count_from(const Dims& shape, int axis) {
  return std::accumulate(shape.begin() + axis, shape.end(), int64_t{1}, std::multiplies());
}

/// The mean of `term(i)` over the elements of each statistic.
Array means_of(const Norm& norm, const Array& x, const std::function<double(int64_t)>& term) {
  Array sums(norm.statistic_shape, 0.0);
  for (int64_t i = 0; i < std::ssize(x.values); ++i) sums.values[norm.statistic_of(i)] += term(i);
  for (double& sum : sums.values) sum /= static_cast<double>(x.values.size()) / static_cast<double>(sums.values.size());
  return sums;
}

}  // namespace

Norm Norm::batch(const Dims& shape) {
  const auto channel = [pixels = count_from(shape, 2), channels = shape[1]](int64_t i) {
    return i / pixels % channels;
  };
  return {{shape[1]}, {shape[1]}, channel, channel};
}

Norm Norm::group(const Dims& shape, int64_t groups) {
  const int64_t size = count_from(shape, 1) / groups;
  return {{shape[0], groups}, {shape[1]}, [=](int64_t i) { return i / size; }, batch(shape).parameter_of};
}

Norm Norm::layer(const Dims& shape, int axis) {
  const int64_t size = count_from(shape, axis);
  return {{shape.begin(), shape.begin() + axis},
          {shape.begin() + axis, shape.end()},
          [=](int64_t i) { return i / size; },
          [=](int64_t i) { return i % size; }};
}

Norm Norm::rms(const Dims& shape, int axis) {
  Norm norm = layer(shape, axis);
  norm.centered = false;
  return norm;
}

Norm::Statistics Norm::statistics_of(const Array& x) const {
  const Array mean = means_of(*this, x, [&](int64_t i) { return centered ? x.values[i] : 0; });
  return {mean, means_of(*this, x, [&](int64_t i) { return std::pow(x.values[i] - mean.values[statistic_of(i)], 2); })};
}

Array Norm::forward(const Array& x, const Statistics& statistics, const Array& scale, const Array& shift) const {
  Array y = x;
  for (int64_t i = 0; i < std::ssize(x.values); ++i) {
    const int64_t s = statistic_of(i);
    const int64_t p = parameter_of(i);
    const double z = (x.values[i] - statistics.mean.values[s]) / std::sqrt(statistics.variance.values[s] + epsilon);
    y.values[i] = z * scale.values[p] + shift.values[p];
  }
  return y;
}

Norm::Gradients Norm::backward(const Array& x, const Statistics& statistics, const Array& scale, const Array& dy,
                               bool fixed) const {
  const Array zeros(parameter_shape, 0.0);
  const Array z = forward(x, statistics, {parameter_shape, 1.0}, zeros);
  const auto dz = [&](int64_t i) { return dy.values[i] * scale.values[parameter_of(i)]; };
  const Array by_mean = means_of(*this, x, [&](int64_t i) { return centered && !fixed ? dz(i) : 0; });
  const Array by_variance = means_of(*this, x, [&](int64_t i) { return fixed ? 0 : dz(i) * z.values[i]; });
  Gradients gradients = {x, zeros, zeros};
  for (int64_t i = 0; i < std::ssize(x.values); ++i) {
    const int64_t s = statistic_of(i);
    const double deviation = std::sqrt(statistics.variance.values[s] + epsilon);
    gradients.dx.values[i] = (dz(i) - by_mean.values[s] - z.values[i] * by_variance.values[s]) / deviation;
    gradients.dscale.values[parameter_of(i)] += dy.values[i] * z.values[i];
    gradients.dshift.values[parameter_of(i)] += dy.values[i];
  }
  return gradients;
}

}  // namespace tenon::reference
