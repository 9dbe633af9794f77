#pragma once

#include <span>

#include "tenon/context.hpp"
#include "tenon/epilogue.hpp"
#include "tenon/view.hpp"

namespace tenon {

struct BinaryOptions {
  Context context = {};
  float a_scale = 1;
  float b_scale = 1;
  Epilogue epilogue = {};
};

/// One input of `weighted_sum`.
struct Term {
  ConstView x;
  float weight = 1;
};

struct WeightedSumOptions {
  Context context = {};
};

/// The shape that NumPy's rule stretches both to. Throws if there is none.
TENON_API Dims broadcast_shape(const Dims& a, const Dims& b);

/// y = epilogue((a_scale * a) `kind` (b_scale * b)), where a comparison gives 1 or 0
///
/// `y` has the `broadcast_shape` of `a` and `b`, and may be either of them itself. Each tensor has its own layout, and
/// its own type among f32, bf16, f16, i32, i8 and u8.
TENON_API void binary(Binary::Kind kind, ConstView a, ConstView b, View y, const BinaryOptions& options = {});

/// y = the sum of weight * x over `terms`, taken in f32 and in their order
///
/// There is at least one term. Each broadcasts to `y`, and may be `y` itself. Types and layouts are as free as in
/// `binary`.
TENON_API void weighted_sum(std::span<const Term> terms, View y, const WeightedSumOptions& options = {});

}  // namespace tenon
