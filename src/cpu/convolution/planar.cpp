// A staged row has a run of columns for each input and each remainder of the stride, so every tap reads whole vectors.

#include "cpu/convolution/planar.hpp"

#include <algorithm>
#include <utility>

#include "core/threads.hpp"
#include "cpu/convolution/depthwise.hpp"
#include "cpu/convolution/depthwise_rows.hpp"
#include "cpu/copy.hpp"
#include "cpu/kernels.hpp"
#include "cpu/matrix_pack.hpp"

namespace tenon::cpu {
namespace {

// Staging and unaligned loads leave about this share of what filled vectors would give.
constexpr double efficiency = 0.6;
// A block's staged rows and sums, so that they and the next block's rows fit a small L2.
constexpr int64_t block_words = 80 * 1024;
// A block has this many rows, to make up for those that it shares with its neighbours.
constexpr int64_t least_block_rows = 8;
// And as many vectors of each phase as fill a tile.
constexpr int64_t least_block_vectors = 4;
constexpr int64_t blocks_per_thread = 4;
// Bounds on scratch.
constexpr int64_t most_block_words = 2 * 1024 * 1024;
constexpr int64_t most_weights = 1024 * 1024;
constexpr int64_t most_lines = 64 * 1024;

/// The staged rows of blocks of one size. Sizes are in floats.
struct RowLayout {
  RowLayout(const Convolution& convolution, const Box& block) {
    const Sweep& sweep = convolution.sweeps[width_axis];
    const int64_t lanes = kernels().matrix.lanes;
    const int64_t reach = (sweep.taps - 1) * sweep.dilation;
    stride = convolution.transposed ? 1 : sweep.stride;
    parts = min(stride, reach + 1);
    positions = round_up(divide_up(block[width_axis].size, count_phases(sweep, convolution.transposed)), lanes);
    columns = positions + reach / sweep.stride + (convolution.transposed ? 2 : 0);
    input = spread_stride(parts * columns);
    window = largest_window(convolution, block);
    window[width_axis].size = 1;
    sums = block.count() / block[width_axis].size * positions * convolution.outputs;
    words = window.count() * convolution.inputs * input + sums;
  }

  int64_t stride;  ///< Column c of part r of a run is column `c * stride + r` of the row.
  int64_t parts;
  int64_t positions;  ///< Of a phase, in whole vectors.
  int64_t columns;    ///< Of a part.
  int64_t input;      ///< From one input's run to the next.
  Box window;         ///< The rows.
  int64_t sums;
  int64_t words;
};

/// The first column of `src` that this position, or a later one, might read if there were no padding.
int64_t first_column(const Sweep& sweep, bool transposed, int64_t position) {
  if (!transposed) return position * sweep.stride - sweep.padding;
  // Rounds up, for either sign.
  const int64_t wide = position + sweep.padding - (sweep.taps - 1) * sweep.dilation;
  return wide > 0 ? divide_up(wide, sweep.stride) : wide / sweep.stride;
}

/// One thread's buffers, and its calls of the kernel.
class PlanarWalk {
 public:
  PlanarWalk(const Convolution& convolution, const ConvolutionResult& result, const Box& largest, const float* weights)
      : convolution_(convolution),
        sweep_(convolution.sweeps[width_axis]),
        result_(result),
        layout_(convolution, largest),
        weights_(weights),
        rows_(convolution, largest, 1, scratch_),
        taps_(scratch_.take<TapLine>(sweep_.taps)),
        sums_(scratch_.take<float>(layout_.sums)),
        src_(scratch_.take<float>(layout_.words - layout_.sums)) {}

  void run(int64_t group, const Box& block) {
    const Range width = block[width_axis];
    const int64_t origin = first_column(sweep_, convolution_.transposed, width.begin);
    const Box window = window_of(convolution_, block, convolution_.all_taps());
    const Image src = stage(group, window, origin);

    const int64_t tap_words = convolution_.inputs * convolution_.outputs;
    const Range channels = {group * convolution_.outputs, convolution_.outputs};
    Box part = block;
    part[width_axis].size = layout_.positions;
    Image sums = channels_last(sums_, Type::f32, part, 1);
    sums.channel = part.count();
    const std::span rows = rows_.list(block, window, src, sums, tap_words);

    const int64_t phases = count_phases(sweep_, convolution_.transposed);
    for (int64_t i = 0; i < min(phases, width.size); ++i) {
      const Phase phase = phase_of(sweep_, convolution_.transposed, (width.begin + i) % phases);
      const Sweep& sweep = phase.sweep;
      const Range positions = positions_in(phase, width);
      for (int64_t k = 0; k < sweep.taps; ++k) {
        const int64_t column = positions.begin * sweep.stride + k * sweep.dilation - sweep.padding - origin;
        taps_[k] = {column % layout_.stride * layout_.columns + column / layout_.stride,
                    (phase.first_tap + k * phase.tap_step) * tap_words};
      }
      kernels().depthwise.planar({.rows = rows.data(),
                                  .rows_end = rows.data() + rows.size(),
                                  .taps = taps_,
                                  .taps_end = taps_ + sweep.taps,
                                  .positions = positions.size,
                                  .inputs = convolution_.inputs,
                                  .outputs = convolution_.outputs,
                                  .src = src_,
                                  .src_input = layout_.input,
                                  .weights = weights_ + group * convolution_.taps() * tap_words,
                                  .dst = sums_,
                                  .dst_output = sums.channel,
                                  .bias = result_.start() == nullptr
                                              ? nullptr
                                              : reinterpret_cast<const float*>(result_.start()) + channels.begin});
      part[width_axis] = {width.begin + i, positions.size};
      result_.finish(part, {1, 1, 1, phase.step}, channels, sums);
    }
  }

 private:
  /// Stages the rows of `window` from column `origin`, with zeros for the columns outside `src`.
  Image stage(int64_t group, Box window, int64_t origin) const {
    window[width_axis] = {0, 1};
    const Image staged = channels_last(src_, Type::f32, window, convolution_.inputs * layout_.input);
    const Image& src = convolution_.src;
    const PlaneCopier copier(src.type, Type::f32);
    const PlaneCopier filler(Type::f32, Type::f32);
    for (int64_t part = 0; part < layout_.parts; ++part) {
      const Range inside = positions_inside(
          {.reads = sweep_.reads, .writes = layout_.columns, .stride = layout_.stride, .padding = -origin}, part);
      const int64_t end = inside.begin + inside.size;
      window[width_axis].begin = inside.size > 0 ? origin + inside.begin * layout_.stride + part : 0;
      float* to = src_ + part * layout_.columns;
      for_each_pixel(window, [&](const Box& at) {
        const float zero = 0;
        filler({convolution_.inputs, inside.begin, &zero, 0, 0, to, layout_.input, 1});
        copier({convolution_.inputs, inside.size, src.from(at, group * convolution_.inputs).data, src.channel,
                src.along[width_axis] * layout_.stride, to + inside.begin, layout_.input, 1});
        filler({convolution_.inputs, layout_.columns - end, &zero, 0, 0, to + end, layout_.input, 1});
        to += convolution_.inputs * layout_.input;
      });
    }
    return staged;
  }

  const Convolution& convolution_;
  const Sweep& sweep_;
  const ConvolutionResult& result_;
  RowLayout layout_;
  const float* weights_;
  detail::Scratch scratch_;
  RowList rows_;
  TapLine* taps_;
  float* sums_;
  float* src_;
};

/// The weights as f32: groups by taps by inputs by outputs.
std::span<const float> stage_weights(const Convolution& convolution, detail::Scratch& scratch) {
  const Filters& weights = convolution.weights;
  LoopAxis axes[2 + image_axes] = {{convolution.outputs, {0, weights.output}},
                                   {convolution.inputs, {0, weights.input}}};
  for (int axis = width_axis; axis > 0; --axis) {
    axes[1 + image_axes - axis] = {convolution.sweeps[axis].taps, {0, weights.tap[axis]}};
  }
  axes[1 + image_axes] = {convolution.groups, {0, weights.group}};
  int64_t count = 1;
  for (LoopAxis& axis : axes) axis.strides[0] = std::exchange(count, count * axis.size);
  float* const staged = scratch.take<float>(count);
  PlaneCopier(weights.type, Type::f32)(axes, weights.data, staged);
  return {staged, staged + count};
}

}  // namespace

bool suits_planar(const Convolution& convolution) {
  const int64_t lanes = kernels().matrix.lanes;
  if (is_byte(convolution.src.type) || convolution.outputs >= lanes) return false;
  const Sweep& sweep = convolution.sweeps[width_axis];
  const int64_t positions = divide_up(sweep.writes, count_phases(sweep, convolution.transposed));
  const int64_t channels = min(convolution.groups, groups_per_vector(convolution)) * convolution.outputs;
  return efficiency * static_cast<double>(positions) > static_cast<double>(channels * divide_up(positions, lanes)) &&
         convolution.groups * convolution.outputs * convolution.inputs * convolution.taps() <= most_weights &&
         convolution.taps() <= most_lines && (sweep.taps - 1) * sweep.dilation <= most_block_words &&
         RowLayout(convolution, single_pixel).words <= most_block_words / least_staged_windows;
}

void convolve_planar(const Convolution& convolution, const ConvolutionResult& result, const Context& context) {
  detail::Scratch scratch;
  const std::span weights = stage_weights(convolution, scratch);

  const int64_t lanes = kernels().matrix.lanes;
  const Box all = convolution.all_writes();
  const Box narrow_side = convolution.transposed ? convolution.all_reads() : all;
  const double products = static_cast<double>(narrow_side.count()) * static_cast<double>(weights.size() + 8);
  const int threads =
      threads_for(context, static_cast<int64_t>(std::min(products / 4 / static_cast<double>(lanes), 0x1p62)));
  const int64_t least_width =
      least_block_vectors * lanes * count_phases(convolution.sweeps[width_axis], convolution.transposed);
  const int64_t most_pixels =
      all.count() / (threads > 1 ? divide_up(threads * blocks_per_thread, convolution.groups) : 1);
  const int64_t most_words = max(block_words, least_staged_windows * RowLayout(convolution, single_pixel).words);
  const BoxGrid blocks(all, {1, least_block_rows, least_block_rows, least_width}, [&](const Box& block) {
    const bool is_least = block.count() <= least_width;
    return (is_least || block.count() <= most_pixels) && RowList::room(convolution, block, 1) <= most_lines &&
           RowLayout(convolution, block).words <= (is_least ? most_block_words : most_words);
  });
  parallel_for(threads, blocks.count() * convolution.groups, [&](int64_t begin, int64_t end) {
    PlanarWalk walk(convolution, result, blocks.largest(), weights.data());
    for (int64_t i = begin; i < end; ++i) walk.run(i % convolution.groups, blocks[i / convolution.groups]);
  });
}

}  // namespace tenon::cpu
