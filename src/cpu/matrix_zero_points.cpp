#include "cpu/matrix_zero_points.hpp"

#include <algorithm>

#include "cpu/kernels.hpp"
#include "cpu/matrix_batch.hpp"
#include "cpu/matrix_pack.hpp"

namespace tenon::cpu {
namespace {

bool has_a_zero(const MatrixProduct& p, const Arithmetic& arithmetic) {
  return (p.a_zero.data != nullptr && !has_depth_zero(p)) || Arithmetic::shift(p.a.type, arithmetic.a_type) != 0;
}

bool has_b_zero(const MatrixProduct& p, const Arithmetic& arithmetic) {
  return p.b_zero.data != nullptr || Arithmetic::shift(p.b.type, arithmetic.b_type) != 0;
}

/// to[i] = shift + from[i * stride], where a null `from` is zeros
void read_zeros(int64_t count, const void* from, int64_t stride, Word shift, Word* to) {
  const auto* const zeros = static_cast<const std::uint32_t*>(from);
  if (stride == 0) return std::fill(to, to + count, static_cast<Word>((zeros != nullptr ? *zeros : 0) + shift));
  for (int64_t i = 0; i < count; ++i) to[i] = static_cast<Word>(zeros[i * stride] + shift);
}

}  // namespace

bool ZeroPoints::needed(const MatrixProduct& product, const Arithmetic& arithmetic) {
  return arithmetic.integer() && (has_a_zero(product, arithmetic) || has_b_zero(product, arithmetic));
}

ZeroPoints::ZeroPoints(const MatrixProduct& product, const Arithmetic& arithmetic, const MatrixKernels& kernels,
                       int64_t rows, int64_t columns, int64_t words, detail::Scratch& scratch)
    : product_(product), arithmetic_(arithmetic), kernels_(kernels), ones_(scratch.take<Word>(words)) {
  std::fill_n(ones_, words, arithmetic.format == WordFormat::byte_quad ? 0x01010101 : 0x00010001);
  if (has_a_zero(product, arithmetic)) {
    a_zeros_ = scratch.take<Word>(rows);
    b_sums_ = scratch.take<Word>(columns);
  }
  if (has_b_zero(product, arithmetic)) {
    b_zeros_ = scratch.take<Word>(columns);
    a_sums_ = scratch.take<Word>(rows);
  }
}

void ZeroPoints::read_a(const Block& block, int64_t row) const {
  if (a_zeros_ != nullptr) {
    const AnyMatrix zeros = has_depth_zero(product_) ? AnyMatrix{} : product_.a_zero;
    read_zeros(block.rows, zeros.at(row, 0), zeros.row, Arithmetic::shift(product_.a.type, arithmetic_.a_type),
               a_zeros_);
  }
  if (a_sums_ != nullptr) {
    arithmetic_.kernels->multiply_dots({block.rows, 1, block.depth, block.a, words_of({ones_, 1, 0}), {a_sums_, 1, 0}});
  }
}

void ZeroPoints::read_b(const Block& block, int64_t column, int64_t depth, void (*multiply)(const Block&)) const {
  if (b_zeros_ != nullptr) {
    read_zeros(block.columns, product_.b_zero.at(0, column), product_.b_zero.column,
               Arithmetic::shift(product_.b.type, arithmetic_.b_type), b_zeros_);
  }
  if (b_sums_ == nullptr) return;
  const Matrix<Word> sums = {b_sums_, 0, 1};
  multiply({.rows = 1,
            .columns = block.columns,
            .depth = block.depth,
            .a = words_of({ones_, 0, 1}),
            .b = block.b,
            .c = sums,
            .b_panel = block.b_panel,
            .b_edge = block.b_edge});
  const auto terms = static_cast<Word>(depth);
  if (b_zeros_ != nullptr) kernels_.subtract_products(1, block.columns, &terms, b_zeros_, sums);
}

void ZeroPoints::correct(const Block& block) const {
  const auto subtract = [&](const Word* by_row, const Word* by_column) {
    if (by_row != nullptr) kernels_.subtract_products(block.rows, block.columns, by_row, by_column, block.c);
  };
  subtract(a_zeros_, b_sums_);
  subtract(a_sums_, b_zeros_);
}

// Modulo 2^32 a zero point is the sum of its four bytes, each times a power of 256. They make four rows of u8.
void subtract_depth_zero(const MatrixProduct& product, int64_t rows, Range columns, Matrix<Word> sums) {
  detail::Scratch scratch;
  const Matrix<Word> by_byte = {scratch.take<Word>(word_bytes * columns.size), columns.size, 1};
  MatrixProduct bytes = {
      .rows = word_bytes,
      .columns = columns.size,
      .depth = product.depth,
      .a = {product.a_zero.data, 1, product.a_zero.column * word_bytes, Type::u8},
      .b = {product.b_at(0, columns.begin), product.b.row, product.b.column, product.b.type},
      .c = {by_byte.data, by_byte.row, 1, Type::i32},
      .b_panel = product.b_panel,
      .b_zero = product.b_zero.from(0, columns.begin),
  };
  Batch single;
  multiply(bytes, single, {.max_threads = 1});
  const MatrixKernels& matrix = kernels().matrix;
  const Matrix<Word> correction = {scratch.take<Word>(columns.size), 0, 1};
  std::fill_n(correction.data, columns.size, 0);
  for (int byte = 0; byte < word_bytes; ++byte) {
    const Word weight = 1 << 8 * byte;
    matrix.subtract_products(1, columns.size, &weight, by_byte.at(byte, 0), correction);
  }
  matrix.add_integers(rows, columns.size, correction, sums);
}

}  // namespace tenon::cpu
