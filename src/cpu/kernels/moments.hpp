#pragma once

// The statistics of every normalisation, in one pass over the data.
//
// The textbook E[x^2] - E[x]^2 cancels when the mean is far from zero. Sums of x - pivot do not, if the pivot is near
// the mean, and any one element usually is. The sums themselves tell when it was not; they are then taken once more,
// about the mean that they gave.

#include "cpu/simd/float.hpp"

namespace tenon::cpu::TENON_TARGET {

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
