#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "emulator.hpp"

namespace cub {

template <class T>
struct DoubleBuffer {
  DoubleBuffer(T* current, T* alternate) : buffers{current, alternate} {}
  T* Current() const { return buffers[selector]; }

  T* buffers[2];
  int selector = 0;
};

struct DeviceRadixSort {
  /// Stable, and blind to the bits of a key outside [first_bit, end_bit). With null `space`, it only says how much it
  /// needs.
  template <class Key, class Value>
  static cudaError_t SortPairs(void* space, std::size_t& bytes, DoubleBuffer<Key>& keys, DoubleBuffer<Value>& values,
                               int count, int first_bit, int end_bit, cudaStream_t stream) {
    if (space == nullptr) return bytes = 1, cudaSuccess;
    keys.selector = values.selector = 1;
    return emulator::enqueue(stream, [=] {
      const auto digits = [&](int i) {
        return (keys.buffers[0][i] & ((std::uint64_t{1} << end_bit) - 1)) >> first_bit;
      };
      std::vector<int> order(count);
      std::iota(order.begin(), order.end(), 0);
      std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return digits(a) < digits(b); });
      for (int i = 0; i < count; ++i) {
        keys.buffers[1][i] = keys.buffers[0][order[i]];
        values.buffers[1][i] = values.buffers[0][order[i]];
      }
    });
  }
};

}  // namespace cub
