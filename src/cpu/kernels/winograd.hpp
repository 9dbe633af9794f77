#pragma once

// Winograd's F(m x m, 3 x 3) takes a square tile of m x m outputs from the (m + 2) x (m + 2) inputs under it, with one
// product at each of (m + 2) x (m + 2) points:
//
//   outputs = A' ((G taps G') * (B' inputs B)) A
//
// The matrices are in winograd_points.hpp. Points count in row-major order.

#include "cpu/kernels/matrix.hpp"

namespace tenon::cpu {

/// Tiles of one image in row-major order, m pixels apart, and their values at the points. Strides are in elements.
struct TileGrid {
  int64_t rows;
  int64_t columns;
  int64_t channels;  ///< Contiguous on both sides. At the points they are padded to whole vectors.
  /// The pixels that exist, counted from the corner of the first tile. Any other reads as 0, and is not written.
  Range pixel_rows;
  Range pixel_columns;
  Matrix<float> pixels;  ///< From the first that exists.
  Matrix<float> points;  ///< A row for each point, and a column for each tile.
};

/// For one m.
struct WinogradTransforms {
  /// points = B' pixels B
  void (*inputs)(const TileGrid& grid);
  /// points = G taps G', where each tap and each point is a run of `count` floats in whole vectors.
  void (*filters)(int64_t count, Matrix<const float> taps, float* points, int64_t point_stride);
  /// pixels = A' points A + bias, which may be null and is read in whole vectors. True only if all are finite.
  ///
  /// Where a tile's first or last row of pixels does not exist, that row of its points may hold anything. So may
  /// columns.
  bool (*outputs)(const TileGrid& grid, const float* bias);
};

inline constexpr int bundle_tiles = 8;

/// c = a * b for each of several narrow groups, whose channels lie side by side in the rows of `a` and `c`.
///
/// The matrix kernels would spend longer starting and ending each of their tiles than in it. Strides are in elements.
struct BundleProduct {
  int64_t tiles;  ///< The rows, which must have room to be rounded up to a multiple of `bundle_tiles`.
  int64_t groups;
  int64_t inputs;
  int64_t outputs;  ///< Whole vectors.
  const float* a;
  int64_t a_row;
  const float* b;
  int64_t b_row;
  int64_t b_group;
  float* c;
  int64_t c_row;
  Lookahead* lookahead;  ///< Gets a turn for each `bundle_tiles` rows of each group. May be null.
};

struct WinogradKernels {
  WinogradTransforms two;
  WinogradTransforms four;
  void (*multiply_bundle)(const BundleProduct& product);
  /// sums = is_finite(sums) ? sums : direct + bias, over contiguous rows. The bias is as above.
  void (*mend)(int64_t rows, int64_t channels, Matrix<const float> direct, const float* bias, Matrix<float> sums);
};

}  // namespace tenon::cpu
