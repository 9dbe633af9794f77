#pragma once

#include "cpu/kernels/tile.hpp"

namespace tenon::cpu {

/// Positions are drawn in groups of this many: four words from each of 16 counters, whatever the width of a vector.
inline constexpr int64_t draw_group = 64;

struct MaskDraws {
  std::uint64_t seed;
  std::uint64_t offset;
  /// An element is kept if its draw of 31 bits exceeds this.
  std::int32_t threshold;
};

struct DropoutKernels {
  using Apply = void (*)(const Tile&, float scale);

  /// Writes 1 or 0 for each position of `groups` groups, from group number `first` on.
  void (*draw)(const MaskDraws&, int64_t first, int64_t groups, std::uint8_t* kept);
  /// y = mask ? scale * x : 0. The operands are y and x, of `type`, and the mask, as u8.
  Apply (*apply)(Type type);
};

}  // namespace tenon::cpu
