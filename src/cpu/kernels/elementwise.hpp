#pragma once

#include "cpu/kernels/tile.hpp"
#include "tenon/types.hpp"

namespace tenon::cpu {

/// The commonest operators, which do so little that interpreting them would show. All their data has one type. Where
/// that has no kernel, the answer is null.
struct ElementwiseKernels {
  /// Multiplies each input by its weight, as it reads it.
  using Weighted = void (*)(const Tile& tile, const float* weights);

  /// On (y, x).
  TileKernel (*relu)(Type type);
  /// On (dx, x, dy).
  TileKernel (*relu_backward)(Type type);
  /// On (y, terms...).
  Weighted (*sum)(Type type, int64_t terms);
  /// On (y, a, b), where b is an input or a parameter.
  Weighted (*add)(Type type, Role b);
  Weighted (*multiply)(Type type, Role b);
};

}  // namespace tenon::cpu
