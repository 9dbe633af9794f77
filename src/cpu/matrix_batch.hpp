#pragma once

#include "cpu/kernels/matrix.hpp"
#include "cpu/matrix_product.hpp"
#include "tenon/view.hpp"

namespace tenon::cpu {

/// The most steps of a product: an epilogue, and what scales, bias and beta come to.
inline constexpr int max_product_steps = max_epilogue_steps + 8;

/// Nested loops over products of one shape, and how far each loop moves each of their matrices.
class Batch {
 public:
  /// A single product.
  Batch() {}  // NOLINT(modernize-use-equals-default): that would clear the tables.
  /// The axes of `c` before its last two.
  explicit Batch(const Dims& c);

  /// Moves the matrix in `slot` along `tensor`, which broadcasts to the batch.
  void follow(int slot, const Layout& tensor) {
    if (rank_ > 0) add_mover(slot, tensor);
  }

  /// Turns into rows of `product` those loops that leave `b` alone and that continue the rows of everything else.
  void merge_into_rows(MatrixProduct& product);
  /// Stops moving `a`, `b` and their zero points.
  void hold_factors();
  /// Keeps up with `MatrixProduct::transpose`.
  void transpose();

  int64_t count() const { return count_; }

  /// Points a product, which starts at the first item, at one item after another.
  class Cursor {
   public:
    Cursor(const Batch& batch, MatrixProduct& product, int64_t item);
    /// Up to `most` items from this one on, between which only `a`, `b` and `c` move, each by a fixed distance.
    Repeats repeats(int64_t most) const { return most > 1 ? find_repeats(most) : Repeats{}; }
    /// Moves past one item, or past those that `repeats` gave.
    void next(int64_t items = 1);

   private:
    Repeats find_repeats(int64_t most) const;
    void move(int loop, int64_t steps);

    const Batch& batch_;
    void** pointers_[MatrixProduct::first_step + max_product_steps];
    int64_t positions_[max_rank];
  };

 private:
  struct Mover {
    int slot;
    int64_t bytes[max_rank];  ///< Per step of each loop.
  };

  void add_mover(int slot, const Layout& tensor);
  int64_t bytes_of(int slot, int loop) const;

  int rank_ = 0;
  int movers_count_ = 0;
  int64_t count_ = 1;
  // The innermost loop is the last, and none has a single step.
  int64_t sizes_[max_rank];
  int axes_from_end_[max_rank];
  Mover movers_[MatrixProduct::first_step + max_product_steps];
};

inline void Batch::Cursor::move(int loop, int64_t steps) {
  positions_[loop] += steps;
  for (int i = 0; i < batch_.movers_count_; ++i) {
    *pointers_[i] = advance(*pointers_[i], steps * batch_.movers_[i].bytes[loop]);
  }
}

inline void Batch::Cursor::next(int64_t items) {
  if (items > 1) move(batch_.rank_ - 1, items - 1);
  for (int loop = batch_.rank_ - 1; loop >= 0; --loop) {
    if (positions_[loop] + 1 < batch_.sizes_[loop]) return move(loop, 1);
    move(loop, -positions_[loop]);
  }
}

}  // namespace tenon::cpu
