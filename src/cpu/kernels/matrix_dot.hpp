#pragma once

// The dot form of the matrix product: a few rows of `a` times columns of `b`, both read along the depth.

#include "cpu/kernels/matrix_strip.hpp"

namespace tenon::cpu::TENON_TARGET {

// The sums, one vector of each row and one of a column fill the registers.
inline constexpr int dot_rows = registers == 32 ? 4 : 3;
inline constexpr int dot_columns = registers == 32 ? 6 : 4;
inline constexpr int dot_turn = 4 * lanes;

/// Lane i of the result is the sum of the lanes of x[i * width]. Every sum is taken in the same order.
template <int width = 1, class Sum>
TENON_INLINE Sum sum_each(const Sum* x, int count) {
  if constexpr (width == lanes) {
    return x[0];
  } else {
    const Sum even = sum_each<2 * width>(x, count);
    const Sum odd = width < count ? sum_each<2 * width>(x + width, count - width) : even;
    return shuffle<Blocks<width, 0>>(even, odd) + shuffle<Blocks<width, 1>>(even, odd);
  }
}

/// totals[j * rows + i] = the dot product of row i of `a` and b[j]
///
/// Never inlined: the constants of the shuffles would then hold registers all through the loop.
template <class Arithmetic, int rows, int columns>
[[gnu::noinline]] void dot_tile(int64_t depth, const std::byte* a, int64_t a_row, const std::byte* const (&b)[columns],
                                Lookahead* lookahead, typename Arithmetic::Sum* totals) {
  using Sum = typename Arithmetic::Sum;
  constexpr int count = rows * columns;
  Sum sums[count];
  TENON_UNROLL
  for (Sum& sum : sums) sum = Sum{};
  const auto step = [&](int64_t k, auto extent) __attribute__((always_inline)) {
    I32 factors[rows];
    TENON_UNROLL
    for (int i = 0; i < rows; ++i) factors[i] = load_words(a + i * a_row + k * word_bytes, extent);
    TENON_UNROLL
    for (int j = 0; j < columns; ++j) {
      const I32 column = Arithmetic::load_b(b[j] + k * Arithmetic::b_bytes, extent);
      TENON_UNROLL
      for (int i = 0; i < rows; ++i) Arithmetic::multiply_add(sums[j * rows + i], factors[i], column);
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
  for (int i = 0; i < count; i += lanes) totals[i / lanes] = sum_each(sums + i, count - i);
}

/// One column of tiles, each `rows` high, over `down`.
template <class Arithmetic, int rows, int columns>
void multiply_dot_strip(const Block& block, int64_t repeat, Range down, Range across) {
  using Sum = typename Arithmetic::Sum;
  using Total = std::remove_reference_t<decltype(std::declval<Sum&>()[0])>;
  // A narrow strip repeats its last column, and drops those sums.
  const std::byte* b[columns];
  for (int j = 0; j < columns; ++j)
    b[j] = block.b.at(0, across.begin + min(j, across.size - 1)) + repeat * block.repeats.b;
  Lookahead* const lookahead = current_lookahead(block);

  for (int64_t row = down.begin; row < down.begin + down.size; row += rows) {
    Sum totals[divide_up(rows * columns, lanes)];
    dot_tile<Arithmetic, rows, columns>(block.depth, block.a.at(row, 0) + repeat * block.repeats.a, block.a.row, b,
                                        lookahead, totals);
    const Matrix<const Word> bias = block.bias.from(row, across.begin);
    const Matrix<Word> c = {block.c.at(row, across.begin) + repeat * block.repeats.c / word_bytes, block.c.row,
                            block.c.column};
    const bool accumulate = block.accumulate;
#pragma GCC unroll 1
    for (int64_t j = 0; j < across.size; ++j) {
      TENON_UNROLL
      for (int i = 0; i < rows; ++i) {
        auto total = bits_as<Total>(load_word(advance(totals, (j * rows + i) * word_bytes)));
        if (bias.data != nullptr) total += bits_as<Total>(load_word(bias.at(i, j)));
        if (accumulate) total += bits_as<Total>(load_word(c.at(i, j)));
        __builtin_memcpy(c.at(i, j), &total, sizeof total);
      }
    }
  }
}

}  // namespace tenon::cpu::TENON_TARGET
