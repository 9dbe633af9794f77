#pragma once

#include <arm_neon.h>

#include <type_traits>

#include "cpu/simd/vector.hpp"

namespace tenon::cpu::TENON_TARGET {

struct Part {
  TENON_INLINE explicit Part(int64_t first) : count(static_cast<int>(first)) {}

  int count;
};

template <class T>
TENON_INLINE T load_element(const T* from) {
  T element;
  __builtin_memcpy(&element, from, sizeof element);
  return element;
}

template <class T>
TENON_INLINE void store_element(T* to, T element) {
  __builtin_memcpy(to, &element, sizeof element);
}

// Lane by lane, which NEON does straight between memory and a register.
template <class T>
TENON_INLINE Vector<T> load_raw(const T* from, Part part) {
  if (part.count == lanes) return load_raw(from, Whole{});
  Vector<T> values{};
  if (part.count > 0) values[0] = load_element(from);
  if (part.count > 1) values[1] = load_element(from + 1);
  if (part.count > 2) values[2] = load_element(from + 2);
  return values;
}

template <class T>
TENON_INLINE void store_raw(T* to, Vector<T> values, Part part) {
  if (part.count == lanes) return store_raw(to, values, Whole{});
  if (part.count > 0) store_element<T>(to, values[0]);
  if (part.count > 1) store_element<T>(to + 1, values[1]);
  if (part.count > 2) store_element<T>(to + 2, values[2]);
}

TENON_INLINE I32 widen(Vector<uint16_t> x) { return bits_as<I32>(vmovl_u16(x)); }
TENON_INLINE I32 widen(Vector<uint8_t> x) {
  return widen(vget_low_u16(vmovl_u8(bits_as<uint8x8_t>(vdup_n_u32(bits_as<uint32_t>(x))))));
}
TENON_INLINE I32 widen(Vector<int8_t> x) {
  return vmovl_s16(vget_low_s16(vmovl_s8(bits_as<int8x8_t>(vdup_n_u32(bits_as<uint32_t>(x))))));
}

template <class T>
TENON_INLINE Vector<T> narrow(I32 x) {
  if constexpr (sizeof(T) == 2) {
    return bits_as<Vector<T>>(vmovn_s32(x));
  } else {
    const auto bytes = bits_as<uint8x16_t>(x);
    return bits_as<Vector<T>>(vget_lane_u32(bits_as<uint32x2_t>(vqtbl1_u8(bytes, uint8x8_t{0, 4, 8, 12})), 0));
  }
}

TENON_INLINE F32 from_f16(Vector<uint16_t> x) { return vcvt_f32_f16(bits_as<float16x4_t>(x)); }
TENON_INLINE Vector<uint16_t> to_f16(F32 x) { return bits_as<Vector<uint16_t>>(vcvt_f16_f32(x)); }

TENON_INLINE unsigned sign_bits(I64 x) { return vaddvq_s64((x < 0) & I64{1, 2}); }
TENON_INLINE I64 compress(I64 x, unsigned bits) {
  return vbslq_s64(vdupq_n_u64(-std::uint64_t{bits & 1}), x, vdupq_laneq_s64(x, 1));
}

TENON_INLINE I32 round_to_int(F32 x) { return vcvtnq_s32_f32(x); }
TENON_INLINE F32 fma(F32 a, F32 b, F32 c) { return vfmaq_f32(c, a, b); }
TENON_INLINE void multiply_add(F32& sum, F32 a, F32 b) { asm("fmla %0.4s, %1.4s, %2.4s" : "+w"(sum) : "w"(a), "w"(b)); }

TENON_INLINE F32 at_most(F32 x, F32 limit) { return vminq_f32(x, limit); }
TENON_INLINE bool any_nan(F32 a, F32 b) { return __builtin_isnan(vmaxvq_f32(vmaxq_f32(a, b))); }

TENON_INLINE Words round_to_bf16(F32 a, F32 b) {
  const auto first = bits_as<uint16x8_t>(a);
  const auto second = bits_as<uint16x8_t>(b);
  return round_halves(vuzp1q_u16(first, second), vuzp2q_u16(first, second));
}

template <class T>
TENON_INLINE I32 pack_bytes(const I32 (&x)[4]) {
  const int16x8_t first = vqmovn_high_s32(vqmovn_s32(x[0]), x[1]);
  const int16x8_t second = vqmovn_high_s32(vqmovn_s32(x[2]), x[3]);
  if constexpr (std::is_signed_v<T>) {
    return bits_as<I32>(vqmovn_high_s16(vqmovn_s16(first), second));
  } else {
    return bits_as<I32>(vqmovun_high_s16(vqmovun_s16(first), second));
  }
}

// An ordinary store: Arm's cores notice a run of whole cache lines being written, and stop allocating them.
TENON_INLINE void stream_raw(void* to, I32 bits) { __builtin_memcpy(to, &bits, sizeof bits); }
TENON_INLINE void finish_streaming() {}

}  // namespace tenon::cpu::TENON_TARGET
