// The general form of `DepthwiseBlock`. A tile is one vector of channels at a strip of positions. It loads each column
// once for all the taps of a run, and skips those in the padding.

#include "cpu/kernels/depthwise.hpp"

#include "cpu/kernels/depthwise_planar.hpp"
#include "cpu/kernels/depthwise_small.hpp"
#include "cpu/simd/permute.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

// Enough sums to hide the latency of a multiply-add.
constexpr int tile_positions = 8;

// A run's mask has a bit for each column that a strip reads, and from here on one for each of its positions.
constexpr int position_bits = 16;

/// The bits that most strips have, even at the ends of a row. A copy of each loop does not test for them.
constexpr unsigned usual_mask(int taps) {
  constexpr unsigned positions = (1U << (tile_positions - 1)) - 1;
  return positions >> taps / 2 << taps / 2 | positions << position_bits;
}

TENON_INLINE void fetch_bytes(std::uintptr_t& from, int64_t bytes) {
#pragma GCC unroll 1
  for (std::uintptr_t line = from; line < from + bytes; line += line_bytes) {
    fetch_line(line);
  }
  from += bytes;
}

// Each of these gives every lane of a vector of `groups` its own group's input.

/// A whole vector of groups with one input and one output.
struct OwnLanes {
  TENON_INLINE OwnLanes(const DepthwiseBlock& /*block*/, int64_t /*groups*/) {}
  TENON_INLINE I32 input(const Word* from) const { return load_raw(from, Whole{}); }

  Whole extent;
};

/// A group whose outputs fill a vector.
struct OneGroup {
  TENON_INLINE OneGroup(const DepthwiseBlock& /*block*/, int64_t /*groups*/) {}
  TENON_INLINE I32 input(const Word* from) const { return splat(load_word(reinterpret_cast<const std::byte*>(from))); }

  Whole extent;
};

struct AnyGroups {
  TENON_INLINE AnyGroups(const DepthwiseBlock& block, int64_t groups)
      : extent(groups * block.outputs), reach((groups - 1) * block.inputs + 1) {
#pragma GCC unroll 1
    for (int lane = 0; lane < extent.count; ++lane)
      source[lane] = static_cast<int>(lane / block.outputs * block.inputs);
  }
  TENON_INLINE I32 input(const Word* from) const {
    const I32 inputs = load_raw(from, reach);
    return permute(inputs, inputs, source);
  }

  Part extent;
  Part reach;
  I32 source = {};
};

TENON_INLINE void add_product(F32& sum, F32 a, F32 b) { multiply_add(sum, a, b); }
TENON_INLINE void add_product(U32& sum, U32 a, U32 b) { sum += a * b; }

/// Calls `multiply(x, position, tap)` with the input of each tap of each position, where it exists.
template <int taps, class Lanes, class Multiply>
TENON_INLINE void slide(const Lanes& groups, const Word* src, int64_t step, unsigned mask, Multiply multiply) {
  TENON_UNROLL
  for (int column = 0; column < tile_positions + taps - 1; ++column, src += step) {
    conceal(src);
    if (__builtin_expect((mask & 1U << column) == 0, 0)) continue;
    const I32 x = groups.input(src);
    TENON_UNROLL
    for (int tap = 0; tap < taps; ++tap) {
      if (column >= tap && column - tap < tile_positions) multiply(x, column - tap, tap);
    }
  }
}

/// Calls `visit(taps, src, weights, mask)` for each run of each line of `row`, with its taps as a constant.
template <class Visit>
TENON_INLINE void for_each_line(const DepthwiseBlock& block, const PixelRow& row, const Corner& at, Visit visit) {
  for (const TapRun* run = block.runs; run < block.runs_end; ++run) {
    with_constant<most_run_taps>(run->taps, [&](auto taps) TENON_LAMBDA {
      const Word* const src = at.src + run->src;
      Word* const weights = at.weights + run->weights;
      const auto visit_lines = [&](unsigned known) TENON_LAMBDA {
        unsigned mask = run->mask;
#pragma GCC unroll 1
        for (const TapLine* line = row.lines; line < row.lines_end; ++line) {
          conceal(mask);
          visit(taps, src + line->src, weights + line->weights, mask | known);
        }
      };
      constexpr unsigned usual = usual_mask(decltype(taps)::value);
      (run->mask & usual) == usual ? visit_lines(usual) : visit_lines(0);
    });
  }
}

template <class V>
struct Forward {
  template <class Lanes>
  TENON_INLINE static void tile(const DepthwiseBlock& block, const Lanes& groups, const PixelRow& row, const Corner& at,
                                int64_t positions) {
    V sums[tile_positions];
    const V bias = at.bias == nullptr ? V{} : bits_as<V>(load_raw(at.bias, Whole{}));
    TENON_UNROLL
    for (V& sum : sums) sum = bias;
    for_each_line(block, row, at, [&](auto constant, const Word* src, const Word* weights, unsigned mask) TENON_LAMBDA {
      constexpr int taps = decltype(constant)::value;
      V factors[taps];
      TENON_UNROLL
      for (int k = 0; k < taps; ++k) factors[k] = bits_as<V>(load_raw(weights + k * block.weights_tap, Whole{}));
      slide<taps>(groups, src, block.src_column, mask, [&](I32 x, int position, int tap) TENON_LAMBDA {
        add_product(sums[position], bits_as<V>(x), factors[tap]);
      });
    });
    Word* dst = at.dst + row.dst;
    TENON_UNROLL
    for (int position = 0; position < tile_positions; ++position, dst += block.dst_position) {
      if (position == positions) break;
      conceal(dst);
      store_raw(dst, bits_as<I32>(sums[position]), groups.extent);
    }
  }
};

struct Gradient {
  template <class Lanes>
  TENON_INLINE static void tile(const DepthwiseBlock& block, const Lanes& groups, const PixelRow& row, const Corner& at,
                                int64_t positions) {
    F32 factors[tile_positions] = {};
    F32 total = {};
    const Word* dst = at.dst + row.dst;
    TENON_UNROLL
    for (int position = 0; position < tile_positions; ++position, dst += block.dst_position) {
      if (position == positions) break;
      conceal(dst);
      total += factors[position] = bits_as<F32>(load_raw(dst, groups.extent));
    }
    add_to(at.bias, total, groups.extent);
    for_each_line(block, row, at, [&](auto constant, const Word* src, Word* weights, unsigned mask) TENON_LAMBDA {
      constexpr int taps = decltype(constant)::value;
      F32 sums[taps] = {};
      slide<taps>(groups, src, block.src_column, mask, [&](I32 x, int position, int tap) TENON_LAMBDA {
        // The zero of a missing position would make a NaN of an infinite input.
        if ((mask & 1U << (position_bits + position)) == 0) return;
        multiply_add(sums[tap], bits_as<F32>(x), factors[position]);
      });
      TENON_UNROLL
      for (int k = 0; k < taps; ++k) add_to(weights + k * block.weights_tap, sums[k], groups.extent);
    });
  }
};

/// Takes a strip of positions through a range of groups. Rows are innermost, since they share lines.
template <class Pass, class Lanes>
[[gnu::noinline]] void sweep_strip(const DepthwiseBlock block, const Lanes& given, Range range, Range positions) {
  const Lanes groups = given;
  for (int64_t group = range.begin; group < range.begin + range.size; group += block.vector_groups) {
    const int64_t channel = group * block.outputs;
    const Corner at = {block.src + (positions.begin * block.src_column + group * block.inputs), block.weights + channel,
                       block.dst + (positions.begin * block.dst_position + channel),
                       block.bias == nullptr ? nullptr : block.bias + channel};
    for (const PixelRow* row = block.rows; row < block.rows_end; ++row) {
      fetch_bytes(block.ahead->src, positions.size * block.ahead->src_step);
      fetch_bytes(block.ahead->dst, positions.size * block.ahead->dst_step);
      Pass::tile(block, groups, *row, at, positions.size);
    }
  }
}

/// Calls `visit` with even strips of the positions, once the runs have their masks for it.
template <class Visit>
TENON_INLINE void for_each_strip(const DepthwiseBlock& block, Visit visit) {
  const int64_t strips = divide_up(block.positions, tile_positions);
  const int64_t least = block.positions / strips;
  Range strip = {0, 0};
  for (int64_t i = 0; i < strips; ++i) {
    strip = {strip.begin + strip.size, least + (i < block.positions - least * strips ? 1 : 0)};
    for (TapRun* run = block.runs; run < block.runs_end; ++run) {
      const auto below = [&](int64_t column) {
        return (1U << min(max(column - strip.begin, 0), strip.size + run->taps - 1)) - 1;
      };
      run->mask = (below(run->inside.begin + run->inside.size) & ~below(run->inside.begin)) | ((1U << strip.size) - 1)
                                                                                                  << position_bits;
    }
    visit(strip);
  }
}

template <class Pass, class Lanes>
void sweep_as(const DepthwiseBlock& block) {
  const int64_t whole = block.groups / block.vector_groups * block.vector_groups;
  const Lanes body(block, block.vector_groups);
  const AnyGroups tail(block, block.groups - whole);
  for_each_strip(block, [&](Range strip) {
    sweep_strip<Pass>(block, body, {0, whole}, strip);
    if (whole < block.groups) sweep_strip<Pass>(block, tail, {whole, 1}, strip);
  });
}

template <class Pass>
void sweep(const DepthwiseBlock& block) {
  if (block.vector_groups == lanes) return sweep_as<Pass, OwnLanes>(block);
  if constexpr (!std::is_same_v<Pass, Gradient>) {
    if (block.outputs == lanes) return sweep_as<Pass, OneGroup>(block);
  }
  sweep_as<Pass, AnyGroups>(block);
}

}  // namespace

extern constinit const DepthwiseKernels depthwise_kernels{
    .floats = {sweep<Forward<F32>>, sweep_small<SmallForward, sweep<Forward<F32>>>},
    .integers = {sweep_as<Forward<U32>, AnyGroups>, nullptr},
    .gradient = {sweep<Gradient>, sweep_small<SmallGradient, sweep<Gradient>>},
    .planar = multiply_planar,
};

}  // namespace tenon::cpu::TENON_TARGET
