// Takes a block of pixels at a time past the weights, which go through L2 in blocks.

#include "cpu/convolution/direct.hpp"

#include <algorithm>
#include <optional>

#include "core/threads.hpp"
#include "cpu/convolution/direct_plan.hpp"
#include "cpu/kernels.hpp"

namespace tenon::cpu {
namespace {

// A thread keeps the weights that it has packed for its next blocks of pixels, up to this many words.
constexpr int64_t most_kept_words = 2560 * 1024;

// More lines for each turn of the kernel would stall it.
constexpr int64_t most_pace = 8;

/// A block of weights, and its place in a thread's walk.
struct Turn {
  FilterBlock weights;
  int64_t span_begin;  ///< The first of the outputs whose sums wait together.
  bool first;          ///< Whether it starts its sums.
  bool last;
  Word* packed = nullptr;
  Word* tap_terms = nullptr;

  bool starts_chunk() const { return weights.outputs.begin == span_begin; }
  bool starts_taps() const { return weights.inputs.begin == 0; }
};

/// One thread's part: some blocks of pixels, by a range of the panels of all groups.
class DirectWalk {
 public:
  DirectWalk(const Convolution& convolution, const ConvolutionResult& result, const ChannelZeroPoints& zero_points,
             const DirectPlan& plan, const Box& largest, Range panels, bool several_blocks)
      : convolution_(convolution),
        result_(result),
        plan_(plan),
        kernel_(kernels().pairs.multiply_pairs(plan.arithmetic.format)),
        width_(kernels().matrix.tile.columns),
        filters_(convolution.weights, plan.arithmetic, plan.chunk_words, plan.chunk_taps),
        classes_(convolution, largest, plan.chunk_taps, scratch_) {
    const bool corrected = ZeroPointTerms::needed(convolution, plan.arithmetic, zero_points);
    list_turns(panels);
    keep_weights(several_blocks || corrected);
    if (!plan.reads_in_place) {
      staged_ = scratch_.take<Word>(plan.window(convolution, largest) * plan.staged_pixel + line_words);
    }
    if (corrected) {
      const FilterBlock most = {0, {0, plan.block_outputs}, {}, plan.chunk_taps};
      zero_points_.emplace(convolution, plan.arithmetic, zero_points, filters_, most, largest.count(), scratch_);
      sum_tap_terms();
    }
    place_sums(largest.count());
  }

  /// `next_block` may be empty.
  void run(const Box& block, const Box& next_block) {
    for (const Turn& turn : turns_) {
      if (turn.starts_chunk()) read_chunk(block, turn);
      multiply(block, turn, next_block);
      if (turn.last && !converts_ && !(sums_in_place_ && result_.is_plain())) {
        result_.finish(block, {first_channel(turn), turn.weights.outputs.size}, sums_of(block, turn));
      }
    }
    has_packed_ = keeps_;
  }

 private:
  template <class Visit>
  void for_each_turn(Range panels, Visit visit) const {
    const int64_t per_group = divide_up(convolution_.outputs, width_);
    for (int64_t panel = panels.begin, end = panels.begin + panels.size; panel < end;) {
      const int64_t in_group = panel % per_group;
      const int64_t count = min(min(end - panel, per_group - in_group), plan_.span_outputs / width_);
      for_each_turn(panel / per_group, Range{0, convolution_.outputs}.part(in_group * width_, count * width_), visit);
      panel += count;
    }
  }

  template <class Visit>
  void for_each_turn(int64_t group, Range span, Visit visit) const {
    const Box all_taps = convolution_.all_taps();
    const int64_t chunk_inputs = plan_.chunk_words * plan_.arithmetic.group();
    Box chunks;
    for (int axis = 0; axis < image_axes; ++axis) {
      chunks[axis] = {0, divide_up(all_taps[axis].size, plan_.chunk_taps[axis].size)};
    }
    int64_t done = 0;
    for_each_pixel(chunks, [&](const Box& chunk) {
      Box taps;
      for (int axis = 0; axis < image_axes; ++axis) {
        taps[axis] = all_taps[axis].part(chunk[axis].begin * plan_.chunk_taps[axis].size, plan_.chunk_taps[axis].size);
      }
      ++done;
      for (int64_t input = 0; input < convolution_.inputs; input += chunk_inputs) {
        const Range inputs = Range{0, convolution_.inputs}.part(input, chunk_inputs);
        const bool last = done == chunks.count() && input + chunk_inputs >= convolution_.inputs;
        for (int64_t output = 0; output < span.size; output += plan_.block_outputs) {
          visit(Turn{{group, span.part(output, plan_.block_outputs), inputs, taps},
                     span.begin,
                     done == 1 && input == 0,
                     last});
        }
      }
    });
  }

  void list_turns(Range panels) {
    std::size_t count = 0;
    for_each_turn(panels, [&](const Turn& /*turn*/) { ++count; });
    turns_ = {scratch_.take<Turn>(static_cast<int64_t>(count)), count};
    Turn* next = turns_.data();
    for_each_turn(panels, [&](const Turn& turn) { *next++ = turn; });
  }

  /// Gives each turn room for its packed weights: its own if they are `reused` and all fit.
  void keep_weights(bool reused) {
    if (filters_.in_place()) return;
    int64_t words = 0;
    for (const Turn& turn : turns_) words += filters_.room(turn.weights.outputs.size);
    keeps_ = reused && words <= most_kept_words;
    Word* room = scratch_.take<Word>(keeps_ ? words : filters_.room(min(plan_.block_outputs, convolution_.outputs)));
    for (Turn& turn : turns_) {
      turn.packed = room;
      if (keeps_) room += filters_.room(turn.weights.outputs.size);
    }
  }

  /// Sums go straight to `dst` if they can. Otherwise they wait in scratch.
  void place_sums(int64_t pixels) {
    const bool contiguous = convolution_.dst.channel == 1 || convolution_.outputs == 1;
    const bool one_turn = turns_[0].last;
    converts_ = contiguous && one_turn && result_.is_converted_from(plan_.arithmetic.format) && !needs_row_sums();
    sums_in_place_ = converts_ || (contiguous && result_.fits_in_place());
    if (sums_in_place_) return;
    sums_pixel_ = spread_stride(min(convolution_.outputs, one_turn ? plan_.block_outputs : plan_.span_outputs));
    sums_ = scratch_.take<Word>(pixels * sums_pixel_);
  }

  bool needs_row_sums() const { return zero_points_ && zero_points_->needs_row_sums(); }

  const std::byte* panels_of(const Turn& turn) const {
    if (filters_.in_place()) return static_cast<const std::byte*>(filters_.source(turn.weights));
    if (!has_packed_) filters_.pack(turn.weights, turn.packed);
    return reinterpret_cast<const std::byte*>(turn.packed);
  }

  /// The turns that start some taps get those taps' terms over all the inputs.
  void sum_tap_terms() {
    int64_t words = 0;
    for (const Turn& turn : turns_) words += turn.starts_taps() ? ZeroPointTerms::room(turn.weights) : 0;
    Word* room = scratch_.take<Word>(words);
    std::fill_n(room, words, 0);
    Word* chunk = room;
    Word* next = room;
    for (Turn& turn : turns_) {
      if (turn.starts_chunk()) next = chunk = turn.starts_taps() ? next : chunk;
      turn.tap_terms = next;
      next += ZeroPointTerms::room(turn.weights);
      zero_points_->add_tap_terms(turn.weights, panels_of(turn), turn.tap_terms);
    }
    has_packed_ = keeps_;
  }

  int64_t first_channel(const Turn& turn) const {
    return turn.weights.group * convolution_.outputs + turn.weights.outputs.begin;
  }

  Range channels_read(const Turn& turn) const {
    return {turn.weights.group * convolution_.inputs + turn.weights.inputs.begin, turn.weights.inputs.size};
  }

  Image sums_of(const Box& block, const Turn& turn) const {
    const Type type = plan_.arithmetic.integer() ? Type::i32 : Type::f32;
    if (sums_in_place_)
      return {convolution_.dst.from(block, first_channel(turn)).data, convolution_.dst.along, 1, type};
    const int64_t waiting = turn.first && turn.last ? 0 : turn.weights.outputs.begin - turn.span_begin;
    return channels_last(sums_ + waiting, type, block, sums_pixel_);
  }

  /// Finds or stages the pixels that a chunk reads, and sorts the block by their taps.
  void read_chunk(const Box& block, const Turn& turn) {
    const FilterBlock& weights = turn.weights;
    const Box window = window_of(convolution_, block, weights.taps);
    Image a = convolution_.src;
    if (window.count() > 0) a = a.from(window, channels_read(turn).begin);
    if (!plan_.reads_in_place) a = stage(a, window, weights.inputs.size);
    a_ = static_cast<const std::byte*>(a.data);

    const bool has_one_box = plan_.chunk_taps.count() == convolution_.taps();
    if (has_one_box ? &turn != turns_.data() : !turn.starts_taps()) return;
    const bool whole_taps = weights.inputs.size == convolution_.inputs;
    OperandStrides strides = {a.along, filters_.tap(), sums_of(block, turn).along,
                              whole_taps ? plan_.chunk_words * word_bytes : 0, plan_.chunk_words * width_ * word_bytes};
    for (int64_t& stride : strides.a.values) stride *= size_of(a.type);
    sorted_ = classes_.sort(block, weights.taps, window, strides);
  }

  Image stage(const Image& from, const Box& window, int64_t inputs) const {
    const Image images[] = {from, channels_last(staged_, Type::i32, window, plan_.staged_pixel)};
    const Image& to = images[1];
    if (window.count() == 0) return to;
    const Packer packer(plan_.arithmetic, plan_.arithmetic.a_type, kernels().matrix);
    const PixelRuns runs = runs_of(window, images, 2, true);
    for_each_pixel(runs.starts, [&](const Box& at) {
      packer.pack(runs.length, inputs,
                  {from.from(at, 0).data, from.along[runs.axis], inputs == 1 ? 1 : from.channel, from.type},
                  {static_cast<Word*>(to.from(at, 0).data), plan_.staged_pixel, 1});
    });
    return to;
  }

  /// Has the kernel fetch, evenly over a turn, what is about to be missed.
  void look_ahead(Lookahead (&ahead)[3], const Box& block, const Turn& turn, const Box& next_block) const {
    const bool wraps = &turn == &turns_.back();
    const Turn& next = wraps ? turns_.front() : (&turn)[1];
    if (turn.last && !sums_in_place_) {
      ahead[0] = lookahead_to(convolution_.dst, block, {first_channel(turn), turn.weights.outputs.size});
    }
    if (next.starts_chunk()) {
      const Box window = window_of(convolution_, wraps ? next_block : block, next.weights.taps);
      ahead[1] = lookahead_to(convolution_.src, window, channels_read(next));
    }
    if (turns_.size() > 1) {
      ahead[2] = has_packed_ ? lookahead_for({next.packed, 0, 1}, 1, filters_.room(next.weights.outputs.size))
                             : filters_.lookahead(next.weights);
    }
    const TileShape& tile = kernels().matrix.tile;
    const int64_t words = plan_.arithmetic.words(turn.weights.inputs.size);
    int64_t loops = 0;
    for (const PixelClass& pixels : sorted_) {
      loops += std::ssize(pixels.pairs) * (pixels.joined * words / tile.depth) *
               divide_up(std::ssize(pixels.rows), tile.rows);
    }
    const int64_t lines = ahead[0].pace + ahead[1].pace + ahead[2].pace;
    const int64_t pace = divide_up(lines, max(loops * divide_up(turn.weights.outputs.size, width_), 1));
    for (Lookahead& each : ahead) each.pace = min(pace, most_pace);
  }

  void multiply(const Box& block, const Turn& turn, const Box& next_block) const {
    const FilterBlock& weights = turn.weights;
    const Word* const start =
        turn.first && result_.start() != nullptr ? result_.start() + first_channel(turn) : nullptr;
    const bool corrects = zero_points_ && turn.starts_taps();
    Lookahead ahead[3];
    look_ahead(ahead, block, turn, next_block);
    PairSum sum = {.columns = weights.outputs.size,
                   .a = a_,
                   .a_step = word_bytes,
                   .b = panels_of(turn),
                   .b_step = width_ * word_bytes,
                   .b_panel = filters_.panel(),
                   .c = static_cast<Word*>(sums_of(block, turn).data),
                   .accumulate = !turn.first,
                   .converts = converts_,
                   .last_bias = result_.last_bias() != nullptr ? result_.last_bias() + first_channel(turn) : nullptr,
                   .lookahead = ahead,
                   .last_lookahead = ahead + 2};
    for (const PixelClass& pixels : sorted_) {
      if (pixels.pairs.empty() && !turn.first) continue;
      sum.rows = pixels.rows.data();
      sum.row_count = std::ssize(pixels.rows);
      sum.pairs = pixels.pairs.data();
      sum.pair_count = std::ssize(pixels.pairs);
      sum.depth = pixels.joined * plan_.arithmetic.words(weights.inputs.size);
      sum.start = corrects ? zero_points_->start_of(pixels, weights, turn.tap_terms, start) : start;
      kernel_(sum);
      if (needs_row_sums()) zero_points_->subtract_row_sums(sum, weights);
    }
  }

  const Convolution& convolution_;
  const ConvolutionResult& result_;
  const DirectPlan& plan_;
  PairKernels::Kernel kernel_;
  int64_t width_;
  detail::Scratch scratch_;
  FilterPanels filters_;
  PixelClasses classes_;
  std::optional<ZeroPointTerms> zero_points_;
  std::span<Turn> turns_;
  bool keeps_ = false;
  bool has_packed_ = false;
  Word* staged_ = nullptr;
  bool sums_in_place_ = false;
  bool converts_ = false;  ///< Whether the kernel gives them the type of `dst`.
  Word* sums_ = nullptr;
  int64_t sums_pixel_ = 0;
  // Of the current chunk.
  const std::byte* a_ = nullptr;
  std::span<const PixelClass> sorted_;
};

}  // namespace

void convolve_directly(const Convolution& convolution, const ConvolutionResult& result,
                       const ChannelZeroPoints& zero_points, const Context& context) {
  const DirectPlan plan(convolution, context);
  const PixelBlocks blocks(convolution.all_writes(), plan.most_pixels, plan.shares.down);
  const int64_t panels = convolution.groups * divide_up(convolution.outputs, kernels().matrix.tile.columns);
  const ShareGrid& shares = plan.shares;
  parallel_for(static_cast<int>(shares.count()), shares.count(), [&](int64_t begin, int64_t end) {
    for (int64_t share = begin; share < end; ++share) {
      const Range own = shares.blocks(share, blocks.count());
      if (own.size == 0) continue;
      DirectWalk walk(convolution, result, zero_points, plan, blocks.largest(), shares.panels(share, panels),
                      own.size > 1);
      for (int64_t i = 0; i < own.size; ++i)
        walk.run(blocks[own.begin + i], i + 1 < own.size ? blocks[own.begin + i + 1] : Box{});
    }
  });
}

}  // namespace tenon::cpu
