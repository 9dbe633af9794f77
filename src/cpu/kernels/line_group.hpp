#pragma once

// The vector loops over a few lines of a panel. A formula is written once, for a `Spot`, and runs in either grain.
// A group holds one statistic for each of its lines, so even the work between two passes fills whole vectors.

#include "cpu/kernels/map.hpp"
#include "cpu/kernels/softmax.hpp"
#include "cpu/simd/float.hpp"

namespace tenon::cpu::TENON_TARGET {

/// An operand of a group: contiguous runs that start `step` elements apart.
template <class T>
struct Runs {
  T* data;
  int64_t step;
  int64_t ahead;  ///< The elements from this group to the next, or 0 if L1 has no room for that.
};

/// One value for each line of a group.
struct PerLine {
  alignas(64) float values[group_lines];
};

/// The place of a vector that is not in a block.
inline constexpr int alone = -1;

// Along a line the order does not matter, so blocks of bf16 come as their even and their odd elements.
template <class T>
inline constexpr bool comes_in_pairs = std::is_same_v<std::remove_const_t<T>, BFloat16>;

/// Takes only the NaNs that `pack_bf16_pairs` does.
TENON_INLINE void store_pair(BFloat16* to, F32 even, F32 odd) {
  const I32 rounded = pack_bf16_pairs(even, odd);
  __builtin_memcpy(to, &rounded, sizeof rounded);
}

/// One vector of a group: `offset` elements into a run.
template <Grain grain, class Extent>
struct Spot {
  int64_t run;
  int64_t offset;
  Extent extent;
  int place;  ///< In its block.

  template <class T>
  TENON_INLINE T* in(Runs<T> runs) const {
    return runs.data + run * runs.step + offset;
  }

  template <class T>
  TENON_INLINE F32 operator()(Runs<T> runs) const {
    if constexpr (comes_in_pairs<T>) {
      static_assert(grain == Grain::along);
      if (place != alone) return load_of_pairs(in(runs)-place * lanes, place);
    }
    return load(in(runs), extent);
  }

  /// The value of each lane's line.
  TENON_INLINE F32 operator()(const PerLine& lines) const {
    return grain == Grain::along ? splat(lines.values[run]) : load(lines.values + offset);
  }

  /// Asks for this place in the group that is `groups` further on.
  template <class T>
  TENON_INLINE void prefetch(Runs<T> runs, int groups) const {
    const int64_t bytes = groups * runs.ahead * int64_t{sizeof(T)};
    if (place == 0) prefetch_run<block_elements>(in(runs), bytes);
    if (place == alone) prefetch_run<lanes>(in(runs), bytes);
  }
};

struct Total {
  static constexpr float start = 0;
  TENON_INLINE static F32 of(F32 a, F32 b) { return a + b; }
};

// It starts finite, so that a piece of a line that is all -infinity has a sum of 0 and not NaN.
struct Peak {
  static constexpr float start = -__FLT_MAX__;
  TENON_INLINE static F32 of(F32 a, F32 b) { return at_least(a, b); }
};

/// Lane i of the result folds all lanes of `rows[i]`.
template <class Fold, int width = lanes / 2>
TENON_INLINE F32 fold_each(F32 (&rows)[lanes]) {
  TENON_UNROLL
  for (int i = 0; i < width; ++i) {
    rows[i] = Fold::of(shuffle<Blocks<width, 0>>(rows[i], rows[i + width]),
                       shuffle<Blocks<width, 1>>(rows[i], rows[i + width]));
  }
  if constexpr (width > 1) {
    return fold_each<Fold, width / 2>(rows);
  } else {
    return rows[0];
  }
}

template <Grain grain>
class LineGroup {
  static constexpr bool along = grain == Grain::along;
  using WholeSpot = Spot<grain, Whole>;
  using PartSpot = Spot<grain, Part>;

 public:
  /// Along the lines, a group takes as many as fit `elements`.
  TENON_INLINE LineGroup(const Panel& panel, int64_t elements)
      : panel_(panel),
        length_(panel.length),
        most_(along ? min(max(elements / length_, 1), lanes) : block_elements),
        lines_(min(most_, panel.lines)) {}

  TENON_INLINE bool stays_in_l1() const { return !along || length_ <= group_elements; }
  TENON_INLINE bool exists() const { return lines_ > 0; }
  TENON_INLINE void next() {
    first_ += lines_;
    lines_ = min(most_, panel_.lines - first_);
  }

  template <class T>
  TENON_INLINE Runs<T> operand(int index) const {
    const int64_t step = panel_.steps[index];
    const int64_t line_step = along ? step : 1;
    return {static_cast<T*>(panel_.data[index]) + first_ * line_step, step, stays_in_l1() ? most_ * line_step : 0};
  }

  /// Memory for a value of each element. Its runs are padded to whole vectors.
  TENON_INLINE Runs<float> work() const { return {panel_.work, along ? round_up(length_, lanes) : block_elements, 0}; }

  /// Calls `step(i)` for each vector of the values of a `PerLine`.
  template <class Step>
  TENON_INLINE void for_statistics(Step step) const {
#pragma GCC unroll 1
    for (int64_t i = 0; i < (along ? 1 : lines_); i += lanes) step(i);
  }

  /// From and to an array over the panel's lines.
  TENON_INLINE void read(const float* all, PerLine& own) const {
    for_statistics([&](int64_t i) TENON_LAMBDA { store(own.values + i, load(all + first_ + i, rest(i, lines_))); });
  }
  TENON_INLINE void write(const PerLine& own, float* all) const {
    for_statistics([&](int64_t i) TENON_LAMBDA { store(all + first_ + i, load(own.values + i), rest(i, lines_)); });
  }

  /// result = `term(spot)`, folded over each line.
  template <class Fold, class Term>
  TENON_INLINE void fold(PerLine& result, Term term) const {
    const F32 start = splat(Fold::start);
    if constexpr (along) {
      F32 rows[lanes];
      TENON_UNROLL
      for (F32& row : rows) row = start;
      for (int64_t line = 0; line < lines_; ++line) rows[line] = fold_run<Fold>(line, term);
      store(result.values, fold_each<Fold>(rows));
    } else if (lines_ == block_elements) {
      F32 totals[block_vectors] = {start, start, start, start};
      for (int64_t run = 0; run < length_; ++run) fold_block<Fold>(run, 0, totals, term);
      store_block(result.values, totals);
    } else {
      for_statistics([&](int64_t i) TENON_LAMBDA {
        const Part part = rest(i, lines_);
        F32 total = start;
        for (int64_t run = 0; run < length_; ++run) total = Fold::of(total, term(PartSpot{run, i, part, alone}));
        store(result.values + i, total);
      });
    }
  }

  /// output = `formula(spot)`
  template <class T, class Formula>
  TENON_INLINE void map(Runs<T> output, Formula formula) const {
    const int64_t runs = along ? lines_ : length_;
    const int64_t count = along ? length_ : lines_;
    const Part tail(count & (lanes - 1));
    for (int64_t run = 0; run < runs; ++run) {
      T* const to = output.data + run * output.step;
      int64_t i = 0;
      for (; i + block_elements <= count; i += block_elements) {
        F32 block[block_vectors];
        TENON_UNROLL
        for (int v = 0; v < block_vectors; ++v) block[v] = formula(WholeSpot{run, i + v * lanes, {}, v});
        if constexpr (comes_in_pairs<T>) {
          store_pair(to + i, block[0], block[1]);
          store_pair(to + i + 2 * lanes, block[2], block[3]);
        } else {
          store_block(to + i, block);
        }
      }
#pragma GCC unroll 1
      for (; i + lanes <= count; i += lanes) store(to + i, formula(WholeSpot{run, i, {}, alone}));
      if (tail.count > 0) store(to + i, formula(PartSpot{run, i, tail, alone}), tail);
    }
  }

 private:
  TENON_INLINE static Part rest(int64_t done, int64_t count) { return Part(min(count - done, lanes)); }

  template <class Fold, class Term>
  TENON_INLINE static void fold_block(int64_t run, int64_t i, F32 (&totals)[block_vectors], Term term) {
    TENON_UNROLL
    for (int v = 0; v < block_vectors; ++v) totals[v] = Fold::of(totals[v], term(WholeSpot{run, i + v * lanes, {}, v}));
  }

  template <class Fold, class Term>
  TENON_INLINE F32 fold_run(int64_t run, Term term) const {
    const F32 start = splat(Fold::start);
    F32 total = start;
    int64_t i = 0;
    if (length_ >= block_elements) {
      F32 totals[block_vectors] = {start, start, start, start};
      for (; i + block_elements <= length_; i += block_elements) fold_block<Fold>(run, i, totals, term);
      total = Fold::of(Fold::of(totals[0], totals[1]), Fold::of(totals[2], totals[3]));
    }
#pragma GCC unroll 1
    for (; i + lanes <= length_; i += lanes) total = Fold::of(total, term(WholeSpot{run, i, {}, alone}));
    const Part tail(length_ & (lanes - 1));
    if (tail.count == 0) return total;
    return select(lane_numbers() < tail.count, Fold::of(total, term(PartSpot{run, i, tail, alone})), total);
  }

  const Panel& panel_;
  int64_t length_;
  int64_t most_;
  int64_t lines_;
  int64_t first_ = 0;
};

}  // namespace tenon::cpu::TENON_TARGET
