#pragma once

#include "cpu/kernels/matrix.hpp"
#include "cpu/matrix_product.hpp"
#include "tenon/detail/packing.hpp"

namespace tenon::cpu {

constexpr bool is_byte(Type type) { return type == Type::i8 || type == Type::u8; }

/// Which words a product's terms become, and which kernels multiply them.
struct Arithmetic {
  WordFormat format;
  int group_bits;  ///< A word holds 2^this terms.
  /// The types of the terms in the words of each operand. Widened bytes have none, which is `i32` here.
  Type a_type;
  Type b_type;
  const WordKernels* kernels;
  /// Those that read this product's `b` narrow, or null.
  const WordKernels* widening;

  int64_t group() const { return int64_t{1} << group_bits; }
  int64_t words(int64_t depth) const { return (depth + group() - 1) >> group_bits; }
  bool integer() const { return format == WordFormat::i16_pair || format == WordFormat::byte_quad; }

  /// Whether the terms of `lines` x `depth` lie in whole groups, whatever their type.
  bool groups(const AnyMatrix& lines, int64_t depth) const {
    return group_bits == 0 || (lines.column == 1 && (depth & (group() - 1)) == 0);
  }
  /// What packing adds to bytes of type `from` to make them `to`.
  static Word shift(Type from, Type to) { return !is_byte(to) || from == to ? 0 : to == Type::u8 ? 128 : -128; }
};

/// The word format that suits `product` in either orientation.
WordFormat choose_format(const MatrixProduct& product, MathMode mode);

/// For a `b` of this type, in the tile form or the dot form.
Arithmetic arithmetic_for(WordFormat format, Type b, bool dots, const MatrixKernels& kernels);

/// The order in which the tile form reads a `b` fastest.
detail::Packing packing_for(Type type, int64_t depth, int64_t columns);

}  // namespace tenon::cpu
