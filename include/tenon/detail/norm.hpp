#pragma once

#include "tenon/norm.hpp"

namespace tenon::detail {

/// One call of any normalisation, in either direction. An absent tensor is null.
struct Norm {
  enum Kind { batch, group, layer, rms };

  Kind kind;
  Context context = {};
  float epsilon = 0;
  int axis = -1;            ///< Of layer and RMS norm.
  std::int64_t groups = 1;  ///< Of group norm.
  /// The statistics are inputs that do not depend on `x`.
  bool fixed_statistics = false;
  bool relu = false;
  float relu_slope = 0;
  bool accumulate = false;
  /// `variance` holds 1 / sqrt(variance + epsilon) instead. Where it is read, `epsilon` must be 0.
  bool inverse = false;

  const ConstView* x = nullptr;
  /// Null in the forward direction.
  const ConstView* dy = nullptr;
  /// y, or dx.
  const View* result = nullptr;
  const ConstView* scale = nullptr;
  const ConstView* shift = nullptr;
  const View* dscale = nullptr;
  const View* dshift = nullptr;
  /// These two are written if `computes_statistics`. RMS norm has no mean, and its variance is the mean square.
  const ConstView* mean = nullptr;
  const ConstView* variance = nullptr;
  /// Written in the forward direction.
  const ConstView* relu_mask = nullptr;

  /// For a batch norm that computes its statistics: next = (1 - factor) * previous + factor * the batch's
  struct Average {
    const ConstView* previous = nullptr;
    const View* next = nullptr;  ///< It may be `previous`.
  };
  Average running_mean = {};
  /// This one takes the variance that divides by one less.
  Average running_variance = {};
  double factor = 0;

  bool is_backward() const { return dy != nullptr; }
  bool computes_statistics() const { return !is_backward() && !fixed_statistics; }
  bool by_rows() const { return kind == layer || kind == rms; }
};

/// Throws what `normalize` would throw about the options, shapes and types. It reads no data pointer.
TENON_API void check_norm(const Norm& norm);

/// What every public normalisation calls.
TENON_API void normalize(const Norm& norm);

}  // namespace tenon::detail
