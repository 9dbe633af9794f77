#pragma once

#include "cpu/convolution/pixel_blocks.hpp"
#include "cpu/kernels/winograd.hpp"
#include "tenon/convolution.hpp"

namespace tenon::cpu {

/// The axes of an image along which a filter for Winograd's method has its taps.
inline constexpr int row_axis = image_axes - 2;
inline constexpr int column_axis = image_axes - 1;

bool winograd_applies(const Convolution& convolution);

/// The tiles of this side that cover `dst`.
Box tiles_of(const Convolution& convolution, int64_t tile);

/// The outputs along each side of a tile, 2 or 4, or else 0 for the direct sum. It follows from shapes and types alone.
int64_t winograd_tile(const Convolution& convolution, ConvolutionAlgorithm algorithm);

/// How a convolution is cut for Winograd's method. The tiles and the chunks fix the order of each sum, so they depend
/// on shapes alone.
struct WinogradPlan {
  WinogradPlan(const Convolution& convolution, int64_t tile_side, const Context& context);

  /// The pixels that these tiles cover, whether or not they exist.
  Box reads(const Box& block) const;
  Box writes(const Box& block) const;

  int64_t tile;
  int64_t points;
  const WinogradTransforms& transforms;
  Box tiles;
  /// The pixels of `src` and of `dst` at which the first tile starts.
  PerAxis<int64_t> first_read = {};
  PerAxis<int64_t> first_write = {};
  /// The inputs of one product, and the outputs whose sums wait together for the next chunk.
  int64_t chunk_inputs;
  int64_t span_outputs;
  /// The groups whose channels are transformed together. If several, each is a single chunk and panel.
  int64_t bundle;
  /// Whether the weights are transformed once for all threads, and not by each for each block of tiles.
  bool shares_filters;
  int threads;
  ShareGrid shares;
  int64_t most_tiles;
};

}  // namespace tenon::cpu
