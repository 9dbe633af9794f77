#pragma once

#include "core/math.hpp"
#include "tenon/types.hpp"

namespace tenon::cpu {

/// How far a loop that runs straight through memory prefetches: enough to hide the latency, and well within L1.
inline constexpr int64_t prefetch_bytes = 2048;

/// dst[row, column] = src[row, column]. Strides are in elements. Kernels take no empty plane.
struct PlaneCopy {
  int64_t rows;
  int64_t columns;
  const void* src;
  int64_t src_row;
  int64_t src_column;
  void* dst;
  int64_t dst_row;
  int64_t dst_column;
  /// The elements from this plane to one that comes soon and is in no cache yet; 0 for none.
  int64_t src_ahead = 0;
  int64_t dst_ahead = 0;
};

struct CopyKernels {
  using Kernel = void (*)(const PlaneCopy&);

  /// Moves elements of `size` bytes unchanged, at any strides.
  Kernel (*move)(int64_t size);
  /// Converts between two different types. Both column strides are 1.
  Kernel (*convert)(Type from, Type to);
};

}  // namespace tenon::cpu
