#pragma once

#include "cpu/kernels/tile.hpp"
#include "tenon/types.hpp"

namespace tenon::cpu {

struct PreluKernels {
  /// On (y, x, alpha), with data of `type`.
  TileKernel (*forward)(Type type);
  /// On (dx, dy, x, alpha, dalpha), with data of `type`. Beside i32 gradients, x is f32.
  TileKernel (*backward)(Type type);
};

}  // namespace tenon::cpu
