#pragma once

// The micro-kernel of the tile form: a broadcast element of `a` times a row of vectors of `b`.

#include "cpu/kernels/matrix_strip.hpp"

namespace tenon::cpu::TENON_TARGET {

// Six rows of `a` at a power-of-two stride still fit one set of an 8-way L1, so `a` can be read in place.
inline constexpr int tile_rows = 6;
inline constexpr int panel_vectors = registers / 8;
inline constexpr int panel_columns = panel_vectors * lanes;
// Enough terms per turn to hide the loop's own instructions.
inline constexpr int tile_turn = 8;

/// How a tile reads its operands.
enum class TileAccess {
  edge,     ///< At any strides, and its last vector may be ragged in `c` and the bias.
  strided,  ///< At any strides.
  dense,    ///< The rows of `a` are contiguous, and so is each panel of `b`.
  packing,  ///< As `strided`, and it copies `b` into dense panels.
};

/// `rows` x `vectors` registers of sums. It may span several panels.
template <int rows, int vectors>
struct Tile {
  F32 sums[rows][vectors];

  /// Calls `visit(sum, address, extent)` for each register and its place in a matrix.
  template <class T, class Extent, class Visit>
  TENON_INLINE void for_each(T* row, int64_t stride, Extent last, Visit visit) {
    TENON_UNROLL
    for (int i = 0; i < rows; ++i, row += stride) {
      conceal(row);
      TENON_UNROLL
      for (int j = 0; j < vectors - 1; ++j) visit(sums[i][j], row + j * lanes, Whole{});
      visit(sums[i][vectors - 1], row + (vectors - 1) * lanes, last);
    }
  }

  template <class Extent>
  TENON_INLINE void start(Matrix<const float> bias, Extent last) {
    if (bias.column != 0) {
      return for_each(bias.data, 0, last, [](F32& sum, const float* from, auto extent) { sum = load(from, extent); });
    }
    if (bias.data == nullptr) {
      return for_each(bias.data, 0, last, [](F32& sum, const float* /*from*/, auto /*extent*/) { sum = F32{}; });
    }
    TENON_UNROLL
    for (int i = 0; i < rows; ++i) {
      TENON_UNROLL
      for (F32& sum : sums[i]) sum = splat(*bias.at(i, 0));
    }
  }

  /// sums += a * b, where `b` is read in whole vectors. Calls `each_turn()` once for every `tile_turn` terms.
  template <TileAccess access, class EachTurn>
  TENON_INLINE void add_product(const MatrixProduct& strip, const float* b, float*& packed, EachTurn each_turn) {
    const int64_t a_step = access == TileAccess::dense ? 1 : strip.a.column;
    const int64_t b_step = access == TileAccess::dense ? panel_columns : strip.b.row;
    const int64_t b_panel = strip.b_panel;
    // Two bases and two offsets reach all six rows.
    const float* upper = strip.a.data;
    const float* lower = strip.a.at(rows > 3 ? 3 : 0, 0);
    int64_t offsets[3] = {0, strip.a.row, 2 * strip.a.row};

    const auto add_panel = [&](int first) __attribute__((always_inline)) {
      constexpr int width = min(vectors, panel_vectors);
      F32 row[width];
      TENON_UNROLL
      for (int j = 0; j < width; ++j) {
        row[j] = load(b + first / panel_vectors * b_panel + j * lanes);
        if constexpr (access == TileAccess::packing) store(packed + j * lanes, row[j]);
      }
      TENON_UNROLL
      for (int i = 0; i < rows; ++i) {
        const F32 factor = splat((i < 3 ? upper : lower)[offsets[i % 3]]);
        TENON_UNROLL
        for (int j = 0; j < width; ++j) multiply_add(sums[i][first + j], factor, row[j]);
      }
    };
    const auto add_term = [&]() __attribute__((always_inline)) {
      TENON_UNROLL
      for (int first = 0; first < vectors; first += panel_vectors) add_panel(first);
      b += b_step;
      upper += a_step;
      lower += a_step;
      if constexpr (access == TileAccess::packing) packed += panel_columns;
      conceal(offsets[1], offsets[2]);
      if constexpr (access != TileAccess::dense) conceal(b, upper, lower);
    };

    int64_t depth = strip.depth;
    for (; depth >= tile_turn; depth -= tile_turn) {
      each_turn();
      TENON_UNROLL
      for (int i = 0; i < tile_turn; ++i) add_term();
      conceal(b, upper, lower);
    }
#pragma GCC unroll 1
    for (; depth > 0; --depth) add_term();
  }

  template <class Extent>
  TENON_INLINE void finish(float* c, int64_t c_row, bool accumulate, Extent last) {
    if (accumulate) for_each(c, c_row, last, [](F32& sum, float* from, auto extent) { sum += load(from, extent); });
    for_each(c, c_row, last, [](F32& sum, float* to, auto extent) { store(to, sum, extent); });
  }
};

/// One row of tiles. Its `b` is in panels `b_panel` apart, even where it lies in place.
template <int rows, int vectors, TileAccess access>
void multiply_tile_strip(const MatrixProduct& strip, Block& block) {
  constexpr int width = vectors * lanes;
  // How far along its rows `c` is fetched ahead: the latency of L3, when the depth is short.
  constexpr int c_lead = 64;
  const auto last = [&] {
    if constexpr (access == TileAccess::edge) {
      return Part(strip.columns - (vectors - 1) * lanes);
    } else {
      return Whole{};
    }
  }();
  Lookahead& lookahead = current_lookahead(block);
  Lookahead ahead = lookahead;
  float* packed = block.packed_b;
  const float* b = strip.b.data;

  for (int64_t column = 0; column < strip.columns; column += width, b += vectors / panel_vectors * strip.b_panel) {
    float* const c = strip.c.data + column;
    const float* c_ahead = column + c_lead < strip.columns ? c + c_lead : c;
    int c_rows = block.fetches_c ? rows : 0;
    const auto fetch_c_row = [&]() __attribute__((always_inline)) {
      TENON_UNROLL
      for (int j = 0; j < width; j += line_floats) __builtin_prefetch(c_ahead + j);
      c_ahead += strip.c.row;
      --c_rows;
    };
    const auto each_turn = [&]() __attribute__((always_inline)) {
      fetch(ahead);
      if (__builtin_expect(c_rows > 0, 0)) fetch_c_row();
    };

    Tile<rows, vectors> tile;
    tile.start(strip.bias.from(0, column), last);
    tile.template add_product<access>(strip, b, packed, each_turn);
    if (strip.depth < tile_turn) {
#pragma GCC unroll 1
      while (c_rows > 0) fetch_c_row();
    }
    tile.finish(c, strip.c.row, strip.accumulate, last);
  }
  lookahead = ahead;
}

}  // namespace tenon::cpu::TENON_TARGET
