#pragma once

#include "core/memory.hpp"
#include "cpu/matrix_arithmetic.hpp"

namespace tenon::cpu {

inline constexpr int64_t line_words = cache_line / word_bytes;

/// A row stride of an odd number of cache lines, which spreads the rows over all cache sets.
inline int64_t spread_stride(int64_t words) { return (divide_up(words, line_words) | 1) * line_words; }

/// Whether each row starts a cache line.
inline bool starts_lines(const AnyMatrix& matrix) {
  return (reinterpret_cast<std::uintptr_t>(matrix.data) | matrix.row * size_of(matrix.type)) % cache_line == 0;
}

/// The words of `lines`, whose terms run along its rows and lie in whole groups.
inline WordMatrix words_in_place(const AnyMatrix& lines, const Arithmetic& arithmetic) {
  const int64_t size = size_of(lines.type);
  return {static_cast<const std::byte*>(lines.data), lines.row * size, lines.column * size * arithmetic.group()};
}

inline WordMatrix words_of(Matrix<const Word> words) {
  return {reinterpret_cast<const std::byte*>(words.data), words.row * word_bytes, words.column * word_bytes};
}

/// Fetches `matrix`, all in one turn. One with no contiguous axis is left to the hardware.
Lookahead lookahead_for(AnyMatrix matrix, int64_t rows, int64_t columns);

/// Turns one operand's terms into words of type `term`.
class Packer {
 public:
  Packer(const Arithmetic& arithmetic, Type term, const MatrixKernels& kernels)
      : arithmetic_(arithmetic), term_(term), kernels_(kernels) {}

  /// `from` is `lines` x `depth`, at any strides. One stride of `to` is 1, and its runs are padded to whole vectors.
  void pack(int64_t lines, int64_t depth, const AnyMatrix& from, Matrix<Word> to) const;

  /// The same from one block of a packed `b`, into rows of `width` words.
  void widen_panel(int64_t width, int64_t depth, const AnyMatrix& panel, Word* to) const;

 private:
  void move(int64_t lines, int64_t words, WordMatrix from, Matrix<Word> to) const;
  void pack_piece(int64_t lines, int64_t depth, const AnyMatrix& from, Matrix<Word> to) const;
  WordPackers packers(Type from) const {
    return kernels_.packers(from, arithmetic_.format, Arithmetic::shift(from, term_) != 0);
  }

  const Arithmetic& arithmetic_;
  Type term_;
  const MatrixKernels& kernels_;
};

/// Writes this part of the packed `b` of `target`, with its padding. `from` holds just that part, at any strides.
void pack_panels(Range depth, Range columns, const AnyMatrix& from, const MatrixProduct& target,
                 const Context& context);

}  // namespace tenon::cpu
