#pragma once

// Hands the pixels under a block of tiles to Winograd's transforms, in any pass.

#include "cpu/convolution/winograd_plan.hpp"

namespace tenon::cpu {

/// The pixels of `src` that some output reads. A tile must take any other as 0, or it would round with the rest.
Box pixels_read(const Convolution& convolution);

/// The part of `box` that lies in `bounds`.
Box clipped(Box box, const Box& bounds);

/// The channels of `image` to move in one go.
int64_t channels_together(const Image& image, int64_t all);

/// Copies `window`, which starts where `from` does, to `staged`, with `pixel` elements from one pixel to the next.
Image stage_channels_last(const Image& from, const Box& window, int64_t channels, float* staged, int64_t pixel);

inline Matrix<float> plane_of(const Image& image) {
  return {static_cast<float*>(image.data), image.along[row_axis], image.along[column_axis]};
}

/// Calls `visit(pixels, grid)` for each image of a block. `pixels` is that image's part of `existing`, counted from the
/// corner of that. The grid lacks only its own `pixels`.
template <class Visit>
void for_each_grid(const Box& block, const Box& covered, const Box& existing, int64_t channels, Matrix<float> points,
                   Visit visit) {
  const auto within = [&](int axis) { return Range{existing[axis].begin - covered[axis].begin, existing[axis].size}; };
  TileGrid grid = {
      block[row_axis].size, block[column_axis].size, channels, within(row_axis), within(column_axis), {}, points};
  for_each_pixel({{{{0, block[0].size}, {0, block[1].size}, {0, 1}, {0, 1}}}}, [&](Box pixels) {
    for (const int axis : {row_axis, column_axis}) pixels[axis].size = existing[axis].size;
    visit(pixels, grid);
    grid.points.data += grid.rows * grid.columns * points.column;
  });
}

}  // namespace tenon::cpu
