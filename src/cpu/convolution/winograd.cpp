// Takes a block of tiles at a time: transforms its inputs, multiplies at each point, and transforms the sums.

#include "cpu/convolution/winograd.hpp"

#include <optional>
#include <span>
#include <utility>

#include "core/threads.hpp"
#include "cpu/convolution/winograd_filters.hpp"
#include "cpu/convolution/winograd_images.hpp"
#include "cpu/kernels.hpp"
#include "cpu/kernels/matrix_pairs.hpp"

namespace tenon::cpu {
namespace {

/// Lists the tiles of a block that need each point. Along an axis, a tile whose first or last output falls outside the
/// image does without its first or last point, so images of 7 or 14 pixels waste little.
class NeededTiles {
 public:
  NeededTiles(const Convolution& convolution, const WinogradPlan& plan, int64_t most, detail::Scratch& scratch)
      : all_(convolution.all_writes()), plan_(plan), most_(most), rows_(scratch.take<RowOffsets>(9 * most)) {}

  /// `step` leads from one tile of `block` to the next.
  void list(const Box& block, RowOffsets step) {
    const Box pixels = plan_.writes(block);
    const auto needing = [&](int axis, int place) {
      const bool lacks_first = place == first && pixels[axis].begin < 0;
      const bool lacks_last = place == last && pixels[axis].begin + pixels[axis].size > all_[axis].size;
      return Range{lacks_first ? 1 : 0, block[axis].size - (lacks_first || lacks_last ? 1 : 0)};
    };
    for (int kind = 0; kind < 9; ++kind) {
      const Range rows = needing(row_axis, kind / 3);
      const Range columns = needing(column_axis, kind % 3);
      RowOffsets* const begin = rows_ + kind * most_;
      RowOffsets* end = begin;
      for (int64_t image = 0; image < block[0].size * block[1].size; ++image) {
        for (int64_t row = rows.begin; row < rows.begin + rows.size; ++row) {
          const int64_t start = (image * block[row_axis].size + row) * block[column_axis].size + columns.begin;
          for (int64_t tile = start; tile < start + columns.size; ++tile) *end++ = {tile * step.a, tile * step.c};
        }
      }
      lists_[kind / 3][kind % 3] = {begin, end};
    }
  }

  std::span<const RowOffsets> at(int64_t row, int64_t column) const { return lists_[place_of(row)][place_of(column)]; }

 private:
  enum Place { first, inner, last };

  Place place_of(int64_t point) const { return point == 0 ? first : point <= plan_.tile ? inner : last; }

  Box all_;
  const WinogradPlan& plan_;
  int64_t most_;
  RowOffsets* rows_;
  std::span<const RowOffsets> lists_[3][3];
};

/// Memory for the products of a turn to fetch, evenly.
class FetchQueue {
 public:
  void add(const Lookahead& ahead) {
    if (ahead.runs <= 0 || count_ == capacity) return;
    lines_ += ahead.pace;
    queue_[count_++] = ahead;
  }

  void add(const ImagePart& part) {
    if (part.pixels.count() == 0) return;
    const Image corner = part.image.from(part.pixels, part.channels.begin);
    const PixelRuns runs = runs_of(part.pixels, &corner, 1, true);
    for_each_pixel(runs.starts, [&](const Box& at) {
      add(lookahead_for({corner.from(at, 0).data, corner.along[runs.axis], corner.channel, corner.type}, runs.length,
                        part.channels.size));
    });
  }

  /// Spreads it over this many turns of a kernel.
  void pace(int64_t turns) {
    for (Lookahead& ahead : std::span(queue_, count_)) ahead.pace = divide_up(lines_, turns);
  }

  /// Both are null when all is fetched.
  Lookahead* first() {
    while (done_ < count_ && queue_[done_].runs <= 0) ++done_;
    return done_ < count_ ? queue_ + done_ : nullptr;
  }
  Lookahead* last() { return done_ < count_ ? queue_ + count_ - 1 : nullptr; }

 private:
  static constexpr int capacity = 16;

  Lookahead queue_[capacity];
  int count_ = 0;
  int done_ = 0;
  int64_t lines_ = 0;
};

/// A piece, and its place in a thread's walk.
struct Turn : WinogradPiece {
  bool starts_block;
  bool first_span;  ///< Whether it transforms its inputs, which later spans reuse.
};

/// One thread's part: some blocks of tiles, by a range of the panels of all groups.
class WinogradWalk {
 public:
  WinogradWalk(const Convolution& convolution, const WinogradPlan& plan, const ConvolutionResult& result,
               const SharedFilters& shared, const Box& largest)
      : convolution_(convolution),
        plan_(plan),
        shared_(shared),
        matrix_(kernels().matrix),
        kernel_(kernels().pairs.multiply_pairs(WordFormat::f32)),
        needed_(convolution, plan, largest.count(), scratch_),
        filters_(convolution, plan, scratch_),
        inputs_(convolution, plan, largest, scratch_),
        outputs_(convolution, plan, result, filters_.panels(), largest, scratch_) {
    take_points(round_up(largest.count(), plan.bundle > 1 ? bundle_tiles : 1));
    if (plan.shares_filters) return;
    own_ = {nullptr, spread_stride(plan.chunk_inputs * plan.span_outputs), plan.chunk_inputs * matrix_.tile.columns};
    own_.data = scratch_.take<float>(plan.points * own_.point);
  }

  /// Each turn waits for the next, whose memory it fetches.
  void add(const Box& block, Range panels) {
    const int64_t width = matrix_.tile.columns;
    const int64_t per_group = divide_up(convolution_.outputs, width);
    bool starts_block = true;
    for (int64_t panel = panels.begin, end = panels.begin + panels.size; panel < end;) {
      const int64_t count = min(end - panel, per_group - panel % per_group);
      const int64_t groups = min(plan_.bundle, end - panel);
      const Range outputs = Range{0, convolution_.outputs}.part(panel % per_group * width, count * width);
      for (int64_t output = 0; output < outputs.size; output += plan_.span_outputs) {
        for (int64_t input = 0; input < convolution_.inputs; input += plan_.chunk_inputs) {
          const FilterBlock weights = {panel / per_group, outputs.part(output, plan_.span_outputs),
                                       Range{0, convolution_.inputs}.part(input, plan_.chunk_inputs),
                                       convolution_.all_taps()};
          const Turn turn = {{block, weights, groups}, std::exchange(starts_block, false), output == 0};
          if (waiting_) run(*waiting_, &turn);
          waiting_ = turn;
        }
      }
      panel += groups * count;
    }
  }

  void finish() {
    if (waiting_) run(*waiting_, nullptr);
  }

 private:
  void take_points(int64_t tiles) {
    const int64_t depth = round_up(plan_.bundle * plan_.chunk_inputs, matrix_.lanes);
    const int64_t chunks = divide_up(convolution_.inputs, plan_.chunk_inputs);
    const int64_t span = plan_.bundle * plan_.span_outputs;
    if (chunks == 1 && convolution_.outputs <= span) {
      // Each point is read once, so its sums can take the place of the point before it, which is still in the cache.
      const int64_t point = spread_stride(tiles * max(depth, span));
      sums_ = {scratch_.take<float>((plan_.points + 1) * point), point, span};
      points_ = {sums_.at(1, 0), point, depth};
      return;
    }
    points_ = {nullptr, spread_stride(tiles * depth), depth};
    points_.data = scratch_.take<float>(chunks * plan_.points * points_.row);
    sums_ = {nullptr, spread_stride(tiles * span), span};
    sums_.data = scratch_.take<float>(plan_.points * sums_.row);
  }

  void run(const Turn& turn, const Turn* next) {
    const FilterBlock& weights = turn.weights;
    const Matrix<float> a = points_.from(weights.inputs.begin / plan_.chunk_inputs * plan_.points, 0);
    const PointPanels b = plan_.shares_filters ? shared_.at(weights) : own_;
    const bool last = weights.inputs.begin + weights.inputs.size == convolution_.inputs;
    if (turn.starts_block) needed_.list(turn.block, {points_.column * word_bytes, sums_.column});
    if (turn.first_span) inputs_.transform(turn, a);
    if (!plan_.shares_filters) filters_.transform(weights, b);

    FetchQueue queue;
    if (next != nullptr && !plan_.shares_filters) queue.add(filters_.panels().lookahead(next->weights));
    if (next != nullptr && next->first_span) queue.add(inputs_.part(*next));
    if (last) queue.add(outputs_.part(turn));
    plan_.bundle > 1 ? multiply_bundle(turn, a, b, queue) : multiply(turn, a, b, queue);
    if (last) outputs_.write(turn, sums_);
  }

  void multiply(const Turn& turn, Matrix<float> a, PointPanels b, FetchQueue& queue) const {
    const PairOffsets only_pair = {};
    PairSum sum = {.pairs = &only_pair,
                   .pair_count = 1,
                   .depth = turn.weights.inputs.size,
                   .columns = round_up(turn.weights.outputs.size, matrix_.lanes),
                   .a_step = word_bytes,
                   .b_step = matrix_.tile.columns * word_bytes,
                   .b_panel = b.panel * word_bytes,
                   .accumulate = turn.weights.inputs.begin > 0};
    const int64_t tiles =
        divide_up(turn.block.count(), matrix_.tile.rows) * divide_up(sum.columns, matrix_.tile.columns);
    queue.pace(plan_.points * tiles * divide_up(sum.depth, matrix_.tile.depth));
    for (int64_t row = 0, point = 0; row < plan_.tile + 2; ++row) {
      for (int64_t column = 0; column < plan_.tile + 2; ++column, ++point) {
        const std::span<const RowOffsets> rows = needed_.at(row, column);
        if (rows.empty()) continue;
        sum.rows = rows.data();
        sum.row_count = std::ssize(rows);
        sum.a = reinterpret_cast<const std::byte*>(a.at(point, 0));
        sum.b = reinterpret_cast<const std::byte*>(b.data + point * b.point);
        sum.c = reinterpret_cast<Word*>(sums_.at(point, 0));
        sum.lookahead = queue.first();
        sum.last_lookahead = queue.last();
        kernel_(sum);
      }
    }
  }

  void multiply_bundle(const Turn& turn, Matrix<float> a, PointPanels b, FetchQueue& queue) const {
    const int64_t tiles = turn.block.count();
    queue.pace(plan_.points * turn.groups * divide_up(tiles, bundle_tiles));
    for (int64_t point = 0; point < plan_.points; ++point) {
      kernels().winograd.multiply_bundle({tiles, turn.groups, convolution_.inputs, convolution_.outputs, a.at(point, 0),
                                          a.column, b.data + point * b.point, matrix_.tile.columns,
                                          plan_.points * b.point, sums_.at(point, 0), sums_.column, queue.first()});
    }
  }

  const Convolution& convolution_;
  const WinogradPlan& plan_;
  const SharedFilters& shared_;
  const MatrixKernels& matrix_;
  PairKernels::Kernel kernel_;
  detail::Scratch scratch_;
  NeededTiles needed_;
  WinogradFilters filters_;
  WinogradInputs inputs_;
  WinogradOutputs outputs_;
  Matrix<float> points_;
  Matrix<float> sums_;
  PointPanels own_ = {};
  std::optional<Turn> waiting_;
};

}  // namespace

void convolve_by_winograd(const Convolution& convolution, int64_t tile, const ConvolutionResult& result,
                          const Context& context) {
  const WinogradPlan plan(convolution, tile, context);
  const PixelBlocks blocks(plan.tiles, plan.most_tiles, plan.shares.down);
  detail::Scratch scratch;
  const SharedFilters shared(convolution, plan, scratch);
  const int64_t panels = convolution.groups * divide_up(convolution.outputs, kernels().matrix.tile.columns);
  const ShareGrid& shares = plan.shares;
  parallel_for(static_cast<int>(shares.count()), shares.count(), [&](int64_t begin, int64_t end) {
    WinogradWalk walk(convolution, plan, result, shared, blocks.largest());
    for (int64_t share = begin; share < end; ++share) {
      const Range own = shares.blocks(share, blocks.count());
      for (int64_t i = 0; i < own.size; ++i) {
        walk.add(blocks[own.begin + i], shares.panels(share, panels));
      }
    }
    walk.finish();
  });
}

}  // namespace tenon::cpu
