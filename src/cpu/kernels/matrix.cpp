// Cuts a block of a matrix product into strips, and picks a micro-kernel for each.

#include "cpu/kernels/matrix.hpp"

#include "cpu/kernels/matrix_dot.hpp"
#include "cpu/kernels/matrix_pack.hpp"
#include "cpu/kernels/matrix_tile.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

// Only the tall tiles, which do nearly all the work, are worth a kernel for each kind of access.
constexpr int least_tall_rows = 4;

/// A strip of whole panels.
template <int rows>
void multiply_body(const MatrixProduct& strip, Block& block, bool packing) {
  if constexpr (rows >= least_tall_rows) {
    if (packing) return multiply_tile_strip<rows, panel_vectors, TileAccess::packing>(strip, block);
    const bool dense = strip.a.column == 1 && strip.b.row == panel_columns;
    if (dense) return multiply_tile_strip<rows, panel_vectors, TileAccess::dense>(strip, block);
  }
  if constexpr (rows <= wide_tile_rows) {
    // Several panels at once: enough sums to hide their latency, and more streams for the hardware to prefetch.
    constexpr int vectors = wide_tile_panels / rows * panel_vectors;
    MatrixProduct wide = strip;
    const MatrixProduct rest = split_edge<vectors * lanes, panel_columns>(wide);
    multiply_tile_strip<rows, vectors, TileAccess::strided>(wide, block);
    multiply_tile_strip<rows, panel_vectors, TileAccess::strided>(rest, block);
  } else {
    multiply_tile_strip<rows, panel_vectors, TileAccess::strided>(strip, block);
  }
}

/// A strip of less than one panel.
template <int rows>
void multiply_edge(const MatrixProduct& strip, Block& block) {
  with_constant<panel_vectors>(divide_up(strip.columns, lanes), [&](auto vectors) {
    multiply_tile_strip<rows, decltype(vectors)::value, TileAccess::edge>(strip, block);
  });
}

void read_panels(MatrixProduct& strip, const float* panels, int64_t width) {
  strip.b = {panels, width, 1};
  strip.b_panel = width * strip.depth;
}

/// Packs what needs it, and points both parts at their panels. Returns whether the body is left for its first strip to
/// pack, which costs less than a pass of its own.
bool prepare_panels(const Block& block, MatrixProduct& body, MatrixProduct& edge) {
  if (block.b_panel != 0) return false;
  if (edge.columns > 0 && (block.panels != Panels::in_place || edge.columns % lanes != 0)) {
    float* const panel = block.packed_b + body.columns * block.depth;
    const int64_t width = round_up(edge.columns, lanes);
    if (block.panels != Panels::packed) pack(block.depth, edge.columns, edge.b, panel, width);
    read_panels(edge, panel, width);
  }
  body.b_panel = panel_columns;
  if (block.panels == Panels::in_place) return false;
  if (block.panels == Panels::to_pack) {
    if (block.b.column == 1 && block.rows >= least_tall_rows) return true;
    for (int64_t j = 0; j < body.columns; j += panel_columns) {
      pack(block.depth, panel_columns, block.b.from(0, j), block.packed_b + j * block.depth, panel_columns);
    }
  }
  read_panels(body, block.packed_b, panel_columns);
  return false;
}

/// The height of the next strip. The last few share the shortfall, since a very short one would wait for its loads.
int64_t strip_rows(int64_t left) {
  const int64_t strips = divide_up(left, tile_rows);
  int64_t rows = min(left, tile_rows);
  while (rows > least_tall_rows && (rows - 1) * strips >= left) --rows;
  return rows;
}

void multiply_tiles(Block& block) {
  MatrixProduct body = block;
  MatrixProduct edge = split_edge<panel_columns>(body);
  bool packing = prepare_panels(block, body, edge);
  for (int64_t left = block.rows; left > 0; left -= body.rows) {
    body.rows = edge.rows = strip_rows(left);
    with_constant<tile_rows>(body.rows, [&](auto rows) {
      if (body.columns > 0) multiply_body<decltype(rows)::value>(body, block, packing);
      if (edge.columns > 0) multiply_edge<decltype(rows)::value>(edge, block);
    });
    if (packing) read_panels(body, block.packed_b, panel_columns);
    packing = false;
    step_down(body);
    step_down(edge);
  }
}

template <int rows, int columns>
void multiply_dots_by(Block& block) {
  MatrixProduct body = block;
  MatrixProduct edge = split_edge<columns>(body);
  for (int64_t left = block.rows; left > 0; left -= rows) {
    body.rows = edge.rows = min(left, rows);
    if (body.columns > 0) multiply_dot_strip<rows, columns>(body, current_lookahead(block));
    if (edge.columns > 0) {
      with_constant<max(columns - 1, 1)>(edge.columns, [&](auto width) {
        multiply_dot_strip<rows, decltype(width)::value>(edge, current_lookahead(block));
      });
    }
    step_down(body);
    step_down(edge);
  }
}

// A single column needs more rows to hide the latency of its sums.
void multiply_dots(Block& block) {
  if (block.columns == 1) return multiply_dots_by<8, 1>(block);
  multiply_dots_by<dot_rows, dot_columns>(block);
}

}  // namespace

extern constinit const MatrixKernels matrix_kernels{
    .lanes = lanes,
    .tile = {tile_rows, panel_columns, tile_turn},
    .multiply_tiles = multiply_tiles,
    .dot = {dot_rows, dot_columns, dot_turn},
    .multiply_dots = multiply_dots,
    .pack = pack,
    .unpack = unpack,
};

}  // namespace tenon::cpu::TENON_TARGET
