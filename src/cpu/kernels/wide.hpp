#pragma once

#include "cpu/kernels/lines.hpp"
#include "cpu/kernels/reduce.hpp"

namespace tenon::cpu {

/// The few kernels that compute in f64.
struct WideKernels {
  /// For any fold but `exact_sum` and `powers`.
  FoldKernels (*find_fold)(Fold fold, bool prepared);
  /// On (y, x): y = alpha * x + beta * y, where a `beta` of 0 leaves y unread.
  void (*scale_add)(const Lines& lines, double alpha, double beta);
};

}  // namespace tenon::cpu
