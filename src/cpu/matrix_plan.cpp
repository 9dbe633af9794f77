#include "cpu/matrix_plan.hpp"

#include <algorithm>
#include <bit>

#include "cpu/kernels.hpp"
#include "cpu/matrix_batch.hpp"
#include "cpu/matrix_costs.hpp"
#include "cpu/matrix_zero_points.hpp"

namespace tenon::cpu {
namespace {

// The resident block, in words: half of a 1 MiB L2.
constexpr int64_t resident_words = 128 * 1024;
// A streamed block: whole tiles and whole transposed squares on every target, and whole cache lines.
constexpr int64_t streamed_rows = 48;
constexpr int64_t streamed_columns = 64;
// A thin one takes several of those, up to this many words or sums, to outweigh the cost of starting it.
constexpr int64_t streamed_words = 24 * 1024;
// The depth of a block, where nothing asks for less: deep enough to hide the update of `c`.
constexpr int64_t tile_depth = 512;
constexpr int64_t dot_depth = 1024;
// Where the streamed `a` is transposed: a shallower resident block is wider, so `a` is packed fewer times.
constexpr int64_t transposed_depth = 256;
// A single strip of tiles, which runs at the speed of memory.
constexpr int64_t few_rows = 6;
// Against this few rows the dot form reads `b` fast enough for the hardware's prefetcher to keep its streams.
constexpr int64_t unfetched_dot_rows = 8;
// A thinner resident block is no longer, which bounds the part of `c` or of the streamed operand beside it in L2.
constexpr int64_t least_resident_side = 128;

/// How a large `b` with contiguous rows streams past `a`. The fewer rows `a` has, the more the speed is that of memory,
/// which wants few long runs.
struct RowStream {
  int64_t most_rows;
  int64_t depth;
  int64_t columns;
};
constexpr RowStream row_streams[] = {
    {few_rows, 32, 1024}, {48, 32, 256}, {128, 128, streamed_columns}, {INT64_MAX, 256, streamed_columns}};

// An output with fewer shares of this size than there may be threads is also cut along the depth.
constexpr int64_t most_threads = 64;
constexpr int64_t share_rows = 32;
constexpr int64_t share_columns = 64;
// Deep enough that folding the chunks costs under 1%.
constexpr int64_t least_chunk_depth = 2048;
// For `few_rows`, whose sums are small beside the rows of `b` that a chunk reads.
constexpr int64_t least_row_chunk_depth = 256;

/// An empty sum is one term of zero.
void give_depth(MatrixProduct& product, Batch& batch) {
  static constexpr Word zero = 0;
  product.depth = 1;
  product.b_panel = 0;
  for (AnyMatrix* operand : {&product.a, &product.b}) *operand = {const_cast<Word*>(&zero), 0, 0, operand->type};
  product.a_zero = product.b_zero = {};
  batch.hold_factors();
}

// The stride of an axis of size 1 means nothing, so it must not steer the plan.
void normalise(AnyMatrix& matrix, int64_t rows, int64_t columns) {
  if (rows == 1) matrix.row = 1;
  if (columns == 1) matrix.column = 1;
}

bool is_large(const AnyMatrix& operand, int64_t lines, int64_t depth) {
  return lines * depth * size_of(operand.type) >= cached_bytes;
}

/// Picks the cheapest form and orientation, and returns its cost.
float choose_form(MatrixPlan& plan, MatrixProduct& p, Batch& batch, WordFormat format) {
  const Operands straight = {p.rows, p.columns, p.depth, p.a, p.b.transposed(), p.c};
  const Costs costs(format, plan.kernels);
  float least = costs.tiles(straight, p.b_panel != 0);
  bool transposes = false;
  if (p.b_panel == 0) {
    const bool may_transpose = !has_depth_zero(p);
    const Operands swapped = straight.transposed();
    if (const float cost = costs.tiles(swapped, false); may_transpose && cost < least) {
      least = cost;
      transposes = true;
    }
    const bool tall = may_transpose && p.rows > p.columns;
    if (const float cost = costs.dots(tall ? swapped : straight); cost <= least) {
      least = cost;
      transposes = tall;
      plan.form = MatrixPlan::dots;
    }
  }
  if (transposes) {
    p.transpose();
    batch.transpose();
  }
  return least;
}

/// A power of two, which most teams divide evenly.
int64_t count_chunks(const MatrixPlan& plan, const MatrixProduct& p, int64_t items) {
  const int64_t words = plan.arithmetic.words(p.depth);
  if (words < 2 * least_row_chunk_depth) return 1;
  // A few rows run at the speed of `b`'s memory, of which each thread should read whole rows.
  const bool by_rows = plan.form == MatrixPlan::tiles && p.rows <= few_rows && p.b.column == 1 && p.b_panel == 0 &&
                       is_large(p.b, p.columns, p.depth);
  const int64_t least_depth = by_rows ? least_row_chunk_depth : least_chunk_depth;
  if (words < 2 * least_depth) return 1;
  const int64_t shares =
      items * divide_up(p.rows, share_rows) * divide_up(p.columns, by_rows ? row_streams[0].columns : share_columns);
  return std::bit_floor<uint64_t>(min(divide_up(most_threads, shares), words / least_depth));
}

/// The other side of a resident block.
int64_t resident_length(int64_t side) {
  return side <= least_resident_side ? resident_words / least_resident_side : resident_words / side;
}

/// The lines of a streamed block, each with `side` words or sums.
int64_t streamed_lines(int64_t side) {
  return max(streamed_words / streamed_rows >> std::bit_width<uint64_t>(side - 1), 1) * streamed_rows;
}

void choose_dot_blocks(MatrixPlan& plan, const MatrixProduct& p, int64_t depth) {
  plan.fetches = p.rows > unfetched_dot_rows && is_large(p.b, p.columns, p.depth);
  plan.block_depth =
      even_block(depth, plan.fetches || p.b.row != 1 ? dot_depth : 4 * dot_depth, plan.kernels.dot.depth);
  plan.block_rows = resident_length(plan.block_depth);
  plan.block_columns = streamed_lines(max(plan.block_depth, p.rows));
}

void choose_tile_blocks(MatrixPlan& plan, const MatrixProduct& p, int64_t depth) {
  const MatrixKernels& kernels = plan.kernels;
  plan.streams_a = p.rows >= plan.arithmetic.words(p.depth) || p.rows > p.columns;
  const bool large = plan.streams_a ? is_large(p.a, p.rows, p.depth) : is_large(p.b, p.columns, p.depth);
  // Under a single strip the hardware's prefetcher follows the runs better.
  plan.fetches = large && (plan.streams_a ? p.columns : p.rows) > kernels.tile.rows;
  if (plan.streams_a) {
    plan.block_depth = even_block(
        depth, max(p.a.column == 1 ? tile_depth : transposed_depth, resident_length(p.columns)), kernels.lanes);
    plan.block_columns = resident_length(plan.block_depth);
    plan.block_rows = streamed_lines(max(plan.block_depth, min(p.columns, plan.block_columns)));
    return;
  }
  RowStream stream = {0, tile_depth, p.rows <= wide_tile_rows ? wide_tile_panels * streamed_columns : streamed_columns};
  if (large && p.b.column == 1 && p.b_panel == 0 && p.columns > streamed_columns) {
    stream = *std::ranges::find_if(row_streams, [&](const RowStream& s) { return p.rows <= s.most_rows; });
  }
  plan.block_depth = even_block(depth, stream.depth, kernels.tile.depth);
  plan.block_rows = resident_length(plan.block_depth);
  plan.block_columns = stream.columns;
}

}  // namespace

MatrixPlan plan_product(MatrixProduct& product, Batch& batch, MathMode mode) {
  if (product.depth == 0) give_depth(product, batch);
  if (batch.count() > 1) batch.merge_into_rows(product);
  normalise(product.a, product.rows, product.depth);
  if (product.b_panel == 0) normalise(product.b, product.depth, product.columns);
  normalise(product.c, product.rows, product.columns);

  MatrixPlan plan{kernels().matrix};
  const WordFormat format = choose_format(product, mode);
  const float cost = choose_form(plan, product, batch, format);
  plan.arithmetic = arithmetic_for(format, product.b.type, plan.form == MatrixPlan::dots, plan.kernels);
  plan.nanoseconds = Costs::nanoseconds(product, cost, batch.count());
  plan.chunks = count_chunks(plan, product, batch.count());

  const int64_t words = plan.arithmetic.words(product.depth);
  const int64_t depth = plan.chunks == 1 ? words : round_up(divide_up(words, plan.chunks), plan.kernels.lanes);
  (plan.form == MatrixPlan::dots ? choose_dot_blocks : choose_tile_blocks)(plan, product, depth);
  return plan;
}

}  // namespace tenon::cpu
