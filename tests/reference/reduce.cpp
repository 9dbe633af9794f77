#include "reference/reduce.hpp"

#include <algorithm>
#include <cmath>

namespace tenon::reference {

using test::Array;

Array reduce(const Array& x, const Dims& shape, const ReduceOptions& options) {
  using enum Reduction;
  const Reduction kind = options.kind;
  Array y(shape, kind == product ? 1.0 : kind == minimum ? INFINITY : kind == maximum ? -INFINITY : 0.0);
  test::for_each_index(x.shape, [&](const Dims& i) {
    const double value = x[i];
    double& total = y[i];
    if (kind == sum || kind == mean) total += value;
    if (kind == product) total *= value;
    if (kind == minimum && (value < total || std::isnan(value))) total = value;
    if (kind == maximum && (value > total || std::isnan(value))) total = value;
    if (kind == power_sum || kind == norm) total += std::pow(std::abs(value), options.p);
  });
  for (double& total : y.values) {
    if (kind == mean) total /= static_cast<double>(x.values.size()) / static_cast<double>(y.values.size());
    if (kind == power_sum || kind == norm) total = std::max<double>(total + options.epsilon, options.floor);
    if (kind == norm) total = std::pow(total, 1.0 / options.p);
  }
  return y;
}

Array arg_extreme(const Array& x, int axis, bool greatest) {
  Dims shape = x.shape;
  shape[axis] = 1;
  Array indices(shape, 0.0);
  test::for_each_index(x.shape, [&](const Dims& i) {
    Dims leader = i;
    leader[axis] = static_cast<test::int64_t>(indices[i]);
    const bool better = std::isnan(x[i]) || (greatest ? x[i] > x[leader] : x[i] < x[leader]);
    if (better && !std::isnan(x[leader])) indices[i] = static_cast<double>(i[axis]);
  });
  return indices;
}

Array prepared(Array x, bool magnitudes, std::optional<float> nan_as) {
  for (double& value : x.values)
    value = std::isnan(value) ? nan_as.value_or(NAN) : magnitudes ? std::abs(value) : value;
  return x;
}

Selection kth_value(const Array& x, std::int64_t k, int axis) {
  const auto less = [](double a, double b) { return !std::isnan(a) && (std::isnan(b) || a < b); };
  const Array one_each(reduce_shape(x.shape, {axis}), 0.0);
  Selection result = {one_each, one_each};
  test::for_each_index(one_each.shape, [&](const Dims& first) {
    std::vector<double> line;
    for (Dims i = first; i[axis] < x.shape[axis]; ++i[axis]) line.push_back(x[i]);
    std::vector<double> sorted = line;
    std::ranges::sort(sorted, less);
    const double wanted = result.values[first] = sorted[k - 1];
    const auto ties = [&](double value) { return !less(value, wanted) && !less(wanted, value); };
    result.indices[first] = static_cast<double>(std::ranges::find_if(line, ties) - line.begin());
  });
  return result;
}

}  // namespace tenon::reference
