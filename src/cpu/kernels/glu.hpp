#pragma once

#include "cpu/kernels/tile.hpp"
#include "tenon/types.hpp"

namespace tenon::cpu {

/// Each is for data of f32, bf16 or f16.
struct GluKernels {
  /// On (y, a, b).
  TileKernel (*forward)(Type type);
  /// On (da, db, a, b, dy).
  TileKernel (*backward)(Type type);
};

}  // namespace tenon::cpu
