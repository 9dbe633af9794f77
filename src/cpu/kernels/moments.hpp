#pragma once

// The statistics of every normalisation, in one pass over the data.
//
// The textbook E[x^2] - E[x]^2 cancels when the mean is far from zero. Sums of x - pivot do not, if the pivot is near
// the mean, and any one element usually is. The sums themselves tell when it was not; they are then taken once more,
// about the mean that they gave.

#include "cpu/kernels/map.hpp"
#include "cpu/simd/float.hpp"

namespace tenon::cpu::TENON_TARGET {

// A long row is summed in stretches, so that rounding errors grow slowly.
inline constexpr int64_t stretch_elements = 8192;

struct Sums {
  F32 first = {};
  F32 second = {};

  TENON_INLINE void operator+=(const Sums& other) {
    first += other.first;
    second += other.second;
  }
};

/// Calls `add(i, extent, sums)` on each vector of a row, and `look_ahead(i)` on each block.
template <class LookAhead, class Add>
TENON_INLINE Sums sum_row(int64_t columns, LookAhead look_ahead, Add add) {
  Sums total;
  int64_t i = 0;
  while (i + block_elements <= columns) {
    Sums parts[block_vectors];
    for (const int64_t end = min(columns, i + stretch_elements); i + block_elements <= end; i += block_elements) {
      look_ahead(i);
      TENON_UNROLL
      for (int v = 0; v < block_vectors; ++v) add(i + v * lanes, Whole{}, parts[v]);
    }
    parts[0] += parts[1];
    parts[2] += parts[3];
    parts[0] += parts[2];
    total += parts[0];
  }
#pragma GCC unroll 1
  for (; i + lanes <= columns; i += lanes) add(i, Whole{}, total);
  if (i < columns) add(i, Part(columns - i), total);
  return total;
}

TENON_INLINE F32 zero_beyond(Whole /*extent*/, F32 x) { return x; }
TENON_INLINE F32 zero_beyond(Part extent, F32 x) { return select(lane_numbers() < extent.count, x, F32{}); }

/// `deviation` is x - pivot.
TENON_INLINE void add_deviation(F32 deviation, Sums& sums) {
  sums.first += deviation;
  sums.second = fma(deviation, deviation, sums.second);
}

/// How many deviations from the mean a pivot may lie. At worst the variance loses four bits to it.
inline constexpr float farthest_pivot = 4;

struct Moments {
  F32 mean;
  F32 variance;
  I32 inaccurate;
};

/// From the sums of x - pivot and of its square, over `count` elements.
TENON_INLINE Moments moments_about(F32 pivot, F32 sum, F32 squares, float count) {
  const F32 drift = sum / count;
  const F32 variance = at_least(fma(-drift, drift, squares / count), F32{});
  return {pivot + drift, variance, drift * drift > farthest_pivot * farthest_pivot * variance};
}

TENON_INLINE bool any(I32 condition) { return any_nan(bits_as<F32>(condition), F32{}); }

TENON_INLINE F32 inverse_deviation(F32 variance, float epsilon) { return 1.0F / sqrt(variance + epsilon); }

}  // namespace tenon::cpu::TENON_TARGET
