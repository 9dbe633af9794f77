#pragma once

#include "cpu/kernels/matrix_pairs.hpp"

namespace tenon::cpu {

/// Sums over pixels, for the gradient of a convolution's weights. All words are f32.
struct PixelSumKernels {
  /// The dot form of a `PairSum`, with no `start`. The rows of `a` and the columns of `b` are contiguous, and `b_panel`
  /// is the bytes from one column to the next.
  void (*multiply_planes)(const PairSum& sum);
  /// sums[j] += the sum over the pixels of terms[pixel, j]
  ///
  /// One stride of `terms` is 1. If it is that of the columns, the rows are padded to whole vectors.
  void (*add_pixels)(int64_t pixels, int64_t columns, Matrix<const Word> terms, Word* sums);
  /// to[i, j] = from[i, 2 * j], where the rows of `to` are padded with zeros to whole vectors. It also reads the words
  /// between those.
  void (*move_evens)(int64_t rows, int64_t columns, const Word* from, int64_t from_row, Word* to, int64_t to_row);
};

}  // namespace tenon::cpu
