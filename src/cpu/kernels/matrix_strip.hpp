#pragma once

// What both forms of the matrix product share. Each walks a block in strips, one tile high.

#include "cpu/kernels/matrix.hpp"
#include "cpu/simd/simd.hpp"

namespace tenon::cpu::TENON_TARGET {

inline constexpr int line_bytes = 64;
inline constexpr int line_floats = line_bytes / sizeof(float);

/// Fetches one turn's lines into L2.
TENON_INLINE void fetch(Lookahead& ahead) {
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

/// The lookahead that the next strip should serve.
TENON_INLINE Lookahead& current_lookahead(Block& block) { return block.lookahead[block.lookahead[0].runs > 0 ? 0 : 1]; }

/// Moves on to the rows below those just done.
TENON_INLINE void step_down(MatrixProduct& strip) {
  strip.a = strip.a.from(strip.rows, 0);
  strip.c = strip.c.from(strip.rows, 0);
  strip.bias = strip.bias.from(strip.rows, 0);
}

/// Cuts off and returns the columns past the last multiple of `width`. Panels of `b` are `panel_width` wide.
template <int width, int panel_width = width>
TENON_INLINE MatrixProduct split_edge(MatrixProduct& strip) {
  MatrixProduct edge = strip;
  edge.columns = strip.columns % width;
  strip.columns -= edge.columns;
  edge.b.data += strip.b_panel == 0 ? strip.columns * strip.b.column : strip.columns / panel_width * strip.b_panel;
  edge.c = strip.c.from(0, strip.columns);
  edge.bias = strip.bias.from(0, strip.columns);
  return edge;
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
