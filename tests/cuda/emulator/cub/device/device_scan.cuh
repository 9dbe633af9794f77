#pragma once

#include <numeric>

#include "emulator.hpp"

namespace cub {

struct DeviceScan {
  /// With null `space`, it only says how much it needs. `in` may be `out`.
  template <class T>
  static cudaError_t InclusiveSum(void* space, std::size_t& bytes, const T* in, T* out, std::int64_t count,
                                  cudaStream_t stream) {
    if (space == nullptr) return bytes = 1, cudaSuccess;
    return emulator::enqueue(stream, [=] { std::partial_sum(in, in + count, out); });
  }
};

}  // namespace cub
