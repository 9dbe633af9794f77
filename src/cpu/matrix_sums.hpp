#pragma once

#include "cpu/matrix_operands.hpp"

namespace tenon::cpu {

/// Writes these ranges of `c` from their `sums` over the whole depth, whose rows are contiguous, and spoils those.
void finish_sums(const MatrixProduct& product, std::span<const MatrixStep> steps, Range rows, Range columns,
                 Matrix<Word> sums);

/// Gives blocks a place for their sums, and turns finished ones into the result.
///
/// The kernel takes over what it can: a leading bias, a plain sum with `c`, and a conversion. What is left is applied
/// to each block while it is in cache. Sums stay in `c` if they fit there, and are otherwise staged in scratch.
class BlockSums {
 public:
  /// For a part of `product` that is `rows` x `columns`. With `corrected`, something changes each block's raw sums.
  BlockSums(const MatrixProduct& product, const MatrixPlan& plan, int64_t rows, int64_t columns, const BlockSize& most,
            bool corrected, detail::Scratch& scratch);

  /// How many blocks may wait for the rest of their depth at once; 0 for any number.
  int64_t stages() const { return stages_; }
  /// Whether the kernel's stores are the result.
  bool is_direct() const { return !finishes_; }
  /// Whether `c` is written after the kernel, and is likely not in cache.
  bool misses_later() const { return finishes_ && staged_ != nullptr && misses_c_; }

  /// `first` and `last` are along the depth. `stage` counts the blocks that wait.
  void place(Block& block, const Place& place, bool first, bool last, int64_t stage) const;
  /// After the last block along the depth.
  void finish(const Block& block, const Place& place) const {
    if (finishes_) finish_sums(product_, steps_, place.rows, place.columns, block.c);
  }

 private:
  Matrix<const Word> bias_at(const Place& place) const;

  const MatrixProduct& product_;
  const MatrixPlan& plan_;
  const BlockSize& most_;
  std::span<const MatrixStep> steps_;  // Those that the kernel does not take over.
  const AnyMatrix* bias_ = nullptr;
  Word* wide_bias_ = nullptr;  // Null if it is f32 already.
  bool accumulates_ = false;
  bool converts_ = false;
  bool finishes_ = false;
  bool misses_c_;
  Word* staged_ = nullptr;
  int64_t stages_ = 0;
};

}  // namespace tenon::cpu
