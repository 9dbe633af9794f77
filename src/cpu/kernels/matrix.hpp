#pragma once

#include <cstddef>

#include "core/matrix.hpp"

namespace tenon::cpu {

/// The matrix kernels see only 32-bit words. A word of an operand holds one or more neighbouring terms of the depth,
/// and a word of `c` holds a sum: an f32, or an i32 that wraps.
using Word = std::int32_t;
inline constexpr int64_t word_bytes = sizeof(Word);

enum class WordFormat { f32, bf16_pair, i16_pair, byte_quad };

/// An operand's words, at strides in bytes. They need no alignment.
using WordMatrix = Matrix<const std::byte>;

/// Memory that later kernels will read, which the running one fetches a few cache lines at a time as it computes.
struct Lookahead {
  std::uintptr_t line = 0;     ///< The next to fetch.
  std::uintptr_t run_end = 0;  ///< The end of the contiguous run that `line` is in.
  int64_t run_bytes = 0;
  int64_t run_stride = 0;  ///< In bytes.
  int64_t runs = 0;        ///< How many are left.
  int64_t pace = 0;        ///< Lines per turn of a kernel's loop.
};

/// A tile of at most this many rows spans several panels: `wide_tile_panels` over its number of rows.
inline constexpr int wide_tile_rows = 2;
inline constexpr int wide_tile_panels = 4;

/// A block may be several of one shape. Each has its matrices this many bytes past those of the last, and the same
/// bias.
struct Repeats {
  int64_t count = 1;
  int64_t a = 0;
  int64_t b = 0;
  int64_t b_edge = 0;
  int64_t c = 0;  ///< Also of `converted`.
};

/// c = (accumulate ? c : 0) + bias + a * b, for a product that is sized to the caches
struct Block {
  int64_t rows;
  int64_t columns;
  int64_t depth;  ///< In words.
  WordMatrix a;
  WordMatrix b;
  Matrix<Word> c;
  /// Null with no strides, or a vector along the rows or the columns: its other stride is 0.
  Matrix<const Word> bias = {};
  bool accumulate = false;
  /// Two of them, fetched one after the other; or null.
  Lookahead* lookahead = nullptr;
  Repeats repeats = {};

  // The rest is for the tile form, whose `b` is cut into panels as wide as a tile.

  int64_t b_panel = 0;     ///< The bytes from one to the next.
  WordMatrix b_edge = {};  ///< The columns past the last whole one.
  /// If set, the first tile to read a panel of f32 leaves a dense copy here, and the others read that.
  Word* packed_b = nullptr;
  /// If set, the sums go here instead of `c`: those of bf16 pairs as bf16, and integers as f32. Only then do integers
  /// have a bias, which is f32, runs along the rows, and comes last.
  void* converted = nullptr;
  int64_t converted_row = 0;
  bool fetches_c = false;  ///< Whether each tile prefetches its part of `c`.
};

/// The part of `c` that a kernel keeps in registers, and how much depth one turn of its loop covers.
struct TileShape {
  int64_t rows;
  int64_t columns;
  int64_t depth;
};

/// The two forms of the product, for one way to multiply words. Null where the target has none.
struct WordKernels {
  /// Has its vectors along the rows of `c`, which are contiguous, as is a bias that runs along them. Each sum starts
  /// from the bias and takes its terms in order. But for f32, the rows of `a` are contiguous and the panels are dense.
  void (*multiply_tiles)(const Block&);
  /// Has its vectors along the depth, where `a` and `b` are contiguous. Each lane sums its own terms.
  void (*multiply_dots)(const Block&);
};

/// Turns `lines` x `depth` elements into words. Each run of `to` is padded with zeros to a whole vector.
struct WordPackers {
  /// The depth is contiguous, and stays so: `to` has a run for each line.
  void (*along)(int64_t lines, int64_t depth, const void* from, int64_t from_line, Word* to, int64_t to_line);
  /// The lines are contiguous, and stay so: `to` has a run for each word of the depth.
  void (*across)(int64_t lines, int64_t depth, const void* from, int64_t from_term, Word* to, int64_t to_word);
};

struct MatrixKernels {
  int64_t lanes;
  TileShape tile;
  TileShape dot;
  /// The fewest rows of a block that can fill `Block::packed_b`.
  int64_t least_packing_rows;
  /// Whether an edge of f32 may end inside a vector. Any other is padded.
  bool reads_ragged_edges;
  /// The type of `a` in `byte_quads`, whose `b` is i8.
  Type quad_type;

  WordKernels floats;
  WordKernels bf16_pairs;
  WordKernels short_pairs;
  WordKernels byte_quads;
  WordKernels mirrored_quads;  ///< With the two types exchanged. It has only the dot form.

  // These widen `b` as they read it, so that its words take two bytes. Its edge is wide already.
  WordKernels floats_by_bf16;
  WordKernels floats_by_f16;
  WordKernels short_pairs_by_i8;

  /// With `flip`, bytes move by 128 into the type of the other sign.
  WordPackers (*packers)(Type from, WordFormat to, bool flip);
  /// to = from, where each row of `to` is contiguous and is padded with zeros to a whole vector.
  void (*move_words)(int64_t rows, int64_t columns, WordMatrix from, Word* to, int64_t to_row);
  /// Rows 2i and 2i + 1 of `to` are the bf16 pairs in row i of `from`, as f32. `columns` is whole vectors.
  void (*unzip_bf16)(int64_t rows, int64_t columns, WordMatrix from, Word* to, int64_t to_row);

  // In the rest, the rows of `sums` are contiguous.

  /// sums += terms
  void (*add_floats)(int64_t rows, int64_t columns, Matrix<const Word> terms, Matrix<Word> sums);
  void (*add_integers)(int64_t rows, int64_t columns, Matrix<const Word> terms, Matrix<Word> sums);
  /// sums[i, j] -= x[i] * y[j], in integers
  void (*subtract_products)(int64_t rows, int64_t columns, const Word* x, const Word* y, Matrix<Word> sums);
};

}  // namespace tenon::cpu
