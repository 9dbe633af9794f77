#pragma once

#include "cpu/kernels/tile.hpp"
#include "tenon/types.hpp"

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
  using Kernel = void (*)(const Tile&, const AdamStep&);
  /// On (weights, mean, mean_square, gradient), as f32 or bf16. `with_maximum`, a fifth keeps the greatest mean_square
  /// and stands for it.
  Kernel (*find)(Type type, bool with_maximum);
};

}  // namespace tenon::cpu
