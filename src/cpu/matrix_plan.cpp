#include "cpu/matrix_plan.hpp"

#include <cstdlib>

namespace tenon::cpu {
namespace {

// The resident block, in floats: half of a 1 MiB L2.
constexpr int64_t resident_floats = 128 * 1024;
// A streamed block: whole tiles and whole transposed squares on every target, and whole cache lines.
constexpr int64_t streamed_rows = 48;
constexpr int64_t streamed_columns = 64;

// An output with fewer shares of this size than there may be threads is also cut along the depth.
constexpr int64_t most_threads = 64;
constexpr int64_t share_rows = 32;
constexpr int64_t share_columns = 64;
// Deep enough that folding the chunks costs under 1%.
constexpr int64_t least_chunk_depth = 2048;

// Costs, in vector multiply-adds, of which a core does about five in a nanosecond.
constexpr double costs_per_nanosecond = 5;
constexpr double copy_cost = 3;        // Per vector.
constexpr double transpose_cost = 12;  // Per vector.
constexpr double gather_cost = 3;      // Per element.
constexpr double dot_total_cost = 6;   // Per output and block of depth: the sum across lanes, and a scalar store.
constexpr double stream_cost = 0.4;    // Per element of any operand, from L2.

/// The size of the fewest equal blocks, each a multiple of `unit` and about `most` at most, that cover `size`.
int64_t even_block(int64_t size, int64_t most, int64_t unit) {
  return size <= most ? size : round_up(divide_up(size, divide_up(size, most)), unit);
}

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

/// The cost of making the rows of `matrix` contiguous.
double packing_cost(Matrix<const float> matrix, int64_t rows, int64_t columns, int64_t lanes) {
  if (matrix.column == 1) return 0;
  if (matrix.row != 1) return gather_cost * rows * columns;
  return transpose_cost * round_up(rows, lanes) * divide_up(columns, lanes);
}

double tile_cost(const MatrixProduct& p, const MatrixKernels& kernels) {
  const int64_t vectors = divide_up(p.columns, kernels.lanes);
  // Fewer than eight sums cannot hide the latency of a multiply-add.
  const int64_t sums = min(p.rows, kernels.tile.rows) * min(vectors, kernels.tile.columns / kernels.lanes);
  const double slowdown = sums < 8 ? 8.0 / sums : 1;
  return (slowdown * p.depth + copy_cost) * p.rows * vectors + packing_cost(p.b, p.depth, p.columns, kernels.lanes) +
         packing_cost(p.c, p.rows, p.columns, kernels.lanes) * divide_up(p.depth, 1024);
}

double dot_cost(const MatrixProduct& p, const MatrixKernels& kernels) {
  const double each = divide_up(p.depth, kernels.lanes) * 1.05 + dot_total_cost * divide_up(p.depth, 1024);
  return each * round_up(p.rows, kernels.dot.rows) * p.columns + packing_cost(p.a, p.rows, p.depth, kernels.lanes) +
         packing_cost(p.b.transposed(), p.columns, p.depth, kernels.lanes);
}

void choose_blocks(MatrixPlan& plan, const MatrixProduct& p, const MatrixKernels& kernels) {
  const int64_t depth = divide_up(p.depth, plan.chunks);
  if (plan.form == MatrixPlan::dots) {
    plan.streams_a = true;
    plan.block_depth = even_block(depth, 1024, kernels.dot.depth);
    plan.block_rows = p.a.column == 1 ? kernels.dot.rows : streamed_rows;
    plan.block_columns = resident_floats / max(plan.block_depth, streamed_columns);
    return;
  }
  plan.streams_a = p.rows >= p.depth || p.rows > p.columns;
  if (plan.streams_a) {
    plan.block_depth = even_block(depth, max(512, resident_floats / max(p.columns, 128)), kernels.lanes);
    plan.block_rows = streamed_rows;
    plan.block_columns = resident_floats / max(plan.block_depth, 32);
    return;
  }
  const bool by_rows = p.b.column == 1 && p.b_panel == 0 && p.columns > streamed_columns;
  const int64_t most_depth = !by_rows ? 512 : p.rows <= kernels.tile.rows ? 16 : p.rows <= 48 ? 64 : 256;
  plan.block_depth = even_block(depth, most_depth, kernels.lanes);
  plan.block_rows = resident_floats / max(plan.block_depth, 128);
  plan.block_columns = streamed_columns;
}

}  // namespace

MatrixPlan plan_product(MatrixProduct& product, const MatrixKernels& kernels) {
  MatrixProduct& p = product;
  normalise(p.a, p.rows, p.depth);
  normalise(p.c, p.rows, p.columns);

  MatrixPlan plan{.form = MatrixPlan::tiles};
  double cost = 0;
  if (p.b_panel != 0) {
    cost = tile_cost(p, kernels);
  } else {
    normalise(p.b, p.depth, p.columns);
    const MatrixProduct other = transposed(p);
    const double straight = tile_cost(p, kernels);
    const double swapped = tile_cost(other, kernels);
    const double dots = dot_cost(p.rows >= p.columns ? p : other, kernels);
    cost = straight <= swapped ? straight : swapped;
    if (dots < cost) {
      plan.form = MatrixPlan::dots;
      cost = dots;
    }
    if (plan.form == MatrixPlan::dots ? p.rows < p.columns : swapped < straight) p = other;
  }
  const double elements = static_cast<double>(p.rows + p.columns) * p.depth + static_cast<double>(p.rows) * p.columns;
  const double nanoseconds = (cost + stream_cost * elements) / costs_per_nanosecond;
  plan.nanoseconds = nanoseconds < 0x1p62 ? static_cast<int64_t>(nanoseconds) : int64_t{1} << 62;

  const int64_t shares = divide_up(p.rows, share_rows) * divide_up(p.columns, share_columns);
  plan.chunks = p.depth < 2 * least_chunk_depth ? 1 : min(divide_up(most_threads, shares), p.depth / least_chunk_depth);
  choose_blocks(plan, p, kernels);
  return plan;
}

}  // namespace tenon::cpu
