#pragma once

#include "cpu/matrix_plan.hpp"

namespace tenon::cpu {

/// The part of `product` over these ranges. Only the part that starts the depth keeps the bias and may overwrite `c`.
/// Where `b` is packed, `columns` starts a panel.
inline MatrixProduct part_of(const MatrixProduct& product, Range rows, Range columns, Range depth,
                             const MatrixKernels& kernels) {
  const float* const b = product.b_panel == 0
                             ? product.b.at(depth.begin, columns.begin)
                             : product.b.at(depth.begin, 0) + columns.begin / kernels.tile.columns * product.b_panel;
  return {
      .rows = rows.size,
      .columns = columns.size,
      .depth = depth.size,
      .a = product.a.from(rows.begin, depth.begin),
      .b = {b, product.b.row, product.b.column},
      .c = product.c.from(rows.begin, columns.begin),
      .bias = depth.begin == 0 ? product.bias.from(rows.begin, columns.begin) : Matrix<const float>{},
      .accumulate = product.accumulate || depth.begin > 0,
      .b_panel = product.b_panel,
  };
}

/// Computes `product`, or one thread's part of it, block by block on the calling thread.
void multiply_blocks(const MatrixProduct& product, const MatrixPlan& plan, const MatrixKernels& kernels);

}  // namespace tenon::cpu
