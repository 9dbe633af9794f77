#include "cpu/convolution/weight_gradient.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/threads.hpp"
#include "cpu/copy.hpp"
#include "cpu/kernels.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {
namespace {

constexpr int64_t most_chunks = 64;
// The copies of the weights take at most this many words. Larger weights have blocks enough for 64 threads.
constexpr int64_t most_copied_words = 1024 * 1024;
// A fold takes this many words through all the copies at a time, so that they stay in L1.
constexpr int64_t fold_words = 2048;

WeightBlock all_weights(const Convolution& convolution) {
  return {{0, convolution.groups}, {0, convolution.inputs}, {0, convolution.outputs}, convolution.all_taps()};
}

/// One dimension, in nearly equal parts that start at multiples of `unit`.
struct Cut {
  /// The fewest parts of at most `most`, which is the whole or at least a unit.
  static Cut at_most(int64_t size, int64_t unit, int64_t most) {
    return {size, unit, most >= size ? 1 : divide_up(divide_up(size, unit), most / unit)};
  }

  int64_t units() const { return divide_up(size, unit); }
  Range operator[](int64_t part) const {
    const auto start_of = [&](int64_t i) { return min(size, (units() / parts * i + min(i, units() % parts)) * unit); };
    return {start_of(part), start_of(part + 1) - start_of(part)};
  }

  int64_t size;
  int64_t unit;
  int64_t parts;
};

/// The weights, in blocks that come out even among the threads.
class WeightBlocks {
 public:
  WeightBlocks(const Convolution& convolution, const GradientCuts& cuts, int threads)
      : groups_(Cut::at_most(convolution.groups, 1, cuts.most.groups.size)),
        inputs_(Cut::at_most(convolution.inputs, min(kernels().matrix.lanes, cuts.most.inputs.size),
                             cuts.most.inputs.size)),
        outputs_(Cut::at_most(convolution.outputs, kernels().matrix.tile.columns, cuts.most.outputs.size)),
        all_taps_(convolution.all_taps()),
        most_taps_(cuts.most.taps) {
    for (Cut* cut = next_cut(); cut != nullptr && !is_even(cuts.chunks * count(), threads); cut = next_cut()) {
      ++cut->parts;
    }
  }

  int64_t count() const {
    int64_t count = groups_.parts * inputs_.parts * outputs_.parts;
    for (int axis = 0; axis < image_axes; ++axis) count *= tap_parts(axis);
    return count;
  }

  WeightBlock operator[](int64_t index) const {
    const auto next = [&](int64_t parts) { return std::exchange(index, index / parts) % parts; };
    WeightBlock block;
    for (int axis = 0; axis < image_axes; ++axis) {
      block.taps[axis] = all_taps_[axis].part(next(tap_parts(axis)) * most_taps_[axis].size, most_taps_[axis].size);
    }
    block.inputs = inputs_[next(inputs_.parts)];
    block.outputs = outputs_[next(outputs_.parts)];
    block.groups = groups_[index];
    return block;
  }

 private:
  /// Whether the threads idle for at most an eighth of the time.
  static bool is_even(int64_t tasks, int threads) { return 8 * tasks >= 7 * round_up(tasks, threads); }

  int64_t tap_parts(int axis) const { return divide_up(all_taps_[axis].size, most_taps_[axis].size); }

  /// The groups share no pixels. After them, a square block stages the fewest.
  Cut* next_cut() {
    const auto width = [](const Cut& cut) { return cut.parts < cut.units() ? cut[0].size : 0; };
    if (width(groups_) > 0) return &groups_;
    Cut& wider = width(inputs_) > width(outputs_) ? inputs_ : outputs_;
    return width(wider) > 0 ? &wider : nullptr;
  }

  Cut groups_;
  Cut inputs_;
  Cut outputs_;
  Box all_taps_;
  Box most_taps_;
};

/// Dense sums for `block`, with the outputs innermost.
Filters sums_for(const WeightBlock& block, Word* data) {
  Filters sums = {.data = data, .output = 1, .input = block.outputs.size};
  for (int axis = image_axes - 1; axis >= 0; sums.input *= block.taps[axis--].size) sums.tap[axis] = sums.input;
  sums.group = sums.input * block.inputs.size;
  return sums;
}

Filters from_corner(Filters filters, const WeightBlock& block) {
  int64_t offset =
      block.groups.begin * filters.group + block.inputs.begin * filters.input + block.outputs.begin * filters.output;
  for (int axis = 0; axis < image_axes; ++axis) offset += block.taps[axis].begin * filters.tap[axis];
  filters.data = advance(filters.data, offset * size_of(filters.type));
  return filters;
}

/// `filters` starts at the corner of `block`.
View view_of(const Filters& filters, const WeightBlock& block) {
  Dims shape = {block.groups.size, block.outputs.size, block.inputs.size};
  Dims strides = {filters.group, filters.output, filters.input};
  for (int axis = 0; axis < image_axes; ++axis) {
    shape.push_back(block.taps[axis].size);
    strides.push_back(filters.tap[axis]);
  }
  return {filters.data, Layout(filters.type, shape, strides)};
}

/// Adds each later copy of `size` words to the first, in order.
void fold(Word* copies, int64_t count, int64_t size, const Context& context) {
  if (count == 1) return;
  const int threads = threads_for(context, nanoseconds_to_move(count * size * word_bytes));
  parallel_for(threads, divide_up(size, fold_words), [&](int64_t begin, int64_t end) {
    for (int64_t piece = begin; piece < end; ++piece) {
      const Range words = Range{0, size}.part(piece * fold_words, fold_words);
      for (int64_t copy = 1; copy < count; ++copy) {
        kernels().matrix.add_floats(1, words.size, {copies + copy * size + words.begin, 0, 1},
                                    {copies + words.begin, 0, 1});
      }
    }
  });
}

/// With a single chunk, each block goes straight to the weights.
void sum_into(const Filters& weights, GradientTask task, FunctionRef<void(const GradientTask&)> sum) {
  task.weights = from_corner(weights, task.block);
  if (weights.type == Type::f32 && weights.output == 1) return sum(task);
  const View result = view_of(task.weights, task.block);
  const Context alone = {.max_threads = 1};
  detail::Scratch scratch;
  task.weights = sums_for(task.block, scratch.take<Word>(task.block.count()));
  if (task.accumulate) copy(result, view_of(task.weights, task.block), alone);
  sum(task);
  copy(view_of(task.weights, task.block), result, alone);
}

}  // namespace

View view_of_weights(const Convolution& convolution) { return view_of(convolution.weights, all_weights(convolution)); }

int64_t chunks_for(const Convolution& convolution, int64_t least_pixels) {
  const int64_t chunks =
      min(convolution.all_writes().count() / least_pixels, most_copied_words / all_weights(convolution).count());
  return static_cast<int64_t>(std::bit_floor<uint64_t>(std::clamp<int64_t>(chunks, 1, most_chunks)));
}

void share_weight_gradient(const Convolution& convolution, const WeightGradient& gradient, const GradientCuts& cuts,
                           const Context& context, FunctionRef<void(const GradientTask&)> sum) {
  const WeightBlock all = all_weights(convolution);
  const int64_t chunks = min(cuts.chunks, cuts.blocks);
  const int64_t channels = gradient.bias.data == nullptr ? 0 : convolution.groups * convolution.outputs;
  const int64_t copy_words = chunks > 1 ? all.count() : 0;
  detail::Scratch scratch;
  Word* const copies = scratch.take<Word>(chunks * copy_words);
  Word* const biases = scratch.take<Word>(chunks * channels);
  const auto first_copy = [&] { return view_of(sums_for(all, copies), all); };
  const auto bias = [&] { return View(gradient.bias.data, {gradient.bias.type, {channels}, {gradient.bias.channel}}); };
  const auto first_bias = [&] { return View(biases, {Type::f32, {channels}}); };

  std::fill_n(biases, chunks * channels, 0);
  if (gradient.accumulate && channels > 0) copy(bias(), first_bias(), context);
  if (gradient.accumulate && chunks > 1) copy(view_of_weights(convolution), first_copy(), context);

  const double vectors = static_cast<double>(convolution.all_writes().count() + 8) * static_cast<double>(all.count()) /
                         static_cast<double>(kernels().matrix.lanes);
  const int threads = threads_for(context, static_cast<int64_t>(std::min(vectors / 4, 0x1p62)));
  const WeightBlocks blocks(convolution, {cuts.blocks, chunks, cuts.most}, threads);
  const Cut pixel_blocks = {cuts.blocks, 1, chunks};
  parallel_for(threads, chunks * blocks.count(), [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      const int64_t chunk = index / blocks.count();
      const WeightBlock block = blocks[index % blocks.count()];
      GradientTask task = {block, pixel_blocks[chunk], {}, gradient.accumulate && chunk == 0, nullptr};
      const auto is_first = [](const Range& range) { return range.begin == 0; };
      if (channels > 0 && is_first(block.inputs) && std::ranges::all_of(block.taps.values, is_first)) {
        task.bias = biases + chunk * channels + block.channels(block.outputs, convolution.outputs).begin;
      }
      if (chunks > 1) task.weights = from_corner(sums_for(all, copies + chunk * copy_words), block);
      chunks > 1 ? sum(task) : sum_into(convolution.weights, task, sum);
    }
  });

  if (chunks > 1) {
    fold(copies, chunks, copy_words, context);
    copy(first_copy(), view_of_weights(convolution), context);
  }
  if (channels > 0) {
    fold(biases, chunks, channels, context);
    copy(first_bias(), bias(), context);
  }
}

}  // namespace tenon::cpu
