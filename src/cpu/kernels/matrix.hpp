#pragma once

#include "core/matrix_product.hpp"

namespace tenon::cpu {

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

/// Where the tile form finds `b`.
enum class Panels {
  in_place,  ///< In `b`, whose rows are contiguous. Only a ragged edge passes through `packed_b`.
  to_pack,   ///< In `b`, and it leaves a copy in `packed_b`.
  packed,    ///< In `packed_b`, where an earlier block left it.
};

/// A product that is sized to the caches.
struct Block : MatrixProduct {
  Lookahead lookahead[2] = {};  ///< Fetched one after the other.
  bool fetches_c = false;       ///< Whether each tile prefetches its part of `c`.
  Panels panels = Panels::in_place;
  float* packed_b = nullptr;  ///< Has room for whole panels. Not needed if `b` came packed.
};

/// The part of `c` that a kernel keeps in registers, and how much depth one turn of its loop covers.
struct TileShape {
  int64_t rows;
  int64_t columns;
  int64_t depth;
};

struct MatrixKernels {
  int64_t lanes;

  /// The tile form has its vectors along the rows of `c`, which are contiguous, as is a bias that runs along them.
  /// Each sum starts from the bias and takes its terms in order.
  TileShape tile;
  void (*multiply_tiles)(Block&);

  /// The dot form has its vectors along the depth, where `a` and `b` are contiguous. Each lane sums its own terms.
  TileShape dot;
  void (*multiply_dots)(Block&);

  /// to = from, where each row of `to` is contiguous and is padded with zeros to a whole vector.
  void (*pack)(int64_t rows, int64_t columns, Matrix<const float> from, float* to, int64_t to_row);
  /// to = (accumulate ? to : 0) + from, where `from` is laid out as `pack` leaves it.
  void (*unpack)(int64_t rows, int64_t columns, const float* from, int64_t from_row, Matrix<float> to, bool accumulate);
};

}  // namespace tenon::cpu
