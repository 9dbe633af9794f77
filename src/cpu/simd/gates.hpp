#pragma once

// The two functions of a recurrent cell's gates, in half the operations of the general ones. NaN propagates.

#include "cpu/simd/float.hpp"

namespace tenon::cpu::TENON_TARGET {

/// exp(factor * x) = scale * (1 + rest * slope)
struct SplitExp {
  F32 scale;
  F32 rest;
  F32 slope;
};

/// For factor * x in [-87, 88.7]. Past 88.4 the scale is infinite.
TENON_INLINE SplitExp split_exp(F32 x, float factor) {
  constexpr float bias = rounding_bias + 127;  // The sum ends in the exponent field of the scale.
  const F32 to_base_two = splat(factor * 1.44269504F);
  const F32 biased = fma(x, to_base_two, splat(bias));
  const F32 r = fma(x, to_base_two, bias - biased);
  return {bits_as<F32>(bits_as<U32>(biased) << 23), r,
          polynomial(r, 0.6931472F, 0.24022648F, 0.055503596F, 0.009618499F, 0.001339097F, 0.0001532931F)};
}

/// Within (4 + |x|) * 2^-23 of the result, and 0 where that is under 2^-127.
TENON_INLINE F32 gate_sigmoid(F32 x) {
  const SplitExp e = split_exp(clip(x, -88.7F, 87.0F), -1);
  return 1.0F / fma(e.scale, fma(e.rest, e.slope, splat(1.0F)), splat(1.0F));
}

/// Within 4 * 2^-23 of the result.
TENON_INLINE F32 gate_tanh(F32 x) {
  const SplitExp e = split_exp(clip(x, -10.0F, 10.0F), 2);
  const F32 expm1 = fma(e.scale * e.rest, e.slope, e.scale - 1.0F);
  return expm1 / (expm1 + 2.0F);
}

}  // namespace tenon::cpu::TENON_TARGET
