#pragma once

#include "cpu/kernels/epilogue.hpp"
#include "cpu/simd/simd.hpp"

namespace tenon::cpu::TENON_TARGET {

/// Whole vectors of floats. `result` may be either input.
struct Run {
  int64_t count;  ///< In elements.
  const float* x;
  const float* dy;  ///< Only a gradient reads it.
  float* result;
  /// From an element to one that is worth prefetching by then.
  int64_t ahead_bytes;
};

/// Applies a step that `is_long`.
void activate(const Formula& step, const Run& run);

}  // namespace tenon::cpu::TENON_TARGET
