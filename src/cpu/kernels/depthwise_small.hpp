#pragma once

// The small form of `DepthwiseBlock`. One vector of channels slides along a whole row, with its filter in registers.
// Step p loads the columns from `p * stride`, and each of them serves the positions p, p - 1, ... whose taps reach it.

#include "cpu/kernels/depthwise_common.hpp"

namespace tenon::cpu::TENON_TARGET {

/// A row is taken in strips whose cache lines stay in L1 for the next vector. Columns that lie a multiple of two lines
/// apart reach only half of its sets.
TENON_INLINE int64_t strip_columns(int64_t column_words) {
  return column_words * word_bytes % (2 * int64_t{line_bytes}) == 0 ? 32 : 64;
}

/// The part of a row that one slide covers.
template <int lines>
struct SmallStrip {
  int64_t positions;
  Range inside;        ///< The columns that exist.
  int64_t src[lines];  ///< From the first line to each.
  int64_t weights[lines];
  int64_t src_column;
  int64_t weights_tap;
  int64_t dst_position;
};

template <int line_count, int tap_count, int step_columns>
struct SmallFilter {
  static constexpr int lines = line_count;
  static constexpr int taps = tap_count;
  static constexpr int stride = step_columns;
  /// How many positions are under way at a step.
  static constexpr int open = divide_up(taps, stride);
  using Strip = SmallStrip<lines>;

  /// Calls `visit(line, tap, weights)` with the place of each weight.
  template <class Visit>
  TENON_INLINE static void for_each_weight(const Strip& strip, Word* weights, Visit visit) {
    TENON_UNROLL
    for (int line = 0; line < lines; ++line) {
      TENON_UNROLL
      for (int tap = 0; tap < taps; ++tap) visit(line, tap, weights + (strip.weights[line] + tap * strip.weights_tap));
    }
  }

  /// Calls `visit(p, inner)` for each step. `inner` is true, as a constant, where all its columns and positions exist.
  template <class Visit>
  TENON_INLINE static void for_each_step(const Strip& strip, FetchedAhead& ahead, Visit visit) {
    const int64_t steps = strip.positions + open - 1;
    const int64_t begin = min(max(open - 1, divide_up(strip.inside.begin, stride)), steps);
    const int64_t end = min(strip.positions, (strip.inside.begin + strip.inside.size) / stride);
    const auto step = [&](int64_t p, auto inner) TENON_LAMBDA {
      if (inner || p >= open - 1) {
        TENON_UNROLL
        for (int byte = 0; byte < stride * stride * int{sizeof(F32)}; byte += line_bytes) fetch_line(ahead.src + byte);
        fetch_line(ahead.dst);
        ahead.src += ahead.src_step;
        ahead.dst += ahead.dst_step;
      }
      visit(p, inner);
    };
    int64_t p = 0;
#pragma GCC unroll 1
    for (; p < begin; ++p) step(p, std::false_type{});
#pragma GCC unroll 1
    for (; p < end; ++p) step(p, std::true_type{});
#pragma GCC unroll 1
    for (; p < steps; ++p) step(p, std::false_type{});
  }

  /// Calls `multiply(x, line, tap, age)` for each product of step `p`, which belongs to position `p - age`, and moves
  /// `src` to the next step.
  template <class Multiply>
  TENON_INLINE static void for_each_product(const Strip& strip, int64_t p, bool inner, const Word*& src,
                                            Multiply multiply) {
    TENON_UNROLL
    for (int column = 0; column < stride; ++column, src += strip.src_column) {
      conceal(src);
      const int64_t index = p * stride + column - strip.inside.begin;
      if (!inner && (index < 0 || index >= strip.inside.size)) continue;
      TENON_UNROLL
      for (int line = 0; line < lines; ++line) {
        const F32 x = bits_as<F32>(load_raw(line == 0 ? src : src + strip.src[line], Whole{}));
        TENON_UNROLL
        for (int tap = column; tap < taps; tap += stride) multiply(x, line, tap, tap / stride);
      }
    }
  }
};

struct SmallForward {
  template <class Filter>
  TENON_INLINE static void slide(const typename Filter::Strip& strip, Corner at, FetchedAhead& ahead) {
    F32 weights[Filter::lines][Filter::taps];
    Filter::for_each_weight(strip, at.weights, [&](int line, int tap, const Word* from) TENON_LAMBDA {
      weights[line][tap] = bits_as<F32>(load_raw(from, Whole{}));
    });
    const F32 bias = at.bias == nullptr ? F32{} : bits_as<F32>(load_raw(at.bias, Whole{}));
    F32 sums[Filter::open] = {};
    Filter::for_each_step(strip, ahead, [&](int64_t p, auto inner) TENON_LAMBDA {
      TENON_UNROLL
      for (int age = Filter::open - 1; age >= 0; --age) sums[age] = age > 0 ? sums[age - 1] : bias;
      // Later taps sum on their own, since one chain through the whole filter is too long to overlap with the next.
      F32 part[Filter::taps];
      Filter::for_each_product(strip, p, inner, at.src, [&](F32 x, int line, int tap, int age) TENON_LAMBDA {
        if (tap == 0 || Filter::lines == 1) return multiply_add(sums[age], x, weights[line][tap]);
        part[tap] = line == 0 ? x * weights[line][tap] : fma(x, weights[line][tap], part[tap]);
        if (line == Filter::lines - 1) sums[age] += part[tap];
      });
      if (!inner && p < Filter::open - 1) return;
      store_raw(at.dst, bits_as<I32>(sums[Filter::open - 1]), Whole{});
      at.dst += strip.dst_position;
    });
  }
};

struct SmallGradient {
  template <class Filter>
  TENON_INLINE static void slide(const typename Filter::Strip& strip, Corner at, FetchedAhead& ahead) {
    F32 sums[Filter::lines][Filter::taps] = {};
    F32 total = {};
    F32 factors[Filter::open] = {};
    Filter::for_each_step(strip, ahead, [&](int64_t p, auto inner) TENON_LAMBDA {
      TENON_UNROLL
      for (int age = Filter::open - 1; age > 0; --age) factors[age] = factors[age - 1];
      if (inner || p < strip.positions) total += factors[0] = bits_as<F32>(load_raw(at.dst, Whole{}));
      at.dst += strip.dst_position;
      Filter::for_each_product(strip, p, inner, at.src, [&](F32 x, int line, int tap, int age) TENON_LAMBDA {
        if (inner || (p >= age && p - age < strip.positions)) multiply_add(sums[line][tap], x, factors[age]);
      });
    });
    add_to(at.bias, total, Whole{});
    Filter::for_each_weight(strip, at.weights,
                            [&](int line, int tap, Word* to) TENON_LAMBDA { add_to(to, sums[line][tap], Whole{}); });
  }
};

template <class Pass, class Filter>
[[gnu::noinline]] void slide_row(const DepthwiseBlock& block, const PixelRow& row) {
  const TapRun& run = *block.runs;
  typename Filter::Strip strip = {
      .src_column = block.src_column, .weights_tap = block.weights_tap, .dst_position = block.dst_position};
  TENON_UNROLL
  for (int line = 0; line < Filter::lines; ++line) {
    strip.src[line] = row.lines[line].src - row.lines->src;
    strip.weights[line] = run.weights + row.lines[line].weights;
  }
  FetchedAhead ahead = *block.ahead;
  for (int64_t first = 0; first < block.positions; first += strip.positions) {
    strip.positions = even_part(block.positions - first, strip_columns(strip.src_column) / Filter::stride);
    const int64_t column = first * Filter::stride;
    const int64_t begin = max(run.inside.begin - column, 0);
    const int64_t end =
        min(run.inside.begin + run.inside.size - column, (strip.positions - 1) * Filter::stride + Filter::taps);
    strip.inside = {begin, max(end - begin, 0)};
    const Corner at = {block.src + (run.src + row.lines->src + column * strip.src_column), block.weights,
                       block.dst + (row.dst + first * strip.dst_position), block.bias};
    for (int64_t group = 0, groups = block.groups; group < groups; group += lanes) {
      Pass::template slide<Filter>(
          strip, {at.src + group, at.weights + group, at.dst + group, at.bias == nullptr ? nullptr : at.bias + group},
          ahead);
    }
  }
  *block.ahead = ahead;
}

/// `fallback` takes the rows that have no products.
template <class Pass, void (*fallback)(const DepthwiseBlock&)>
void sweep_small(const DepthwiseBlock& block) {
  if (block.runs == block.runs_end) return fallback(block);
  for (const PixelRow* row = block.rows; row < block.rows_end; ++row) {
    if (row->lines == row->lines_end) {
      DepthwiseBlock empty = block;
      empty.rows = row;
      empty.rows_end = row + 1;
      fallback(empty);
      continue;
    }
    with_constant<small_size>(row->lines_end - row->lines, [&](auto constant) {
      constexpr int lines = decltype(constant)::value;
      if (block.stride == 2) return slide_row<Pass, SmallFilter<lines, small_size, 2>>(block, *row);
      with_constant<most_small_taps(lines)>(block.runs->taps, [&](auto taps) {
        slide_row<Pass, SmallFilter<lines, decltype(taps)::value, 1>>(block, *row);
      });
    });
  }
}

}  // namespace tenon::cpu::TENON_TARGET
