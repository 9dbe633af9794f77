#pragma once

// Conversion of a contiguous run between any two element types.

#include "cpu/kernels/copy.hpp"
#include "cpu/simd/block.hpp"

namespace tenon::cpu::TENON_TARGET {

/// Calls `visit` with a null pointer to the C++ type that stores `type`.
template <class Visit>
TENON_INLINE auto with_storage_of(Type type, Visit visit) {
  switch (type) {
    // clang-format off
    case Type::f32: return visit(static_cast<float*>(nullptr));
    case Type::f64: return visit(static_cast<double*>(nullptr));
    case Type::bf16: return visit(static_cast<BFloat16*>(nullptr));
    case Type::f16: return visit(static_cast<Float16*>(nullptr));
    case Type::i64: return visit(static_cast<int64_t*>(nullptr));
    case Type::i32: return visit(static_cast<int32_t*>(nullptr));
    case Type::i8: return visit(static_cast<int8_t*>(nullptr));
    case Type::u8: return visit(static_cast<uint8_t*>(nullptr));
    default: return visit(static_cast<bool*>(nullptr));
      // clang-format on
  }
}

template <class T>
inline constexpr bool exact_in_f32 = sizeof(T) < 4 || std::is_same_v<T, float>;

// Rounding "to odd" keeps in the last bit whether anything was lost, so a later rounding to fewer bits is still right.
TENON_INLINE float round_to_odd(double x) {
  const auto nearest = static_cast<float>(x);
  const uint32_t toward_zero = bits_as<uint32_t>(nearest) - (__builtin_fabs(nearest) > __builtin_fabs(x) ? 1 : 0);
  return bits_as<float>(toward_zero | (nearest != x ? 1 : 0));
}
TENON_INLINE float round_to_odd(int32_t x) { return round_to_odd(static_cast<double>(x)); }
TENON_INLINE float round_to_odd(int64_t x) {
  constexpr int64_t exact_limit = int64_t{1} << 53;
  const int64_t shortened = (x & ~int64_t{0x7ff}) | ((x & 0x7ff) != 0 ? 0x800 : 0);
  return round_to_odd(static_cast<double>(-exact_limit < x && x < exact_limit ? x : shortened));
}

/// One element into f32, f64, i32 or i64, without branches so that the compiler vectorises a loop over it.
template <class To, class From>
TENON_INLINE To convert_wide(From x) {
  if constexpr (std::is_floating_point_v<To>) {
    return static_cast<To>(x);
  } else if constexpr (std::is_integral_v<From>) {
    return static_cast<To>(sizeof(To) == 4 ? min(max(x, INT32_MIN), INT32_MAX) : x);
  } else {
    constexpr double limit = sizeof(To) == 4 ? 0x1p31 : 0x1p63;
    constexpr To highest = sizeof(To) == 4 ? INT32_MAX : INT64_MAX;
    const double whole = __builtin_rint(x);
    const auto inside = static_cast<To>(__builtin_fabs(whole) < limit ? whole : 0.0);
    return whole >= limit ? highest : whole <= -limit ? -highest - 1 : inside;
  }
}

/// to[i] = from[i], rounded once. Equal element sizes may convert in place.
template <class From, class To>
[[gnu::noinline]] void convert(const From* from, To* to, int64_t count) {
  constexpr bool one_is_float = std::is_same_v<From, float> || std::is_same_v<To, float>;
  if constexpr (one_is_float && exact_in_f32<From> && sizeof(To) <= 4) {
    int64_t done = 0;
    for (; done + block_elements <= count; done += block_elements) {
      prefetch_run<block_elements>(from + done, prefetch_bytes);
      prefetch_run<block_elements>(to + done, prefetch_bytes);
      F32 block[block_vectors];
      TENON_UNROLL
      for (int v = 0; v < block_vectors; ++v) block[v] = load(from + done + v * lanes);
      store_block(to + done, block);
    }
#pragma GCC unroll 1
    for (; done < count; done += lanes) {
      const Part part(min(lanes, count - done));
      store(to + done, load(from + done, part), part);
    }
  } else if constexpr (sizeof(From) >= 4 && sizeof(To) >= 4) {
    for (int64_t i = 0; i < count; ++i) {
      From value;
      __builtin_memcpy(&value, from + i, sizeof value);
      const To converted = convert_wide<To>(value);
      __builtin_memcpy(to + i, &converted, sizeof converted);
    }
  } else {
    constexpr int64_t piece = 1024;
    alignas(64) float floats[piece];
    for (int64_t start = 0; start < count; start += piece) {
      const int64_t length = min(piece, count - start);
      if constexpr (exact_in_f32<From>) {
        convert(from + start, floats, length);
      } else {
        for (int64_t i = 0; i < length; ++i) floats[i] = round_to_odd(from[start + i]);
      }
      convert(floats, to + start, length);
    }
  }
}

}  // namespace tenon::cpu::TENON_TARGET
