#pragma once

#include "core/matrix.hpp"

namespace tenon {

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
