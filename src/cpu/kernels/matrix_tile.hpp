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
// How far ahead a dense panel is fetched into L1, in bytes. It keeps a single strip at the speed of L3.
inline constexpr int panel_lead = 1024;
// The targets with 128-bit vectors have no masked load.
inline constexpr bool reads_ragged_edges = lanes > 4;

/// How a tile reads its operands.
enum class TileAccess {
  edge,     ///< At any strides, and its last vector may be ragged.
  strided,  ///< At any strides.
  dense,    ///< The rows of `a` are contiguous, and so is each panel of `b`.
  packing,  ///< As `strided`, and it copies `b` into dense panels.
};

/// Rows of tiles in a block, all of one height.
struct Strips {
  Range rows;
  Range columns;
  WordMatrix b;  ///< From the first of those columns.
  int64_t b_panel;
  int64_t b_repeat;
};

/// Cuts rows into strips that differ by at most one row, since a very short one would wait for its loads.
struct StripHeights {
  TENON_INLINE explicit StripHeights(int64_t rows) : height(static_cast<int>(min(rows, tile_rows))) {
    const int64_t count = divide_up(rows, tile_rows);
    while ((height - 1) * count >= rows) --height;
    tall_rows = (rows - (height - 1) * count) * height;
  }

  int height;
  int64_t tall_rows;  ///< Those in strips of that height. The strips after them have one row fewer.
};

/// Walks along rows that are a stride apart. Two bases and two offsets reach all six.
template <int rows>
class StridedRows {
 public:
  TENON_INLINE explicit StridedRows(WordMatrix a)
      : upper_(a.data), lower_(a.at(rows > 3 ? 3 : 0, 0)), offsets_{0, a.row, 2 * a.row}, step_(a.column) {}

  TENON_INLINE Word word(int i) const { return load_word((i < 3 ? upper_ : lower_) + offsets_[i % 3]); }
  TENON_INLINE void next() {
    upper_ += step_;
    lower_ += step_;
    conceal(offsets_[1], offsets_[2]);
  }
  TENON_INLINE void hide() { conceal(upper_, lower_); }

 private:
  const std::byte* upper_;
  const std::byte* lower_;
  int64_t offsets_[3];
  int64_t step_;
};

/// Panels of `b`. Strides are in bytes.
struct TilePanels {
  const std::byte* data;
  int64_t row;
  int64_t panel = 0;
};

/// `rows` x `vectors` registers of sums. It may span several panels.
template <class Arithmetic, int rows, int vectors, TileAccess access>
struct Tile {
  using Sum = typename Arithmetic::Sum;
  /// Of each row's last vector.
  using Extent = std::conditional_t<access == TileAccess::edge, Part, Whole>;

  // A single column of registers would wait for its own sums, so it keeps a second for every other word.
  static constexpr int ways = vectors == 1 ? 2 : 1;

  Sum sums[rows][vectors * ways];

  /// For a tile of this many columns.
  TENON_INLINE static Extent extent_of(int64_t columns) {
    if constexpr (access == TileAccess::edge) {
      return Part(columns - (vectors - 1) * lanes);
    } else {
      return Whole{};
    }
  }

  /// Calls `visit(sum, address, extent)` for each register and its place in a matrix.
  template <class T, class Visit>
  TENON_INLINE void for_each(T* row, int64_t stride, Extent last, Visit visit) {
    TENON_UNROLL
    for (int i = 0; i < rows; ++i, row += stride) {
      if (!__builtin_constant_p(stride)) conceal(row);
      visit_row(i, row, last, visit);
    }
  }

  /// The same where row i starts at `row_at(i)`.
  template <class RowAt, class Visit>
  TENON_INLINE void for_each_listed(RowAt row_at, Extent last, Visit visit) {
    TENON_UNROLL
    for (int i = 0; i < rows; ++i) visit_row(i, row_at(i), last, visit);
  }

  template <class T, class Visit>
  TENON_INLINE void visit_row(int i, T* row, Extent last, Visit visit) {
    TENON_UNROLL
    for (int j = 0; j < vectors - 1; ++j) visit(sums[i][j], row + j * lanes, Whole{});
    visit(sums[i][vectors - 1], row + (vectors - 1) * lanes, last);
  }

  /// From a value for each column, or if that is null from 0.
  TENON_INLINE void start_columns(const Word* values, Extent last) {
    if (values != nullptr) {
      return for_each(values, 0, last,
                      [](Sum& sum, const Word* from, auto extent) { sum = bits_as<Sum>(load_words(from, extent)); });
    }
    TENON_UNROLL
    for (int i = 0; i < rows; ++i) {
      TENON_UNROLL
      for (int j = 0; j < vectors; ++j) sums[i][j] = Sum{};
    }
  }

  TENON_INLINE void start(Matrix<const Word> bias, Extent last) {
    if (std::is_same_v<Sum, U32>) return start_columns(nullptr, last);
    if (bias.data == nullptr || bias.column != 0) return start_columns(bias.data, last);
    TENON_UNROLL
    for (int i = 0; i < rows; ++i) {
      TENON_UNROLL
      for (Sum& sum : sums[i]) sum = bits_as<Sum>(splat(load_word(bias.at(i, 0))));
    }
  }

  /// Products are added between these two.
  TENON_INLINE void open_ways() {
    TENON_UNROLL
    for (int i = 0; i < rows * (ways - 1); ++i) sums[i][ways - 1] = -Sum{};
  }
  TENON_INLINE void close_ways() {
    TENON_UNROLL
    for (int i = 0; i < rows * (ways - 1); ++i) sums[i][0] += sums[i][ways - 1];
  }

  /// sums += a * b, where `a` is like `StridedRows`. Calls `each_turn()` once for every `tile_turn` words of the depth.
  template <class Rows, class EachTurn>
  TENON_INLINE void add_product(int64_t depth, Rows a, TilePanels panels, Extent last, Word*& packed,
                                EachTurn each_turn) {
    constexpr bool dense = access == TileAccess::dense;
    constexpr bool ragged = reads_ragged_edges && std::is_same_v<Arithmetic, Floats>;
    const std::byte* b = panels.data;
    const int64_t b_step = dense ? panel_row_bytes : panels.row;
    const int64_t b_panel = panels.panel;
    const auto hide = [&]() TENON_LAMBDA {
      conceal(b);
      a.hide();
    };

    const auto add_panel = [&](int first, int way) __attribute__((always_inline)) {
      constexpr int width = min(vectors, panel_vectors);
      I32 row[width];
      TENON_UNROLL
      for (int j = 0; j < width; ++j) {
        const std::byte* const from = b + first / panel_vectors * b_panel + j * lanes * Arithmetic::b_bytes;
        row[j] = ragged && j == width - 1 ? Arithmetic::load_b(from, last) : Arithmetic::load_b(from, Whole{});
        if (dense && j * sizeof(I32) % line_bytes == 0) __builtin_prefetch(from + panel_lead);
        if constexpr (access == TileAccess::packing) store_raw(packed + j * lanes, row[j], Whole{});
      }
      TENON_UNROLL
      for (int i = 0; i < rows; ++i) {
        const auto factor = broadcast(a.word(i));
        TENON_UNROLL
        for (int j = 0; j < width; ++j) Arithmetic::multiply_add(sums[i][first + j + way], factor, row[j]);
      }
    };
    const auto add_word = [&](int way) __attribute__((always_inline)) {
      TENON_UNROLL
      for (int first = 0; first < vectors; first += panel_vectors) add_panel(first, way);
      b += b_step;
      a.next();
      if constexpr (access == TileAccess::packing) packed += panel_columns;
      if constexpr (!dense) hide();
    };

    // The others unroll only as far as hides the loop, to keep the code small.
    constexpr int unrolled = dense ? tile_turn : rows * vectors <= 12 ? 4 : 2;
    for (; depth >= tile_turn; depth -= tile_turn) {
      each_turn();
#pragma GCC unroll 1
      for (int done = 0; done < tile_turn; done += unrolled) {
        TENON_UNROLL
        for (int i = 0; i < unrolled; ++i) add_word(i % ways);
      }
      hide();
    }
#pragma GCC unroll 1
    for (; depth > 0; --depth) add_word(0);
  }

  TENON_INLINE void add(const Word* c, int64_t c_row, Extent last) {
    for_each(c, c_row, last,
             [](Sum& sum, const Word* from, auto extent) { sum += bits_as<Sum>(load_words(from, extent)); });
  }

  /// Of what `store` writes.
  TENON_INLINE static int element_bytes(bool converts) {
    return converts && std::is_same_v<Arithmetic, Bf16Pairs> ? 2 : word_bytes;
  }

  /// Stores the sums, or with `converts` what `Block::converted` holds. `next_row(i)` gives each row's place in turn.
  template <class NextRow>
  TENON_INLINE void store(NextRow next_row, bool converts, const Word* bias, Extent last) {
    if constexpr (std::is_same_v<Arithmetic, Bf16Pairs>) {
      const auto round = [](auto& sum, uint16_t* place, auto extent) {
        store_raw(place, round_bf16_sums(sum), extent);
      };
      const auto row_at = [&](int i) TENON_LAMBDA { return reinterpret_cast<uint16_t*>(next_row(i)); };
      if (converts) return for_each_listed(row_at, last, round);
    } else if constexpr (std::is_same_v<Sum, U32>) {
      if (converts) convert_integers(bias, last);
    }
    for_each_listed([&](int i) TENON_LAMBDA { return reinterpret_cast<Word*>(next_row(i)); }, last,
                    [](Sum& sum, Word* place, auto extent) { store_raw(place, bits_as<I32>(sum), extent); });
  }

  TENON_INLINE void convert_integers(const Word* bias, Extent last) {
    for_each(bias, 0, last, [](Sum& sum, const Word* /*from*/, auto /*extent*/) {
      sum = bits_as<Sum>(__builtin_convertvector(bits_as<I32>(sum), F32));
    });
    if (bias == nullptr) return;
    for_each(bias, 0, last, [](Sum& sum, const Word* from, auto extent) {
      sum = bits_as<Sum>(bits_as<F32>(sum) + bits_as<F32>(load_words(from, extent)));
    });
  }
};

/// Fetches the rows of a tile's output into L1, one for each call.
template <int bytes>
struct OutputFetcher {
  const std::byte* row;
  int64_t stride;
  int rows;

  TENON_INLINE void operator()() {
    TENON_UNROLL
    for (int i = 0; i < bytes; i += line_bytes) __builtin_prefetch(row + i);
    row += stride;
    --rows;
  }
};

template <class Arithmetic, int rows, int vectors, TileAccess access>
void multiply_tile_strips(const Block& block, const Strips& strips) {
  constexpr int width = vectors * lanes;
  // How far along its rows the output is fetched ahead: the latency of L3, when the depth is short.
  constexpr int lead = 64;
  const auto last = Tile<Arithmetic, rows, vectors, access>::extent_of(strips.columns.size);
  const int64_t a_step =
      access == TileAccess::dense || !std::is_base_of_v<Floats, Arithmetic> ? word_bytes : block.a.column;
  const bool converts = !std::is_same_v<typename Arithmetic::Wide, Floats> && block.converted != nullptr;
  const int element_bytes = Tile<Arithmetic, rows, vectors, access>::element_bytes(converts);
  const Matrix<Word> c = block.c;
  const int64_t row_bytes = (converts ? block.converted_row : c.row) * element_bytes;
  const Range columns = strips.columns;
  const int64_t end_row = strips.rows.begin + strips.rows.size;
  const Matrix<const Word> bias = block.bias.from(0, columns.begin);
  Word* packed = block.packed_b;

  const auto multiply_strip = [&](int64_t row, const std::byte* a, const std::byte* b, std::byte* to)
      __attribute__((always_inline)) {
    Lookahead* const lookahead = current_lookahead(block);
    for (int64_t column = 0; column < columns.size; column += width, to += width * element_bytes) {
      OutputFetcher<width* word_bytes> fetch_output = {column + lead < columns.size ? to + lead * element_bytes : to,
                                                       row_bytes, block.fetches_c ? rows : 0};
      const auto each_turn = [&]() __attribute__((always_inline)) {
        fetch(lookahead);
        if (__builtin_expect(fetch_output.rows > 0, 0)) fetch_output();
      };

      Tile<Arithmetic, rows, vectors, access> tile;
      const Matrix<const Word> tile_bias = bias.data == nullptr ? Matrix<const Word>{} : bias.from(row, column);
      tile.start(tile_bias, last);
      tile.open_ways();
      tile.add_product(block.depth, StridedRows<rows>({a, block.a.row, a_step}), {b, strips.b.row, strips.b_panel},
                       last, packed, each_turn);
      tile.close_ways();
#pragma GCC unroll 1
      while (fetch_output.rows > 0) fetch_output();
      if (block.accumulate)
        tile.add(converts ? c.at(row, columns.begin + column) : reinterpret_cast<Word*>(to), c.row, last);
      std::byte* place = to;
      const auto next_row = [&](int i) TENON_LAMBDA {
        conceal(place += i > 0 ? row_bytes : 0);
        return place;
      };
      tile.store(next_row, converts, tile_bias.data, last);
      if constexpr (access == TileAccess::edge) break;
      b += vectors / panel_vectors * strips.b_panel;
    }
  };

  const std::byte* a = block.a.at(strips.rows.begin, 0);
  const std::byte* b = strips.b.data;
  std::byte* to = static_cast<std::byte*>(converts ? block.converted : c.data) + strips.rows.begin * row_bytes +
                  columns.begin * element_bytes;
  for (int64_t left = block.repeats.count; left > 0;
       --left, a += block.repeats.a, b += strips.b_repeat, to += block.repeats.c) {
    const std::byte* strip_a = a;
    std::byte* strip_to = to;
    for (int64_t row = strips.rows.begin; row < end_row; row += rows) {
      multiply_strip(row, strip_a, b, strip_to);
      strip_a += rows * block.a.row;
      strip_to += rows * row_bytes;
    }
  }
}

}  // namespace tenon::cpu::TENON_TARGET
