// The tile form's micro-kernel, over listed rows and a list of pairs.

#include "cpu/kernels/matrix_pairs.hpp"

#include "cpu/kernels/matrix_tile.hpp"
#include "cpu/simd/block.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

// A shorter tile would only wait for its own sums.
constexpr int least_rows = 8 / panel_vectors;

/// Walks along rows that lie anywhere.
template <int rows>
struct ListedRows {
  const std::byte* const (&starts)[rows];
  int64_t offset;
  int64_t step;

  TENON_INLINE Word word(int i) const { return load_word(starts[i] + offset); }
  TENON_INLINE void next() { offset += step; }
  TENON_INLINE void hide() { conceal(offset); }
};

template <class Arithmetic, int rows, int vectors, TileAccess access>
[[gnu::noinline]] void multiply_listed(const PairSum& sum, Range listed, Range columns) {
  using Tiled = Tile<Arithmetic, rows, vectors, access>;
  using Sum = typename Tiled::Sum;
  constexpr int width = vectors * lanes;
  const auto last = Tiled::extent_of((columns.size - 1) % width + 1);
  const int64_t a_step = access == TileAccess::dense ? word_bytes : sum.a_step;
  const int64_t end = listed.begin + listed.size;
  const bool converts = !std::is_same_v<Arithmetic, Floats> && sum.converts;
  const int element_bytes = Tiled::element_bytes(converts);
  auto* const c = reinterpret_cast<std::byte*>(sum.c);
  Word* unpacked = nullptr;
  Lookahead* lookahead = sum.lookahead;

  for (int64_t first = listed.begin; first < end; first += rows) {
    // A strip that is short of rows repeats its last one.
    const std::byte* starts[rows];
    std::byte* outputs[rows];
    TENON_UNROLL
    for (int i = 0; i < rows; ++i) {
      const RowOffsets& row = sum.rows[min(first + i, end - 1)];
      conceal(starts[i] = sum.a + row.a, outputs[i] = c + row.c * element_bytes);
    }

    const std::byte* b = sum.b + columns.begin / panel_columns * sum.b_panel;
    for (int64_t column = columns.begin; column < columns.begin + columns.size; column += width, b += sum.b_panel) {
      const auto output = [&](int i) TENON_LAMBDA { return outputs[i] + column * element_bytes; };
      // Those of the next strip, since a short depth would not cover their latency.
      TENON_UNROLL
      for (int i = 0; i < rows; ++i)
        prefetch_run<width>(sum.c, (sum.rows[min(first + rows + i, end - 1)].c + column) * element_bytes);
      while (lookahead != nullptr && lookahead->runs <= 0)
        lookahead = lookahead < sum.last_lookahead ? lookahead + 1 : nullptr;

      Tiled tile;
      tile.start_columns(sum.start == nullptr ? nullptr : sum.start + column, last);
      tile.open_ways();
      for (const PairOffsets* pair = sum.pairs; pair < sum.pairs + sum.pair_count; ++pair) {
        tile.add_product(sum.depth, ListedRows<rows>{starts, pair->a, a_step}, {b + pair->b, sum.b_step}, last,
                         unpacked, [&]() TENON_LAMBDA { fetch(lookahead); });
      }
      tile.close_ways();
      if (sum.accumulate) {
        const auto words = [&](int i) TENON_LAMBDA { return reinterpret_cast<const Word*>(output(i)); };
        tile.for_each_listed(words, last, [](Sum& total, const Word* from, auto extent) {
          total += bits_as<Sum>(load_words(from, extent));
        });
      }
      tile.store(output, converts, sum.last_bias == nullptr ? nullptr : sum.last_bias + column, last);
    }
  }
}

/// Whole panels.
template <class Arithmetic, TileAccess access>
void multiply_body(const PairSum& sum, Range columns) {
  const StripHeights strips(sum.row_count);
  const auto multiply = [&](int height, Range listed) {
    with_constant<tile_rows - least_rows + 1>(max(height - least_rows, 0) + 1, [&](auto extra) {
      multiply_listed<Arithmetic, least_rows - 1 + decltype(extra)::value, panel_vectors, access>(sum, listed, columns);
    });
  };
  multiply(strips.height, {0, strips.tall_rows});
  if (strips.tall_rows < sum.row_count)
    multiply(strips.height - 1, {strips.tall_rows, sum.row_count - strips.tall_rows});
}

/// Whole panels at any strides, or less than one.
template <class Arithmetic>
void multiply_edge(const PairSum& sum, Range columns) {
  with_constant<panel_vectors>(divide_up(columns.size, lanes), [&](auto constant) {
    constexpr int vectors = decltype(constant)::value;
    constexpr int short_rows = tile_rows / 2;
    const int64_t left = sum.row_count % tile_rows;
    const int64_t tall = left <= short_rows ? sum.row_count - left : sum.row_count;
    multiply_listed<Arithmetic, tile_rows, vectors, TileAccess::edge>(sum, {0, tall}, columns);
    multiply_listed<Arithmetic, short_rows, vectors, TileAccess::edge>(sum, {tall, sum.row_count - tall}, columns);
  });
}

template <class Arithmetic>
void multiply_pairs(const PairSum& sum) {
  const int64_t whole = sum.columns / panel_columns * panel_columns;
  if (whole > 0 && sum.a_step == word_bytes && sum.b_step == panel_row_bytes) {
    multiply_body<Arithmetic, TileAccess::dense>(sum, {0, whole});
  } else if (whole > 0) {
    multiply_edge<Arithmetic>(sum, {0, whole});
  }
  if (whole < sum.columns) multiply_edge<Arithmetic>(sum, {whole, sum.columns - whole});
}

PairKernels::Kernel find_kernel(WordFormat format) {
  if constexpr (has_bf16_pairs) {
    if (format == WordFormat::bf16_pair) return multiply_pairs<Bf16Pairs>;
  }
  if constexpr (has_byte_quads) {
    if (format == WordFormat::byte_quad) return multiply_pairs<ByteQuads<false>>;
  }
  return format == WordFormat::f32 ? multiply_pairs<Floats> : multiply_pairs<ShortPairs>;
}

}  // namespace

extern constinit const PairKernels pair_kernels{.multiply_pairs = find_kernel};

}  // namespace tenon::cpu::TENON_TARGET
