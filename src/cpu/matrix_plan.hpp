#pragma once

#include "cpu/kernels/matrix.hpp"

namespace tenon::cpu {

/// How a product is computed. It follows from shapes and strides alone, so it fixes the order of every sum.
///
/// A block of one operand is resident in L2 while blocks of the other stream past it.
struct MatrixPlan {
  enum Form { tiles, dots };

  Form form;
  bool streams_a;  ///< Otherwise `b` streams.
  int64_t block_rows;
  int64_t block_columns;
  int64_t block_depth;
  /// The depth is cut into this many chunks, which threads may sum apart.
  int64_t chunks;
  /// A rough time on one thread.
  int64_t nanoseconds;
};

/// Plans a product that is not empty. It transposes `product` where c' = b' * a' is the faster one.
MatrixPlan plan_product(MatrixProduct& product, const MatrixKernels& kernels);

}  // namespace tenon::cpu
