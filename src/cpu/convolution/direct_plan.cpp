#include "cpu/convolution/direct_plan.hpp"

#include <algorithm>

#include "core/threads.hpp"
#include "cpu/kernels.hpp"
#include "cpu/matrix_pack.hpp"
#include "cpu/matrix_plan.hpp"

namespace tenon::cpu {
namespace {

// A chunk has about this many words of depth: enough to hide a tile's loads and stores, while its pixels stay in L1.
constexpr int64_t chunk_depth = 1152;
constexpr int64_t most_chunk_words = 512;
// Fewer words for each tap would not hide the step to the next.
constexpr int64_t least_chunk_words = 32;
// Bounds the lists of pairs, and the weights of a chunk.
constexpr int64_t most_chunk_taps = 64;
// A block of weights leaves room in a small L2 for the pixels, and for the next block.
constexpr int64_t block_weight_words = 40 * 1024;
// The pixels of a block and their sums each take about this much of L2.
constexpr int64_t block_pixel_words = 48 * 1024;
constexpr int64_t least_block_pixels = 256;
constexpr int64_t most_block_pixels = 1024;
// Bounds on scratch.
constexpr int64_t most_staged_words = 512 * 1024;
constexpr int64_t most_span_outputs = 512;

// A thread's costs beside its products: for each input that it reads, in outputs, and for each weight, in pixels.
constexpr double pixel_cost = 4;
constexpr double weight_cost = 8;
constexpr double packing_cost = 24;

/// Whether the taps of so many positions span mostly what they do not read, so that each is better staged alone.
bool lie_far_apart(const Sweep& sweep, bool transposed, int64_t positions) {
  return largest_reach(sweep, transposed, positions, sweep.taps) / (2 * sweep.taps) >
         largest_reach(sweep, transposed, positions, 1);
}

ShareGrid share_out(const DirectPlan& plan, const Convolution& convolution, const Context& context) {
  const MatrixKernels& matrix = kernels().matrix;
  const int64_t pixels = convolution.all_writes().count();
  const int64_t panels = convolution.groups * divide_up(convolution.outputs, matrix.tile.columns);
  const double words =
      static_cast<double>(convolution.taps()) * static_cast<double>(plan.arithmetic.words(convolution.inputs));
  const double vectors =
      static_cast<double>(pixels * convolution.groups * divide_up(convolution.outputs, matrix.lanes));
  const int threads = threads_for(context, static_cast<int64_t>(std::min(vectors * (words + 8) / 4, 0x1p62)));

  const double per_weight = convolution.weights.panel != 0 ? weight_cost : packing_cost;
  return ShareGrid::cheapest(threads, pixels, panels, [&](int64_t rows, int64_t own) {
    return (static_cast<double>(rows) + per_weight) * (static_cast<double>(own * matrix.tile.columns) + pixel_cost);
  });
}

}  // namespace

Arithmetic arithmetic_for(const Convolution& convolution, MathMode mode) {
  const MatrixProduct product = {.rows = convolution.all_writes().count(),
                                 .columns = convolution.outputs,
                                 .depth = convolution.inputs * convolution.taps(),
                                 .a = {.column = 1, .type = convolution.src.type},
                                 .b = {.row = 1, .type = convolution.weights.type}};
  return arithmetic_for(choose_format(product, mode), product.b.type, false, kernels().matrix);
}

DirectPlan::DirectPlan(const Convolution& convolution, const Context& context)
    : arithmetic(arithmetic_for(convolution, context.math_mode)), chunk_taps(convolution.all_taps()) {
  const MatrixKernels& matrix = kernels().matrix;
  const Image& src = convolution.src;
  const int64_t words = max(arithmetic.words(convolution.inputs), 1);
  reads_in_place = src.type == arithmetic.a_type && (src.channel == 1 || convolution.inputs == 1) &&
                   convolution.inputs % arithmetic.group() == 0;

  const int64_t most_words = std::clamp(chunk_depth / convolution.taps(), least_chunk_words, most_chunk_words);
  chunk_words = min(words, even_block(words, most_words / line_words * line_words, line_words));
  staged_pixel = chunk_words <= matrix.lanes ? chunk_words : round_up(chunk_words, matrix.lanes);
  const auto fits = [&](const Box& block) {
    return reads_in_place || window(convolution, block) <= most_staged_words / staged_pixel;
  };
  const Box small_block = PixelBlocks(convolution.all_writes(), least_block_pixels, 1).largest();
  for (int axis = 1; axis < image_axes; ++axis) {
    int64_t& taps = chunk_taps[axis].size;
    if (!reads_in_place && lie_far_apart(convolution.sweeps[axis], convolution.transposed, small_block[axis].size))
      taps = 1;
    while (taps > 1 && (chunk_taps.count() > most_chunk_taps || !fits(single_pixel))) taps = divide_up(taps, 2);
  }

  const int64_t width = matrix.tile.columns;
  const int64_t panels = max(block_weight_words / (chunk_taps.count() * chunk_words * width), 1);
  block_outputs = min(panels * width, most_span_outputs);
  span_outputs = most_span_outputs / block_outputs * block_outputs;
  shares = share_out(*this, convolution, context);

  most_pixels = std::clamp(block_pixel_words / max(chunk_words, min(convolution.outputs, block_outputs)),
                           least_block_pixels, most_block_pixels);
  while (most_pixels > 1 && !fits(PixelBlocks(convolution.all_writes(), most_pixels, 1).largest())) most_pixels /= 2;
}

int64_t DirectPlan::window(const Convolution& convolution, const Box& block) const {
  int64_t pixels = 1;
  for (int axis = 0; axis < image_axes; ++axis) {
    pixels *= largest_reach(convolution.sweeps[axis], convolution.transposed, block[axis].size, chunk_taps[axis].size);
  }
  return pixels;
}

}  // namespace tenon::cpu
