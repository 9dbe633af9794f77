#pragma once

#include <emmintrin.h>

#include "cpu/simd/vector.hpp"

namespace tenon::cpu::TENON_TARGET {

struct Part {
  TENON_INLINE explicit Part(int64_t first) : count(static_cast<int>(first)) {}

  int count;
};

template <class T>
TENON_INLINE Vector<T> load_raw(const T* from, Part part) {
  if (part.count == lanes) return load_raw(from, Whole{});
  Vector<T> values{};
  copy_few<T>(from, &values, part.count);
  return values;
}

template <class T>
TENON_INLINE void store_raw(T* to, Vector<T> values, Part part) {
  if (part.count == lanes) return store_raw(to, values, Whole{});
  copy_few<T>(&values, to, part.count);
}

TENON_INLINE I32 widen(Vector<uint16_t> x) {
  return bits_as<I32>(_mm_unpacklo_epi16(_mm_cvtsi64_si128(bits_as<int64_t>(x)), __m128i{}));
}
TENON_INLINE I32 widen(Vector<uint8_t> x) {
  const __m128i words = _mm_unpacklo_epi8(_mm_cvtsi32_si128(bits_as<int32_t>(x)), __m128i{});
  return bits_as<I32>(_mm_unpacklo_epi16(words, __m128i{}));
}
TENON_INLINE I32 widen(Vector<int8_t> x) { return (widen(bits_as<Vector<uint8_t>>(x)) ^ 0x80) - 0x80; }

template <class T>
TENON_INLINE Vector<T> narrow(I32 x) {
  if constexpr (sizeof(T) == 2) {
    const auto signed_words = bits_as<__m128i>((x ^ 0x8000) - 0x8000);
    return bits_as<Vector<T>>(_mm_cvtsi128_si64(_mm_packs_epi32(signed_words, signed_words)));
  } else {
    const __m128i words = _mm_packs_epi32(bits_as<__m128i>(x), bits_as<__m128i>(x));
    const __m128i bytes = T(-1) < 0 ? _mm_packs_epi16(words, words) : _mm_packus_epi16(words, words);
    return bits_as<Vector<T>>(_mm_cvtsi128_si32(bytes));
  }
}

// Moves the fields into place and adds the difference of the exponent biases. A subnormal is its bits times 2^-24.
TENON_INLINE F32 from_f16(Vector<uint16_t> x) {
  const I32 bits = widen(x);
  const I32 magnitude = bits & 0x7fff;
  const I32 normal = (magnitude << 13) + select(magnitude >= 0x7c00, splat((255 - 31) << 23), splat((127 - 15) << 23));
  const I32 subnormal = bits_as<I32>(__builtin_convertvector(magnitude, F32) * 0x1p-24F);
  return bits_as<F32>(select(magnitude < 0x400, subnormal, normal) | (bits & 0x8000) << 16);
}

// A subnormal result is rounded by adding 0.5, whose last place is the smallest f16.
TENON_INLINE Vector<uint16_t> to_f16(F32 x) {
  const I32 magnitude = bits_as<I32>(x) & 0x7fffffff;
  const I32 normal = (magnitude - ((127 - 15) << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  const I32 subnormal = bits_as<I32>(bits_as<F32>(magnitude) + 0.5F) - bits_as<int32_t>(0.5F);
  const I32 beyond = select(magnitude > 0x7f800000, splat(0x7e00), splat(0x7c00));
  const I32 finite = select(magnitude < bits_as<int32_t>(0x1p-14F), subnormal, normal);
  const I32 sign = bits_as<I32>(x) >> 16 & 0x8000;
  return narrow<uint16_t>(select(magnitude >= bits_as<int32_t>(0x1p16F), beyond, finite) | sign);
}

TENON_INLINE unsigned sign_bits(I64 x) { return _mm_movemask_pd(bits_as<__m128d>(x)); }
TENON_INLINE I64 compress(I64 x, unsigned bits) {
  const I64 second = {x[1], x[1]};
  return second ^ ((x ^ second) & -static_cast<int64_t>(bits & 1));
}

TENON_INLINE I32 round_to_int(F32 x) { return bits_as<I32>(_mm_cvtps_epi32(x)); }
TENON_INLINE F32 fma(F32 a, F32 b, F32 c) { return a * b + c; }
TENON_INLINE void multiply_add(F32& sum, F32 a, F32 b) { asm("addps %1, %0" : "+x"(sum) : "x"(a * b)); }

TENON_INLINE F32 at_most(F32 x, F32 limit) { return _mm_min_ps(limit, x); }
TENON_INLINE bool any_nan(F32 a, F32 b) { return _mm_movemask_ps(_mm_cmpunord_ps(a, b)) != 0; }

// Sign-extended halves pass through the saturating pack unchanged.
TENON_INLINE Words round_to_bf16(F32 a, F32 b) {
  const auto first = bits_as<__m128i>(a);
  const auto second = bits_as<__m128i>(b);
  const auto high_halves = [](__m128i x, __m128i y) {
    return bits_as<Words>(_mm_packs_epi32(_mm_srai_epi32(x, 16), _mm_srai_epi32(y, 16)));
  };
  return round_halves(high_halves(_mm_slli_epi32(first, 16), _mm_slli_epi32(second, 16)), high_halves(first, second));
}

template <class T>
TENON_INLINE I32 pack_bytes(const I32 (&x)[4]) {
  const __m128i first = _mm_packs_epi32(bits_as<__m128i>(x[0]), bits_as<__m128i>(x[1]));
  const __m128i second = _mm_packs_epi32(bits_as<__m128i>(x[2]), bits_as<__m128i>(x[3]));
  return bits_as<I32>(T(-1) < 0 ? _mm_packs_epi16(first, second) : _mm_packus_epi16(first, second));
}

TENON_INLINE void stream_raw(void* to, I32 bits) {
  _mm_stream_si128(static_cast<__m128i*>(to), bits_as<__m128i>(bits));
}
TENON_INLINE void finish_streaming() { _mm_sfence(); }

}  // namespace tenon::cpu::TENON_TARGET
