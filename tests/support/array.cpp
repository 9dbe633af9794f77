#include "support/array.hpp"

#include <cmath>
#include <iomanip>
#include <random>
#include <stdexcept>

#include "reference/convert.hpp"
#include "tenon/detail/fail.hpp"

namespace tenon::test {

Array::Array(const Dims& dims, double everywhere) : shape(dims), values(Layout(Type::u8, dims).count(), everywhere) {}

Array::Array(const Dims& dims, std::vector<double> row_major) : shape(dims), values(std::move(row_major)) {
  if (std::ssize(values) != Layout(Type::u8, dims).count()) throw std::logic_error("the values do not fill the shape");
}

int64_t Array::position(const Dims& index) const {
  const int skipped = index.size() - shape.size();
  int64_t position = 0;
  for (int axis = 0; axis < shape.size(); ++axis) {
    position = position * shape[axis] + (shape[axis] == 1 ? 0 : index[skipped + axis]);
  }
  return position;
}

void for_each_index(const Dims& shape, const std::function<void(const Dims&)>& visit) {
  Dims index = shape;
  std::fill(index.begin(), index.end(), 0);
  for (int64_t left = Layout(Type::u8, shape).count(); left > 0; --left) {
    visit(index);
    for (int axis = shape.size() - 1; axis >= 0 && ++index[axis] == shape[axis]; --axis) index[axis] = 0;
  }
}

Array random_integers(const Dims& shape, int64_t low, int64_t high, int64_t seed) {
  std::mt19937_64 engine(seed);
  Array array(shape, 0.0);
  for (double& value : array.values) value = static_cast<double>(std::uniform_int_distribution(low, high)(engine));
  return array;
}

Array random_reals(const Dims& shape, Type type, int64_t seed) {
  std::mt19937_64 engine(seed);
  Array array(shape, 0.0);
  for (double& value : array.values) value = std::uniform_real_distribution(-1.0, 1.0)(engine);
  return reference::rounded(array, type);
}

void require_close(std::string_view name, const Array& actual, const Array& expected, double tolerance) {
  if (actual.shape != expected.shape) {
    throw std::runtime_error(detail::text(name, " is ", actual.shape, ", not ", expected.shape));
  }
  for (std::size_t i = 0; i < actual.values.size(); ++i) {
    const double got = actual.values[i];
    const double wanted = expected.values[i];
    if (got == wanted || std::abs(got - wanted) <= tolerance || (std::isnan(got) && std::isnan(wanted))) continue;
    throw std::runtime_error(
        detail::text(name, " (", actual.shape, "): element ", i, " is ", std::setprecision(17), got, ", not ", wanted));
  }
}

}  // namespace tenon::test
