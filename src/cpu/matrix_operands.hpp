#pragma once

#include "cpu/matrix_pack.hpp"
#include "cpu/matrix_plan.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {

/// A block's place in a product. Its depth is in terms.
struct Place {
  Range rows;
  Range columns;
  Range depth;

  AnyMatrix a_of(const MatrixProduct& product) const { return product.a.from(rows.begin, depth.begin); }
  AnyMatrix b_of(const MatrixProduct& product) const {
    return {product.b_at(depth.begin, columns.begin), product.b.row, product.b.column, product.b.type};
  }
};

/// The most that the blocks of a walk have of each.
struct BlockSize {
  int64_t rows;
  int64_t columns;
  int64_t words;
  int64_t repeats;
};

/// Gives blocks their `a` and `b`: in place where the kernel can read them well, and otherwise packed.
class BlockOperands {
 public:
  /// For a part of `product` that is `rows` x `columns`.
  BlockOperands(const MatrixProduct& product, const MatrixPlan& plan, int64_t rows, int64_t columns,
                const BlockSize& most, detail::Scratch& scratch);

  /// The kernel that reads them.
  void (*kernel)(const Block&);

  /// An operand that is not new is as the last block had it. `block.repeats` comes with the product's own strides.
  void find_a(Block& block, const Place& place, bool is_new) const;
  void find_b(Block& block, const Place& place, bool is_new) const;

 private:
  void find_panels(Block& block, const Place& place, bool is_new) const;

  const MatrixProduct& product_;
  const MatrixPlan& plan_;
  Word* packed_a_ = nullptr;    // Null where `a` is read in place.
  Word* packed_b_ = nullptr;    // Null where all of `b` is, its edge too.
  int64_t packed_b_words_ = 0;  // Per repeat.
  bool packs_b_ = false;
};

}  // namespace tenon::cpu
