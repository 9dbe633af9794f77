#include "cpu/matrix_product.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "core/memory.hpp"
#include "core/threads.hpp"
#include "cpu/matrix_batch.hpp"
#include "cpu/matrix_blocks.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {
namespace {

// With this many whole products or chunks for each thread, one more or less hardly matters, and none is cut up.
constexpr int64_t pieces_to_even_out = 6;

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
  Grid(const MatrixProduct& product, const MatrixPlan& plan, int64_t threads) : product_(product), tile_(plan.tile()) {
    // The tile form has strips of every height. No two threads should write to one cache line.
    if (plan.form == MatrixPlan::tiles)
      tile_.rows = product.c.column == 1 ? wide_tile_rows : cache_line / size_of(product.c.type);
    double least = HUGE_VAL;
    for (int64_t down = min(threads, divide_up(product.rows, tile_.rows)); down > 0; --down) {
      const int64_t across = min(threads / down, divide_up(product.columns, tile_.columns));
      const double cost = share_cost(share_of(product.rows, tile_.rows, down, 0).size,
                                     share_of(product.columns, tile_.columns, across, 0).size,
                                     plan.arithmetic.words(product.depth) / plan.chunks);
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

/// A thread's own copy of a product, which it may move through the batch.
class OwnProduct : public MatrixProduct {
 public:
  explicit OwnProduct(const MatrixProduct& product) : MatrixProduct(product) {
    if (steps.empty()) return;
    steps = {scratch_.take<MatrixStep>(std::ssize(steps)), steps.size()};
    std::ranges::uninitialized_copy(product.steps, steps);
  }

 private:
  detail::Scratch scratch_;
};

/// The sums of each chunk of the depth, for each item of the batch.
struct Chunks {
  Word* data;
  int64_t count;
  int64_t rows;
  int64_t stride;

  Word* at(int64_t item, int64_t chunk) const { return data + (item * count + chunk) * rows * stride; }
};

/// All of `product` that is a sum over the depth, written to `sums`.
MatrixProduct linear_part(const MatrixProduct& product, Word* sums, int64_t stride) {
  const auto& p = product;
  const AnyMatrix c = {sums, stride, 1, is_byte(p.a.type) ? Type::i32 : Type::f32};
  return {p.rows, p.columns, p.depth, p.a, p.b, c, p.b_panel, has_depth_zero(p) ? AnyMatrix{} : p.a_zero, p.b_zero};
}

/// Computes whole items on the calling thread. `product` is at the first of the batch.
void multiply_items(MatrixProduct& product, const Batch& batch, const MatrixPlan& plan, Range items) {
  BlockWalk walk(product, plan, product.rows, product.columns, items.size);
  if (batch.count() == 1) return walk.run_whole();
  Batch::Cursor cursor(batch, product, items.begin);
  for (int64_t left = items.size; left > 0;) {
    const Repeats repeats = cursor.repeats(min(left, walk.most_repeats()));
    walk.run_whole(repeats);
    left -= repeats.count;
    if (left > 0) cursor.next(repeats.count);
  }
}

/// Adds up the chunks in order, and finishes their sums.
void fold(const MatrixProduct& product, const Batch& batch, const MatrixPlan& plan, const Chunks& chunks, int threads) {
  const auto add = plan.arithmetic.integer() ? plan.kernels.add_integers : plan.kernels.add_floats;
  parallel_for(threads, batch.count() * product.rows, [&](int64_t begin, int64_t end) {
    OwnProduct item(product);
    Batch::Cursor cursor(batch, item, begin / product.rows);
    for (; begin < end; cursor.next()) {
      const Range rows = Range{0, product.rows}.part(begin % product.rows, end - begin);
      const auto sums_of = [&](int64_t chunk) {
        return chunks.at(begin / product.rows, chunk) + rows.begin * chunks.stride;
      };
      const Matrix<Word> sums = {sums_of(0), chunks.stride, 1};
      for (int64_t chunk = 1; chunk < chunks.count; ++chunk) {
        add(rows.size, product.columns, {sums_of(chunk), chunks.stride, 1}, sums);
      }
      finish_sums(item, item.steps, rows, {0, product.columns}, sums);
      begin += rows.size;
    }
  });
}

/// Shares out each item, chunk and rectangle.
void multiply_shared(const MatrixProduct& product, const Batch& batch, const MatrixPlan& plan, int threads,
                     const Context& context) {
  detail::Scratch scratch;
  Chunks chunks = {nullptr, plan.chunks, product.rows, round_up(product.columns, plan.kernels.lanes)};
  const int64_t pieces = batch.count() * plan.chunks;
  const int64_t chunk_words = plan.chunks > 1 ? pieces * chunks.rows * chunks.stride : 0;
  chunks.data = scratch.take<Word>(chunk_words);
  const Grid grid(product, plan, pieces >= pieces_to_even_out * threads ? 1 : threads / std::gcd(threads, pieces));
  const int64_t words = plan.arithmetic.words(product.depth);
  const int64_t per_item = plan.chunks * grid.count();

  parallel_for(threads, batch.count() * per_item, [&](int64_t begin, int64_t end) {
    OwnProduct item(product);
    if (per_item == 1) return multiply_items(item, batch, plan, {begin, end - begin});
    Batch::Cursor cursor(batch, item, begin / per_item);
    for (int64_t task = begin; task < end; ++task) {
      const int64_t chunk = task % per_item / grid.count();
      const Range rows = grid.rows(task % grid.count());
      const Range columns = grid.columns(task % grid.count());
      const MatrixProduct part =
          plan.chunks == 1 ? item : linear_part(item, chunks.at(task / per_item, chunk), chunks.stride);
      BlockWalk(part, plan, rows.size, columns.size)
          .run(rows, columns, share_of(words, plan.kernels.lanes, plan.chunks, chunk));
      if ((task + 1) % per_item == 0) cursor.next();
    }
  });
  if (plan.chunks > 1)
    fold(product, batch, plan, chunks, threads_for(context, nanoseconds_to_move(chunk_words * word_bytes)));
}

}  // namespace

bool MatrixProduct::reads_c(std::span<const MatrixStep> among) const {
  return std::ranges::any_of(addends, [&](const AnyMatrix& addend) { return addend.data == c.data; }) ||
         std::ranges::any_of(among, [&](const MatrixStep& step) { return step.operand.data == c.data; });
}

void MatrixProduct::move_fusion(int64_t row, int64_t column) {
  a_zero = a_zero.from(row, 0);
  b_zero = b_zero.from(0, column);
  for (int slot = first_addend; slot < slots(); ++slot) (*this)[slot] = (*this)[slot].from(row, column);
}

void MatrixProduct::transpose() {
  std::swap(rows, columns);
  std::swap(a, b);
  std::swap(a_zero, b_zero);
  for (int slot = 0; slot < slots(); ++slot) std::swap((*this)[slot].row, (*this)[slot].column);
}

void multiply(MatrixProduct& product, Batch& batch, const Context& context) {
  if (product.rows == 0 || product.columns == 0) return;
  multiply(product, batch, plan_product(product, batch, context.math_mode), context);
}

void multiply(MatrixProduct& product, const Batch& batch, const MatrixPlan& plan, const Context& context) {
  const int threads = threads_for(context, plan.nanoseconds);
  if (threads > 1 || plan.chunks > 1) return multiply_shared(product, batch, plan, threads, context);
  multiply_items(product, batch, plan, {0, batch.count()});
}

}  // namespace tenon::cpu
