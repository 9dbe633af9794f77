#pragma once

#include "cpu/simd/float.hpp"

namespace tenon::cpu::TENON_TARGET {

/// x^(-1/4) with a relative error under 2^-13, for a normal and positive `x`.
TENON_INLINE F32 rough_inverse_fourth_root(F32 x) {
#if defined(__AVX512F__)
  const F32 r = _mm512_maskz_rsqrt14_ps(0xffff, x);
  return r * _mm512_maskz_rsqrt14_ps(0xffff, r);
#else
  // A float's bits are nearly its logarithm, which gives q within 4%. The true value is q * (1 - h)^(-1/4).
  const F32 q = bits_as<F32>(0x4f58cae5U - (bits_as<U32>(x) >> 2));
  const F32 h = fma(-x, q * q * (q * q), splat(1.0F));
  return fma(q * h, polynomial(h, 1.0F / 4, 5.0F / 32, 15.0F / 128), q);
#endif
}

}  // namespace tenon::cpu::TENON_TARGET
