#pragma once

// g++ 12 warns about the deliberately undefined operands inside its own intrinsics.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop

#include "cpu/simd/vector.hpp"

namespace tenon::cpu::TENON_TARGET {

struct Part {
  TENON_INLINE explicit Part(int64_t first) : count(static_cast<int>(first)), mask(_bzhi_u32(0xffff, count)) {}

  int count;
  __mmask16 mask;
};

template <class T>
TENON_INLINE Vector<T> load_raw(const T* from, Part part) {
  if constexpr (sizeof(T) == 4) return bits_as<Vector<T>>(_mm512_maskz_loadu_ps(part.mask, from));
  if constexpr (sizeof(T) == 2) return bits_as<Vector<T>>(_mm256_maskz_loadu_epi16(part.mask, from));
  if constexpr (sizeof(T) == 1) return bits_as<Vector<T>>(_mm_maskz_loadu_epi8(part.mask, from));
}

template <class T>
TENON_INLINE void store_raw(T* to, Vector<T> values, Part part) {
  if constexpr (sizeof(T) == 4) _mm512_mask_storeu_ps(to, part.mask, bits_as<__m512>(values));
  if constexpr (sizeof(T) == 2) _mm256_mask_storeu_epi16(to, part.mask, bits_as<__m256i>(values));
  if constexpr (sizeof(T) == 1) _mm_mask_storeu_epi8(to, part.mask, bits_as<__m128i>(values));
}

TENON_INLINE I32 widen(Vector<uint16_t> x) { return bits_as<I32>(_mm512_cvtepu16_epi32(bits_as<__m256i>(x))); }
TENON_INLINE I32 widen(Vector<uint8_t> x) { return bits_as<I32>(_mm512_cvtepu8_epi32(bits_as<__m128i>(x))); }
TENON_INLINE I32 widen(Vector<int8_t> x) { return bits_as<I32>(_mm512_cvtepi8_epi32(bits_as<__m128i>(x))); }

template <class T>
TENON_INLINE Vector<T> narrow(I32 x) {
  if constexpr (sizeof(T) == 2) return bits_as<Vector<T>>(_mm512_cvtepi32_epi16(bits_as<__m512i>(x)));
  if constexpr (sizeof(T) == 1) return bits_as<Vector<T>>(_mm512_cvtepi32_epi8(bits_as<__m512i>(x)));
}

TENON_INLINE F32 from_f16(Vector<uint16_t> x) { return _mm512_cvtph_ps(bits_as<__m256i>(x)); }
TENON_INLINE Vector<uint16_t> to_f16(F32 x) {
  return bits_as<Vector<uint16_t>>(_mm512_maskz_cvtps_ph(0xffff, x, _MM_FROUND_TO_NEAREST_INT));
}

TENON_INLINE unsigned sign_bits(I64 x) { return _mm512_movepi64_mask(bits_as<__m512i>(x)); }
TENON_INLINE I64 compress(I64 x, unsigned bits) {
  return bits_as<I64>(_mm512_mask_compress_epi64(bits_as<__m512i>(x), bits, bits_as<__m512i>(x)));
}

TENON_INLINE I32 round_to_int(F32 x) { return bits_as<I32>(_mm512_cvtps_epi32(x)); }
TENON_INLINE F32 fma(F32 a, F32 b, F32 c) { return _mm512_fmadd_ps(a, b, c); }
TENON_INLINE void multiply_add(F32& sum, F32 a, F32 b) { asm("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b)); }

TENON_INLINE F32 at_most(F32 x, F32 limit) { return _mm512_min_ps(limit, x); }
TENON_INLINE bool any_nan(F32 a, F32 b) { return _mm512_cmp_ps_mask(a, b, _CMP_UNORD_Q) != 0; }

TENON_INLINE Words round_to_bf16(F32 a, F32 b) {
  const __m512i low_then_high = _mm512_set4_epi32(0x0f0e0b0a, 0x07060302, 0x0d0c0908, 0x05040100);
  const __m512i first = _mm512_shuffle_epi8(bits_as<__m512i>(a), low_then_high);
  const __m512i second = _mm512_shuffle_epi8(bits_as<__m512i>(b), low_then_high);
  return round_halves(bits_as<Words>(__builtin_shufflevector(first, second, 0, 2, 4, 6, 8, 10, 12, 14)),
                      bits_as<Words>(__builtin_shufflevector(first, second, 1, 3, 5, 7, 9, 11, 13, 15)));
}

template <class T>
TENON_INLINE I32 pack_bytes(const I32 (&x)[4]) {
  const __m512i first = _mm512_packs_epi32(bits_as<__m512i>(x[0]), bits_as<__m512i>(x[1]));
  const __m512i second = _mm512_packs_epi32(bits_as<__m512i>(x[2]), bits_as<__m512i>(x[3]));
  const I32 bytes = bits_as<I32>(T(-1) < 0 ? _mm512_packs_epi16(first, second) : _mm512_packus_epi16(first, second));
  return __builtin_shufflevector(bytes, bytes, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
}

TENON_INLINE void stream_raw(void* to, I32 bits) {
  _mm512_stream_si512(static_cast<__m512i*>(to), bits_as<__m512i>(bits));
}
TENON_INLINE void finish_streaming() { _mm_sfence(); }

}  // namespace tenon::cpu::TENON_TARGET
