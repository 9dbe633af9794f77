#pragma once

// The vector types, and what needs no intrinsic. Each instruction set's header builds on this one.

#include <cstdint>

#include "core/math.hpp"

#define TENON_INLINE [[gnu::always_inline]] inline
#define TENON_LAMBDA __attribute__((always_inline))

/// Unrolls the next loop whole, so that a tile's arrays become registers.
#define TENON_UNROLL _Pragma("GCC unroll 64")

namespace tenon::cpu::TENON_TARGET {

using std::int32_t;
using std::int8_t;
using std::uint16_t;
using std::uint32_t;
using std::uint8_t;

#if defined(__AVX512F__)
inline constexpr int lanes = 16;
inline constexpr int registers = 32;
#elif defined(__AVX2__)
inline constexpr int lanes = 8;
inline constexpr int registers = 16;
#elif defined(__aarch64__)
inline constexpr int lanes = 4;
inline constexpr int registers = 32;
#else
inline constexpr int lanes = 4;
inline constexpr int registers = 16;
#endif

template <class T>
struct VectorOf {
  typedef T Type __attribute__((vector_size(lanes * sizeof(T))));
};

/// `lanes` elements. Those of 32 bits fill a register; narrower ones only pass through on their way to or from memory.
template <class T>
using Vector = typename VectorOf<T>::Type;

using F32 = Vector<float>;
using I32 = Vector<int32_t>;
using U32 = Vector<uint32_t>;

/// A register of 64-bit integers: half as many lanes.
using I64 = int64_t __attribute__((vector_size(sizeof(I32))));
/// A register full of 16-bit lanes.
using Words = uint16_t __attribute__((vector_size(sizeof(I32))));

/// The nearest bf16 to each float, given the halves of its bits. Ties go to even. A NaN's low half must be zero.
TENON_INLINE Words round_halves(Words low, Words high) { return (low | (high & 1)) > 0x8000 ? high + 1 : high; }

/// The extent of an access to all lanes. Its counterpart `Part`, for the first few, is each instruction set's own.
struct Whole {
  static constexpr int count = lanes;
};

template <class To, class From>
TENON_INLINE To bits_as(From value) {
  return __builtin_bit_cast(To, value);
}

// x - 0 is x even for -0, and the compiler knows it.
TENON_INLINE F32 splat(float value) { return value - F32{}; }
TENON_INLINE I32 splat(int32_t value) { return value - I32{}; }

/// `condition ? a : b` in each lane, where `condition` comes from a comparison.
template <class V>
TENON_INLINE V select(I32 condition, V a, V b) {
  return condition ? a : b;
}

template <class T>
TENON_INLINE Vector<T> load_raw(const T* from, Whole /*extent*/) {
  Vector<T> values;
  __builtin_memcpy(&values, from, sizeof values);
  return values;
}

template <class T>
TENON_INLINE void store_raw(T* to, Vector<T> values, Whole /*extent*/) {
  __builtin_memcpy(to, &values, sizeof values);
}

/// Hides where pointers or indices came from. The compiler then uses them as written, instead of keeping every address
/// of an unrolled loop in a register of its own and spilling.
template <class First, class... Rest>
TENON_INLINE void conceal(First& first, Rest&... rest) {
  asm("" : "+r"(first));
  if constexpr (sizeof...(rest) > 0) conceal(rest...);
}

/// Copies fewer than `lanes` elements, for instruction sets with no masked access of this width.
template <class T>
TENON_INLINE void copy_few(const void* from, void* to, int count) {
  int64_t done = 0;
  TENON_UNROLL
  for (int piece = lanes / 2; piece > 0; piece /= 2) {
    if ((count & piece) == 0) continue;
    __builtin_memcpy(static_cast<char*>(to) + done, static_cast<const char*>(from) + done, piece * sizeof(T));
    done += piece * sizeof(T);
  }
}

}  // namespace tenon::cpu::TENON_TARGET
