#pragma once

// Dot products within each 32-bit lane: sum += a[0] * b[0] + a[1] * b[1] + ...
//
// Where `a` is a `broadcast` word, each lane gets its own products. Otherwise only the total of the lanes is defined.
//
// Those that only some CPUs of a target have are inline assembly, so that they need no target of their own and the
// compiler never strays into them. `dot_instructions()` says whether they may run.

#include "cpu/simd/simd.hpp"

namespace tenon::cpu::TENON_TARGET {

#if defined(__SSE2__)
TENON_INLINE I32 broadcast(int32_t word) { return splat(word); }
#endif

#if defined(__AVX512F__)

inline constexpr bool has_bf16_pairs = true;
inline constexpr bool has_byte_quads = true;

TENON_INLINE void add_short_pairs(U32& sum, I32 a, I32 b) {
  asm("vpaddd %1, %0, %0" : "+v"(sum) : "v"(_mm512_madd_epi16(bits_as<__m512i>(a), bits_as<__m512i>(b))));
}
TENON_INLINE void add_byte_quads(U32& sum, I32 a, I32 b) { asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b)); }
TENON_INLINE void add_bf16_pairs(F32& sum, I32 a, I32 b) { asm("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b)); }

/// As `to_bf16`, but subnormals become zero, as they do in `add_bf16_pairs`.
TENON_INLINE Vector<uint16_t> round_bf16_sums(F32 x) {
  Vector<uint16_t> rounded;
  asm("vcvtneps2bf16 %1, %0" : "=v"(rounded) : "v"(x));
  return rounded;
}

template <class Byte>
TENON_INLINE I32 widen_pairs(Vector<uint16_t> x) {
  const auto bytes = bits_as<__m256i>(x);
  return bits_as<I32>(std::is_signed_v<Byte> ? _mm512_cvtepi8_epi16(bytes) : _mm512_cvtepu8_epi16(bytes));
}

#elif defined(__AVX2__)

inline constexpr bool has_bf16_pairs = false;
inline constexpr bool has_byte_quads = true;

TENON_INLINE void add_short_pairs(U32& sum, I32 a, I32 b) {
  asm("vpaddd %1, %0, %0" : "+x"(sum) : "x"(_mm256_madd_epi16(bits_as<__m256i>(a), bits_as<__m256i>(b))));
}
TENON_INLINE void add_byte_quads(U32& sum, I32 a, I32 b) {
  asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
}

template <class Byte>
TENON_INLINE I32 widen_pairs(Vector<uint16_t> x) {
  const auto bytes = bits_as<__m128i>(x);
  return bits_as<I32>(std::is_signed_v<Byte> ? _mm256_cvtepi8_epi16(bytes) : _mm256_cvtepu8_epi16(bytes));
}

#elif defined(__SSE2__)

inline constexpr bool has_bf16_pairs = false;
inline constexpr bool has_byte_quads = false;

TENON_INLINE void add_short_pairs(U32& sum, I32 a, I32 b) {
  asm("paddd %1, %0" : "+x"(sum) : "x"(_mm_madd_epi16(bits_as<__m128i>(a), bits_as<__m128i>(b))));
}

template <class Byte>
TENON_INLINE I32 widen_pairs(Vector<uint16_t> x) {
  const __m128i bytes = _mm_cvtsi64_si128(bits_as<int64_t>(x));
  const __m128i doubled = _mm_unpacklo_epi8(bytes, bytes);
  return bits_as<I32>(std::is_signed_v<Byte> ? _mm_srai_epi16(doubled, 8) : _mm_srli_epi16(doubled, 8));
}

#else

inline constexpr bool has_bf16_pairs = false;
inline constexpr bool has_byte_quads = true;

/// NEON multiplies by one lane of a register, so the word is never spread, which would cost as much as a product.
struct Broadcast {
  float word;
};
TENON_INLINE Broadcast broadcast(int32_t word) { return {bits_as<float>(word)}; }

TENON_INLINE void add_float_products(F32& sum, Broadcast a, I32 b) {
  asm("fmla %0.4s, %1.4s, %2.s[0]" : "+w"(sum) : "w"(b), "w"(a.word));
}

TENON_INLINE void add_short_pairs(U32& sum, I32 a, I32 b) {
  asm("smlal %0.4s, %1.4h, %2.4h\n\tsmlal2 %0.4s, %1.8h, %2.8h" : "+&w"(sum) : "w"(a), "w"(b));
}
// The shuffle parts the first terms from the second. All the rows of a tile share it.
TENON_INLINE void add_short_pairs(U32& sum, Broadcast a, I32 b) {
  const uint8x16_t order = {0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15};
  const uint8x16_t terms = vqtbl1q_u8(bits_as<uint8x16_t>(b), order);
  asm("smlal %0.4s, %1.4h, %2.h[0]\n\tsmlal2 %0.4s, %1.8h, %2.h[1]" : "+&w"(sum) : "w"(terms), "x"(a.word));
}

// The assembler alone learns of sdot. Of the ways to say so, this is the one that both GNU's and clang 14's accept.
#if defined(__ARM_FEATURE_DOTPROD)
#define TENON_SDOT "sdot "
#else
#define TENON_SDOT ".arch armv8.4-a+simd\n\tsdot "
#endif
TENON_INLINE void add_byte_quads(U32& sum, I32 a, I32 b) {
  asm(TENON_SDOT "%0.4s, %1.16b, %2.16b" : "+w"(sum) : "w"(a), "w"(b));
}
TENON_INLINE void add_byte_quads(U32& sum, Broadcast a, I32 b) {
  asm(TENON_SDOT "%0.4s, %1.16b, %2.4b[0]" : "+w"(sum) : "w"(b), "w"(a.word));
}

template <class Byte>
TENON_INLINE I32 widen_pairs(Vector<uint16_t> x) {
  if constexpr (std::is_signed_v<Byte>) return bits_as<I32>(vmovl_s8(bits_as<int8x8_t>(x)));
  return bits_as<I32>(vmovl_u8(bits_as<uint8x8_t>(x)));
}

#endif

TENON_INLINE void add_float_products(F32& sum, I32 a, I32 b) { multiply_add(sum, bits_as<F32>(a), bits_as<F32>(b)); }

/// The bytes of `a` in `add_byte_quads`. Those of `b` are always signed.
#if defined(__SSE2__)
using QuadByte = uint8_t;
#else
using QuadByte = int8_t;
#endif

/// The first `count` bytes of a register, and zeros.
TENON_INLINE I32 load_bytes(const void* from, int64_t count) {
  if (count == sizeof(I32)) return load_raw(static_cast<const int32_t*>(from), Whole{});
#if defined(__AVX512F__)
  return bits_as<I32>(_mm512_maskz_loadu_epi8(_bzhi_u64(~0ULL, count), from));
#else
  I32 bytes{};
  copy_few<int32_t>(from, &bytes, static_cast<int>(count / 4));
  for (int64_t i = count & -4; i < count; ++i) reinterpret_cast<char*>(&bytes)[i] = static_cast<const char*>(from)[i];
  return bytes;
#endif
}

}  // namespace tenon::cpu::TENON_TARGET
