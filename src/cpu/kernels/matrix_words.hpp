#pragma once

// The ways to multiply words. Each gives:
//
//   Sum                      a register of sums
//   multiply_add(sum, a, b)  adds the products of the terms in each lane, where `a` is a register or a `broadcast` word
//   load_b(from, extent)     a register of words of `b`, each `b_bytes` in memory
//   Wide                     the same arithmetic on a `b` of whole words

#include "cpu/kernels/matrix.hpp"
#include "cpu/simd/dot.hpp"

namespace tenon::cpu::TENON_TARGET {

template <class Extent = Whole>
TENON_INLINE I32 load_words(const void* from, Extent extent = {}) {
  return load_raw(static_cast<const Word*>(from), extent);
}

TENON_INLINE Word load_word(const void* from) {
  Word word;
  __builtin_memcpy(&word, from, sizeof word);
  return word;
}

template <class Self, class SumVector>
struct WholeWords {
  using Sum = SumVector;
  using Wide = Self;
  static constexpr int b_bytes = word_bytes;

  template <class Extent>
  TENON_INLINE static I32 load_b(const std::byte* from, Extent extent) {
    return load_words(from, extent);
  }
};

struct Floats : WholeWords<Floats, F32> {
  TENON_INLINE static void multiply_add(F32& sum, auto a, I32 b) { add_float_products(sum, a, b); }
};

struct Bf16Pairs : WholeWords<Bf16Pairs, F32> {
  TENON_INLINE static void multiply_add(auto& sum, auto a, I32 b) { add_bf16_pairs(sum, a, b); }
};

/// Bytes widened to 16 bits, so that nothing saturates.
struct ShortPairs : WholeWords<ShortPairs, U32> {
  TENON_INLINE static void multiply_add(U32& sum, auto a, I32 b) { add_short_pairs(sum, a, b); }
};

template <bool mirrored>
struct ByteQuads : WholeWords<ByteQuads<mirrored>, U32> {
  TENON_INLINE static void multiply_add(auto& sum, auto a, I32 b) {
    if constexpr (mirrored) {
      add_byte_quads(sum, b, a);
    } else {
      add_byte_quads(sum, a, b);
    }
  }
};

/// Reads a `b` of `T`, which takes half the bytes of its words.
template <class Arithmetic, class T>
struct Widening : Arithmetic {
  static constexpr int b_bytes = word_bytes / 2;

  template <class Extent>
  TENON_INLINE static I32 load_b(const std::byte* from, Extent extent) {
    if constexpr (sizeof(T) == 1) {
      return widen_pairs<T>(load_raw(reinterpret_cast<const uint16_t*>(from), extent));
    } else {
      return bits_as<I32>(load(reinterpret_cast<const T*>(from), extent));
    }
  }
};

}  // namespace tenon::cpu::TENON_TARGET
