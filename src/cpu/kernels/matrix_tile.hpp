#pragma once

// The tile form of the matrix product: a broadcast element of `a` times a row of vectors of `b`.

#include "cpu/kernels/matrix_lookahead.hpp"

namespace tenon::cpu::TENON_TARGET {

// Six rows of `a` at a power-of-two stride still fit one set of an 8-way L1, so `a` can be read in place.
inline constexpr int tile_rows = 6;
inline constexpr int tile_vectors = registers / 8;
inline constexpr int panel_columns = tile_vectors * lanes;
// Enough multiply-adds per turn to hide the loop's own instructions.
inline constexpr int tile_turn = 16 / tile_vectors;

/// `rows` x `vectors` registers of sums. Only the last vector of a row can be ragged.
template <int rows, int vectors>
struct Tile {
  F32 sums[rows][vectors];

  /// Calls `visit(sum, row, column, extent)` for each register.
  template <class Visit>
  TENON_INLINE void for_each(Part last, Visit visit) {
    TENON_UNROLL
    for (int i = 0; i < rows; ++i) {
      TENON_UNROLL
      for (int j = 0; j < vectors - 1; ++j) visit(sums[i][j], i, j * lanes, Whole{});
      visit(sums[i][vectors - 1], i, (vectors - 1) * lanes, last);
    }
  }

  TENON_INLINE void start(Matrix<const float> bias, Part last) {
    if (bias.data == nullptr) {
      for_each(last, [](F32& sum, int, int, auto) { sum = F32{}; });
    } else if (bias.column == 0) {
      for_each(last, [&](F32& sum, int i, int, auto) { sum = splat(*bias.at(i, 0)); });
    } else {
      for_each(last, [&](F32& sum, int, int j, auto extent) { sum = load(bias.data + j, extent); });
    }
  }

  /// sums += a * b, over `depth` terms. Calls `each_turn()` once for every `tile_turn` of them.
  template <TileAccess access, class EachTurn>
  TENON_INLINE void add_product(int64_t depth, Matrix<const float> a, const float* b, int64_t b_row, float* packed,
                                EachTurn each_turn) {
    if constexpr (access == TileAccess::dense) {
      a.column = 1;
      b_row = panel_columns;
    }
    // Two bases and one stride reach all six rows in x86's addressing modes.
    const float* halves[2] = {a.data, rows > 3 ? a.at(3, 0) : a.data};
    int64_t k = 0;
    const auto step = [&](int ahead) __attribute__((always_inline)) {
      F32 row[vectors];
      TENON_UNROLL
      for (int j = 0; j < vectors; ++j) {
        row[j] = load(b + j * lanes);
        if constexpr (access == TileAccess::packing) store(packed + (k + ahead) * panel_columns + j * lanes, row[j]);
      }
      TENON_UNROLL
      for (int i = 0; i < rows; ++i) {
        const F32 factor = splat(halves[i / 3][i % 3 * a.row]);
        TENON_UNROLL
        for (int j = 0; j < vectors; ++j) sums[i][j] = fma(factor, row[j], sums[i][j]);
      }
      b += b_row;
      for (const float*& half : halves) half += a.column;
      if constexpr (access != TileAccess::dense) conceal(b, halves[0], halves[1]);
    };
    for (; k + tile_turn <= depth; k += tile_turn) {
      each_turn();
      TENON_UNROLL
      for (int i = 0; i < tile_turn; ++i) step(i);
      conceal(b, halves[0], halves[1]);
    }
#pragma GCC unroll 1
    for (; k < depth; ++k) step(0);
  }

  TENON_INLINE void finish(float* c, int64_t c_row, bool accumulate, Part last) {
    if (accumulate)
      for_each(last, [&](F32& sum, int i, int j, auto extent) { sum += load(c + i * c_row + j, extent); });
    for_each(last, [&](F32& sum, int i, int j, auto extent) { store(c + i * c_row + j, sum, extent); });
  }
};

template <int rows, int vectors, TileAccess access>
void multiply_tiles(const Strip& strip) {
  const Part last((strip.columns - 1) % lanes + 1);
  Lookahead ahead = *strip.lookahead;
  for (int64_t panel = 0; panel * panel_columns < strip.columns; ++panel) {
    const int64_t column = panel * panel_columns;
    float* const c = strip.c.data + column;
    float* const packed = access == TileAccess::packing ? strip.packed_b + column * strip.depth : nullptr;
    int rows_fetched = 0;
    const auto each_turn = [&]() __attribute__((always_inline)) {
      fetch(ahead);
      if (rows_fetched == rows) return;
      const float* const row = c + rows_fetched++ * strip.c.row;
      TENON_UNROLL
      for (int j = 0; j < vectors * lanes; j += line_floats) __builtin_prefetch(row + j);
    };

    Tile<rows, vectors> tile;
    tile.start(strip.bias.from(0, column), last);
    tile.template add_product<access>(strip.depth, strip.a, strip.b.data + panel * strip.b_panel, strip.b.row, packed,
                                      each_turn);
    tile.finish(c, strip.c.row, strip.accumulate, last);
  }
  *strip.lookahead = ahead;
}

}  // namespace tenon::cpu::TENON_TARGET
