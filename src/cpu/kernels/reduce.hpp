#pragma once

#include "core/math.hpp"
#include "tenon/types.hpp"

namespace tenon::cpu {

/// How elements combine into a total, which is an f32 unless stated, or unless they are f64.
enum class Fold {
  sum,
  exact_sum,  ///< Of 8-bit integers, as an i32.
  magnitudes,
  squares,
  powers,
  product,
  minimum,
  maximum,
  first_minimum,  ///< These two keep an i32 position beside each total.
  first_maximum,
};

/// Running totals. Kernels may touch up to `totals_slack` more than they are asked for.
struct Totals {
  float* values;  ///< An f64 takes the room of two.
  std::int32_t* positions;

  [[gnu::always_inline]] Totals from(int64_t first, int64_t words = 1) const {
    return {values + first * words, positions + first};
  }
};

inline constexpr int64_t totals_slack = 16;

/// What a fold does to each element.
struct FoldParameters {
  float power;
  // Only a prepared kernel heeds these: x = isnan(x) ? nan_as : magnitudes ? |x| : x
  bool magnitudes;
  float nan_as;
};

/// Elements to fold into `width` totals, `depth` into each. They are contiguous one way, and `stride` apart the other.
struct FoldPlane {
  const void* data;
  int64_t width;
  int64_t depth;
  int64_t stride;
  int64_t position;  ///< Of the first element of each total.
  FoldParameters parameters;
};

/// total = max(total / divisor + offset, floor)^exponent
struct Finish {
  double divisor = 1;
  float offset = -0.0F;
  float floor = -__builtin_inff();
  float exponent = 1;
};

struct FoldKernels {
  using Kernel = void (*)(const FoldPlane&, Totals);

  /// Sets totals to that of no elements.
  void (*clear)(Totals totals, int64_t count);
  /// Folds totals into others.
  void (*merge)(Totals from, Totals into, int64_t count);
  /// For planes whose depth is contiguous.
  Kernel along;
  /// For planes whose width is.
  Kernel across;
  /// The type that those two read.
  Type type;
  /// For totals of f32 or f64.
  void (*finish)(const Finish& finish, Totals totals, int64_t count);
};

struct ReduceKernels {
  /// Kernels that read `type`, or failing that f32.
  FoldKernels (*find)(Fold fold, Type type, bool prepared);
};

}  // namespace tenon::cpu
