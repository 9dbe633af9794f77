// Each transform takes one axis at a time, through a buffer in L1. Its innermost loops run along the channels, so that
// they move whole cache lines in a few streams.

#include "cpu/kernels/winograd.hpp"

#include "cpu/kernels/matrix_strip.hpp"
#include "cpu/kernels/winograd_points.hpp"
#include "cpu/simd/float.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

// The channels of one pass. The buffer between two passes then takes at most half of L1.
constexpr int run = 128;
// A line more, which spreads the buffer's runs over the sets of L1.
constexpr int spaced_run = run + 16;

alignas(F32) constexpr float zeros[run] = {};

TENON_INLINE bool contains(Range range, int64_t i) { return range.begin <= i && i < range.begin + range.size; }

TENON_INLINE float* pixel_of(const TileGrid& grid, int64_t y, int64_t x) {
  return grid.pixels.at(y - grid.pixel_rows.begin, x - grid.pixel_columns.begin);
}

/// As `for_each_vector`, for a step too long to unroll.
template <class Step>
TENON_INLINE void along_channels(int64_t count, Step step) {
  int64_t i = 0;
#pragma GCC unroll 1
  for (; i + lanes <= count; i += lanes) step(i, Whole{});
  if (i < count) step(i, Part(count - i));
}

/// Calls `step` with the offset of each vector that holds some of `count` channels.
template <class Step>
TENON_INLINE void along_padded(int64_t count, Step step) {
#pragma GCC unroll 1
  for (int64_t i = 0; i < count; i += lanes) step(i);
}

/// Walks along the rows of pixels under a row of tiles, and transforms each column.
template <int m>
class Columns {
 public:
  static constexpr int side = m + 2;

  TENON_INLINE Columns(const TileGrid& grid, int64_t y, Range channels)
      : existing_(grid.pixel_columns), channels_(channels.size) {
    TENON_UNROLL
    for (int i = 0; i < side; ++i) {
      const bool exists = contains(grid.pixel_rows, y + i) && existing_.size > 0;
      rows_[i] = exists ? pixel_of(grid, y + i, existing_.begin) + channels.begin : zeros;
      steps_[i] = exists ? grid.pixels.column : 0;
    }
  }

  /// Row i of the result starts `i * spaced_run` past `to`.
  TENON_INLINE void transform_next(float* to) {
    const auto store_at = [&](int64_t c, const Line<side>& line) TENON_LAMBDA {
      store_line([&](int i) TENON_LAMBDA { return to + i * spaced_run + c; }, line);
    };
    const int64_t x = x_++ - existing_.begin;
    if (x < 0 || x >= existing_.size) return along_padded(channels_, [&](int64_t c) TENON_LAMBDA { store_at(c, {}); });
    along_channels(channels_, [&](int64_t c, auto extent) TENON_LAMBDA {
      const auto place = [&](int i) TENON_LAMBDA { return rows_[i] + x * steps_[i] + c; };
      store_at(c, Points<m>::of_inputs(load_line<side>(place, extent)));
    });
  }

 private:
  Range existing_;
  int64_t channels_;
  const float* rows_[side];
  int64_t steps_[side];
  int64_t x_ = 0;
};

template <int m>
void transform_inputs(const TileGrid& given) {
  constexpr int side = m + 2;
  const TileGrid grid = given;
  // A tile keeps the last two columns of the one before, so its columns start anywhere in this ring.
  alignas(64) float ring[side][side][spaced_run];
  float* slots[2 * side];
  for (int j = 0; j < 2 * side; ++j) slots[j] = ring[j % side][0];

  for (int64_t first = 0; first < grid.channels; first += run) {
    const Range channels = {first, min(run, grid.channels - first)};
    for (int64_t row = 0; row < grid.rows; ++row) {
      Columns<m> columns(grid, row * m, channels);
      float* const* from = slots;
      for (int64_t column = 0; column < grid.columns; ++column, from += from < slots + 2 ? m : -2) {
#pragma GCC unroll 1
        for (int j = column == 0 ? 0 : 2; j < side; ++j) columns.transform_next(from[j]);
        const Matrix<float> to = {grid.points.at(0, row * grid.columns + column) + first, side * grid.points.row,
                                  grid.points.row};
        const float* kept[side];
        TENON_UNROLL
        for (int j = 0; j < side; ++j) kept[j] = from[j];
#pragma GCC unroll 1
        for (int i = 0; i < side; ++i) {
          along_padded(channels.size, [&](int64_t c) TENON_LAMBDA {
            const auto line = load_line<side>([&](int j) TENON_LAMBDA { return kept[j] + i * spaced_run + c; });
            store_line([&](int j) TENON_LAMBDA { return to.at(i, j) + c; }, Points<m>::of_inputs(line));
          });
        }
      }
    }
  }
}

// The first and last rows of taps, once transformed, are the first and last rows of points.
template <int m>
void transform_filters(int64_t count, Matrix<const float> taps, float* points, int64_t point_stride) {
  constexpr int side = m + 2;
  constexpr int length = 2 * run;
  alignas(64) float middle[side][length + 16];
  for (int64_t first = 0; first < count; first += length) {
    const int64_t size = min(length, count - first);
    const Matrix<float> square = {points + first, side * point_stride, point_stride};
#pragma GCC unroll 1
    for (int i = 0; i < 3; ++i) {
      const float* const from = taps.at(i, 0) + first;
      float* const to = i == 1 ? middle[0] : square.at(i == 0 ? 0 : side - 1, 0);
      const int64_t step = i == 1 ? length + 16 : point_stride;
      along_padded(size, [&](int64_t c) TENON_LAMBDA {
        const auto line = load_line<3>([&](int j) TENON_LAMBDA { return from + j * taps.column + c; });
        store_line([&](int j) TENON_LAMBDA { return to + j * step + c; }, Points<m>::of_taps(line));
      });
    }
#pragma GCC unroll 1
    for (int j = 0; j < side; ++j) {
      along_padded(size, [&](int64_t c) TENON_LAMBDA {
        const auto line =
            Points<m>::of_taps({load(square.at(0, j) + c), load(middle[j] + c), load(square.at(side - 1, j) + c)});
        TENON_UNROLL
        for (int i = 1; i < side - 1; ++i) store(square.at(i, j) + c, line[i]);
      });
    }
  }
}

/// Writes the pixels of the tile at (y, x), and gives their sum.
template <int m>
TENON_INLINE F32 transform_tile(const TileGrid& grid, const float* points, int64_t y, int64_t x, Range channels,
                                const float* bias) {
  constexpr int side = m + 2;
  alignas(64) float rows[m][side][spaced_run];
  alignas(64) float unused[run];
#pragma GCC unroll 1
  for (int j = 0; j < side; ++j) {
    const float* const from = points + j * grid.points.row;
    along_padded(channels.size, [&](int64_t c) TENON_LAMBDA {
      const auto line = load_line<side>([&](int i) TENON_LAMBDA { return from + i * side * grid.points.row + c; });
      store_line([&](int i) TENON_LAMBDA { return rows[i][j] + c; }, Points<m>::to_outputs(line));
    });
  }

  F32 total = {};
#pragma GCC unroll 1
  for (int i = 0; i < m; ++i) {
    if (!contains(grid.pixel_rows, y + i)) continue;
    float* to[m];
    TENON_UNROLL
    for (int j = 0; j < m; ++j) {
      to[j] = contains(grid.pixel_columns, x + j) ? pixel_of(grid, y + i, x + j) + channels.begin : unused;
    }
    along_channels(channels.size, [&](int64_t c, auto extent) TENON_LAMBDA {
      auto line = Points<m>::to_outputs(load_line<side>([&](int j) TENON_LAMBDA { return rows[i][j] + c; }));
      const F32 start = load(bias + c);
      TENON_UNROLL
      for (F32& pixel : line.values) pixel += start;
      store_line([&](int j) TENON_LAMBDA { return to[j] + c; }, line, extent);
      F32 sum = (to[0] == unused ? F32{} : line[0]) + (to[m - 1] == unused ? F32{} : line[m - 1]);
      TENON_UNROLL
      for (int j = 1; j < m - 1; ++j) sum += line[j];
      total += sum;
    });
  }
  return total;
}

template <int m>
bool transform_outputs(const TileGrid& given, const float* bias) {
  const TileGrid grid = given;
  F32 total = {};
  for (int64_t row = 0; row < grid.rows; ++row) {
    for (int64_t column = 0; column < grid.columns; ++column) {
      for (int64_t first = 0; first < grid.channels; first += run) {
        total += transform_tile<m>(grid, grid.points.at(0, row * grid.columns + column) + first, row * m, column * m,
                                   {first, min(run, grid.channels - first)}, bias == nullptr ? zeros : bias + first);
      }
    }
  }
  return !any_nan(total * 0, F32{});
}

void multiply_bundle(const BundleProduct& given) {
  const BundleProduct product = given;
  for (int64_t tile = 0; tile < product.tiles; tile += bundle_tiles) {
    float* c = product.c + tile * product.c_row;
    for (int64_t group = 0; group < product.groups; ++group) {
      fetch(product.lookahead);
      for (int64_t output = 0; output < product.outputs; output += lanes, c += lanes) {
        const float* a = product.a + tile * product.a_row + group * product.inputs;
        const float* b = product.b + group * product.b_group + output;
        Line<bundle_tiles> sums = {};
#pragma GCC unroll 1
        for (int64_t input = 0; input < product.inputs; ++input, ++a, b += product.b_row) {
          const F32 weights = load(b);
          TENON_UNROLL
          for (int i = 0; i < bundle_tiles; ++i) multiply_add(sums[i], splat(a[i * product.a_row]), weights);
        }
        float* row = c;
        TENON_UNROLL
        for (const F32 sum : sums.values) {
          store(row, sum);
          conceal(row += product.c_row);
        }
      }
    }
  }
}

void mend(int64_t rows, int64_t channels, Matrix<const float> direct, const float* bias, Matrix<float> sums) {
  for (int64_t row = 0; row < rows; ++row) {
    along_channels(channels, [&](int64_t c, auto extent) TENON_LAMBDA {
      const F32 sum = load(sums.at(row, c), extent);
      const F32 other = load(direct.at(row, c), extent) + (bias == nullptr ? F32{} : load(bias + c));
      store(sums.at(row, c), select(abs(sum) < infinity, sum, other), extent);
    });
  }
}

template <int m>
constexpr WinogradTransforms transforms = {transform_inputs<m>, transform_filters<m>, transform_outputs<m>};

}  // namespace

extern constinit const WinogradKernels winograd_kernels{
    .two = transforms<2>, .four = transforms<4>, .multiply_bundle = multiply_bundle, .mend = mend};

}  // namespace tenon::cpu::TENON_TARGET
