#include "cpu/kernels/pixel_sums.hpp"

#include "cpu/kernels/matrix_dot.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

// The sums, one vector of each row and one of a column fill the registers, but for a single column.
constexpr int most_columns = 4;
constexpr int rows_for(int columns) { return registers == 32 ? 6 : columns > 2 ? 3 : columns == 2 ? 4 : 6; }

TENON_INLINE Lookahead* unfinished_lookahead(const PairSum& sum) {
  Lookahead* lookahead = sum.lookahead;
  while (lookahead < sum.last_lookahead && lookahead->runs <= 0) ++lookahead;
  return lookahead;
}

/// Row i of the result is lanes [i * most_columns, i * most_columns + columns) of `totals`.
///
/// Never inlined, for the reason that `dot_tile` gives.
template <int rows, int columns>
[[gnu::noinline]] void multiply_tile(const PairSum& sum, Range listed, const std::byte* b, F32* totals) {
  const std::byte* starts[rows];
  // A tile that is short of rows repeats its last one.
  TENON_UNROLL
  for (int i = 0; i < rows; ++i) conceal(starts[i] = sum.a + sum.rows[listed.begin + min(i, listed.size - 1)].a);
  const std::byte* planes[columns];
  TENON_UNROLL
  for (int j = 0; j < columns; ++j) conceal(planes[j] = b + j * sum.b_panel);
  F32 sums[rows][columns] = {};
  const int64_t whole_bytes = sum.depth / lanes * int64_t{sizeof(F32)};
  const Part tail(sum.depth % lanes);
  Lookahead* const lookahead = unfinished_lookahead(sum);

  for (const PairOffsets* pair = sum.pairs; pair < sum.pairs + sum.pair_count; ++pair) {
    fetch(lookahead);
    int64_t a_at = pair->a;
    int64_t b_at = pair->b;
    const auto step = [&](auto extent) TENON_LAMBDA {
      I32 factors[rows];
      TENON_UNROLL
      for (int i = 0; i < rows; ++i) factors[i] = load_words(starts[i] + a_at, extent);
      TENON_UNROLL
      for (int j = 0; j < columns; ++j) {
        const I32 column = load_words(planes[j] + b_at, extent);
        TENON_UNROLL
        for (int i = 0; i < rows; ++i) Floats::multiply_add(sums[i][j], factors[i], column);
      }
    };
#pragma GCC unroll 1
    for (const int64_t end = a_at + whole_bytes; a_at < end; a_at += sizeof(F32), b_at += sizeof(F32)) {
      conceal(a_at, b_at);
      step(Whole{});
    }
    if (tail.count > 0) step(tail);
  }

  constexpr int count = rows * most_columns;
  F32 spread[count];
  TENON_UNROLL
  for (int i = 0; i < count; ++i) spread[i] = sums[i / most_columns][min(i % most_columns, columns - 1)];
  TENON_UNROLL
  for (int i = 0; i < count; i += lanes) totals[i / lanes] = sum_each(spread + i, count - i);
}

template <int columns>
void multiply_columns(const PairSum& sum, int64_t first) {
  constexpr int rows = rows_for(columns);
  for (int64_t row = 0; row < sum.row_count; row += rows) {
    const Range listed = {row, min(rows, sum.row_count - row)};
    F32 totals[divide_up(rows * most_columns, lanes)];
    multiply_tile<rows, columns>(sum, listed, sum.b + first * sum.b_panel, totals);
    for (int64_t i = 0; i < listed.size; ++i) {
      float values[columns];
      float earlier[columns] = {};
      Word* const to = sum.c + sum.rows[row + i].c + first;
      __builtin_memcpy(values, advance(totals, i * most_columns * word_bytes), sizeof values);
      if (sum.accumulate) __builtin_memcpy(earlier, to, sizeof earlier);
      TENON_UNROLL
      for (int j = 0; j < columns; ++j) values[j] += earlier[j];
      __builtin_memcpy(to, values, sizeof values);
    }
  }
}

void multiply_planes(const PairSum& sum) {
  for (int64_t first = 0; first < sum.columns; first += most_columns) {
    with_constant<most_columns>(sum.columns - first,
                                [&](auto columns) { multiply_columns<decltype(columns)::value>(sum, first); });
  }
}

/// The sum of `count` vectors that are `step` words apart.
F32 sum_vectors(const Word* from, int64_t count, int64_t step) {
  constexpr int ways = 4;  // Hides the latency of an addition.
  F32 sums[ways] = {};
  int64_t i = 0;
  for (; i + ways <= count; i += ways) {
    TENON_UNROLL
    for (int way = 0; way < ways; ++way) sums[way] += bits_as<F32>(load_words(from + (i + way) * step));
  }
  for (; i < count; ++i) sums[0] += bits_as<F32>(load_words(from + i * step));
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

void add_pixels(int64_t pixels, int64_t columns, Matrix<const Word> terms, Word* sums) {
  if (terms.column == 1) {
    return for_each_vector(columns, [&](int64_t j, auto extent) {
      const F32 total = bits_as<F32>(load_words(sums + j, extent)) + sum_vectors(terms.at(0, j), pixels, terms.row);
      store_raw(sums + j, bits_as<I32>(total), extent);
    });
  }
  for (int64_t j = 0; j < columns; ++j) {
    const F32 tail = bits_as<F32>(load_words(terms.at(pixels / lanes * lanes, j), Part(pixels % lanes)));
    const float total = sum_lanes(sum_vectors(terms.at(0, j), pixels / lanes, lanes) + tail);
    sums[j] = bits_as<Word>(bits_as<float>(sums[j]) + total);
  }
}

struct Evens {
  static constexpr int of(int lane) { return 2 * lane; }
};

void move_evens(int64_t rows, int64_t columns, const Word* from, int64_t from_row, Word* to, int64_t to_row) {
  const int64_t last = (columns - 1) / lanes * lanes;
  const int64_t words = 2 * (columns - last) - 1;
  const Part low(min(words, lanes));
  const Part high(words - low.count);
  for (int64_t i = 0; i < rows; ++i) {
    const auto move = [row = from + i * from_row, evens = to + i * to_row](int64_t j, auto first, auto second) {
      const Word* const pair = row + 2 * j;
      store_raw(evens + j, shuffle<Evens>(load_words(pair, first), load_words(pair + first.count, second)), Whole{});
    };
    for (int64_t j = 0; j < last; j += lanes) move(j, Whole{}, Whole{});
    move(last, low, high);
  }
}

}  // namespace

extern constinit const PixelSumKernels pixel_sum_kernels{
    .multiply_planes = multiply_planes, .add_pixels = add_pixels, .move_evens = move_evens};

}  // namespace tenon::cpu::TENON_TARGET
