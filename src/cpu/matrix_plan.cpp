#include "cpu/matrix_plan.hpp"

#include <algorithm>
#include <bit>

namespace tenon::cpu {
namespace {

// The resident block, in floats: half of a 1 MiB L2.
constexpr int64_t resident_floats = 128 * 1024;
// A streamed block: whole tiles and whole transposed squares on every target, and whole cache lines.
constexpr int64_t streamed_rows = 48;
constexpr int64_t streamed_columns = 64;
// The depth of a block, where nothing asks for less: deep enough to hide the update of `c`.
constexpr int64_t tile_depth = 512;
constexpr int64_t dot_depth = 1024;
// Where the streamed `a` is transposed: a shallower resident block is wider, so `a` is packed fewer times.
constexpr int64_t transposed_depth = 256;
// A single strip of tiles, which runs at the speed of memory.
constexpr int64_t few_rows = 6;
// Against this few columns the dot form reads `a` fast enough for the hardware's prefetcher to keep its streams.
constexpr int64_t unfetched_dot_columns = 8;
// The dot form fetches this many rows ahead: whole tiles on every target.
constexpr int64_t fetched_dot_rows = 12;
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
    {few_rows, 24, 1024}, {48, 32, 256}, {128, 128, streamed_columns}, {INT64_MAX, 256, streamed_columns}};

// An output with fewer shares of this size than there may be threads is also cut along the depth.
constexpr int64_t most_threads = 64;
constexpr int64_t share_rows = 32;
constexpr int64_t share_columns = 64;
// Deep enough that folding the chunks costs under 1%.
constexpr int64_t least_chunk_depth = 2048;
// For `few_rows`, whose sums are small beside the rows of `b` that a chunk reads.
constexpr int64_t least_row_chunk_depth = 256;

/// Estimates time in vector multiply-adds.
class Costs {
 public:
  explicit Costs(const MatrixKernels& kernels)
      : kernels_(kernels), lane_bits_(std::countr_zero(static_cast<unsigned>(kernels.lanes))) {}

  double tiles(const MatrixProduct& p) const {
    const double sums = std::min(p.rows, kernels_.tile.rows) * vectors(p.columns);
    const double slowdown = std::max(1.0, sums_in_flight / sums);
    return (slowdown * p.depth + store) * p.rows * vectors(p.columns) + packing(p.b, p.depth, p.columns) +
           unpacking * packing(p.c, p.rows, p.columns) * divide_up(p.depth, dot_depth);
  }

  double dots(const MatrixProduct& p) const {
    const double each = vectors(p.depth) * dot_term + dot_total * divide_up(p.depth, dot_depth);
    return each * max(p.rows, kernels_.dot.rows) * p.columns + packing(p.a, p.rows, p.depth) +
           packing(p.b.transposed(), p.columns, p.depth);
  }

  static int64_t nanoseconds(const MatrixProduct& p, double cost) {
    const double elements = static_cast<double>(p.rows + p.columns) * p.depth + static_cast<double>(p.rows) * p.columns;
    return static_cast<int64_t>(std::min((cost + read * elements) / per_nanosecond, 0x1p62));
  }

 private:
  static constexpr double per_nanosecond = 4;
  static constexpr double sums_in_flight = 8;  // Two units, with a latency of four cycles.
  static constexpr double store = 3;           // Per vector.
  static constexpr double transpose = 12;      // Per vector.
  static constexpr double gather = 3;          // Per element.
  static constexpr double read = 0.4;          // Per element, from L2.
  static constexpr double unpacking = 1.5;     // Relative to packing, whose writes stay in the cache.
  static constexpr double dot_term = 1.1;      // A dot tile loads more per term.
  static constexpr double dot_total = 8;       // The sum across lanes, and a scalar store.

  double vectors(int64_t count) const { return static_cast<double>((count + kernels_.lanes - 1) >> lane_bits_); }

  /// Of making the rows of `matrix` contiguous.
  double packing(Matrix<const float> matrix, int64_t rows, int64_t columns) const {
    if (matrix.column == 1) return 0;
    if (matrix.row != 1) return gather * rows * columns;
    return transpose * vectors(rows) * vectors(columns) * kernels_.lanes;
  }

  const MatrixKernels& kernels_;
  int lane_bits_;
};

MatrixProduct transposed(const MatrixProduct& p) {
  return {p.columns,           p.rows,      p.depth, p.b.transposed(), p.a.transposed(), p.c.transposed(),
          p.bias.transposed(), p.accumulate};
}

// The stride of an axis of size 1 means nothing, so it must not steer the plan.
template <class T>
void normalise(Matrix<T>& matrix, int64_t rows, int64_t columns) {
  if (rows == 1) matrix.row = 1;
  if (columns == 1) matrix.column = 1;
}

/// Picks the cheapest form and orientation, and returns its cost.
double choose_form(MatrixPlan& plan, MatrixProduct& p, const Costs& costs) {
  plan.form = MatrixPlan::tiles;
  const double straight = costs.tiles(p);
  if (p.b_panel != 0) return straight;
  const MatrixProduct other = transposed(p);
  const double swapped = costs.tiles(other);
  const double dots = costs.dots(p.rows >= p.columns ? p : other);
  const double least = std::min({straight, swapped, dots});
  if (dots == least) plan.form = MatrixPlan::dots;
  if (dots == least ? p.rows < p.columns : swapped < straight) p = other;
  return least;
}

/// A power of two, which most teams divide evenly.
int64_t count_chunks(const MatrixPlan& plan, const MatrixProduct& p) {
  // A few rows run at the speed of `b`'s memory, of which each thread should read whole rows.
  const bool by_rows = plan.form == MatrixPlan::tiles && p.rows <= few_rows && p.b.column == 1 && p.b_panel == 0 &&
                       p.depth * p.columns >= cached_floats;
  const int64_t least_depth = by_rows ? least_row_chunk_depth : least_chunk_depth;
  if (p.depth < 2 * least_depth) return 1;
  const int64_t shares =
      divide_up(p.rows, share_rows) * divide_up(p.columns, by_rows ? row_streams[0].columns : share_columns);
  return std::bit_floor<uint64_t>(min(divide_up(most_threads, shares), p.depth / least_depth));
}

/// The other side of a resident block.
int64_t resident_length(int64_t side) { return resident_floats / max(side, least_resident_side); }

void choose_blocks(MatrixPlan& plan, const MatrixProduct& p, const MatrixKernels& kernels) {
  const int64_t depth = plan.chunks == 1 ? p.depth : round_up(divide_up(p.depth, plan.chunks), kernels.lanes);
  plan.streams_a = plan.form == MatrixPlan::dots || p.rows >= p.depth || p.rows > p.columns;
  const bool large = (plan.streams_a ? p.rows : p.columns) * p.depth >= cached_floats;
  // Under a single strip the hardware's prefetcher follows the runs better, except along one packed panel.
  const int64_t unfetched = plan.form == MatrixPlan::dots ? unfetched_dot_columns : kernels.tile.rows;
  plan.fetches =
      large && ((plan.streams_a ? p.columns : p.rows) > unfetched || (p.b_panel != 0 && p.rows > wide_tile_rows));

  if (plan.form == MatrixPlan::dots) {
    plan.block_depth =
        even_block(depth, plan.fetches || p.a.column != 1 ? dot_depth : 4 * dot_depth, kernels.dot.depth);
    plan.block_rows = p.a.column != 1 ? streamed_rows : plan.fetches ? fetched_dot_rows : INT64_MAX;
    plan.block_columns = resident_length(plan.block_depth);
  } else if (plan.streams_a) {
    plan.block_depth = even_block(
        depth, max(p.a.column == 1 ? tile_depth : transposed_depth, resident_length(p.columns)), kernels.lanes);
    plan.block_rows = streamed_rows;
    plan.block_columns = resident_length(plan.block_depth);
  } else {
    RowStream stream = {0, tile_depth,
                        p.rows <= wide_tile_rows ? wide_tile_panels * streamed_columns : streamed_columns};
    if (large && p.b.column == 1 && p.b_panel == 0 && p.columns > streamed_columns) {
      stream = *std::ranges::find_if(row_streams, [&](const RowStream& s) { return p.rows <= s.most_rows; });
      plan.interleaves = p.rows <= few_rows;
    }
    plan.block_depth = even_block(depth, stream.depth, kernels.tile.depth);
    plan.block_rows = resident_length(plan.block_depth);
    plan.block_columns = stream.columns;
  }
}

}  // namespace

MatrixPlan plan_product(MatrixProduct& product, const MatrixKernels& kernels) {
  normalise(product.a, product.rows, product.depth);
  if (product.b_panel == 0) normalise(product.b, product.depth, product.columns);
  normalise(product.c, product.rows, product.columns);

  MatrixPlan plan{};
  const double cost = choose_form(plan, product, Costs(kernels));
  plan.nanoseconds = Costs::nanoseconds(product, cost);
  plan.chunks = count_chunks(plan, product);
  choose_blocks(plan, product, kernels);
  return plan;
}

}  // namespace tenon::cpu
