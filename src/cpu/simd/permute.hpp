#pragma once

#include "cpu/simd/simd.hpp"

namespace tenon::cpu::TENON_TARGET {

/// Lane i of the result is lane `source[i]` of `a` and `b` laid end to end. Each source is in [0, 2 * lanes).
template <class V>
TENON_INLINE V permute(V a, V b, I32 source) {
#if defined(__AVX512F__)
  return bits_as<V>(_mm512_permutex2var_ps(bits_as<F32>(a), bits_as<__m512i>(source), bits_as<F32>(b)));
#elif defined(__AVX2__)
  const F32 from_a = _mm256_permutevar8x32_ps(bits_as<F32>(a), bits_as<__m256i>(source));
  const F32 from_b = _mm256_permutevar8x32_ps(bits_as<F32>(b), bits_as<__m256i>(source));
  return bits_as<V>(select(source >= lanes, from_b, from_a));
#elif defined(__aarch64__)
  const uint8x16x2_t table = {{bits_as<uint8x16_t>(a), bits_as<uint8x16_t>(b)}};
  return bits_as<V>(vqtbl2q_u8(table, bits_as<uint8x16_t>(source * 0x04040404 + 0x03020100)));
#else
  const V pair[] = {a, b};
  int32_t table[2 * lanes];
  __builtin_memcpy(table, pair, sizeof table);
  return bits_as<V>(I32{table[source[0]], table[source[1]], table[source[2]], table[source[3]]});
#endif
}

/// Stores the lanes of `x` where `condition` holds, and gives their end. It may spoil a whole vector from `to` on.
TENON_INLINE int32_t* store_where(int32_t* to, I32 x, I32 condition) {
#if defined(__AVX512F__)
  const __mmask16 mask = _mm512_movepi32_mask(bits_as<__m512i>(condition));
  store_raw(to, bits_as<I32>(_mm512_mask_compress_epi32(bits_as<__m512i>(x), mask, bits_as<__m512i>(x))), Whole{});
  return to + __builtin_popcount(mask);
#else
  TENON_UNROLL
  for (int lane = 0; lane < lanes; ++lane) {
    *to = x[lane];
    to -= condition[lane];
  }
  return to;
#endif
}

}  // namespace tenon::cpu::TENON_TARGET
