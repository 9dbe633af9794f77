#pragma once

// The dot form of the matrix product: rows of `a` times columns of `b`, both read in place along the depth.

#include "cpu/kernels/matrix_strip.hpp"

namespace tenon::cpu::TENON_TARGET {

// The sums, one vector of each column and one of a row fill the registers.
inline constexpr int dot_rows = registers == 32 ? 6 : 4;
inline constexpr int dot_columns = registers == 32 ? 4 : 3;
inline constexpr int dot_turn = 4 * lanes;

/// Lane i of the result is the sum of the lanes of x[i * width]. Every sum is taken in the same order.
template <int width = 1>
TENON_INLINE F32 sum_each(const F32* x, int count) {
  if constexpr (width == lanes) {
    return x[0];
  } else {
    const F32 even = sum_each<2 * width>(x, count);
    const F32 odd = width < count ? sum_each<2 * width>(x + width, count - width) : even;
    return shuffle<Blocks<width, 0>>(even, odd) + shuffle<Blocks<width, 1>>(even, odd);
  }
}

/// totals[i * columns + j] = the dot product of a[i] and column j of `b`
///
/// Never inlined: the constants of the shuffles would then hold registers all through the loop.
template <int rows, int columns>
[[gnu::noinline]] void dot_tile(int64_t depth, const float* const (&a)[rows], const float* b, int64_t b_column,
                                Lookahead& lookahead, float* totals) {
  constexpr int count = rows * columns;
  F32 sums[count];
  TENON_UNROLL
  for (F32& sum : sums) sum = F32{};
  const auto step = [&](int64_t k, auto extent) __attribute__((always_inline)) {
    F32 factors[columns];
    TENON_UNROLL
    for (int j = 0; j < columns; ++j) factors[j] = load(b + j * b_column + k, extent);
    TENON_UNROLL
    for (int i = 0; i < rows; ++i) {
      const F32 row = load(a[i] + k, extent);
      TENON_UNROLL
      for (int j = 0; j < columns; ++j) multiply_add(sums[i * columns + j], row, factors[j]);
    }
  };
  int64_t k = 0;
  for (; k + dot_turn <= depth; k += dot_turn) {
    fetch(lookahead);
    TENON_UNROLL
    for (int i = 0; i < dot_turn; i += lanes) step(k + i, Whole{});
  }
#pragma GCC unroll 1
  for (; k < depth; k += lanes) step(k, Part(min(lanes, depth - k)));
  TENON_UNROLL
  for (int i = 0; i < count; i += lanes) store(totals + i, sum_each(sums + i, count - i));
}

/// One row of tiles, each `columns` wide.
template <int rows, int columns>
void multiply_dot_strip(const MatrixProduct& strip, Lookahead& lookahead) {
  // A short strip repeats its last row, and drops those sums.
  const float* a[rows];
  for (int i = 0; i < rows; ++i) a[i] = strip.a.at(min(i, strip.rows - 1), 0);

  for (int64_t column = 0; column < strip.columns; column += columns) {
    float totals[round_up(rows * columns, lanes)];
    dot_tile<rows, columns>(strip.depth, a, strip.b.at(0, column), strip.b.column, lookahead, totals);
    const Matrix<const float> bias = strip.bias.from(0, column);
    const Matrix<float> c = strip.c.from(0, column);
#pragma GCC unroll 1
    for (int64_t i = 0; i < strip.rows; ++i) {
      TENON_UNROLL
      for (int j = 0; j < columns; ++j) {
        float total = totals[i * columns + j];
        if (bias.data != nullptr) total += *bias.at(i, j);
        *c.at(i, j) = strip.accumulate ? total + *c.at(i, j) : total;
      }
    }
  }
}

}  // namespace tenon::cpu::TENON_TARGET
