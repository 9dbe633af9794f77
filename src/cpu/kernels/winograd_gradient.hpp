#pragma once

// The gradient of the taps by F(3 x 3, 4 x 4), which has the matrices of winograd.hpp in other places:
//
//   diff_taps = G' (the sum over the tiles of (A diff_outputs A') * (B' inputs B)) G
//
// The divisors of A go with G here, which is applied far less often.

#include "cpu/kernels/winograd.hpp"

namespace tenon::cpu {

struct WinogradGradientKernels {
  /// points = A pixels A', and totals += the sum of the pixels, in whole vectors.
  void (*outputs)(const TileGrid& grid, float* totals);
  /// taps = (accumulate ? taps : 0) + G' points G, where each point and each tap is a run of `count` floats. A point is
  /// padded to whole vectors. True only if all that it adds is finite.
  bool (*filters)(int64_t count, const float* points, int64_t point_stride, Matrix<float> taps, bool accumulate);
};

}  // namespace tenon::cpu
