#pragma once

#include "core/math.hpp"

namespace tenon::cpu {

/// A box of up to three axes, whose elements are numbered in row-major order.
struct IndexBox {
  std::int32_t depth;
  std::int32_t height;
  std::int32_t width;
};

/// Each index numbers a place in the box `from`. It becomes that of the place in `to` that its shift leads to, or -1
/// if there is none.
struct Renumbering {
  IndexBox from;
  IndexBox to;
  /// For each of the three axes, a shift for each index.
  const std::int32_t* shifts[3];
};

struct PoolIndexKernels {
  void (*renumber)(const Renumbering& how, std::int32_t* indices, int64_t count);
};

}  // namespace tenon::cpu
