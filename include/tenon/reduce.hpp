#pragma once

#include <optional>
#include <vector>

#include "tenon/context.hpp"
#include "tenon/epilogue.hpp"
#include "tenon/view.hpp"

namespace tenon {

enum class Reduction {
  sum,
  mean,
  product,
  minimum,
  maximum,
  power_sum,  ///< max(epsilon + the sum of |x|^p, floor)
  norm,       ///< power_sum^(1 / p)
};

struct ReduceOptions {
  Context context = {};
  Reduction kind = Reduction::sum;
  /// Of `power_sum` and `norm`. `p` is finite and at least 1.
  float p = 2;
  float epsilon = 0;
  float floor = 0;
  Epilogue epilogue = {};
  /// Takes |x| in place of x.
  bool magnitudes = false;
  /// Takes this in place of a NaN. With -infinity, for example, a maximum passes over them.
  std::optional<float> nan_as = {};
};

struct ArgOptions {
  Context context = {};
  /// A negative one counts from the end.
  int axis = -1;
  /// These two are as in `ReduceOptions`.
  bool magnitudes = false;
  std::optional<float> nan_as = {};
};

/// `x` with size 1 on each of `axes`. A negative one counts from the end.
TENON_API Dims reduce_shape(const Dims& x, const std::vector<int>& axes);

/// y = epilogue(the reduction of x over the axes on which y has size 1)
///
/// `y` has the rank of `x`, or is a scalar. Each has its own layout, and its own type among f32, bf16, f16, i32, i8
/// and u8. `x` may also be f64, with no epilogue and a `p` of 1 or 2. The totals then are, and `y` may be.
TENON_API void reduce(ConstView x, View y, const ReduceOptions& options = {});

/// indices = the first position along `options.axis` at which x is greatest, or NaN
///
/// `indices` is i32 or i64. It has the shape of `x`, with that axis left out or of size 1.
TENON_API void arg_max(ConstView x, View indices, const ArgOptions& options = {});

/// The same for the least.
TENON_API void arg_min(ConstView x, View indices, const ArgOptions& options = {});

}  // namespace tenon
