#pragma once

#include <span>

#include "core/function_ref.hpp"
#include "cpu/kernels/rnn.hpp"
#include "cpu/matrix_arithmetic.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {

/// c = (accumulate ? c : 0) + a * the matrix of one gate
struct Term {
  Rows a;
  int gate;
  Rows c;
  bool accumulate;
};

/// One of a layer's weights as the right-hand factor of products: a matrix of depth x columns for each gate.
class Factor {
 public:
  enum Storage {
    packed,   ///< As `detail::RnnPacked` has it.
    to_pack,  ///< Plain, and used often enough to be worth a packed copy.
    plain,    ///< Left to the general product, which has threads of its own: the whole must be one thread's piece.
  };

  /// `weights` is [gates, rows, columns], or has no axis of gates. Forward its columns are the depth.
  Factor(const ConstView& weights, bool forward, Storage storage, const Context& context, detail::Scratch& scratch);

  /// For i8 weights, whose products then quantise `a` as `data`. `scale` is as in `detail::RnnQuantization`.
  void quantize(const Precision& data, const std::optional<ConstView>& scale, detail::Scratch& scratch);

  /// A piece starts at a multiple of this many columns.
  static int64_t column_unit();

  /// Computes `piece` of at most four terms, part by part, and calls `finish` on each part while it is in cache.
  /// The terms all have one `c`, and add up in order, or each has its own. A row's sums never depend on the piece.
  /// Going `backwards` every other time meets the weights that are still cached.
  void multiply(Piece piece, std::span<const Term> terms, bool backwards, FunctionRef<void(Piece)> finish) const;

 private:
  /// A part of one gate's matrix, which a kernel takes at once.
  struct Panels {
    int gate;
    Range depth;
    Range columns;
  };

  AnyMatrix matrix(const Panels& panels) const;
  WordMatrix words_for(Rows a, int64_t rows, detail::Scratch& scratch) const;
  void multiply_plain(Piece piece, const Term& term) const;
  void multiply_part(WordMatrix a, Piece part, const Term& term, const Panels* next) const;
  void multiply_panels(Block& block, const Panels& panels) const;

  const MatrixKernels& kernels_;
  Context context_;
  int64_t gates_;
  int64_t depth_;
  int64_t columns_;
  AnyMatrix b_;
  int64_t gate_stride_;
  int64_t panel_stride_ = 0;  // 0 if it is plain.
  Arithmetic arithmetic_ = {};
  Precision data_ = {};
  Rows offsets_ = {};  // Of integer sums, with a row for each gate.
  Rows scales_ = {};
};

}  // namespace tenon::cpu
