#pragma once

// Accesses to four vectors at once. Narrow types then fill whole registers, which halves the cost of rounding them.

#include "cpu/simd/simd.hpp"

namespace tenon::cpu::TENON_TARGET {

inline constexpr int block_vectors = 4;
inline constexpr int block_elements = block_vectors * lanes;

/// Asks for the cache lines of `elements` that start `bytes` past `from`. They need not exist.
template <int elements, class T>
TENON_INLINE void prefetch_run(const T* from, int64_t bytes) {
  TENON_UNROLL
  for (unsigned line = 0; line < elements * sizeof(T); line += 64) {
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(from) + bytes + line));
  }
}

/// Clears the low half of any NaN, which rounding could carry into infinity.
TENON_INLINE void shorten_nans(F32& a, F32& b) {
  if (any_nan(a, b)) [[unlikely]] {
    a = from_bf16(to_bf16(a));
    b = from_bf16(to_bf16(b));
  }
}

/// What `to_bf16` gives for `a`, then for `b`.
TENON_INLINE I32 pack_bf16(F32 a, F32 b) {
  shorten_nans(a, b);
  return bits_as<I32>(round_to_bf16(a, b));
}

// Widening and narrowing bf16 needs no shuffle if two vectors take the even and the odd elements of one register.

/// Vector `v` of the block at `from`, whose vectors hold even and odd elements in turn.
TENON_INLINE F32 load_of_pairs(const BFloat16* from, int v) {
  U32 pairs;
  __builtin_memcpy(&pairs, from + v / 2 * 2 * lanes, sizeof pairs);
  return bits_as<F32>(v % 2 == 0 ? pairs << 16 : pairs & 0xffff0000);
}

/// The low half of a NaN must be zero, as it is for any that comes from bf16 or from arithmetic.
TENON_INLINE I32 pack_bf16_pairs(F32 even, F32 odd) {
  const U32 low = (bits_as<U32>(even) & 0xffff) | bits_as<U32>(odd) << 16;
  const U32 high = bits_as<U32>(even) >> 16 | (bits_as<U32>(odd) & 0xffff0000);
  return bits_as<I32>(round_halves(bits_as<Words>(low), bits_as<Words>(high)));
}

TENON_INLINE I32 pack_f16(F32 a, F32 b) {
  typedef int32_t Half __attribute__((vector_size(sizeof(I32) / 2)));
  return [&]<int... lane>(std::integer_sequence<int, lane...>) __attribute__((always_inline)) {
    return __builtin_shufflevector(bits_as<Half>(to_f16(a)), bits_as<Half>(to_f16(b)), lane...);
  }
  (std::make_integer_sequence<int, lanes>{});
}

/// Register `index` of the memory that holds `block` as elements of `T`.
template <class T, class V>
TENON_INLINE I32 packed(const V (&block)[block_vectors], int index) {
  if constexpr (std::is_same_v<T, float> || std::is_same_v<V, I32>) {
    return bits_as<I32>(block[index]);
  } else if constexpr (std::is_same_v<T, int32_t>) {
    return saturate<T>(block[index]);
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return pack_bf16(block[2 * index], block[2 * index + 1]);
  } else if constexpr (std::is_same_v<T, Float16>) {
    return pack_f16(block[2 * index], block[2 * index + 1]);
  } else {
    // NaN and huge negative values convert to the lowest I32, which is right for all but a NaN into i8.
    I32 whole[block_vectors];
    TENON_UNROLL
    for (int v = 0; v < block_vectors; ++v) {
      const F32 x = block[v];
      whole[v] = std::is_same_v<T, bool> ? (x != 0) & 1 : round_to_int(at_most(x, splat(255.0F)));
      if constexpr (std::is_signed_v<T>) whole[v] = select(x == x, whole[v], I32{});  // NOLINT(misc-redundant-*)
    }
    return pack_bytes<std::conditional_t<std::is_signed_v<T>, int8_t, uint8_t>>(whole);
  }
}

/// Stores floats as `store` does, or I32 as they are. With `streaming`, it does so by `stream_raw`.
template <class T, class V>
TENON_INLINE void store_block(T* to, const V (&block)[block_vectors], bool streaming = false) {
  constexpr int count = sizeof(T);
  I32 bits[count];
  TENON_UNROLL
  for (int i = 0; i < count; ++i) bits[i] = packed<T>(block, i);
  if (streaming) {
    TENON_UNROLL
    for (int i = 0; i < count; ++i) stream_raw(advance(to, i * sizeof(I32)), bits[i]);
  } else {
    TENON_UNROLL
    for (int i = 0; i < count; ++i) __builtin_memcpy(advance(to, i * sizeof(I32)), &bits[i], sizeof(I32));
  }
}

}  // namespace tenon::cpu::TENON_TARGET
