#pragma once

#include <optional>

#include "cpu/matrix_sums.hpp"
#include "cpu/matrix_zero_points.hpp"

namespace tenon::cpu {

/// Computes parts of a product block by block, on the calling thread. What it packs, stages and fetches ahead changes
/// no sum.
class BlockWalk {
 public:
  /// For parts of up to `rows` x `columns`, of which up to `items` come together. Between parts, `product` may move on
  /// through its batch.
  BlockWalk(const MatrixProduct& product, const MatrixPlan& plan, int64_t rows, int64_t columns, int64_t items = 1);

  /// `words` is a range of the depth. Where `b` is packed, `columns` starts a panel.
  void run(Range rows, Range columns, Range words) const;

  /// How many small products can go to the kernel as one block, if only `a`, `b` and `c` move between them.
  int64_t most_repeats() const { return sums_.is_direct() && !zero_points_ ? most_.repeats : 1; }
  /// Computes all of the product, and of its repeats.
  void run_whole(const Repeats& repeats = {}) const;

 private:
  /// Where a block stands in the walk. An operand that is not new is as the last block had it.
  struct Turn {
    bool new_a = true;
    bool new_b = true;
    bool first = true;  ///< Along the depth, like `last`.
    bool last = true;
    int64_t stage = 0;
    Lookahead* lookahead = nullptr;
    Repeats repeats = {};
  };

  void run_blocks(Range resident, Range streamed, Range words) const;
  Place place_of(Range resident, Range streamed, Range words, int64_t word) const;
  void look_ahead(Lookahead (&ahead)[2], const Place& place, const Place& next, bool new_resident) const;
  void multiply(const Place& place, const Turn& turn) const;

  const MatrixProduct& product_;
  const MatrixPlan& plan_;
  const BlockSize most_;
  detail::Scratch scratch_;
  const BlockOperands operands_;
  const std::optional<ZeroPoints> zero_points_;
  const BlockSums sums_;
};

}  // namespace tenon::cpu
