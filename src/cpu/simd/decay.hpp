#pragma once

#include "cpu/simd/float.hpp"

namespace tenon::cpu::TENON_TARGET {

/// exp(x) for x <= 0, or 0 where that is subnormal. Its relative error is under (4 + 2 |x|) * 2^-24, about what
/// rounding `x` costs already, and it takes two thirds of the instructions of `exp`.
TENON_INLINE F32 decay(F32 x) {
  const auto exp2_of_fraction = [](F32 f) TENON_LAMBDA {
    return polynomial(f, 1.0F, 0.6931513F, 0.24016444F, 0.055799916F, 0.009017028F, 0.001867131F);
  };
  const F32 power = x * 1.44269504F;
#if defined(__AVX512F__)
  // Scaling takes the floor of its exponent.
  const F32 fraction = _mm512_maskz_reduce_ps(0xffff, power, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
  const __mmask16 normal = _mm512_cmp_ps_mask(power, splat(-126.0F), _CMP_NLT_UQ);
  return _mm512_maskz_scalef_ps(normal, exp2_of_fraction(fraction), power);
#else
  // The sum ends in the exponent field of 2^floor(power), which is 0 where that is subnormal.
  constexpr float bias = rounding_bias + 127;
  const F32 bounded = at_least(power, splat(-126.5F));
  const F32 field = bounded - 0.49999997F + bias;  // Just under a half, so that exp(0) is exactly 1.
  return exp2_of_fraction(bounded - (field - bias)) * bits_as<F32>(bits_as<U32>(field) << 23);
#endif
}

}  // namespace tenon::cpu::TENON_TARGET
