#pragma once

// What both forms of the matrix product share. Each walks a block in strips of tiles.

#include "cpu/kernels/matrix_words.hpp"

namespace tenon::cpu::TENON_TARGET {

inline constexpr int line_bytes = 64;

/// Fetches one turn's lines into L2.
TENON_INLINE void fetch(Lookahead* lookahead) {
  if (lookahead == nullptr) return;
  Lookahead& ahead = *lookahead;
  if (ahead.runs <= 0) return;
  std::uintptr_t line = ahead.line;
#pragma GCC unroll 1
  for (int64_t i = ahead.pace; i > 0; --i) {
    __builtin_prefetch(reinterpret_cast<const void*>(line), 0, 2);
    line += line_bytes;
    if (__builtin_expect(line >= ahead.run_end, 0)) {
      ahead.run_end += ahead.run_stride;
      line = (ahead.run_end - ahead.run_bytes) & -line_bytes;
      --ahead.runs;
    }
  }
  ahead.line = line;
}

/// The lookahead that the next strip should serve, or null.
TENON_INLINE Lookahead* current_lookahead(const Block& block) {
  return block.lookahead == nullptr || block.lookahead->runs > 0 ? block.lookahead : block.lookahead + 1;
}

/// Calls `visit` with `value`, which is in [1, most], as a compile-time constant.
template <int most, class Visit>
TENON_INLINE auto with_constant(int64_t value, Visit visit) {
  if constexpr (most > 1) {
    if (value < most) return with_constant<most - 1>(value, visit);
  }
  return visit(std::integral_constant<int, most>{});
}

}  // namespace tenon::cpu::TENON_TARGET
