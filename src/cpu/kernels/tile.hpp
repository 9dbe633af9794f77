#pragma once

#include "core/loop_plan.hpp"

namespace tenon::cpu {

/// What a streaming operator does with one of its tensors.
enum class Role {
  output,     ///< Written once per element.
  input,      ///< Read once per element.
  state,      ///< Read and then written, once per element.
  parameter,  ///< Read as f32, and likely to be shared by many elements.
  sum,        ///< Receives the f32 sum of a term over the elements that it is broadcast to.
};

/// How a tile's data gets to and from the core.
enum class Traffic {
  cached,      ///< It is likely in L2, where prefetching costs more than it saves.
  prefetched,  ///< Outputs too: stores retire in order, so one that misses holds up all behind it.
  streamed,    ///< Inputs are prefetched, and outputs bypass the caches. Their rows start on cache lines.
};

/// The work of one kernel call: `count` elements in rows of `columns`. The last row may be short.
///
/// Every operand is contiguous along a row, except that in a `uniform` tile each parameter and sum has one value a row.
struct Tile {
  int64_t count;
  int64_t columns;
  bool uniform;
  Traffic traffic;
  void* data[max_loop_operands];
  int64_t row_bytes[max_loop_operands];         ///< From one row to the next.
  int64_t ahead_bytes[max_loop_operands];       ///< From an element to one that is worth prefetching by then.
  int64_t last_ahead_bytes[max_loop_operands];  ///< The same in the last row.
};

using TileKernel = void (*)(const Tile&);

struct TileKernels {
  /// Adds `rows` consecutive rows of `columns` into the first, pairwise, and spoils the others.
  void (*fold)(float* values, int64_t rows, int64_t columns);
};

}  // namespace tenon::cpu
