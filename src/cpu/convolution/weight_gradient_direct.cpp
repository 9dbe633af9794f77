// The gradient of the weights as a batch-reduce product whose depth is the pixels: a row for each input and tap, a
// column for each output, and a pair for each row of the image.

#include "cpu/convolution/weight_gradient_direct.hpp"

#include <algorithm>

#include "cpu/convolution/direct_plan.hpp"
#include "cpu/convolution/weight_gradient.hpp"
#include "cpu/convolution/weight_gradient_planes.hpp"
#include "cpu/kernels.hpp"
#include "cpu/kernels/pixel_sums.hpp"
#include "cpu/matrix_plan.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {
namespace {

// A block of pixels is deep enough to hide a tile's loads and stores. A dot tile also has its lanes to add up.
constexpr int64_t tile_pixels = 448;
constexpr int64_t dot_pixels = 1024;
// A chunk has enough pixels to hide its fold.
constexpr int64_t chunk_pixels = 2048;
// A block of weights uses each staged pixel often enough to hide its staging.
constexpr int64_t most_block_channels = 256;
constexpr int64_t most_block_weights = 160 * 1024;
constexpr int64_t most_block_taps = 256;
// Narrow groups go together, so that pixels whose channels are innermost are read in whole cache lines.
constexpr int64_t grouped_channels = 64;
// Bounds scratch.
constexpr int64_t most_staged_words = 1024 * 1024;
// The panels of `dst` that go past each row leave room in a small L2 for the planes.
constexpr int64_t span_words = 32 * 1024;
// A kernel call has this many rows at most, so that it soon moves on to the next lookahead.
constexpr int64_t most_call_rows = 48;
// All panels take their part of this many pixels while those are in L1.
constexpr int64_t piece_pixels = 32;
// With fewer inputs, a tile takes its rows from several taps, and so cannot skip their padding.
constexpr int64_t least_skipping_inputs = 16;
// Shorter rows of the image would not hide the step to the next. Longer ones stay apart, to spread the lookahead.
constexpr int64_t least_row_pixels = 6;
constexpr int64_t most_joined_pixels = 24;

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
  constexpr double dot_speed = 0.7;
  const double tile_speed = convolution.outputs <= lanes ? 0.75 : 1;
  return convolution.outputs < 2 * lanes &&
         dot_speed * filled(convolution.sweeps[image_axes - 1].writes) > tile_speed * filled(convolution.outputs);
}

/// All that fixes the order of the sums.
struct DirectGradientPlan {
  explicit DirectGradientPlan(const Convolution& convolution)
      : dots(prefers_dots(convolution)),
        skips(!dots && convolution.inputs >= least_skipping_inputs),
        chunks(chunks_for(convolution, chunk_pixels)),
        blocks(convolution.all_writes(), dots ? dot_pixels : tile_pixels, chunks) {}

  WeightBlock largest_block(const Convolution& convolution) const {
    Box taps = convolution.all_taps();
    for (Range& range : taps.values) {
      while (range.size > 1 && taps.count() > most_block_taps) range.size = divide_up(range.size, 2);
    }
    const int64_t most_planes = most_staged_words / SourcePlanes(convolution, taps, blocks.largest()).plane();
    int64_t inputs = min(min(convolution.inputs, most_block_channels), most_planes);
    int64_t outputs = min(convolution.outputs, most_block_channels);
    while (inputs * outputs * taps.count() > most_block_weights) {
      const bool halves_outputs = outputs > inputs && outputs >= 2 * kernels().matrix.tile.columns;
      halves_outputs ? outputs = divide_up(outputs, 2) : inputs = divide_up(inputs, 2);
    }
    const bool whole = inputs == convolution.inputs && outputs == convolution.outputs;
    const int64_t groups = whole ? min(grouped_channels / max(inputs, outputs), most_planes / inputs) : 1;
    return {{0, max(groups, 1)}, {0, inputs}, {0, outputs}, taps};
  }

  bool dots;
  /// Whether each tap is a product of its own, over just the pixels at which it reads inside `src`.
  bool skips;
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
        inputs_(block_.channels(block_.inputs, convolution.inputs)),
        outputs_(block_.channels(block_.outputs, convolution.outputs)),
        planes_(convolution, block_.taps, plan.blocks.largest()),
        width_(plan.dots ? 1 : min(matrix_.tile.columns, round_up(block_.outputs.size, matrix_.lanes))),
        panels_(divide_up(block_.outputs.size, width_)) {
    const Box largest = plan.blocks.largest();
    panel_ = spread_stride(largest.count() * width_ + (plan.dots ? line_words : 0));
    span_ = plan.dots ? block_.outputs.size : even_block(panels_, max(span_words / panel_, 1), 1) * width_;
    a_ = scratch_.take<Word>(inputs_.size * planes_.plane());
    b_ = scratch_.take<Word>(block_.groups.size * panels_ * panel_);
    pairs_ = scratch_.take<PairOffsets>(largest.count() / largest[image_axes - 1].size);
    list_rows();
  }

  void run() {
    for (int64_t i = 0; i < task_.pixel_blocks.size; ++i) {
      const int64_t index = task_.pixel_blocks.begin + i;
      const Box pixels = plan_.blocks[index];
      planes_.stage(pixels, inputs_, !plan_.skips, packer_, a_);
      stage_dst(pixels);
      if (task_.bias != nullptr) add_bias(pixels.count());
      ahead_[0] = ahead_[1] = {};
      if (i + 1 < task_.pixel_blocks.size) look_ahead(plan_.blocks[index + 1]);
      multiply(pixels, task_.accumulate || i > 0);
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
    rows_ = {scratch_.take<RowOffsets>(block_.inputs.size * taps.count()),
             static_cast<std::size_t>(block_.inputs.size * taps.count())};
    RowOffsets* first = rows_.data();
    for_each_pixel(taps, [&](const Box& tap) {
      const RowOffsets row = {planes_.offset_of(tap) * word_bytes, sums_offset(tap)};
      for (int64_t i = 0; i < block_.inputs.size; ++i) {
        first[i * taps.count()] = {row.a + i * planes_.plane() * word_bytes, row.c + i * task_.weights.input};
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

  /// Has the kernel fetch the next block's pixels evenly over this one's products.
  void look_ahead(const Box& next) {
    Box window;
    for (int axis = 0; axis < image_axes; ++axis) {
      window[axis] = reach_of(convolution_.sweeps[axis], false, next[axis], block_.taps[axis]);
    }
    const auto fetch = [](const Image& image, const Box& box, Range channels) -> Lookahead {
      if (box.count() == 0) return {};
      const PixelRuns runs = runs_of(box, &image, 1, false);
      const AnyMatrix first = {image.from(box, channels.begin).data, image.along[runs.axis], image.channel, image.type};
      return lookahead_for(first, runs.length, channels.size);
    };
    ahead_[0] = fetch(convolution_.dst, next, outputs_);
    ahead_[1] = fetch(convolution_.src, window, inputs_);
    const int64_t tiles = block_.groups.size * divide_up(block_.inputs.size * block_.taps.count(), matrix_.tile.rows) *
                          (plan_.dots ? divide_up(panels_, matrix_.dot.columns) : panels_);
    lines_per_tile_ = divide_up(ahead_[0].pace + ahead_[1].pace, tiles);
  }

  /// Lists a pair for each row of `inside`, which is counted from the corner of `pixels`.
  void list_pairs(const Box& pixels, const Box& inside, PairSum& sum) const {
    sum.pair_count = 0;
    if (inside.count() == 0) return;
    const Image images[] = {{a_, planes_.along()}, staged_dst(pixels)};
    PixelRuns runs = runs_of(inside, images, 2, false);
    if (!plan_.dots && inside[runs.axis].size > most_joined_pixels) {
      runs.length = inside[runs.axis].size;
      for (int axis = 0; axis < runs.axis; ++axis) runs.starts[axis].size = inside[axis].size;
    }
    for (int axis = 0; axis < image_axes; ++axis) runs.starts[axis].begin = inside[axis].begin;
    sum.depth = runs.length;
    for_each_pixel(runs.starts, [&](const Box& at) {
      const auto offset_in = [&](const Image& image) {
        return static_cast<std::byte*>(image.from(at, 0).data) - static_cast<std::byte*>(image.data);
      };
      pairs_[sum.pair_count++] = {offset_in(images[0]), offset_in(images[1])};
    });
  }

  void multiply(const Box& pixels, bool accumulate) {
    PairSum sum = {.pairs = pairs_,
                   .a_step = word_bytes,
                   .b_step = width_ * word_bytes,
                   .b_panel = panel_ * word_bytes,
                   .accumulate = accumulate};
    Box whole = pixels;
    for (Range& range : whole.values) range.begin = 0;
    if (!plan_.skips) list_pairs(pixels, whole, sum);

    for (int64_t group = 0; group < block_.groups.size; ++group) {
      const Word* const a = a_ + group * block_.inputs.size * planes_.plane();
      for (int64_t output = 0; output < block_.outputs.size; output += span_) {
        Word* const c = static_cast<Word*>(task_.weights.data) + group * task_.weights.group + output;
        sum.columns = min(span_, block_.outputs.size - output);
        sum.b = reinterpret_cast<const std::byte*>(b_ + (group * panels_ + output / width_) * panel_);
        if (!plan_.skips) {
          multiply_rows(sum, a, c);
          continue;
        }
        for_each_pixel(block_.taps, [&](const Box& tap) {
          list_pairs(pixels, part_inside(convolution_, pixels, tap), sum);
          multiply_rows(sum, a + planes_.offset_of(tap), c + sums_offset(tap));
        });
      }
    }
  }

  void multiply_rows(PairSum& sum, const Word* a, Word* c) {
    if (sum.pair_count == 0 && sum.accumulate) return;
    sum.a = reinterpret_cast<const std::byte*>(a);
    sum.c = c;
    const int64_t step = even_block(std::ssize(rows_), most_call_rows, matrix_.tile.rows);
    for (int64_t row = 0; row < std::ssize(rows_); row += sum.row_count) {
      Lookahead& ahead = ahead_[ahead_[0].runs > 0 ? 0 : 1];
      ahead.pace = divide_up(lines_per_tile_, max(sum.pair_count, 1));
      sum.lookahead = ahead.runs > 0 ? &ahead : nullptr;
      sum.rows = &rows_[row];
      const int64_t left = std::ssize(rows_) - row;
      sum.row_count = &ahead == ahead_ && left >= step + step / 2 ? step : left;
      kernel_(sum);
    }
  }

  const Convolution& convolution_;
  const DirectGradientPlan& plan_;
  const GradientTask& task_;
  const WeightBlock& block_;
  const MatrixKernels& matrix_;
  Arithmetic arithmetic_;
  Packer packer_;
  PairKernels::Kernel kernel_;
  /// The channels of `src` and of `dst`.
  Range inputs_;
  Range outputs_;
  SourcePlanes planes_;
  /// `dst` is staged as `panels_` panels for each group, of `width_` outputs and `panel_` words.
  int64_t width_;
  int64_t panels_;
  int64_t panel_;
  /// The outputs that stay in L2 together.
  int64_t span_;
  detail::Scratch scratch_;
  Word* a_;
  Word* b_;
  PairOffsets* pairs_;
  std::span<RowOffsets> rows_;
  Lookahead ahead_[2];
  int64_t lines_per_tile_ = 0;
};

}  // namespace

void sum_weight_gradient_directly(const Convolution& given, const WeightGradient& gradient, const Context& context) {
  const Convolution convolution = with_long_rows(given);
  const DirectGradientPlan plan(convolution);
  share_weight_gradient(convolution, gradient, {plan.blocks.count(), plan.chunks, plan.largest_block(convolution)},
                        context, [&](const GradientTask& task) { GradientWalk(convolution, plan, task).run(); });
}

}  // namespace tenon::cpu
