#pragma once

#include "cpu/kernels/matrix.hpp"

namespace tenon::cpu {

/// Where one row of a `PairSum` starts: in bytes from `a`, and in elements from `c`.
struct RowOffsets {
  int64_t a;
  int64_t c;
};

/// Where one pair of factors starts, in bytes from a row of `a` and from a panel of `b`.
struct PairOffsets {
  int64_t a;
  int64_t b;
};

/// c = (accumulate ? c : 0) + start + the sum over the pairs of a * b
///
/// The batch-reduce form of the tile product. Its rows lie anywhere, so a convolution reads its pixels in place, with a
/// pair for each tap. Each sum takes the pairs in order, whichever rows it is listed with.
struct PairSum {
  const RowOffsets* rows;
  int64_t row_count;
  const PairOffsets* pairs;
  int64_t pair_count;  ///< May be 0.
  int64_t depth;       ///< Of each pair, in words.
  int64_t columns;
  const std::byte* a;
  int64_t a_step;  ///< The bytes from one word of the depth to the next.
  /// In panels as wide as a tile. Its last vector is read whole, but as `MatrixKernels::reads_ragged_edges` allows.
  const std::byte* b;
  int64_t b_step;
  int64_t b_panel;
  Word* c;                      ///< Its rows are contiguous.
  const Word* start = nullptr;  ///< A value for each column, or null for 0.
  bool accumulate = false;
  /// If set, `c` gets what `Block::converted` would, and is not accumulated.
  bool converts = false;
  const Word* last_bias = nullptr;  ///< Added to integers once they are converted: an f32 for each column, or null.
  /// Fetched one after another, up to and including any last one.
  Lookahead* lookahead = nullptr;
  Lookahead* last_lookahead = lookahead;
};

struct PairKernels {
  using Kernel = void (*)(const PairSum&);

  /// For a format that the target has.
  Kernel (*multiply_pairs)(WordFormat format);
};

}  // namespace tenon::cpu
