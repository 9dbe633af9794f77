#pragma once

// Reading and writing elements, one at a time and several in one access.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

#include "cuda/launch.cuh"
#include "tenon/view.hpp"

namespace tenon::cuda {

/// What sums of `T` are computed in.
template <class T>
using Wide = std::conditional_t<std::is_same_v<T, double>, double, float>;

TENON_DEVICE_INLINE double widen(double x) { return x; }
TENON_DEVICE_INLINE float widen(float x) { return x; }
TENON_DEVICE_INLINE float widen(__half x) { return __half2float(x); }
TENON_DEVICE_INLINE float widen(__nv_bfloat16 x) { return __bfloat162float(x); }

/// Rounds to nearest even.
template <class T>
TENON_DEVICE_INLINE T narrow(Wide<T> x) {
  if constexpr (std::is_same_v<T, __half>) {
    return __float2half_rn(x);
  } else if constexpr (std::is_same_v<T, __nv_bfloat16>) {
    return __float2bfloat16_rn(x);
  } else {
    return x;
  }
}

/// Elements that move in one access, so their address is a multiple of their total size.
template <class T, int width>
struct alignas(sizeof(T) * width) Pack {
  T at[width];
};

template <int width, class T>
TENON_DEVICE_INLINE Pack<T, width> load_pack(const T* from) {
  return *reinterpret_cast<const Pack<T, width>*>(from);
}

template <class T, int width>
TENON_DEVICE_INLINE void store_pack(T* to, const Pack<T, width>& pack) {
  *reinterpret_cast<Pack<T, width>*>(to) = pack;
}

inline bool is_float(Type type) { return type == Type::f32 || type == Type::bf16 || type == Type::f16; }

/// Calls `visit` with a value of the device type of f32, bf16 or f16.
template <class Visit>
void with_float(Type type, Visit visit) {
  if (type == Type::f32) return visit(float{});
  type == Type::f16 ? visit(__half{}) : visit(__nv_bfloat16{});
}

/// Calls `visit` with an opaque value of 1, 2, 4, 8 or 16 bytes.
template <class Visit>
void with_bits(int64_t bytes, Visit visit) {
  if (bytes == 1) return visit(std::uint8_t{});
  if (bytes == 2) return visit(std::uint16_t{});
  if (bytes == 4) return visit(std::uint32_t{});
  bytes == 8 ? visit(std::uint64_t{}) : visit(uint4{});
}

/// Elements of f32, bf16 or f16, whose type is known only at run time. Null if the tensor is absent.
struct Floats {
  Floats() = default;
  __host__ __device__ Floats(void* first, Type element) : data(first), type(element) {}
  explicit Floats(const ConstView* view) {
    if (view != nullptr) *this = {const_cast<void*>(view->data()), view->type()};
  }

  TENON_DEVICE_INLINE float get(int64_t offset) const {
    if (type == Type::f32) return static_cast<const float*>(data)[offset];
    if (type == Type::f16) return widen(static_cast<const __half*>(data)[offset]);
    return widen(static_cast<const __nv_bfloat16*>(data)[offset]);
  }

  TENON_DEVICE_INLINE void set(int64_t offset, float value) const {
    if (type == Type::f32) {
      static_cast<float*>(data)[offset] = value;
    } else if (type == Type::f16) {
      static_cast<__half*>(data)[offset] = narrow<__half>(value);
    } else {
      static_cast<__nv_bfloat16*>(data)[offset] = narrow<__nv_bfloat16>(value);
    }
  }

  void* data = nullptr;
  Type type = Type::f32;
};

/// The low `size` bytes of `bits`, at `offset` elements of that size.
TENON_DEVICE_INLINE void store_bits(void* data, int64_t size, int64_t offset, std::uint64_t bits) {
  if (size == 1) static_cast<std::uint8_t*>(data)[offset] = static_cast<std::uint8_t>(bits);
  if (size == 2) static_cast<std::uint16_t*>(data)[offset] = static_cast<std::uint16_t>(bits);
  if (size == 4) static_cast<std::uint32_t*>(data)[offset] = static_cast<std::uint32_t>(bits);
  if (size == 8) static_cast<std::uint64_t*>(data)[offset] = bits;
}

}  // namespace tenon::cuda
