#pragma once

// Rows that are scattered through memory, and may repeat.
//
// A row is cut into pieces of a power of two elements and never masked: a masked store does not forward to the load
// that the next duplicate needs, and a narrow one would still span two cache lines.

#include "cpu/simd/simd.hpp"

namespace tenon::cpu::TENON_TARGET {

/// A width or a stride that is known when compiling.
template <int n>
struct Fixed {
  TENON_INLINE constexpr operator int64_t() const { return n; }
};
inline constexpr Fixed<1> dense;

template <class Stride>
inline constexpr bool is_dense = std::is_same_v<Stride, Fixed<1>>;

template <class T, int n>
struct PieceOf {
  typedef T Type __attribute__((vector_size(n * sizeof(T))));
};
template <class T>
struct PieceOf<T, 1> {
  using Type = T;
};
template <class T, int n>
using Piece = typename PieceOf<T, n>::Type;

template <class T>
using SumOf = std::conditional_t<std::is_same_v<T, double>, double, float>;

/// `n` 16-bit floats, in the first lanes.
template <int n, class T, class Stride>
TENON_INLINE F32 load_short(const T* from, Stride stride) {
  if constexpr (n == lanes && is_dense<Stride>) return load(from);
  Vector<uint16_t> bits{};
  TENON_UNROLL
  for (int i = 0; i < n; ++i) bits[i] = from[i * stride].bits;
  return std::is_same_v<T, BFloat16> ? from_bf16(bits) : from_f16(bits);
}

template <int n, class T, class Stride>
TENON_INLINE void store_short(T* to, Stride stride, F32 values) {
  const Vector<uint16_t> bits = std::is_same_v<T, BFloat16> ? to_bf16(values) : to_f16(values);
  if constexpr (is_dense<Stride>) {
    __builtin_memcpy(to, &bits, n * sizeof(T));
  } else {
    TENON_UNROLL
    for (int i = 0; i < n; ++i) to[i * stride].bits = bits[i];
  }
}

template <int n, class T, class Stride>
TENON_INLINE auto read(const T* from, Stride stride) {
  if constexpr (std::is_class_v<T>) {
    const F32 all = load_short<n>(from, stride);
    Piece<float, n> piece;
    __builtin_memcpy(&piece, &all, sizeof piece);
    return piece;
  } else if constexpr (n == 1 || is_dense<Stride>) {
    Piece<T, n> piece;
    __builtin_memcpy(&piece, from, sizeof piece);
    return piece;
  } else {
    return [&]<int... i>(std::integer_sequence<int, i...>) TENON_LAMBDA { return Piece<T, n>{from[i * stride]...}; }
    (std::make_integer_sequence<int, n>{});
  }
}

template <class T, class Values>
TENON_INLINE void write(T* to, Values piece) {
  __builtin_memcpy(to, &piece, sizeof piece);
}

/// Calls `step(column, Fixed<n>)` for what is left of a row after its pieces of 2 * n elements.
template <int n, class Step>
TENON_INLINE void for_each_short_piece(int64_t width, Step step) {
  if constexpr (n > 0) {
    if ((width & n) != 0) step(width & -(2 * n), Fixed<n>{});
    for_each_short_piece<n / 2>(width, step);
  }
}

template <class Step>
TENON_INLINE void for_each_piece(int64_t width, Step step) {
  for (int64_t column = 0; column + lanes <= width; column += lanes) step(column, Fixed<lanes>{});
  if (width % lanes != 0) for_each_short_piece<lanes / 2>(width, step);
}

}  // namespace tenon::cpu::TENON_TARGET
