#include "cpu/convolution/winograd_plan.hpp"

#include <algorithm>

#include "core/threads.hpp"
#include "cpu/kernels.hpp"
#include "cpu/matrix_pack.hpp"
#include "cpu/matrix_plan.hpp"

namespace tenon::cpu {
namespace {

// Bounds on scratch: the transformed inputs of a block, and so the inputs of a single tile.
constexpr int64_t most_block_words = 1536 * 1024;
constexpr int64_t most_inputs = 32 * 1024;

/// The most of each that the products at one point take.
struct Blocking {
  int64_t tiles;
  int64_t inputs;
  int64_t outputs;
};

// Shared weights stream from L3, past a block whose points fill L2.
constexpr Blocking shared_blocking = {48, 128, 128};
// They are few enough to stay in a core's part of L3, and meet enough tiles to repay the trip.
constexpr int64_t most_shared_words = 1024 * 1024;
constexpr int64_t least_shared_tiles = 100;
// Otherwise a block has enough tiles to repay the transform of its weights.
constexpr Blocking own_blocking = {128, 64, 32};
// Narrow groups are bundled to about this many channels, so that a transform moves whole cache lines.
constexpr int64_t bundle_channels = 32;

// A thread's costs beside its products: for each input that it transforms, in outputs, and for each weight, in tiles.
constexpr double input_cost = 13;
constexpr double weight_cost = 6;

// Costs of one group, in multiply-adds of a vector, as measured with AVX2.
constexpr double product_cost = 1.15;
constexpr double direct_pixel_cost = 20;    // For a vector of outputs.
constexpr double direct_filter_cost = 100;  // For a vector of weights at all taps, since short strips wait for it.
constexpr double lone_vector_cost = 1.4;    // A direct sum of a single vector waits for its loads.
constexpr double least_tiles = 4;           // The micro-kernel takes as long for fewer.
// At each point: of a tile, of a vector of its inputs, and of a vector of its outputs.
constexpr double tile_cost = 25;
constexpr double tile_input_cost = 8;
constexpr double tile_output_cost = 16;
// The share of the direct sum's time under which coarser rounding is worth it.
constexpr double worthwhile = 0.93;

/// With two pixels to spare, the tiles overhang both ends of an axis, and so save a point at each.
int64_t overhanging_ends(int64_t writes, int64_t tile) { return min(round_up(writes, tile) - writes, 2); }

double vectors_of(int64_t channels) { return static_cast<double>(divide_up(channels, kernels().matrix.lanes)); }

int64_t bundle_of(const Convolution& convolution) {
  const MatrixKernels& matrix = kernels().matrix;
  if (convolution.outputs > matrix.tile.columns || convolution.outputs % matrix.lanes != 0) return 1;
  return std::clamp<int64_t>(bundle_channels / max(convolution.inputs, convolution.outputs), 1, convolution.groups);
}

double direct_cost(const Convolution& convolution) {
  auto terms = static_cast<double>(convolution.sweeps[0].writes * convolution.sweeps[1].writes);
  for (const int axis : {row_axis, column_axis}) {
    const Sweep sweep = phase_of(convolution.sweeps[axis], convolution.transposed, 0).sweep;
    terms *= static_cast<double>(positions_inside(sweep, 0).size + positions_inside(sweep, 1).size +
                                 positions_inside(sweep, 2).size);
  }
  // Other drivers fill the lanes that a few outputs would leave idle.
  const int64_t lanes = kernels().matrix.lanes;
  const double vectors = convolution.outputs > lanes
                             ? vectors_of(convolution.outputs)
                             : lone_vector_cost * static_cast<double>(convolution.outputs) / static_cast<double>(lanes);
  return vectors * ((terms + direct_filter_cost) * static_cast<double>(convolution.inputs) +
                    static_cast<double>(convolution.all_writes().count()) * direct_pixel_cost);
}

double winograd_cost(const Convolution& convolution, int64_t tile) {
  const Box tiles = tiles_of(convolution, tile);
  const auto points = static_cast<double>((tile + 2) * (tile + 2));
  auto products = static_cast<double>(tiles[0].size * tiles[1].size);
  for (const int axis : {row_axis, column_axis}) {
    products *=
        static_cast<double>(tiles[axis].size * (tile + 2) - overhanging_ends(convolution.sweeps[axis].writes, tile));
  }
  const double outputs = vectors_of(convolution.outputs);
  const double per_weight = product_cost * std::max(products, least_tiles * points) + weight_cost * points;
  const double per_point = tile_cost / static_cast<double>(bundle_of(convolution)) +
                           tile_input_cost * vectors_of(convolution.inputs) + tile_output_cost * outputs;
  return per_weight * static_cast<double>(convolution.inputs) * outputs +
         per_point * points * static_cast<double>(tiles.count());
}

ShareGrid share_out(const WinogradPlan& plan, const Convolution& convolution) {
  const int64_t width = kernels().matrix.tile.columns;
  const int64_t per_group = divide_up(convolution.outputs, width);
  const auto cost = [&](int64_t tiles, int64_t panels) {
    return (static_cast<double>(tiles) + weight_cost) *
           (static_cast<double>(panels * width) + static_cast<double>(divide_up(panels, per_group)) * input_cost);
  };
  return ShareGrid::cheapest(plan.threads, plan.tiles.count(), convolution.groups * per_group, cost);
}

}  // namespace

bool winograd_applies(const Convolution& convolution) {
  const auto fits = [&](int axis) {
    const Sweep& sweep = convolution.sweeps[axis];
    if (axis >= row_axis) return sweep.taps == 3 && sweep.stride == 1 && sweep.dilation == 1;
    return sweep.taps == 1 && sweep.padding == 0 && sweep.reads == sweep.writes &&
           (sweep.stride == 1 || sweep.writes == 1);
  };
  return convolution.src.type == Type::f32 && convolution.weights.type == Type::f32 && fits(0) && fits(1) && fits(2) &&
         fits(3) && convolution.inputs > 0 && convolution.inputs <= most_inputs && convolution.all_reads().count() > 0;
}

Box tiles_of(const Convolution& convolution, int64_t tile) {
  Box tiles = convolution.all_writes();
  for (const int axis : {row_axis, column_axis}) tiles[axis].size = divide_up(tiles[axis].size, tile);
  return tiles;
}

int64_t winograd_tile(const Convolution& convolution, ConvolutionAlgorithm algorithm) {
  if (algorithm == ConvolutionAlgorithm::direct || !winograd_applies(convolution)) return 0;
  const double two = winograd_cost(convolution, 2);
  const double four = winograd_cost(convolution, 4);
  const bool pays = std::min(two, four) < worthwhile * direct_cost(convolution);
  if (!pays && algorithm != ConvolutionAlgorithm::winograd) return 0;
  return two <= four ? 2 : 4;
}

WinogradPlan::WinogradPlan(const Convolution& convolution, int64_t tile_side, const Context& context)
    : tile(tile_side),
      points((tile + 2) * (tile + 2)),
      transforms(tile == 2 ? kernels().winograd.two : kernels().winograd.four),
      tiles(tiles_of(convolution, tile)) {
  for (const int axis : {row_axis, column_axis}) {
    const Sweep sweep = phase_of(convolution.sweeps[axis], convolution.transposed, 0).sweep;
    first_write[axis] = overhanging_ends(sweep.writes, tile) == 2 ? -1 : 0;
    first_read[axis] = first_write[axis] - sweep.padding;
  }
  // A nanosecond has about four multiply-adds.
  const double nanoseconds = winograd_cost(convolution, tile) * static_cast<double>(convolution.groups) / 4;
  threads = threads_for(context, static_cast<int64_t>(std::min(nanoseconds, 0x1p62)));
  shares = share_out(*this, convolution);

  const int64_t width = kernels().matrix.tile.columns;
  const int64_t inputs = convolution.inputs;
  const int64_t outputs = round_up(convolution.outputs, width);
  bundle = bundle_of(convolution);
  shares_filters =
      bundle > 1 || (outputs <= most_shared_words / (points * inputs) && tiles.count() >= least_shared_tiles);
  const Blocking most = shares_filters ? shared_blocking : own_blocking;
  chunk_inputs = even_block(inputs, most.inputs, line_words);
  span_outputs = even_block(outputs, max(most.outputs, width), width);
  if (bundle > 1) span_outputs = convolution.outputs;
  most_tiles = min(most.tiles, most_block_words / (points * round_up(inputs, chunk_inputs)));
}

Box WinogradPlan::writes(const Box& block) const {
  Box pixels = block;
  for (const int axis : {row_axis, column_axis}) {
    pixels[axis] = {first_write[axis] + block[axis].begin * tile, block[axis].size * tile};
  }
  return pixels;
}

Box WinogradPlan::reads(const Box& block) const {
  Box pixels = block;
  for (const int axis : {row_axis, column_axis}) {
    pixels[axis] = {first_read[axis] + block[axis].begin * tile, block[axis].size * tile + 2};
  }
  return pixels;
}

}  // namespace tenon::cpu
