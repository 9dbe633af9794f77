#pragma once

// Exact operations on floats, from which the elementary functions are built. An instruction set needs no line here:
// what every target uses ends in a portable form.

#include "cpu/simd/simd.hpp"

namespace tenon::cpu::TENON_TARGET {

inline constexpr float infinity = __builtin_inff();
inline constexpr float not_a_number = __builtin_nanf("");

TENON_INLINE I32 is_nan(F32 x) { return x != x; }  // NOLINT(misc-redundant-expression)

TENON_INLINE F32 abs(F32 x) { return bits_as<F32>(bits_as<I32>(x) & INT32_MAX); }

/// The magnitude of `x` with the sign of `model`.
TENON_INLINE F32 with_sign_of(F32 model, F32 x) {
  return bits_as<F32>((bits_as<I32>(x) & INT32_MAX) | (bits_as<I32>(model) & INT32_MIN));
}

/// The greater, or NaN where `x` is.
TENON_INLINE F32 at_least(F32 x, F32 limit) {
#if defined(__AVX512F__)
  return _mm512_max_ps(limit, x);
#elif defined(__AVX2__)
  return _mm256_max_ps(limit, x);
#elif defined(__SSE2__)
  return _mm_max_ps(limit, x);
#else
  return select(x < limit, limit, x);  // NEON's fmax would turn -0 into +0.
#endif
}

TENON_INLINE F32 clip(F32 x, float low, float high) { return at_most(at_least(x, splat(low)), splat(high)); }

// The compiler makes one instruction of this loop.
TENON_INLINE F32 sqrt(F32 x) {
  F32 root = x;
  for (int lane = 0; lane < lanes; ++lane) root[lane] = __builtin_sqrtf(x[lane]);
  return root;
}

/// Adding this to a value of magnitude under 2^22 leaves no bits for a fraction.
inline constexpr float rounding_bias = 0x1.8p23F;

/// The nearest whole number, ties to even.
TENON_INLINE F32 round(F32 x) {
#if defined(__AVX512F__)
  return _mm512_maskz_roundscale_ps(0xffff, x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
#elif defined(__AVX2__)
  return _mm256_round_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
#elif defined(__aarch64__)
  return vrndnq_f32(x);
#else
  return select(abs(x) < 0x1p23F, with_sign_of(x, abs(x) + 0x1p23F - 0x1p23F), x);
#endif
}

/// x * 2^n, for a whole `n` in [-250, 250] and an `x` near 1. It overflows and underflows as one product would.
TENON_INLINE F32 times_power_of_two(F32 x, F32 n) {
#if defined(__AVX512F__)
  return _mm512_maskz_scalef_ps(0xffff, x, n);
#else
  // The sum ends in the bits of n + 2 * 127, whose halves are the exponent fields of two normal factors.
  const U32 fields = bits_as<U32>(n + (rounding_bias + 254));
  const U32 half = fields >> 1;
  return x * bits_as<F32>(half << 23) * bits_as<F32>((fields - half) << 23);
#endif
}

#if defined(__AVX512F__)
/// The lanes of `table` that the last four bits of each index name.
TENON_INLINE F32 look_up(F32 table, I32 index) {
  return _mm512_maskz_permutexvar_ps(0xffff, bits_as<__m512i>(index), table);
}
#endif

/// significand * 2^exponent
struct Factored {
  F32 significand;  ///< In [sqrt(1/2), sqrt(2)).
  F32 exponent;
};

/// Of a positive and finite `x`.
TENON_INLINE Factored factor(F32 x) {
  const I32 subnormal = x < 0x1p-126F;
  const U32 bits = bits_as<U32>(select(subnormal, x * 0x1p23F, x));
  const I32 exponent = bits_as<I32>(bits - bits_as<uint32_t>(0.70710678F)) >> 23;
  return {bits_as<F32>(bits - (bits_as<U32>(exponent) << 23)),
          __builtin_convertvector(exponent - (subnormal & 23), F32)};
}

/// c0 + c1 * x + c2 * x^2 + ...
template <class... Higher>
TENON_INLINE F32 polynomial(F32 x, float c0, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return splat(c0);
  } else {
    return fma(polynomial(x, higher...), x, splat(c0));
  }
}

}  // namespace tenon::cpu::TENON_TARGET
