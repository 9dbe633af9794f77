#pragma once

#include "cpu/matrix_arithmetic.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {

/// Makes a block's sums of a * b into sums of (a - x) * (b - y), for an x per row and a y per column:
///
///   sum of (a - x)(b - y) = sum of ab - x * sum of (b - y) - y * sum of a
///
/// The sums of `a` and `b` are products with ones, taken while the block is in cache. What packing added to the bytes
/// to change their sign counts as part of the zero point.
class ZeroPoints {
 public:
  static bool needed(const MatrixProduct& product, const Arithmetic& arithmetic);

  /// For blocks of up to these sizes.
  ZeroPoints(const MatrixProduct& product, const Arithmetic& arithmetic, const MatrixKernels& kernels, int64_t rows,
             int64_t columns, int64_t words, detail::Scratch& scratch);

  /// Takes note of the `a` of `block`, whose first row is `row` of the product.
  void read_a(const Block& block, int64_t row) const;
  /// Likewise, given the kernel that multiplies the block, and its depth in terms.
  void read_b(const Block& block, int64_t column, int64_t depth, void (*multiply)(const Block&)) const;
  /// Corrects `block.c`, whose rows are contiguous.
  void correct(const Block& block) const;

 private:
  const MatrixProduct& product_;
  const Arithmetic& arithmetic_;
  const MatrixKernels& kernels_;
  Word* ones_;
  Word* a_zeros_ = nullptr;  // Null where all are zero, and then so is `b_sums_`.
  Word* b_sums_ = nullptr;
  Word* b_zeros_ = nullptr;  // Likewise.
  Word* a_sums_ = nullptr;
};

/// Whether the zero point of `a` varies along the depth, which `ZeroPoints` leaves to the next function.
inline bool has_depth_zero(const MatrixProduct& product) { return product.a_zero.column != 0; }

/// sums -= a_zero * (b - b_zero), over these columns and the whole depth
void subtract_depth_zero(const MatrixProduct& product, int64_t rows, Range columns, Matrix<Word> sums);

}  // namespace tenon::cpu
