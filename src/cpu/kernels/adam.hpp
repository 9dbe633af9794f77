#pragma once

#include "cpu/kernels/tile.hpp"

namespace tenon::cpu {

/// average = old * average + fresh * value
struct Smoothing {
  float old;
  float fresh;
};

/// g = gradient_scale * gradient + penalty * weights, which `mean` and `mean_square` smooth; then
/// weights -= shrinkage * weights + rate * mean / (sqrt(mean_square) + epsilon)
struct AdamStep {
  float gradient_scale;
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
  /// A fifth keeps the greatest mean_square, and stands for it.
  void (*update_with_maximum)(const Tile&, const AdamStep&);
};

}  // namespace tenon::cpu
