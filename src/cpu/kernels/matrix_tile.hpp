#pragma once

// The micro-kernel of the tile form: a broadcast word of `a` times a row of vectors of `b`.

#include "cpu/kernels/matrix_strip.hpp"

namespace tenon::cpu::TENON_TARGET {

// Six rows of `a` at a power-of-two stride still fit one set of an 8-way L1, so `a` can be read in place.
inline constexpr int tile_rows = 6;
inline constexpr int panel_vectors = registers / 8;
inline constexpr int panel_columns = panel_vectors * lanes;
inline constexpr int panel_row_bytes = panel_columns * word_bytes;
// Enough terms per turn to hide the loop's own instructions.
inline constexpr int tile_turn = 8;
// The targets with 128-bit vectors have no masked load.
inline constexpr bool reads_ragged_edges = lanes > 4;

/// How a tile reads its operands.
enum class TileAccess {
  edge,     ///< At any strides, and its last vector may be ragged.
  strided,  ///< At any strides.
  dense,    ///< The rows of `a` are contiguous, and so is each panel of `b`.
  packing,  ///< As `strided`, and it copies `b` into dense panels.
};

/// One row of tiles in a block.
struct Strip {
  int64_t row;
  Range columns;
  WordMatrix b;  ///< From the first of those columns.
  int64_t b_panel;
};

/// `rows` x `vectors` registers of sums. It may span several panels.
template <class Arithmetic, int rows, int vectors, TileAccess access>
struct Tile {
  using Sum = typename Arithmetic::Sum;
  /// Of each row's last vector.
  using Extent = std::conditional_t<access == TileAccess::edge, Part, Whole>;

  Sum sums[rows][vectors];

  /// Calls `visit(sum, address, extent)` for each register and its place in a matrix.
  template <class T, class Visit>
  TENON_INLINE void for_each(T* row, int64_t stride, Extent last, Visit visit) {
    TENON_UNROLL
    for (int i = 0; i < rows; ++i, row += stride) {
      conceal(row);
      TENON_UNROLL
      for (int j = 0; j < vectors - 1; ++j) visit(sums[i][j], row + j * lanes, Whole{});
      visit(sums[i][vectors - 1], row + (vectors - 1) * lanes, last);
    }
  }

  TENON_INLINE void start(Matrix<const Word> bias, Extent last) {
    if (std::is_same_v<Sum, U32> || bias.data == nullptr) {
      return for_each(bias.data, 0, last, [](Sum& sum, const Word* /*from*/, auto /*extent*/) { sum = Sum{}; });
    }
    if (bias.column != 0) {
      return for_each(bias.data, 0, last,
                      [](Sum& sum, const Word* from, auto extent) { sum = bits_as<Sum>(load_words(from, extent)); });
    }
    TENON_UNROLL
    for (int i = 0; i < rows; ++i) {
      TENON_UNROLL
      for (Sum& sum : sums[i]) sum = bits_as<Sum>(splat(load_word(bias.at(i, 0))));
    }
  }

  /// sums += a * b. Calls `each_turn()` once for every `tile_turn` words of the depth.
  template <class EachTurn>
  TENON_INLINE void add_product(int64_t depth, WordMatrix a, const std::byte* b, const Strip& strip, Extent last,
                                Word*& packed, EachTurn each_turn) {
    constexpr bool dense = access == TileAccess::dense;
    constexpr bool ragged = reads_ragged_edges && std::is_same_v<Arithmetic, Floats>;
    const int64_t a_step = dense ? word_bytes : a.column;
    const int64_t b_step = dense ? panel_row_bytes : strip.b.row;
    const int64_t b_panel = strip.b_panel;
    // Two bases and two offsets reach all six rows.
    const std::byte* upper = a.data;
    const std::byte* lower = a.at(rows > 3 ? 3 : 0, 0);
    int64_t offsets[3] = {0, a.row, 2 * a.row};

    const auto add_panel = [&](int first) __attribute__((always_inline)) {
      constexpr int width = min(vectors, panel_vectors);
      I32 row[width];
      TENON_UNROLL
      for (int j = 0; j < width; ++j) {
        const std::byte* const from = b + first / panel_vectors * b_panel + j * lanes * Arithmetic::b_bytes;
        row[j] = ragged && j == width - 1 ? Arithmetic::load_b(from, last) : Arithmetic::load_b(from, Whole{});
        if constexpr (access == TileAccess::packing) store_raw(packed + j * lanes, row[j], Whole{});
      }
      TENON_UNROLL
      for (int i = 0; i < rows; ++i) {
        const auto factor = broadcast(load_word((i < 3 ? upper : lower) + offsets[i % 3]));
        TENON_UNROLL
        for (int j = 0; j < width; ++j) Arithmetic::multiply_add(sums[i][first + j], factor, row[j]);
      }
    };
    const auto add_word = [&]() __attribute__((always_inline)) {
      TENON_UNROLL
      for (int first = 0; first < vectors; first += panel_vectors) add_panel(first);
      b += b_step;
      upper += a_step;
      lower += a_step;
      if constexpr (access == TileAccess::packing) packed += panel_columns;
      conceal(offsets[1], offsets[2]);
      if constexpr (!dense) conceal(b, upper, lower);
    };

    // Only the dense tiles are worth the code of a whole turn.
    constexpr int unrolled = dense ? tile_turn : 2;
    for (; depth >= tile_turn; depth -= tile_turn) {
      each_turn();
#pragma GCC unroll 1
      for (int done = 0; done < tile_turn; done += unrolled) {
        TENON_UNROLL
        for (int i = 0; i < unrolled; ++i) add_word();
      }
      conceal(b, upper, lower);
    }
#pragma GCC unroll 1
    for (; depth > 0; --depth) add_word();
  }

  TENON_INLINE void finish(Word* c, int64_t c_row, bool accumulate, Extent last) {
    if (accumulate) {
      for_each(c, c_row, last,
               [](Sum& sum, Word* from, auto extent) { sum += bits_as<Sum>(load_words(from, extent)); });
    }
    for_each(c, c_row, last, [](Sum& sum, Word* to, auto extent) { store_raw(to, bits_as<I32>(sum), extent); });
  }
};

template <class Arithmetic, int rows, int vectors, TileAccess access>
void multiply_tile_strip(const Block& block, const Strip& strip) {
  constexpr int width = vectors * lanes;
  // How far along its rows `c` is fetched ahead: the latency of L3, when the depth is short.
  constexpr int c_lead = 64;
  const auto last = [&] {
    if constexpr (access == TileAccess::edge) {
      return Part(strip.columns.size - (vectors - 1) * lanes);
    } else {
      return Whole{};
    }
  }();
  Lookahead none;
  Lookahead& lookahead = current_lookahead(block, none);
  Lookahead ahead = lookahead;
  Word* packed = block.packed_b;
  const std::byte* b = strip.b.data;
  const int64_t end = strip.columns.begin + strip.columns.size;

  for (int64_t column = strip.columns.begin; column < end; column += width) {
    Word* const c = block.c.data + strip.row * block.c.row + column;
    const Word* c_ahead = column + c_lead < end ? c + c_lead : c;
    int c_rows = block.fetches_c ? rows : 0;
    const auto fetch_c_row = [&]() __attribute__((always_inline)) {
      TENON_UNROLL
      for (int j = 0; j < width; j += line_bytes / word_bytes) __builtin_prefetch(c_ahead + j);
      c_ahead += block.c.row;
      --c_rows;
    };
    const auto each_turn = [&]() __attribute__((always_inline)) {
      fetch(ahead);
      if (__builtin_expect(c_rows > 0, 0)) fetch_c_row();
    };

    Tile<Arithmetic, rows, vectors, access> tile;
    tile.start(block.bias.from(strip.row, column), last);
    tile.add_product(block.depth, block.a.from(strip.row, 0), b, strip, last, packed, each_turn);
    if (block.depth < tile_turn) {
#pragma GCC unroll 1
      while (c_rows > 0) fetch_c_row();
    }
    tile.finish(c, block.c.row, block.accumulate, last);
    if constexpr (access == TileAccess::edge) break;
    b += vectors / panel_vectors * strip.b_panel;
  }
  lookahead = ahead;
}

}  // namespace tenon::cpu::TENON_TARGET
