#pragma once

#include <immintrin.h>

#include "cpu/simd/vector.hpp"

namespace tenon::cpu::TENON_TARGET {

struct Part {
  TENON_INLINE explicit Part(int64_t first)
      : count(static_cast<int>(first)), mask(bits_as<__m256i>(I32{0, 1, 2, 3, 4, 5, 6, 7} < count)) {}

  int count;
  __m256i mask;
};

template <class T>
TENON_INLINE Vector<T> load_raw(const T* from, Part part) {
  if constexpr (sizeof(T) == 4) {
    return bits_as<Vector<T>>(_mm256_maskload_ps(reinterpret_cast<const float*>(from), part.mask));
  } else {
    if (part.count == lanes) return load_raw(from, Whole{});
    Vector<T> values{};
    copy_few<T>(from, &values, part.count);
    return values;
  }
}

// Not a masked store, which is microcoded on AMD's cores.
template <class T>
TENON_INLINE void store_raw(T* to, Vector<T> values, Part part) {
  if (part.count == lanes) return store_raw(to, values, Whole{});
  copy_few<T>(&values, to, part.count);
}

TENON_INLINE I32 widen(Vector<uint16_t> x) { return bits_as<I32>(_mm256_cvtepu16_epi32(bits_as<__m128i>(x))); }
TENON_INLINE I32 widen(Vector<uint8_t> x) {
  return bits_as<I32>(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(bits_as<int64_t>(x))));
}
TENON_INLINE I32 widen(Vector<int8_t> x) {
  return bits_as<I32>(_mm256_cvtepi8_epi32(_mm_cvtsi64_si128(bits_as<int64_t>(x))));
}

template <class T>
TENON_INLINE Vector<T> narrow(I32 x) {
  const __m128i low = _mm256_castsi256_si128(bits_as<__m256i>(x));
  const __m128i high = _mm256_extracti128_si256(bits_as<__m256i>(x), 1);
  if constexpr (sizeof(T) == 2) {
    return bits_as<Vector<T>>(_mm_packus_epi32(low, high));
  } else {
    const __m128i words = _mm_packs_epi32(low, high);
    const __m128i bytes = T(-1) < 0 ? _mm_packs_epi16(words, words) : _mm_packus_epi16(words, words);
    return bits_as<Vector<T>>(_mm_cvtsi128_si64(bytes));
  }
}

TENON_INLINE F32 from_f16(Vector<uint16_t> x) { return _mm256_cvtph_ps(bits_as<__m128i>(x)); }
TENON_INLINE Vector<uint16_t> to_f16(F32 x) {
  return bits_as<Vector<uint16_t>>(_mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}

TENON_INLINE unsigned sign_bits(I64 x) { return _mm256_movemask_pd(bits_as<__m256d>(x)); }
TENON_INLINE I64 compress(I64 x, unsigned bits) {
  struct Orders {
    alignas(I32) int32_t halves[16][lanes];
  };
  static constexpr Orders orders = [] {
    Orders all{};
    for (int set = 0; set < 16; ++set) {
      for (int half = 0, kept = 0; half < lanes; ++half) {
        if ((set >> half / 2 & 1) != 0) all.halves[set][kept++] = half;
      }
    }
    return all;
  }();
  const auto order = bits_as<__m256i>(load_raw(orders.halves[bits], Whole{}));
  return bits_as<I64>(_mm256_permutevar8x32_epi32(bits_as<__m256i>(x), order));
}

TENON_INLINE I32 round_to_int(F32 x) { return bits_as<I32>(_mm256_cvtps_epi32(x)); }
TENON_INLINE F32 fma(F32 a, F32 b, F32 c) { return _mm256_fmadd_ps(a, b, c); }
TENON_INLINE void multiply_add(F32& sum, F32 a, F32 b) { asm("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b)); }

TENON_INLINE F32 at_most(F32 x, F32 limit) { return _mm256_min_ps(limit, x); }
TENON_INLINE bool any_nan(F32 a, F32 b) { return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_UNORD_Q)) != 0; }

TENON_INLINE Words round_to_bf16(F32 a, F32 b) {
  const __m256i low_then_high =
      _mm256_broadcastsi128_si256(_mm_set_epi32(0x0f0e0b0a, 0x07060302, 0x0d0c0908, 0x05040100));
  const __m256i first = _mm256_shuffle_epi8(bits_as<__m256i>(a), low_then_high);
  const __m256i second = _mm256_shuffle_epi8(bits_as<__m256i>(b), low_then_high);
  // Crossing the 128-bit lanes is slow, so it waits until one vector is left.
  const Words rounded = round_halves(bits_as<Words>(_mm256_unpacklo_epi64(first, second)),
                                     bits_as<Words>(_mm256_unpackhi_epi64(first, second)));
  return bits_as<Words>(_mm256_permute4x64_epi64(bits_as<__m256i>(rounded), 0b11'01'10'00));
}

template <class T>
TENON_INLINE I32 pack_bytes(const I32 (&x)[4]) {
  const __m256i first = _mm256_packs_epi32(bits_as<__m256i>(x[0]), bits_as<__m256i>(x[1]));
  const __m256i second = _mm256_packs_epi32(bits_as<__m256i>(x[2]), bits_as<__m256i>(x[3]));
  const I32 bytes = bits_as<I32>(T(-1) < 0 ? _mm256_packs_epi16(first, second) : _mm256_packus_epi16(first, second));
  return __builtin_shufflevector(bytes, bytes, 0, 4, 1, 5, 2, 6, 3, 7);
}

TENON_INLINE void stream_raw(void* to, I32 bits) {
  _mm256_stream_si256(static_cast<__m256i*>(to), bits_as<__m256i>(bits));
}
TENON_INLINE void finish_streaming() { _mm_sfence(); }

}  // namespace tenon::cpu::TENON_TARGET
