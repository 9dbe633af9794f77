#pragma once

#include "cpu/kernels/lines.hpp"
#include "cpu/kernels/tile.hpp"
#include "tenon/types.hpp"

namespace tenon::cpu {

struct MultiMargin {
  float margin;
  bool squared;
  const float* weights;
};

struct MarginLossKernels {
  using Soft = void (*)(const Tile&, float scale);
  /// For data of f32 or bf16: on (x, target, loss), where `loss` is an output or a sum,
  Soft (*soft)(Type type, Role loss);
  /// and on (dx, x, target, dloss), where `dloss` is a parameter.
  Soft (*soft_backward)(Type type);

  /// On (x, labels, loss), as f32 but for the i64 labels. It passes over a line whose label names no class.
  void (*multi)(const Lines&, const MultiMargin&);
  /// The same on (x, labels, dloss, dx).
  void (*multi_backward)(const Lines&, const MultiMargin&);
};

}  // namespace tenon::cpu
