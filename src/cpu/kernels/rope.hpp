#pragma once

#include "cpu/kernels/lines.hpp"
#include "tenon/types.hpp"

namespace tenon::cpu {

struct RopeKernels {
  /// On (y, x, cos, sin), or on (dx, dy, cos, sin).
  using Kernel = void (*)(const Lines&, bool backward);
  /// The data is f32, bf16 or f16, and the tables have its type or are f32.
  Kernel (*find)(Type data, Type tables);
};

}  // namespace tenon::cpu
