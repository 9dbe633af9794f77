// Both images go to the points a block of tiles at a time. Each point has a matrix product over the tiles, whose sums
// go back to the taps at the end.

#include "cpu/convolution/weight_gradient_winograd.hpp"

#include <algorithm>
#include <atomic>

#include "cpu/convolution/weight_gradient.hpp"
#include "cpu/convolution/weight_gradient_direct.hpp"
#include "cpu/convolution/winograd_grids.hpp"
#include "cpu/copy.hpp"
#include "cpu/kernels.hpp"
#include "cpu/kernels/winograd_gradient.hpp"
#include "cpu/matrix_pack.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {
namespace {

constexpr int64_t tile_side = 4;
constexpr int64_t points = (tile_side + 2) * (tile_side + 2);

// A block of tiles is deep enough to hide the traffic of the sums, and a block of weights that of the transforms.
// Both stay in a core's part of L3.
constexpr int64_t block_tiles = 112;
constexpr int64_t block_channels = 128;
// A chunk has enough pixels to hide its way back to the taps.
constexpr int64_t chunk_pixels = 4096;
// The sums go back to the taps after this many blocks, since the way back magnifies the rounding of a long sum.
constexpr int64_t most_summed_blocks = 64;

// Costs beside the products: of a tile's transform for each channel, in multiply-adds at each point, and of the way
// back to the taps, in tiles.
constexpr double transform_cost = 12;
constexpr double return_cost = 8;
// The share of the direct sum's time under which coarser rounding is worth it.
constexpr double worthwhile = 0.93;

/// One of the two images, as a task sees it.
struct TiledImage {
  Image image;
  Range channels;
  /// The pixels that count. Any other is taken as 0.
  Box existing;
  /// The pixel at which the first tile starts, and the pixels by which a tile overlaps the next.
  PerAxis<int64_t> first;
  int64_t overlap;

  /// The pixels that these tiles cover, whether or not they exist.
  Box covered(Box tiles) const {
    for (const int axis : {row_axis, column_axis}) {
      tiles[axis] = {first[axis] + tiles[axis].begin * tile_side, tiles[axis].size * tile_side + overlap};
    }
    return tiles;
  }
};

TiledImage tiled_src(const Convolution& convolution, Range channels) {
  TiledImage src = {convolution.src, channels, pixels_read(convolution), {}, 2};
  for (const int axis : {row_axis, column_axis}) src.first[axis] = -convolution.sweeps[axis].padding;
  return src;
}

/// Takes a task's blocks of tiles one after the other.
class PointWalk {
 public:
  PointWalk(const Convolution& convolution, const PixelBlocks& blocks, const GradientTask& task)
      : blocks_(blocks),
        task_(task),
        matrix_(kernels().matrix),
        src_(tiled_src(convolution, task.block.channels(task.block.inputs, convolution.inputs))),
        dst_{convolution.dst,
             task.block.channels(task.block.outputs, convolution.outputs),
             convolution.all_writes(),
             {},
             0},
        inputs_(task.block.inputs.size),
        outputs_(round_up(task.block.outputs.size, matrix_.lanes)) {
    const Box largest = blocks.largest();
    // All that one point's product reads lies together.
    const int64_t src_words = largest.count() * spread_stride(inputs_);
    const int64_t point = spread_stride(src_words + largest.count() * spread_stride(outputs_));
    src_points_ = {scratch_.take<float>(points * point), point, spread_stride(inputs_)};
    dst_points_ = {src_points_.data + src_words, point, spread_stride(outputs_)};
    sums_ = {nullptr, spread_stride(inputs_ * outputs_), outputs_};
    sums_.data = scratch_.take<float>(points * sums_.row);
    totals_ = scratch_.take<float>(outputs_);
    if (src_.image.channel != 1 || dst_.image.channel != 1) {
      const Box window = src_.covered(largest);
      staged_ = scratch_.take<float>(window[row_axis].size * window[column_axis].size *
                                     spread_stride(max(inputs_, outputs_)));
    }
  }

  /// True only if all that it adds to the weights is finite.
  bool run() const {
    bool finite = true;
    for (int64_t done = 0; done < task_.pixel_blocks.size; done += most_summed_blocks) {
      const Range summed = task_.pixel_blocks.part(done, most_summed_blocks);
      for (int64_t i = 0; i < summed.size; ++i) add_block(blocks_[summed.begin + i], i > 0);
      finite = add_to_taps(task_.accumulate || done > 0) && finite;
    }
    return finite;
  }

 private:
  void add_block(const Box& tiles, bool accumulate) const {
    std::fill_n(totals_, outputs_, 0.0F);
    to_points(src_, tiles, src_points_, kernels().winograd.four.inputs);
    to_points(dst_, tiles, dst_points_,
              [&](const TileGrid& grid) { kernels().winograd_gradient.outputs(grid, totals_); });
    if (task_.bias != nullptr) {
      matrix_.add_floats(1, dst_.channels.size, {reinterpret_cast<Word*>(totals_), 0, 1}, {task_.bias, 0, 1});
    }
    for (int64_t point = 0; point < points; ++point) multiply(point, tiles.count(), accumulate);
  }

  /// Calls `transform` for the tiles of each image.
  template <class Transform>
  void to_points(const TiledImage& tiled, const Box& tiles, Matrix<float> at_points, Transform transform) const {
    const Box covered = tiled.covered(tiles);
    const Box window = clipped(covered, tiled.existing);
    const int64_t channels = tiled.channels.size;
    for_each_grid(tiles, covered, window, channels, at_points, [&](const Box& pixels, TileGrid grid) {
      if (pixels.count() > 0) {
        Image image = tiled.image.from(window, tiled.channels.begin).from(pixels, 0);
        if (image.channel != 1) image = stage_channels_last(image, pixels, channels, staged_, spread_stride(channels));
        grid.pixels = plane_of(image);
      }
      transform(grid);
    });
  }

  void multiply(int64_t point, int64_t tiles, bool accumulate) const {
    const auto by_tile = [&](Matrix<float> at_points) {
      return words_of({reinterpret_cast<Word*>(at_points.at(point, 0)), at_points.column, 1});
    };
    const TileShape& tile = matrix_.tile;
    const WordMatrix b = by_tile(dst_points_);
    Block product = {.rows = inputs_,
                     .columns = outputs_,
                     .depth = tiles,
                     .a = by_tile(src_points_).transposed(),
                     .b = b,
                     .c = {reinterpret_cast<Word*>(sums_.at(point, 0)), outputs_, 1},
                     .accumulate = accumulate,
                     .b_panel = tile.columns * word_bytes,
                     .b_edge = b.from(0, outputs_ / tile.columns * tile.columns)};
    Lookahead ahead[2];
    if (point + 1 < points) {
      ahead[0] = lookahead_for({src_points_.at(point + 1, 0), 0, 1}, 1, src_points_.row);
      ahead[1] = lookahead_for({sums_.at(point + 1, 0), 0, 1}, 1, sums_.row);
      const int64_t turns = divide_up(inputs_, tile.rows) * divide_up(outputs_, tile.columns) * (tiles / tile.depth);
      ahead[0].pace = ahead[1].pace = divide_up(ahead[0].pace + ahead[1].pace, max(turns, 1));
      product.lookahead = ahead;
    }
    matrix_.floats.multiply_tiles(product);
  }

  bool add_to_taps(bool accumulate) const {
    const Filters& weights = task_.weights;
    bool finite = true;
    for (int64_t i = 0; i < inputs_; ++i) {
      const Matrix<float> taps = {static_cast<float*>(weights.data) + i * weights.input, weights.tap[row_axis],
                                  weights.tap[column_axis]};
      finite = kernels().winograd_gradient.filters(dst_.channels.size, sums_.at(0, i), sums_.row, taps, accumulate) &&
               finite;
    }
    return finite;
  }

  const PixelBlocks& blocks_;
  const GradientTask& task_;
  const MatrixKernels& matrix_;
  TiledImage src_;
  TiledImage dst_;
  int64_t inputs_;
  int64_t outputs_;  ///< In whole vectors.
  detail::Scratch scratch_;
  /// A row for each point, and a column for each tile.
  Matrix<float> src_points_;
  Matrix<float> dst_points_;
  /// A row for each point, and a column for each input.
  Matrix<float> sums_;
  float* totals_;
  float* staged_ = nullptr;
};

/// Compares the multiply-adds for one input and one output.
bool pays(const Convolution& convolution) {
  double direct = 1;
  for (const Sweep& sweep : convolution.sweeps.values) {
    int64_t terms = 0;
    for (int64_t tap = 0; tap < sweep.taps; ++tap) terms += positions_inside(sweep, tap).size;
    direct *= static_cast<double>(terms);
  }
  const int64_t lanes = kernels().matrix.lanes;
  const int64_t inputs = min(convolution.inputs, block_channels);
  const int64_t outputs = min(convolution.outputs, block_channels);
  const double transforms = transform_cost * static_cast<double>(round_up(inputs, lanes) + round_up(outputs, lanes)) /
                            static_cast<double>(inputs * outputs);
  const auto tiles = static_cast<double>(tiles_of(convolution, tile_side).count());
  return points * (tiles * (1 + transforms) + return_cost) < worthwhile * direct;
}

}  // namespace

bool winograd_sums_weight_gradient(const Convolution& convolution, ConvolutionAlgorithm algorithm) {
  return algorithm != ConvolutionAlgorithm::direct && winograd_applies(convolution) &&
         convolution.dst.type == Type::f32 && convolution.outputs > 0 &&
         (algorithm == ConvolutionAlgorithm::winograd || pays(convolution));
}

void sum_weight_gradient_by_winograd(const Convolution& convolution, const WeightGradient& gradient,
                                     const Context& context) {
  detail::Scratch scratch;
  const View weights = view_of_weights(convolution);
  const View earlier(scratch.take<float>(gradient.accumulate ? weights.count() : 0), weights.shape());
  if (gradient.accumulate) copy(weights, earlier, context);

  const int64_t chunks = chunks_for(convolution, chunk_pixels);
  const PixelBlocks blocks(tiles_of(convolution, tile_side), block_tiles, chunks);
  const WeightBlock most = {{0, 1}, {0, block_channels}, {0, block_channels}, convolution.all_taps()};
  std::atomic<bool> finite = true;
  share_weight_gradient(convolution, gradient, {blocks.count(), chunks, most}, context, [&](const GradientTask& task) {
    if (!PointWalk(convolution, blocks, task).run()) finite = false;
  });
  if (finite) return;
  if (gradient.accumulate) copy(earlier, weights, context);
  sum_weight_gradient_directly(convolution, {.accumulate = gradient.accumulate}, context);
}

}  // namespace tenon::cpu
