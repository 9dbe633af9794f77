#pragma once

#include "cpu/kernels/matrix.hpp"
#include "cpu/simd/simd.hpp"

namespace tenon::cpu::TENON_TARGET {

inline constexpr int line_bytes = 64;
inline constexpr int line_floats = line_bytes / sizeof(float);

/// Fetches one turn's lines into L2.
TENON_INLINE void fetch(Lookahead& ahead) {
  if (ahead.runs <= 0) return;
#pragma GCC unroll 1
  for (int64_t i = ahead.pace; i > 0; --i) {
    __builtin_prefetch(reinterpret_cast<const void*>(ahead.line), 0, 2);
    ahead.line += line_bytes;
    if (ahead.line >= ahead.run_end) {
      ahead.run_end += ahead.run_stride;
      ahead.line = (ahead.run_end - ahead.run_bytes) & -line_bytes;
      --ahead.runs;
    }
  }
}

}  // namespace tenon::cpu::TENON_TARGET
