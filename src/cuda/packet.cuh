#pragma once

#include "cuda/elements.cuh"

namespace tenon::cuda {

/// Stands for tensors of different float types, which are then read one element at a time.
struct Mixed {};

/// Up to `width` consecutive elements: one access where the address allows it, and otherwise one each.
///
/// They are kept as the words that memory holds, so that nothing waits for a load until its values are used.
template <class T, int width>
class Packet {
 public:
  /// Elements past `count` are zero.
  TENON_DEVICE_INLINE void load(const Floats& tensor, int64_t offset, int count) {
    const Bits* from = static_cast<const Bits*>(tensor.data) + offset;
    if (is_one_access(from, count)) {
      words_ = *reinterpret_cast<const Words*>(from);
      return;
    }
    words_ = {};
#pragma unroll
    for (int i = 0; i < width; ++i) {
      if (i < count) words_.at[i / per_word] |= std::uint32_t{from[i]} << shift_of(i);
    }
  }

  TENON_DEVICE_INLINE void store(const Floats& tensor, int64_t offset, int count) const {
    Bits* to = static_cast<Bits*>(tensor.data) + offset;
    if (is_one_access(to, count)) {
      *reinterpret_cast<Words*>(to) = words_;
      return;
    }
#pragma unroll
    for (int i = 0; i < width; ++i) {
      if (i < count) to[i] = bits(i);
    }
  }

  TENON_DEVICE_INLINE float get(int i) const {
    if constexpr (std::is_same_v<T, float>) {
      return __uint_as_float(bits(i));
    } else if constexpr (std::is_same_v<T, __half>) {
      return widen(__ushort_as_half(bits(i)));
    } else {
      return widen(__ushort_as_bfloat16(bits(i)));
    }
  }

  /// Once for each element of a new packet.
  TENON_DEVICE_INLINE void set(int i, float value) {
    std::uint32_t rounded = 0;
    if constexpr (std::is_same_v<T, float>) rounded = __float_as_uint(value);
    if constexpr (std::is_same_v<T, __half>) rounded = __half_as_ushort(narrow<T>(value));
    if constexpr (std::is_same_v<T, __nv_bfloat16>) rounded = __bfloat16_as_ushort(narrow<T>(value));
    words_.at[i / per_word] |= rounded << shift_of(i);
  }

 private:
  static constexpr int per_word = 4 / sizeof(T);
  using Bits = std::conditional_t<per_word == 1, std::uint32_t, std::uint16_t>;
  using Words = Pack<std::uint32_t, (width + per_word - 1) / per_word>;

  static TENON_DEVICE_INLINE int shift_of(int i) { return i % per_word * 16; }
  static TENON_DEVICE_INLINE bool is_one_access(const Bits* address, int count) {
    return width > 1 && count == width && reinterpret_cast<std::uintptr_t>(address) % sizeof(Words) == 0;
  }
  TENON_DEVICE_INLINE Bits bits(int i) const { return static_cast<Bits>(words_.at[i / per_word] >> shift_of(i)); }

  Words words_ = {};
};

template <>
class Packet<Mixed, 1> {
 public:
  TENON_DEVICE_INLINE void load(const Floats& tensor, int64_t offset, int /*count*/) { value_ = tensor.get(offset); }
  TENON_DEVICE_INLINE void store(const Floats& tensor, int64_t offset, int /*count*/) const {
    tensor.set(offset, value_);
  }
  TENON_DEVICE_INLINE float get(int /*i*/) const { return value_; }
  TENON_DEVICE_INLINE void set(int /*i*/, float value) { value_ = value; }

 private:
  float value_ = 0;
};

}  // namespace tenon::cuda
