#pragma once

#include "core/math.hpp"

namespace tenon {

/// Element (i, j) is data[i * row + j * column].
template <class T>
struct Matrix {
  T* data = nullptr;
  int64_t row = 0;
  int64_t column = 0;

  [[gnu::always_inline]] T* at(int64_t i, int64_t j) const { return data + i * row + j * column; }
  /// The part that starts at element (i, j).
  [[gnu::always_inline]] Matrix from(int64_t i, int64_t j) const { return {at(i, j), row, column}; }
  [[gnu::always_inline]] Matrix transposed() const { return {data, column, row}; }
  [[gnu::always_inline]] operator Matrix<const T>() const { return {data, row, column}; }
};

/// c = (accumulate ? c : 0) + bias + a * b. Plain data, so that any device can follow it.
struct MatrixProduct {
  int64_t rows;
  int64_t columns;
  int64_t depth;
  Matrix<const float> a;  ///< rows x depth
  Matrix<const float> b;  ///< depth x columns
  Matrix<float> c;        ///< rows x columns
  /// Null with no strides, or a vector along the rows or the columns: its other stride is 0. Never with `accumulate`.
  Matrix<const float> bias = {};
  bool accumulate = false;
  /// Unless 0, `b` is packed: cut into panels of the device's width, this many elements apart and padded with zeros.
  int64_t b_panel = 0;
};

}  // namespace tenon
