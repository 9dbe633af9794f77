// Cuts a block of a matrix product into strips, and picks a micro-kernel for each.

#include "cpu/kernels/matrix.hpp"

#include "cpu/kernels/matrix_dot.hpp"
#include "cpu/kernels/matrix_pack.hpp"
#include "cpu/kernels/matrix_sums.hpp"
#include "cpu/kernels/matrix_tile.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

// Only the tall tiles, which do nearly all the work, are worth a kernel for each kind of access.
constexpr int least_tall_rows = 4;

/// Strips of whole panels.
template <class Arithmetic, int rows>
void multiply_body(const Block& block, const Strips& strips, bool packing) {
  constexpr bool wide = Arithmetic::b_bytes == word_bytes;
  constexpr bool any_strides = std::is_same_v<Arithmetic, Floats>;
  if constexpr (wide && rows >= least_tall_rows) {
    if constexpr (any_strides) {
      if (packing) return multiply_tile_strips<Arithmetic, rows, panel_vectors, TileAccess::packing>(block, strips);
      if (block.a.column != word_bytes || strips.b.row != panel_row_bytes) {
        return multiply_tile_strips<Arithmetic, rows, panel_vectors, TileAccess::strided>(block, strips);
      }
    }
    multiply_tile_strips<Arithmetic, rows, panel_vectors, TileAccess::dense>(block, strips);
  } else if constexpr (rows <= wide_tile_rows) {
    // Several panels at once: enough sums to hide their latency, and more streams for the hardware to prefetch.
    constexpr int panels = wide_tile_panels / rows;
    const int64_t done = strips.columns.size / (panels * panel_columns) * panels;
    Strips part = strips;
    part.columns.size = done * panel_columns;
    if (done > 0) multiply_tile_strips<Arithmetic, rows, panels * panel_vectors, TileAccess::strided>(block, part);
    part.columns = {part.columns.size, strips.columns.size - part.columns.size};
    part.b.data += done * strips.b_panel;
    if (part.columns.size > 0) multiply_tile_strips<Arithmetic, rows, panel_vectors, TileAccess::strided>(block, part);
  } else {
    multiply_tile_strips<Arithmetic, rows, panel_vectors, TileAccess::strided>(block, strips);
  }
}

/// Strips of less than one panel.
template <class Arithmetic, int rows>
void multiply_edge(const Block& block, const Strips& strips) {
  with_constant<panel_vectors>(divide_up(strips.columns.size, lanes), [&](auto vectors) {
    multiply_tile_strips<Arithmetic, rows, decltype(vectors)::value, TileAccess::edge>(block, strips);
  });
}

template <class Arithmetic>
void multiply_tiles(const Block& block) {
  const int64_t whole = block.columns / panel_columns * panel_columns;
  Strips body = {{}, {0, whole}, block.b, block.b_panel, block.repeats.b};
  Strips edge = {{}, {whole, block.columns - whole}, block.b_edge, 0, block.repeats.b_edge};
  const auto multiply = [&](int height, Range rows, bool packing) {
    body.rows = edge.rows = rows;
    with_constant<tile_rows>(height, [&](auto constant) {
      if (body.columns.size > 0) multiply_body<Arithmetic, decltype(constant)::value>(block, body, packing);
      if (edge.columns.size > 0) multiply_edge<typename Arithmetic::Wide, decltype(constant)::value>(block, edge);
    });
  };
  const auto [height, tall_rows] = StripHeights(block.rows);

  int64_t done = 0;
  if (std::is_same_v<Arithmetic, Floats> && block.packed_b != nullptr) {
    multiply(height, {0, done = height}, true);
    body.b = {reinterpret_cast<const std::byte*>(block.packed_b), panel_row_bytes, word_bytes};
    body.b_panel = block.depth * panel_row_bytes;
  }
  if (done < tall_rows) multiply(height, {done, tall_rows - done}, false);
  if (tall_rows < block.rows) multiply(height - 1, {tall_rows, block.rows - tall_rows}, false);
}

template <class Arithmetic, int rows, int columns>
void multiply_dots_by(const Block& block) {
  const Range body = {0, block.rows / rows * rows};
  const Range edge = {body.size, block.rows - body.size};
  for (int64_t repeat = 0; repeat < block.repeats.count; ++repeat) {
    for (int64_t column = 0; column < block.columns; column += columns) {
      const Range across = {column, min(columns, block.columns - column)};
      if (body.size > 0) multiply_dot_strip<Arithmetic, rows, columns>(block, repeat, body, across);
      if (edge.size == 0) continue;
      with_constant<max(rows - 1, 1)>(edge.size, [&](auto height) {
        multiply_dot_strip<Arithmetic, decltype(height)::value, columns>(block, repeat, edge, across);
      });
    }
  }
}

// A single row needs more columns to hide the latency of its sums.
template <class Arithmetic>
void multiply_dots(const Block& block) {
  if (block.rows == 1) return multiply_dots_by<Arithmetic, 1, 8>(block);
  multiply_dots_by<Arithmetic, dot_rows, dot_columns>(block);
}

template <class Arithmetic, bool tiles = true, bool dots = tiles>
constexpr WordKernels kernels_of() {
  WordKernels forms{};
  if constexpr (tiles) forms.multiply_tiles = multiply_tiles<Arithmetic>;
  if constexpr (dots) forms.multiply_dots = multiply_dots<Arithmetic>;
  return forms;
}

}  // namespace

extern constinit const MatrixKernels matrix_kernels{
    .lanes = lanes,
    .tile = {tile_rows, panel_columns, tile_turn},
    .dot = {dot_rows, dot_columns, dot_turn},
    .least_packing_rows = least_tall_rows,
    .reads_ragged_edges = reads_ragged_edges,
    .quad_type = type_of<QuadByte>,
    .floats = kernels_of<Floats>(),
    .bf16_pairs = kernels_of<Bf16Pairs, has_bf16_pairs>(),
    .short_pairs = kernels_of<ShortPairs>(),
    .byte_quads = kernels_of<ByteQuads<false>, has_byte_quads>(),
    .mirrored_quads = kernels_of<ByteQuads<true>, false, (has_byte_quads && std::is_unsigned_v<QuadByte>)>(),
    .floats_by_bf16 = kernels_of<Widening<Floats, BFloat16>>(),
    .floats_by_f16 = kernels_of<Widening<Floats, Float16>>(),
    .short_pairs_by_i8 = kernels_of<Widening<ShortPairs, int8_t>>(),
    .packers = packers,
    .move_words = move_words,
    .unzip_bf16 = unzip_bf16,
    .add_floats = add_terms<F32>,
    .add_integers = add_terms<U32>,
    .subtract_products = subtract_products,
};

}  // namespace tenon::cpu::TENON_TARGET
