#pragma once

// The formulas of `Activation` and `Binary`. NaN propagates, and an infinity gives the formula's limit.
// docs/epilogue.md lists the error bounds.

#include "cpu/simd/elementary.hpp"

namespace tenon::cpu::TENON_TARGET {

TENON_INLINE F32 relu(F32 x) { return at_least(x, F32{}); }

// Selects on the sign of x: a product with a 0/1 mask would turn an infinite slope into NaN.
TENON_INLINE F32 prelu(F32 x, F32 alpha) { return select(x > 0, x, alpha * x); }

TENON_INLINE F32 elu(F32 x, float alpha) { return select(x > 0, x, alpha * expm1_of_negative(x)); }

TENON_INLINE F32 gelu(F32 x) {
  const F32 a = at_most(abs(x), splat(normal_tail_end));
  return fma(-a, normal_tail(a), relu(x));
}

TENON_INLINE F32 sigmoid(F32 x) {
  const F32 e = exp(-abs(x));
  return select(x < 0, e, splat(1.0F)) / (e + 1.0F);
}

/// x * gate, where a shut gate stops even an infinity.
TENON_INLINE F32 gated(F32 x, F32 gate) { return select(gate == 0, with_sign_of(x, F32{}), x * gate); }

TENON_INLINE F32 swish(F32 x, float alpha) { return gated(x, sigmoid(alpha * x)); }

// (1 + tanh(u)) / 2 = sigmoid(2 * u)
TENON_INLINE F32 gelu_tanh(F32 x) { return gated(x, sigmoid(x * polynomial(x * x, 1.59576912F, 0.0713548163F))); }

TENON_INLINE F32 hardswish(F32 x) { return at_least(x, splat(-3.0F)) * (clip(x + 3.0F, 0.0F, 6.0F) * (1.0F / 6)); }

// tanh(log(1 + e)) = n / (n + 2), where n = e * (e + 2). By x = 20 that is 1.
TENON_INLINE F32 mish(F32 x) {
  const F32 e = exp(at_most(x, splat(20.0F)));
  const F32 n = e * (e + 2.0F);
  return gated(x, n / (n + 2.0F));
}

TENON_INLINE F32 softplus(F32 x) { return relu(x) + log1p_of_fraction(exp(-abs(x))); }

TENON_INLINE F32 minimum(F32 x, F32 y) { return select(is_nan(y), y, at_most(x, y)); }
TENON_INLINE F32 maximum(F32 x, F32 y) { return select(is_nan(y), y, at_least(x, y)); }

/// 1 where a comparison holds, and 0 elsewhere.
TENON_INLINE F32 one_if(I32 condition) { return select(condition, splat(1.0F), F32{}); }

}  // namespace tenon::cpu::TENON_TARGET
