#include "reference/matmul.hpp"

namespace tenon::reference {

using test::Array;
using test::for_each_index;

Array matmul(const Array& a, const Array& b) {
  const int rank = std::max(a.shape.size(), b.shape.size());
  const auto size = [&](const Array& array, int axis) {
    const int own = axis - (rank - array.shape.size());
    return own < 0 ? 1 : array.shape[own];
  };
  const int64_t depth = size(a, rank - 1);
  const int64_t columns = size(b, rank - 1);
  Dims rows;  // Of c, over the whole batch.
  for (int axis = 0; axis < rank - 2; ++axis) rows.push_back(size(a, axis) == 1 ? size(b, axis) : size(a, axis));
  rows.push_back(size(a, rank - 2));
  Dims shape = rows;
  shape.push_back(columns);
  rows.push_back(1);

  Array c(shape, 0.0);
  for_each_index(rows, [&](Dims index) {
    double* const sums = c.values.data() + c.position(index);
    const double* const row = a.values.data() + a.position(index);
    index[rank - 2] = 0;
    const double* const matrix = b.values.data() + b.position(index);
    for (int64_t k = 0; k < depth; ++k) {
      for (int64_t n = 0; n < columns; ++n) sums[n] += row[k] * matrix[k * columns + n];
    }
  });
  return c;
}

Array Quantization::real(Array stored) const {
  for_each_index(stored.shape, [&](const Dims& i) { stored[i] = scale[i] * (stored[i] - zero_point[i]); });
  return stored;
}

Array Quantization::stored(Array real) const {
  for_each_index(real.shape, [&](const Dims& i) { real[i] = real[i] / scale[i] + zero_point[i]; });
  return real;
}

}  // namespace tenon::reference
