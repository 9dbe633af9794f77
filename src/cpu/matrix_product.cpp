#include "cpu/matrix_product.hpp"

#include <cmath>
#include <numeric>

#include "core/threads.hpp"
#include "cpu/copy.hpp"
#include "cpu/kernels.hpp"
#include "cpu/matrix_blocks.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {
namespace {

/// Part `index` of `size`, cut into `parts` at multiples of `unit`.
Range share_of(int64_t size, int64_t unit, int64_t parts, int64_t index) {
  const int64_t units = divide_up(size, unit);
  const auto start_of = [&](int64_t i) { return min(size, (units / parts * i + min(i, units % parts)) * unit); };
  return {start_of(index), start_of(index + 1) - start_of(index)};
}

/// The output, cut into a rectangle for each thread.
class Grid {
 public:
  /// Takes the cut whose largest share costs least.
  Grid(const MatrixProduct& product, const MatrixPlan& plan, const MatrixKernels& kernels, int64_t threads)
      : product_(product), tile_(plan.form == MatrixPlan::dots ? kernels.dot : kernels.tile) {
    // The tile form has strips of every height. No two threads should write to one cache line.
    if (plan.form == MatrixPlan::tiles) tile_.rows = product.c.column == 1 ? wide_tile_rows : line_floats;
    double least = HUGE_VAL;
    for (int64_t down = min(threads, divide_up(product.rows, tile_.rows)); down > 0; --down) {
      const int64_t across = min(threads / down, divide_up(product.columns, tile_.columns));
      const double cost =
          share_cost(share_of(product.rows, tile_.rows, down, 0).size,
                     share_of(product.columns, tile_.columns, across, 0).size, product.depth / plan.chunks);
      if (cost < least) {
        least = cost;
        down_ = down;
        across_ = across;
      }
    }
  }

  int64_t count() const { return down_ * across_; }
  Range rows(int64_t share) const { return share_of(product_.rows, tile_.rows, down_, share / across_); }
  Range columns(int64_t share) const { return share_of(product_.columns, tile_.columns, across_, share % across_); }

 private:
  /// In multiply-adds.
  double share_cost(int64_t rows, int64_t columns, int64_t depth) const {
    // Bringing in an element takes about as long as this many multiply-adds.
    constexpr double read_cost = 16;
    // The hardware prefetches past the end of a run, into the next thread's share. It hurts most where that is written.
    constexpr double read_overrun = 128;
    constexpr double write_overrun = 512;
    const auto& p = product_;
    double elements = static_cast<double>(rows + columns) * depth;
    if (rows < p.rows)
      elements += (p.a.column != 1 ? read_overrun * depth : 0) + (p.c.column != 1 ? write_overrun * columns : 0);
    if (columns < p.columns)
      elements +=
          (p.b.row != 1 && p.b_panel == 0 ? read_overrun * depth : 0) + (p.c.column == 1 ? write_overrun * rows : 0);
    return static_cast<double>(rows) * columns * depth + read_cost * elements;
  }

  const MatrixProduct& product_;
  TileShape tile_;
  int64_t down_ = 1;
  int64_t across_ = 1;
};

/// c = (accumulate ? c : 0) + the sum of the chunks in order. Each is dense along the columns.
void fold(const MatrixProduct& product, float* partial, int64_t chunks, int64_t stride, int threads) {
  const auto unpack = kernels().matrix.unpack;
  parallel_for(threads, product.rows, [&](int64_t begin, int64_t end) {
    float* const total = partial + begin * stride;
    for (int64_t chunk = 1; chunk < chunks; ++chunk) {
      unpack(end - begin, product.columns, total + chunk * product.rows * stride, stride, {total, stride, 1}, true);
    }
    unpack(end - begin, product.columns, total, stride, product.c.from(begin, 0), product.accumulate);
  });
}

/// c = bias, or zero without one.
void assign_bias(const MatrixProduct& product, const Context& context) {
  const Dims shape = {product.rows, product.columns};
  const View c(product.c.data, shape, {product.c.row, product.c.column});
  if (product.bias.data == nullptr) return fill(c, 0, context);
  copy(ConstView(product.bias.data, shape, {product.bias.row, product.bias.column}), c, context);
}

}  // namespace

void multiply(MatrixProduct product, const Context& context) {
  if (product.rows == 0 || product.columns == 0) return;
  if (product.rows == 1) product.bias.row = 0;
  if (product.columns == 1) product.bias.column = 0;
  const int64_t bias_stride = product.bias.row + product.bias.column;
  if (product.depth == 0 || (bias_stride != 0 && bias_stride != 1)) {
    if (!product.accumulate) assign_bias(product, context);
    if (product.depth == 0) return;
    product.bias = {};
    product.accumulate = true;
  }

  const MatrixKernels& matrix = kernels().matrix;
  const MatrixPlan plan = plan_product(product, matrix);
  const int threads = threads_for(context, plan.nanoseconds);
  if (threads == 1 && plan.chunks == 1) return multiply_blocks(product, plan, matrix);

  detail::Scratch scratch;
  const int64_t stride = round_up(product.columns, matrix.lanes);
  float* const partial = plan.chunks > 1 ? scratch.take<float>(plan.chunks * product.rows * stride) : nullptr;
  const Grid grid(product, plan, matrix, threads / std::gcd(threads, plan.chunks));
  parallel_for(threads, plan.chunks * grid.count(), [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t chunk = task / grid.count();
      const Range rows = grid.rows(task % grid.count());
      const Range columns = grid.columns(task % grid.count());
      const Range depth = share_of(product.depth, matrix.lanes, plan.chunks, chunk);
      MatrixProduct part = part_of(product, rows, columns, depth, matrix);
      if (partial != nullptr) {
        part.c = Matrix<float>{partial, stride, 1}.from(chunk * product.rows + rows.begin, columns.begin);
        part.accumulate = false;
      }
      multiply_blocks(part, plan, matrix);
    }
  });
  if (partial == nullptr) return;
  const int64_t partial_bytes = plan.chunks * product.rows * stride * int64_t{sizeof(float)};
  fold(product, partial, plan.chunks, stride, threads_for(context, nanoseconds_to_move(partial_bytes)));
}

int64_t panel_columns() { return kernels().matrix.tile.columns; }

// A narrow product, or one whose last vector would be mostly padding, is better served by the dot form.
bool packing_pays(int64_t columns) {
  const MatrixKernels& matrix = kernels().matrix;
  return columns >= matrix.tile.columns && round_up(columns, matrix.lanes) - columns <= columns / 8;
}

}  // namespace tenon::cpu
