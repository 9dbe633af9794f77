#pragma once

// Moves blocks between the caller's strides and the contiguous, padded rows that the matrix kernels work on.

#include "cpu/kernels/matrix.hpp"
#include "cpu/simd/simd.hpp"

namespace tenon::cpu::TENON_TARGET {

/// Loads `count` vectors of `extent` that lie `stride` apart, and calls `emit(i, vector)` for the `extent.count` rows
/// of their transpose.
template <class Count, class Extent, class Emit>
TENON_INLINE void transposed_rows(const float* from, int64_t stride, Count count, Extent extent, Emit emit) {
  F32 square[lanes];
  TENON_UNROLL
  for (int i = 0; i < lanes; ++i) {
    square[i] = i < count.count ? load(from, extent) : F32{};
    from += stride;
    conceal(from);
  }
  transpose(square);
  TENON_UNROLL
  for (int i = 0; i < lanes; ++i) {
    if (i < extent.count) emit(i, square[i]);
  }
}

/// Calls `visit(i, j, height, width)` for each square of `lanes` x `lanes`, down each column of squares in turn.
template <class Visit>
TENON_INLINE void for_each_square(int64_t rows, int64_t columns, Visit visit) {
  for (int64_t j = 0; j < columns; j += lanes) {
    int64_t i = 0;
    for (; j + lanes <= columns && i + lanes <= rows; i += lanes) visit(i, j, Whole{}, Whole{});
    for (; i < rows; i += lanes) visit(i, j, Part(min(lanes, rows - i)), Part(min(lanes, columns - j)));
  }
}

inline void pack(int64_t rows, int64_t columns, Matrix<const float> from, float* to, int64_t to_row) {
  if (from.column == 1) {
    for (int64_t i = 0; i < rows; ++i) {
      for_each_vector(columns,
                      [&](int64_t j, auto extent) { store(to + i * to_row + j, load(from.at(i, 0) + j, extent)); });
    }
  } else if (from.row == 1) {
    for_each_square(rows, columns, [&](int64_t i, int64_t j, auto height, auto width) {
      float* row = to + i * to_row + j;
      transposed_rows(from.at(i, j), from.column, width, height, [&](int, F32 values) {
        store(row, values);
        row += to_row;
        conceal(row);
      });
    });
  } else {
    for (int64_t i = 0; i < rows; ++i) {
      store(to + i * to_row + (columns - 1) / lanes * lanes, F32{});
      for (int64_t j = 0; j < columns; ++j) to[i * to_row + j] = *from.at(i, j);
    }
  }
}

inline void unpack(int64_t rows, int64_t columns, const float* from, int64_t from_row, Matrix<float> to,
                   bool accumulate) {
  if (to.column == 1) {
    for (int64_t i = 0; i < rows; ++i) {
      for_each_vector(columns, [&](int64_t j, auto extent) {
        const F32 values = load(from + i * from_row + j);
        store(to.at(i, 0) + j, accumulate ? values + load(to.at(i, 0) + j, extent) : values, extent);
      });
    }
  } else if (to.row == 1) {
    for_each_square(rows, columns, [&](int64_t i, int64_t j, auto height, auto width) {
      float* column = to.at(i, j);
      transposed_rows(from + i * from_row + j, from_row, height, width, [&](int, F32 values) {
        store(column, accumulate ? values + load(column, height) : values, height);
        column += to.column;
        conceal(column);
      });
    });
  } else {
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < columns; ++j) {
        *to.at(i, j) = accumulate ? from[i * from_row + j] + *to.at(i, j) : from[i * from_row + j];
      }
    }
  }
}

}  // namespace tenon::cpu::TENON_TARGET
