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

/// A product of few enough rows for one tile, and a whole number of tiles across. Only a single tile may be ragged.
struct Strip : MatrixProduct {
  Lookahead* lookahead;
  float* packed_b;  ///< Where a `packing` kernel leaves its copy of `b`.
};

/// How a tile kernel reads its operands.
enum class TileAccess {
  strided,
  dense,    ///< The rows of `a` are contiguous, and so is each panel of `b`.
  packing,  ///< As `strided`, and it copies `b` into dense panels.
};

/// The part of `c` that a kernel keeps in registers, and how much depth one turn of its loop covers.
struct TileShape {
  int64_t rows;
  int64_t columns;
  int64_t depth;
};

struct MatrixKernels {
  using Kernel = void (*)(const Strip&);

  int64_t lanes;

  /// The tile form has its vectors along the rows of `b` and `c`, which are contiguous. It reads whole vectors of `b`,
  /// in panels `b_panel` apart, and each sum takes its terms in order. The bias has a stride of 1 if it is along a row.
  TileShape tile;
  /// `packing` needs a full-width tile and more than half its rows.
  Kernel (*find_tile)(int64_t rows, int64_t columns, TileAccess access);

  /// The dot form has its vectors along the depth, where `a` and `b` are contiguous. Each lane sums its own terms.
  TileShape dot;
  Kernel (*find_dot)(int64_t columns);

  /// to = from, where each row of `to` is contiguous and is padded with zeros to a whole vector.
  void (*pack)(int64_t rows, int64_t columns, Matrix<const float> from, float* to, int64_t to_row);
  /// to = (accumulate ? to : 0) + from, where `from` is laid out as `pack` leaves it.
  void (*unpack)(int64_t rows, int64_t columns, const float* from, int64_t from_row, Matrix<float> to, bool accumulate);
};

}  // namespace tenon::cpu
