#pragma once

// All that a kernel sees of the instruction set. Each one's header supplies:
//
//   Part(count)             the extent of an access to the first `count` lanes, 0 <= count <= lanes
//   load_raw, store_raw     with a Part: no memory past it is touched, and the other lanes load as zero
//   widen(x), narrow<T>(x)  between 8- or 16-bit lanes and I32; `narrow` takes values that fit
//   from_f16, to_f16        rounding to nearest even
//   round_to_int(x)         to nearest even, for values under 2^31; lower ones give the lowest I32, and NaN that or 0
//   sign_bits(x)            bit i is the sign of lane i of an I64
//   compress(x, bits)       the lanes of an I64 whose bits are set, moved to the front; the rest are unspecified
//   fma(a, b, c)            a * b + c, rounded once where the hardware can
//   at_most(x, limit)       the lesser, or NaN where x is
//   any_nan(a, b)           whether either has a NaN in any lane
//   round_to_bf16(a, b)     round_halves of the lanes of a, then of b
//   pack_bytes<T>(x)        four I32 into one register of 8-bit lanes, in order, saturating
//   stream_raw(to, bits)    an aligned store past the caches; other threads see it after finish_streaming()
//   multiply_add(sum, a, b) sum = fma(a, b, sum), pinned to registers: g++ otherwise shuffles a full tile of sums
//   around

#include <type_traits>
#include <utility>

#if defined(__AVX512F__)
#include "cpu/simd/avx512.hpp"
#elif defined(__AVX2__)
#include "cpu/simd/avx2.hpp"
#elif defined(__aarch64__)
#include "cpu/simd/neon.hpp"
#else
#include "cpu/simd/sse2.hpp"
#endif
#include "tenon/types.hpp"

namespace tenon::cpu::TENON_TARGET {

TENON_INLINE F32 from_bf16(Vector<uint16_t> x) { return bits_as<F32>(bits_as<U32>(widen(x)) << 16); }

// Rounding could carry a NaN's payload into infinity, so a NaN is cut short and made quiet instead.
TENON_INLINE Vector<uint16_t> to_bf16(F32 x) {
  const U32 bits = bits_as<U32>(x);
  const U32 rounded = bits + 0x7fff + (bits >> 16 & 1);
  return narrow<uint16_t>(bits_as<I32>(select(x != x, bits | 0x400000, rounded) >> 16));  // NOLINT(misc-redundant-*)
}

/// The nearest value of the integer type `T`; 0 for NaN.
template <class T>
TENON_INLINE I32 saturate(F32 x) {
  x = select(x == x, x, F32{});  // NOLINT(misc-redundant-expression)
  if constexpr (sizeof(T) == 4) {
    return select(x >= 0x1p31F, splat(INT32_MAX), round_to_int(x));
  } else {
    const F32 lowest = splat(std::is_signed_v<T> ? -128.0F : 0.0F);
    const F32 highest = lowest + 255.0F;
    x = select(x > lowest, x, lowest);
    return round_to_int(select(x < highest, x, highest));
  }
}

/// Elements of any type of up to 32 bits, as floats.
template <class T, class Extent = Whole>
TENON_INLINE F32 load(const T* from, Extent extent = {}) {
  if constexpr (std::is_same_v<T, float>) {
    return load_raw(from, extent);
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return from_bf16(load_raw(reinterpret_cast<const uint16_t*>(from), extent));
  } else if constexpr (std::is_same_v<T, Float16>) {
    return from_f16(load_raw(reinterpret_cast<const uint16_t*>(from), extent));
  } else if constexpr (std::is_same_v<T, bool>) {
    return select(widen(load_raw(reinterpret_cast<const uint8_t*>(from), extent)) != 0, splat(1.0F), F32{});
  } else if constexpr (std::is_same_v<T, int32_t>) {
    return __builtin_convertvector(load_raw(from, extent), F32);
  } else {
    return __builtin_convertvector(widen(load_raw(from, extent)), F32);
  }
}

/// Stores floats as any type of up to 32 bits, rounding to nearest even and saturating.
template <class T, class Extent = Whole>
TENON_INLINE void store(T* to, F32 values, Extent extent = {}) {
  if constexpr (std::is_same_v<T, float>) {
    store_raw(to, values, extent);
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    store_raw(reinterpret_cast<uint16_t*>(to), to_bf16(values), extent);
  } else if constexpr (std::is_same_v<T, Float16>) {
    store_raw(reinterpret_cast<uint16_t*>(to), to_f16(values), extent);
  } else if constexpr (std::is_same_v<T, bool>) {
    store_raw(reinterpret_cast<uint8_t*>(to), narrow<uint8_t>((values != 0) & 1), extent);
  } else if constexpr (std::is_same_v<T, int32_t>) {
    store_raw(to, saturate<T>(values), extent);
  } else {
    store_raw(to, narrow<T>(saturate<T>(values)), extent);
  }
}

/// Calls `step(i, extent)` for each vector of a run of `count` elements: with `Whole`, then with `Part` for a tail.
template <class Step>
TENON_INLINE void for_each_vector(int64_t count, Step step) {
  int64_t i = 0;
#pragma GCC unroll 2
  for (; i + lanes <= count; i += lanes) step(i, Whole{});
  if (i < count) step(i, Part(count - i));
}

/// Lane i of the result is lane `Source::of(i)` of `a` and `b` laid end to end.
template <class Source, class V>
TENON_INLINE V shuffle(V a, V b) {
  return [&]<int... lane>(std::integer_sequence<int, lane...>) __attribute__((always_inline)) {
    return __builtin_shufflevector(a, b, Source::of(lane)...);
  }
  (std::make_integer_sequence<int, lanes>{});
}

/// Interleaves the low (0) or high (1) halves of each group of four lanes.
template <int half>
struct Zip {
  static constexpr int of(int lane) { return lane / 4 * 4 + half * 2 + lane % 4 / 2 + lane % 2 * lanes; }
};

/// Takes the even (0) or odd (1) blocks of `width` lanes, in turn from each source.
template <int width, int parity>
struct Blocks {
  static constexpr int of(int lane) { return (lane & ~width) + parity * width + ((lane & width) != 0 ? lanes : 0); }
};

/// What `both` makes of all lanes, halving in a fixed order.
template <int width = lanes / 2, class V, class Both>
TENON_INLINE auto across_lanes(V x, Both both) {
  x = both(x, shuffle<Blocks<width, 1>>(x, x));
  if constexpr (width > 1) {
    return across_lanes<width / 2>(x, both);
  } else {
    return x[0];
  }
}

TENON_INLINE float sum_lanes(F32 x) {
  return across_lanes(x, [](F32 a, F32 b) TENON_LAMBDA { return a + b; });
}

template <int width, class V>
TENON_INLINE void transpose_blocks(V (&rows)[lanes]) {
  if constexpr (width < lanes) {
    TENON_UNROLL
    for (int i = 0; i < lanes; ++i) {
      if ((i & width) != 0) continue;
      const V even = shuffle<Blocks<width, 0>>(rows[i], rows[i + width]);
      rows[i + width] = shuffle<Blocks<width, 1>>(rows[i], rows[i + width]);
      rows[i] = even;
    }
    transpose_blocks<2 * width>(rows);
  }
}

/// Transposes a square of 32-bit lanes in registers.
template <class V>
TENON_INLINE void transpose(V (&rows)[lanes]) {
  TENON_UNROLL
  for (int i = 0; i < lanes; i += 4) {
    const V low_even = shuffle<Zip<0>>(rows[i], rows[i + 2]);
    const V high_even = shuffle<Zip<1>>(rows[i], rows[i + 2]);
    const V low_odd = shuffle<Zip<0>>(rows[i + 1], rows[i + 3]);
    const V high_odd = shuffle<Zip<1>>(rows[i + 1], rows[i + 3]);
    rows[i] = shuffle<Zip<0>>(low_even, low_odd);
    rows[i + 1] = shuffle<Zip<1>>(low_even, low_odd);
    rows[i + 2] = shuffle<Zip<0>>(high_even, high_odd);
    rows[i + 3] = shuffle<Zip<1>>(high_even, high_odd);
  }
  transpose_blocks<4>(rows);
}

}  // namespace tenon::cpu::TENON_TARGET
