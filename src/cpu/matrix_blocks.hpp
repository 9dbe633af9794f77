#pragma once

#include <optional>

#include "cpu/matrix_plan.hpp"
#include "cpu/matrix_zero_points.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {

/// Writes these ranges of `c` from their `sums` over the whole depth, whose rows are contiguous, and spoils those.
void finish_sums(const MatrixProduct& product, std::span<const MatrixStep> steps, Range rows, Range columns,
                 Matrix<Word> sums);

/// Computes parts of a product block by block, on the calling thread. It decides what is packed, staged and fetched
/// ahead, none of which changes a sum.
class BlockWalk {
 public:
  /// For parts of up to `rows` x `columns`. Between them `product` may move on through its batch.
  BlockWalk(const MatrixProduct& product, const MatrixPlan& plan, int64_t rows, int64_t columns);

  /// `words` is a range of the depth. Where `b` is packed, `columns` starts a panel.
  void run(Range rows, Range columns, Range words);

 private:
  /// A block's place in the product. Its terms are `depth.size` in all, `term_step` apart from `depth.begin` on.
  struct Place {
    Range rows;
    Range columns;
    Range depth;
    int64_t term_step;
  };
  /// Where a block stands in the walk. An operand that is not new is as the last block had it.
  struct Turn {
    bool new_a = true;
    bool new_b = true;
    bool first = true;  ///< Along the depth, like `last`.
    bool last = true;
    int64_t stage = 0;  ///< Which block of `staged_` holds its sums.
    Lookahead* lookahead = nullptr;
  };

  void prepare_operands(int64_t rows);
  void prepare_sums(int64_t rows, int64_t columns);
  void run_blocks(Range resident, Range streamed, Range words);
  Place place_of(Range resident, Range streamed, Range words, int64_t word) const;
  AnyMatrix a_of(const Place& place) const;
  AnyMatrix b_of(const Place& place) const;
  void look_ahead(Lookahead (&ahead)[2], const Place& place, const Place& next, bool new_resident) const;
  void multiply(const Place& place, const Turn& turn) const;
  void find_columns(Block& block, const Place& place, bool is_new) const;
  void find_panels(Block& block, const Place& place, bool is_new) const;

  const MatrixProduct& product_;
  const MatrixPlan& plan_;
  const int64_t rows_;  // Of a block, like the next two.
  const int64_t columns_;
  const int64_t words_;
  detail::Scratch scratch_;
  void (*kernel_)(const Block&) = nullptr;

  Word* packed_a_ = nullptr;  // Null where `a` is read in place.
  Word* packed_b_ = nullptr;  // Null where all of `b` is, its edge too.
  bool packs_b_ = false;
  bool widens_b_ = false;  // Whether the kernel does.
  std::optional<ZeroPoints> zero_points_;

  const AnyMatrix* bias_ = nullptr;  // A step that the kernel takes over, like the next.
  bool accumulates_ = false;
  std::span<const MatrixStep> steps_;  // The others.
  bool finishes_ = false;              // Whether the kernel's sums are not yet the result.
  bool fetches_c_ = false;
  Word* staged_ = nullptr;  // Null where the sums are kept in `c`.
  int64_t stages_ = 0;      // How many blocks it holds, if sums must wait there for the rest of their depth.
};

}  // namespace tenon::cpu
