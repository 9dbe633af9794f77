#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "tenon/view.hpp"

namespace tenon::test {

using std::int64_t;

/// The values of a tensor, in double precision and row-major order: what references compute on.
struct Array {
  Array() = default;
  Array(const Dims& dims, double everywhere);
  Array(const Dims& dims, std::vector<double> row_major);
  Array(const Dims& dims, std::initializer_list<double> row_major) : Array(dims, std::vector<double>(row_major)) {}

  /// The element at `index`, broadcasting as NumPy does.
  double& operator[](const Dims& index) { return values[position(index)]; }
  double operator[](const Dims& index) const { return values[position(index)]; }
  int64_t position(const Dims& index) const;

  Dims shape;
  std::vector<double> values;
};

/// Calls `visit` with every index into `shape`, in row-major order.
void for_each_index(const Dims& shape, const std::function<void(const Dims&)>& visit);

/// Whole numbers in [low, high]. Small ones make sums exact, so that results can be compared for equality.
Array random_integers(const Dims& shape, int64_t low, int64_t high, int64_t seed);

/// Reals in (-1, 1) that `type` holds exactly. Their sums round, which shows the order of the terms.
Array random_reals(const Dims& shape, Type type, int64_t seed);

/// Throws unless every element of `actual` is within `tolerance` of `expected`. NaN equals NaN.
void require_close(std::string_view name, const Array& actual, const Array& expected, double tolerance = 0);

}  // namespace tenon::test
