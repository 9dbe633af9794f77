#pragma once

#include "cpu/kernels/lines.hpp"

namespace tenon::cpu {

/// `keys` has room for a line and this many more.
inline constexpr int64_t kth_value_slack = 16;

struct KthValueKernels {
  /// On (x, values, indices) as f32, f32 and i32: finds the element that has `rank` others before it in sorted order.
  /// The indices may be null.
  void (*select)(const Lines& lines, int64_t rank, std::int32_t* keys);
};

}  // namespace tenon::cpu
