#pragma once

// Estimates the time of each way to compute a product, in vector multiply-adds.

#include <algorithm>
#include <bit>

#include "cpu/matrix_arithmetic.hpp"

namespace tenon::cpu {

/// The sizes, types and strides of a product. Both `a` and `b` have a line in each row, and the depth along it.
struct Operands {
  int64_t rows;
  int64_t columns;
  int64_t depth;
  AnyMatrix a;
  AnyMatrix b;
  AnyMatrix c;

  Operands transposed() const { return {columns, rows, depth, b, a, c.transposed()}; }
};

class Costs {
 public:
  Costs(WordFormat format, const MatrixKernels& kernels)
      : format_(format), kernels_(kernels), lane_bits_(std::countr_zero(static_cast<unsigned>(kernels.lanes))) {}

  [[gnu::always_inline]] float tiles(const Operands& p, bool packed) const {
    const Arithmetic arithmetic = arithmetic_for(format_, p.b.type, false, kernels_);
    const auto words = static_cast<float>(arithmetic.words(p.depth));
    const float sums = static_cast<float>(p.rows) * vectors(p.columns);
    // A narrow tile waits for its broadcasts, and a short one for its sums.
    const float per_word = std::max({sums, static_cast<float>(p.rows) * broadcast, sums_in_flight / 2});
    float cost = per_word * words + store * sums;
    if (p.a.type != Type::f32 || format_ != WordFormat::f32)
      cost += along(p.a, p.rows, p.depth, arithmetic, arithmetic.a_type);
    if (!packed) cost += across(p.b, p.columns, p.depth, arithmetic);
    if (p.c.column != 1) cost += unpacking * reorienting(p.c.row, p.rows, p.columns);
    if (Arithmetic::shift(p.b.type, arithmetic.b_type) != 0) cost += 2 * store * sums;
    return cost;
  }

  [[gnu::always_inline]] float dots(const Operands& p) const {
    const Arithmetic arithmetic = arithmetic_for(format_, p.b.type, true, kernels_);
    const float each = vectors(arithmetic.words(p.depth)) * dot_term + dot_total;
    return each * static_cast<float>(p.rows) * static_cast<float>(max(p.columns, kernels_.dot.columns)) +
           along(p.a, p.rows, p.depth, arithmetic, arithmetic.a_type) +
           along(p.b, p.columns, p.depth, arithmetic, arithmetic.widening != nullptr ? p.b.type : arithmetic.b_type);
  }

  static int64_t nanoseconds(const MatrixProduct& p, float cost, int64_t items) {
    const auto rows = static_cast<float>(p.rows);
    const auto columns = static_cast<float>(p.columns);
    const float bytes =
        (rows + columns) * static_cast<float>(p.depth * size_of(p.b.type)) + rows * columns * word_bytes;
    const float each = (start + cost + read * bytes) * (1 / per_nanosecond);
    return static_cast<int64_t>(std::min(each * static_cast<float>(items), 0x1p62F));
  }

 private:
  static constexpr float per_nanosecond = 4;
  static constexpr float start = 100;         // Per product.
  static constexpr float sums_in_flight = 8;  // Two units, with a latency of four cycles.
  static constexpr float broadcast = 1.3F;
  static constexpr float store = 3;        // Per vector.
  static constexpr float convert = 2;      // Per vector that is read.
  static constexpr float transpose = 12;   // Per vector.
  static constexpr float gather = 3;       // Per element.
  static constexpr float read = 0.1F;      // Per byte, from L2.
  static constexpr float unpacking = 1.5;  // Relative to packing, whose writes stay in the cache.
  static constexpr float dot_term = 1.1F;  // A dot tile loads more per term.
  static constexpr float dot_total = 8;    // The sum across lanes, and a scalar store.

  float vectors(int64_t count) const { return static_cast<float>((count + kernels_.lanes - 1) >> lane_bits_); }

  /// Of making one axis of a matrix contiguous, given the stride of the other.
  float reorienting(int64_t other_stride, int64_t rows, int64_t columns) const {
    if (other_stride != 1) return gather * static_cast<float>(rows) * static_cast<float>(columns);
    return transpose * vectors(rows) * vectors(columns) * static_cast<float>(kernels_.lanes);
  }

  /// Of making words of `term` with each line contiguous.
  float along(const AnyMatrix& from, int64_t lines, int64_t depth, const Arithmetic& arithmetic, Type term) const {
    const int64_t words = arithmetic.words(depth);
    const bool ready = from.type == term && arithmetic.groups(from, depth);
    if (from.column == 1) return ready ? 0 : convert * static_cast<float>(lines) * vectors(words);
    return reorienting(from.row, lines, from.row == 1 ? words : depth) +
           (ready ? 0 : convert * static_cast<float>(depth) * vectors(lines));
  }

  /// Of making words with the lines of each contiguous.
  float across(const AnyMatrix& from, int64_t lines, int64_t depth, const Arithmetic& arithmetic) const {
    const int64_t words = arithmetic.words(depth);
    const bool ready = from.type == arithmetic.b_type && arithmetic.groups(from, depth);
    if (from.row == 1) return ready ? 0 : convert * static_cast<float>(depth) * vectors(lines);
    return reorienting(from.column, lines, from.column == 1 ? words : depth) +
           (ready ? 0 : convert * static_cast<float>(lines) * vectors(words));
  }

  WordFormat format_;
  const MatrixKernels& kernels_;
  int lane_bits_;
};

}  // namespace tenon::cpu
