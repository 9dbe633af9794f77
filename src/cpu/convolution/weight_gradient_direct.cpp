// The gradient of the weights as a batch-reduce product whose depth is the pixels: a row for each input and tap, a
// column for each output, and a pair for each row of the image.

#include "cpu/convolution/weight_gradient_direct.hpp"

#include <algorithm>

#include "cpu/convolution/pixel_blocks.hpp"
#include "cpu/convolution/weight_gradient.hpp"
#include "cpu/convolution/weight_gradient_planes.hpp"
#include "cpu/kernels.hpp"
#include "cpu/kernels/pixel_sums.hpp"
#include "cpu/matrix_plan.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {
namespace {

// A block of `dst` stays in a small L2, beside the next. It is deep enough to hide a tile's loads and stores.
constexpr int64_t block_dst_words = 32 * 1024;
constexpr int64_t least_block_pixels = 224;
constexpr int64_t most_block_pixels = 512;
// A chunk has enough pixels to hide its fold.
constexpr int64_t chunk_pixels = 2048;
// A block of weights uses each staged pixel often enough to hide its staging.
constexpr int64_t most_block_outputs = 256;
constexpr int64_t most_block_weights = 256 * 1024;
// Bounds scratch: a plane has at most a word for each tap and pixel.
constexpr int64_t most_block_taps = 256;
// Narrow groups go together, so that pixels whose channels are innermost are read in whole cache lines.
constexpr int64_t grouped_channels = 64;
// `src` is staged just before use, in slices of at most this many inputs and about this many words.
constexpr int64_t slice_inputs = 256;
constexpr int64_t most_staged_words = 1024 * 1024;
// All panels take their part of this many pixels while those are in L1.
constexpr int64_t piece_pixels = 32;
// With fewer inputs, a tile takes its rows from several taps, and so cannot skip their padding.
constexpr int64_t least_skipping_inputs = 16;
// With this many inputs and outputs, a dot tile uses each vector that it loads often enough.
constexpr int64_t least_dot_channels = 3;
// A window is fetched whole, unless it has more pixels than this for each that is read: stride 2 along three axes.
constexpr int64_t most_fetched_per_read = 8;
// Shorter rows of the image would not hide the step to the next.
constexpr int64_t least_row_pixels = 6;

/// An equal problem whose last axis is not too short, if any is.
Convolution with_long_rows(Convolution convolution) {
  constexpr int last = image_axes - 1;
  if (convolution.sweeps[last].writes >= least_row_pixels) return convolution;
  const auto longest =
      std::ranges::max_element(convolution.sweeps.values, {}, &Sweep::writes) - convolution.sweeps.values;
  const auto move_last = [&](auto& axes) {
    std::rotate(axes.values + longest, axes.values + longest + 1, axes.values + image_axes);
  };
  move_last(convolution.sweeps);
  move_last(convolution.src.along);
  move_last(convolution.dst.along);
  move_last(convolution.weights.tap);
  return convolution;
}

/// Whether vectors along the pixels do more work than vectors along the outputs.
bool prefers_dots(const Convolution& convolution) {
  const int64_t lanes = kernels().matrix.lanes;
  const auto filled = [&](int64_t size) {
    return static_cast<double>(size) / static_cast<double>(round_up(size, lanes));
  };
  // Of the multiply-add peak. A tile that is one vector wide waits for its loads.
  constexpr double dot_speed = 0.8;
  const double tile_speed = convolution.outputs <= lanes ? 0.65 : 1;
  return convolution.outputs < 2 * lanes &&
         dot_speed * filled(convolution.sweeps[image_axes - 1].writes) > tile_speed * filled(convolution.outputs);
}

Box largest_taps(const Convolution& convolution, int64_t most) {
  Box taps = convolution.all_taps();
  for (Range& range : taps.values) {
    while (range.size > 1 && taps.count() > most) range.size = divide_up(range.size, 2);
  }
  return taps;
}

WeightBlock largest_block(const Convolution& convolution) {
  const Box taps = largest_taps(convolution, most_block_taps);
  int64_t inputs = convolution.inputs;
  int64_t outputs = min(convolution.outputs, most_block_outputs);
  while (inputs * outputs * taps.count() > most_block_weights) {
    const bool halves_outputs = outputs > inputs && outputs >= 2 * kernels().matrix.tile.columns;
    (halves_outputs ? outputs : inputs) = divide_up(halves_outputs ? outputs : inputs, 2);
  }
  const int64_t groups =
      min(grouped_channels / max(inputs, outputs), most_staged_words / (inputs * taps.count() * most_block_pixels));
  const bool whole = inputs == convolution.inputs && outputs == convolution.outputs;
  return {{0, whole ? max(groups, 1) : 1}, {0, inputs}, {0, outputs}, taps};
}

/// All that fixes the order of the sums.
struct DirectGradientPlan {
  explicit DirectGradientPlan(const Convolution& convolution)
      : dots(prefers_dots(convolution)),
        skips(!dots && convolution.inputs >= least_skipping_inputs),
        most(largest_block(convolution)),
        chunks(chunks_for(convolution, chunk_pixels)),
        blocks(
            convolution.all_writes(),
            std::clamp(block_dst_words / (most.groups.size * most.outputs.size), least_block_pixels, most_block_pixels),
            chunks) {}

  bool dots;
  /// Whether each tap is a product of its own, over just the pixels at which it reads inside `src`.
  bool skips;
  WeightBlock most;
  int64_t chunks;
  PixelBlocks blocks;
};

/// Takes a task's blocks of pixels one after the other.
class GradientWalk {
 public:
  GradientWalk(const Convolution& convolution, const DirectGradientPlan& plan, const GradientTask& task)
      : convolution_(convolution),
        plan_(plan),
        task_(task),
        block_(task.block),
        matrix_(kernels().matrix),
        arithmetic_(arithmetic_for(WordFormat::f32, Type::f32, false, matrix_)),
        packer_(arithmetic_, Type::f32, matrix_),
        kernel_(plan.dots ? kernels().pixel_sums.multiply_planes : kernels().pairs.multiply_pairs(WordFormat::f32)),
        outputs_(block_.channels(block_.outputs, convolution.outputs)),
        planes_(convolution, block_.taps, plan.blocks.largest()),
        width_(plan.dots ? 1 : min(matrix_.tile.columns, round_up(block_.outputs.size, matrix_.lanes))),
        panels_(divide_up(block_.outputs.size, width_)) {
    const Box largest = plan.blocks.largest();
    panel_ = spread_stride(largest.count() * width_ + (plan.dots ? line_words : 0));
    const int64_t most_inputs = min(slice_inputs, most_staged_words / max(block_.groups.size * planes_.room(), 1));
    slice_ = block_.groups.size > 1 ? block_.inputs.size : even_block(block_.inputs.size, most_inputs, matrix_.lanes);
    a_ = scratch_.take<Word>(block_.groups.size * slice_ * planes_.room());
    b_ = scratch_.take<Word>(block_.groups.size * panels_ * panel_);
    pairs_ = scratch_.take<PairOffsets>(largest.count() / largest[image_axes - 1].size);
    list_rows();
  }

  void run() {
    for (int64_t i = 0; i < task_.pixel_blocks.size; ++i) {
      const Box pixels = plan_.blocks[task_.pixel_blocks.begin + i];
      const Box next = i + 1 < task_.pixel_blocks.size ? plan_.blocks[task_.pixel_blocks.begin + i + 1] : Box{};
      if (!plan_.skips) planes_.pad(pixels, block_.groups.size * slice_, a_);
      stage_dst(pixels);
      if (task_.bias != nullptr) add_bias(pixels.count());
      ahead_[1] = lookahead_to(convolution_.dst, next, outputs_);
      const int64_t dst_lines = ahead_[1].pace * slice_ / block_.inputs.size;
      for (int64_t input = 0; input < block_.inputs.size; input += slice_) {
        const Range slice = block_.inputs.part(input, slice_);
        const Word* const a = planes_.stage(pixels, block_.channels(slice, convolution_.inputs), packer_, a_);
        const bool last = input + slice_ >= block_.inputs.size;
        ahead_[0] = lookahead_to_src(last ? next : pixels, block_.inputs.part(last ? 0 : input + slice_, slice_));
        ahead_[0].pace = ahead_[1].pace = divide_up(ahead_[0].pace + dst_lines, turns_for(pixels, slice.size));
        multiply(pixels, slice, a, task_.accumulate || i > 0);
      }
    }
  }

 private:
  int64_t sums_offset(const Box& tap) const {
    int64_t offset = 0;
    for (int axis = 0; axis < image_axes; ++axis) {
      offset += (tap[axis].begin - block_.taps[axis].begin) * task_.weights.tap[axis];
    }
    return offset;
  }

  void list_rows() {
    Box taps = block_.taps;
    for (Range& range : taps.values) range.size = plan_.skips ? 1 : range.size;
    input_rows_ = taps.count();
    RowOffsets* first = rows_ = scratch_.take<RowOffsets>(slice_ * input_rows_);
    for_each_pixel(taps, [&](const Box& tap) {
      const RowOffsets row = {planes_.offset_of(tap) * word_bytes, sums_offset(tap)};
      for (int64_t i = 0; i < slice_; ++i) {
        first[i * input_rows_] = {row.a + i * planes_.plane() * word_bytes, row.c + i * task_.weights.input};
      }
      ++first;
    });
  }

  /// The first panel of `dst`, which in the dot form is a plane.
  Image staged_dst(const Box& pixels) const { return channels_last(b_, Type::f32, pixels, width_); }

  void stage_dst(const Box& pixels) const {
    const Image images[] = {convolution_.dst.from(pixels, outputs_.begin), staged_dst(pixels)};
    const Image& from = images[0];
    const Image& to = images[1];
    if (plan_.dots) return copy_to_planes(pixels, outputs_.size, from, {b_, to.along, panel_}, packer_);
    const PixelRuns runs = runs_of(pixels, images, 2, false);
    const int64_t piece = from.channel == 1 ? piece_pixels : runs.length;
    for_each_pixel(runs.starts, [&](const Box& at) {
      const AnyMatrix run = {from.from(at, 0).data, from.along[runs.axis], from.channel, from.type};
      for (int64_t pixel = 0; pixel < runs.length; pixel += piece) {
        Word* const first = static_cast<Word*>(to.from(at, 0).data) + pixel * width_;
        for_each_panel([&](Range channels, int64_t offset) {
          packer_.pack(min(piece, runs.length - pixel), channels.size, run.from(pixel, channels.begin),
                       {first + offset, width_, 1});
        });
      }
    });
  }

  /// Calls `visit` with each panel's channels, counted within the block, and its place in words.
  template <class Visit>
  void for_each_panel(Visit visit) const {
    for (int64_t group = 0, offset = 0; group < block_.groups.size; ++group) {
      const Range channels = {group * block_.outputs.size, block_.outputs.size};
      for (int64_t first = 0; first < channels.size; first += width_, offset += panel_) {
        visit(channels.part(first, width_), offset);
      }
    }
  }

  void add_bias(int64_t pixels) const {
    const auto add = kernels().pixel_sums.add_pixels;
    if (plan_.dots) return add(pixels, outputs_.size, {b_, 1, panel_}, task_.bias);
    for_each_panel([&](Range channels, int64_t offset) {
      add(pixels, channels.size, {b_ + offset, width_, 1}, task_.bias + channels.begin);
    });
  }

  Lookahead lookahead_to_src(const Box& pixels, Range inputs) const {
    if (pixels.count() == 0) return {};
    Box window = window_of(convolution_, pixels, block_.taps);
    if (window.count() / most_fetched_per_read > pixels.count() * block_.taps.count()) return {};
    // Whole rows of a plane make one run.
    const int64_t row = convolution_.sweeps[image_axes - 1].reads;
    if (convolution_.src.along[image_axes - 1] == 1 && 2 * window[image_axes - 1].size > row)
      window[image_axes - 1] = {0, row};
    return lookahead_to(convolution_.src, window, block_.channels(inputs, convolution_.inputs));
  }

  /// About how often the kernel fetches as it multiplies a slice.
  int64_t turns_for(const Box& pixels, int64_t inputs) const {
    const TileShape& tile = plan_.dots ? matrix_.dot : matrix_.tile;
    const int64_t tiles =
        divide_up(inputs * block_.taps.count(), tile.rows) * divide_up(block_.outputs.size, tile.columns);
    const int64_t row = pixels[image_axes - 1].size;
    return block_.groups.size * tiles * (pixels.count() / row) * (plan_.dots ? 1 : max(row / tile.depth, 1));
  }

  /// Lists a pair for each row of `inside`, which is counted from the corner of `pixels`.
  void list_pairs(const Box& pixels, const Box& inside, PairSum& sum) const {
    sum.pair_count = 0;
    if (inside.count() == 0) return;
    const Image a = {nullptr, planes_.along()};
    const Image images[] = {a, staged_dst(pixels)};
    PixelRuns runs = runs_of(inside, images, 2, false);
    for (int axis = 0; axis < image_axes; ++axis) runs.starts[axis].begin = inside[axis].begin;
    sum.depth = runs.length;
    for_each_pixel(runs.starts, [&](const Box& at) {
      const auto bytes_in = [&](const Image& image) {
        int64_t words = 0;
        for (int axis = 0; axis < image_axes; ++axis) words += at[axis].begin * image.along[axis];
        return words * word_bytes;
      };
      pairs_[sum.pair_count++] = {bytes_in(a), bytes_in(images[1])};
    });
  }

  void multiply(const Box& pixels, Range slice, const Word* a, bool accumulate) {
    PairSum sum = {.rows = rows_,
                   .row_count = slice.size * input_rows_,
                   .pairs = pairs_,
                   .columns = block_.outputs.size,
                   .a_step = word_bytes,
                   .b_step = width_ * word_bytes,
                   .b_panel = panel_ * word_bytes,
                   .accumulate = accumulate,
                   .lookahead = ahead_,
                   .last_lookahead = ahead_ + 1};
    Word* const c = static_cast<Word*>(task_.weights.data) + (slice.begin - block_.inputs.begin) * task_.weights.input;
    const auto multiply_groups = [&](const Box& inside, int64_t a_offset, int64_t c_offset) {
      if (inside.count() == 0 && accumulate) return;
      list_pairs(pixels, inside, sum);
      for (int64_t group = 0; group < block_.groups.size; ++group) {
        sum.a = reinterpret_cast<const std::byte*>(a + group * slice.size * planes_.plane() + a_offset);
        sum.b = reinterpret_cast<const std::byte*>(b_ + group * panels_ * panel_);
        sum.c = c + group * task_.weights.group + c_offset;
        kernel_(sum);
      }
    };
    Box whole = pixels;
    for (Range& range : whole.values) range.begin = 0;
    if (!plan_.skips) return multiply_groups(whole, 0, 0);
    for_each_pixel(block_.taps, [&](const Box& tap) {
      multiply_groups(part_inside(convolution_, pixels, tap), planes_.offset_of(tap), sums_offset(tap));
    });
  }

  const Convolution& convolution_;
  const DirectGradientPlan& plan_;
  const GradientTask& task_;
  const WeightBlock& block_;
  const MatrixKernels& matrix_;
  Arithmetic arithmetic_;
  Packer packer_;
  PairKernels::Kernel kernel_;
  /// The channels of `dst`.
  Range outputs_;
  SourcePlanes planes_;
  /// `dst` is staged as `panels_` panels for each group, of `width_` outputs and `panel_` words.
  int64_t width_;
  int64_t panels_;
  int64_t panel_;
  /// The inputs of each group that are staged together.
  int64_t slice_;
  detail::Scratch scratch_;
  Word* a_;
  Word* b_;
  PairOffsets* pairs_;
  /// Those of a slice, for each input and then each tap that a product takes.
  RowOffsets* rows_;
  int64_t input_rows_;
  /// To the next slice of `src`, and to the next block of `dst`.
  Lookahead ahead_[2];
};

}  // namespace

bool fills_dot_tiles(const Convolution& convolution) {
  return min(convolution.inputs, convolution.outputs) >= least_dot_channels &&
         convolution.sweeps[image_axes - 1].writes > kernels().matrix.lanes && prefers_dots(convolution);
}

void sum_weight_gradient_directly(const Convolution& given, const WeightGradient& gradient, const Context& context) {
  const Convolution convolution = with_long_rows(given);
  const DirectGradientPlan plan(convolution);
  share_weight_gradient(convolution, gradient, {plan.blocks.count(), plan.chunks, plan.most}, context,
                        [&](const GradientTask& task) { GradientWalk(convolution, plan, task).run(); });
}

}  // namespace tenon::cpu
