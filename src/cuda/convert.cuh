#pragma once

// One element of any type as any other, by the rules of `copy`.

#include "cuda/elements.cuh"

namespace tenon::cuda {

TENON_DEVICE_INLINE int64_t clamped(int64_t x, int64_t low, int64_t high) { return min(max(x, low), high); }

TENON_DEVICE_INLINE std::uint64_t bits_from_integer(int64_t x, Type to) {
  switch (to) {
    // clang-format off
    case Type::f32: return __float_as_uint(static_cast<float>(x));
    case Type::f64: return __double_as_longlong(static_cast<double>(x));
    case Type::bf16: return __bfloat16_as_ushort(__ll2bfloat16_rn(x));
    case Type::f16: return __half_as_ushort(__ll2half_rn(x));
    case Type::i64: return x;
    case Type::i32: return clamped(x, INT32_MIN, INT32_MAX);
    case Type::i8: return clamped(x, INT8_MIN, INT8_MAX);
    case Type::u8: return clamped(x, 0, UINT8_MAX);
    default: return x != 0 ? 1 : 0;
      // clang-format on
  }
}

TENON_DEVICE_INLINE std::uint64_t bits_from_real(double x, Type to) {
  switch (to) {
    // clang-format off
    case Type::f32: return __float_as_uint(static_cast<float>(x));
    case Type::f64: return __double_as_longlong(x);
    case Type::bf16: return __bfloat16_as_ushort(__double2bfloat16(x));
    case Type::f16: return __half_as_ushort(__double2half(x));
    case Type::boolean: return x != 0 ? 1 : 0;
    // clang-format on
    default:
      if (fabs(x) < 0x1p63) return bits_from_integer(static_cast<int64_t>(rint(x)), to);
      return bits_from_integer(x > 0 ? INT64_MAX : x < 0 ? INT64_MIN : 0, to);
  }
}

/// The bits of `data[offset]`, a `from`, as a `to`.
TENON_DEVICE_INLINE std::uint64_t converted_bits(const void* data, int64_t offset, Type from, Type to) {
  if (from == Type::f64 || from == Type::f32 || from == Type::bf16 || from == Type::f16) {
    return bits_from_real(from == Type::f64 ? static_cast<const double*>(data)[offset]
                                            : Floats(const_cast<void*>(data), from).get(offset),
                          to);
  }
  int64_t x = 0;
  if (from == Type::i64) x = static_cast<const int64_t*>(data)[offset];
  if (from == Type::i32) x = static_cast<const std::int32_t*>(data)[offset];
  if (from == Type::i8) x = int64_t{static_cast<const std::int8_t*>(data)[offset]};
  if (from == Type::u8) x = static_cast<const std::uint8_t*>(data)[offset];
  if (from == Type::boolean) x = static_cast<const std::uint8_t*>(data)[offset] != 0 ? 1 : 0;
  return bits_from_integer(x, to);
}

}  // namespace tenon::cuda
