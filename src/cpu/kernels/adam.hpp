#pragma once

#include "cpu/kernels/tile.hpp"

namespace tenon::cpu {

/// average = old * average + fresh * value
struct Smoothing {
  float old;
  float fresh;
};

/// g = gradient + penalty * weights, which `mean` and `mean_square` smooth; then
/// weights -= shrinkage * weights + rate * mean / (sqrt(mean_square) + epsilon)
struct AdamStep {
  float penalty;
  float shrinkage;
  Smoothing mean;
  Smoothing mean_square;
  float rate;
  float epsilon;
};

struct AdamKernels {
  /// The operands are weights, mean, mean_square and gradient, as f32.
  void (*update)(const Tile&, const AdamStep&);
};

}  // namespace tenon::cpu
