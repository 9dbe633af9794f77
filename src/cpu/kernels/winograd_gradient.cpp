// As in winograd.cpp, each transform takes one axis at a time, through a buffer in L1.

#include "cpu/kernels/winograd_gradient.hpp"

#include "cpu/kernels/winograd_points.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

using Four = Points<4>;
constexpr int tile = 4;
constexpr int side = 6;
// The channels of one pass, and a line more, which spreads the buffer's runs over the sets of L1.
constexpr int run = 128;
constexpr int spaced_run = run + 16;

alignas(F32) constexpr float zeros[run] = {};

/// Evaluates the polynomial y at each point.
TENON_INLINE Line<side> of_outputs(const Line<tile>& y) {
  const F32 even_a = Four::plus(y[0], Four::aa, y[2]);
  const F32 odd_a = Four::plus(y[1], Four::aa, y[3]);
  const F32 even_b = Four::plus(y[0], Four::bb, y[2]);
  const F32 odd_b = Four::plus(y[1], Four::bb, y[3]);
  return {y[0],
          Four::plus(even_a, Four::a, odd_a),
          Four::plus(even_a, -Four::a, odd_a),
          Four::plus(even_b, Four::b, odd_b),
          Four::plus(even_b, -Four::b, odd_b),
          y[3]};
}

/// The first three rows of A', with the point at infinity in the last of them.
TENON_INLINE Line<3> to_taps(const Line<side>& p) {
  const Line<tile> powers = Four::to_outputs(p);
  return {powers[0], powers[1], powers[2] + p[5]};
}

TENON_INLINE void transform_tile(const TileGrid& grid, int64_t y, int64_t x, Range channels, float* points,
                                 float* totals) {
  alignas(64) float rows[side][tile][spaced_run];
  const auto contains = [](Range range, int64_t i) { return range.begin <= i && i < range.begin + range.size; };
#pragma GCC unroll 1
  for (int j = 0; j < tile; ++j) {
    const float* from[tile];
    TENON_UNROLL
    for (int i = 0; i < tile; ++i) {
      const bool exists = contains(grid.pixel_columns, x + j) && contains(grid.pixel_rows, y + i);
      from[i] = exists
                    ? grid.pixels.at(y + i - grid.pixel_rows.begin, x + j - grid.pixel_columns.begin) + channels.begin
                    : zeros;
    }
    for_each_vector(channels.size, [&](int64_t c, auto extent) TENON_LAMBDA {
      const auto pixels = load_line<tile>([&](int i) TENON_LAMBDA { return from[i] + c; }, extent);
      store(totals + c, load(totals + c) + ((pixels[0] + pixels[1]) + (pixels[2] + pixels[3])));
      store_line([&](int i) TENON_LAMBDA { return rows[i][j] + c; }, of_outputs(pixels));
    });
  }
#pragma GCC unroll 1
  for (int i = 0; i < side; ++i) {
    float* const to = points + i * side * grid.points.row;
#pragma GCC unroll 1
    for (int64_t c = 0; c < channels.size; c += lanes) {
      const auto line = load_line<tile>([&](int j) TENON_LAMBDA { return rows[i][j] + c; });
      store_line([&](int j) TENON_LAMBDA { return to + j * grid.points.row + c; }, of_outputs(line));
    }
  }
}

void transform_outputs(const TileGrid& given, float* totals) {
  const TileGrid grid = given;
  for (int64_t row = 0; row < grid.rows; ++row) {
    for (int64_t column = 0; column < grid.columns; ++column) {
      for (int64_t first = 0; first < grid.channels; first += run) {
        transform_tile(grid, row * tile, column * tile, {first, min(run, grid.channels - first)},
                       grid.points.at(0, row * grid.columns + column) + first, totals + first);
      }
    }
  }
}

bool transform_filters(int64_t count, const float* points, int64_t point_stride, Matrix<float> taps, bool accumulate) {
  alignas(64) float rows[3][side][spaced_run];
  F32 spoiled = {};
  for (int64_t first = 0; first < count; first += run) {
    const int64_t size = min(run, count - first);
#pragma GCC unroll 1
    for (int j = 0; j < side; ++j) {
      const float* const from = points + j * point_stride + first;
#pragma GCC unroll 1
      for (int64_t c = 0; c < size; c += lanes) {
        const auto line = load_line<side>([&](int i) TENON_LAMBDA { return from + i * side * point_stride + c; });
        store_line([&](int i) TENON_LAMBDA { return rows[i][j] + c; }, to_taps(line));
      }
    }
#pragma GCC unroll 1
    for (int i = 0; i < 3; ++i) {
      for_each_vector(size, [&](int64_t c, auto extent) TENON_LAMBDA {
        const auto place = [&](int j) TENON_LAMBDA { return taps.at(i, j) + first + c; };
        Line<3> line = to_taps(load_line<side>([&](int j) TENON_LAMBDA { return rows[i][j] + c; }, extent));
        spoiled += line[0] * 0 + line[1] * 0 + line[2] * 0;
        TENON_UNROLL
        for (int j = 0; j < 3; ++j) store(place(j), accumulate ? load(place(j), extent) + line[j] : line[j], extent);
      });
    }
  }
  return !any_nan(spoiled, F32{});
}

}  // namespace

extern constinit const WinogradGradientKernels winograd_gradient_kernels{.outputs = transform_outputs,
                                                                         .filters = transform_filters};

}  // namespace tenon::cpu::TENON_TARGET
