#pragma once

#include "cpu/matrix_arithmetic.hpp"

namespace tenon::cpu {

/// An operand of fewer bytes than this is taken to be in L2 already.
inline constexpr int64_t cached_bytes = 640 * 1024;

/// The size of the fewest equal blocks, each a multiple of `unit` and about `most` at most, that cover `size`.
inline int64_t even_block(int64_t size, int64_t most, int64_t unit) {
  return size <= most ? size : round_up(divide_up(size, divide_up(size, most)), unit);
}

/// How a product is computed. It follows from types, shapes and strides alone, so it fixes the order of every sum.
///
/// A block of one operand is resident in L2 while blocks of the other stream past it. Depths are in words.
struct MatrixPlan {
  enum Form { tiles, dots };

  const MatrixKernels& kernels;
  Arithmetic arithmetic;
  Form form;
  bool streams_a;  ///< Otherwise `b` streams.
  bool fetches;    ///< Whether each block fetches the next one.
  int64_t block_rows;
  int64_t block_columns;
  int64_t block_depth;
  /// The depth is cut into this many chunks, which threads may sum apart.
  int64_t chunks;
  /// A rough time for the whole batch on one thread.
  int64_t nanoseconds;

  const TileShape& tile() const { return form == dots ? kernels.dot : kernels.tile; }
};

/// Plans a product whose `c` is not empty. It may move loops of `batch` into the rows, and transposes both where
/// c' = b' * a' is the faster product.
MatrixPlan plan_product(MatrixProduct& product, Batch& batch, MathMode mode);

}  // namespace tenon::cpu
