#include "cpu/kernels/copy.hpp"

#include "cpu/kernels/convert.hpp"
#include "cpu/simd/simd.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

template <class T, class Extent>
TENON_INLINE I32 load_bits(const T* from, Extent extent) {
  if constexpr (sizeof(T) == 4) {
    return load_raw(from, extent);
  } else {
    return widen(load_raw(from, extent));
  }
}

template <class T, class Extent>
TENON_INLINE void store_bits(T* to, I32 bits, Extent extent) {
  if constexpr (sizeof(T) == 4) {
    store_raw(to, bits, extent);
  } else {
    store_raw(to, narrow<T>(bits), extent);
  }
}

template <class T, class Rows, class Columns>
TENON_INLINE void transpose_square(const T* src, int64_t src_column, T* dst, int64_t dst_row, Rows rows,
                                   Columns columns) {
  I32 square[lanes];
  TENON_UNROLL
  for (int i = 0; i < lanes; ++i) square[i] = i < columns.count ? load_bits(src + i * src_column, rows) : I32{};
  transpose(square);
  TENON_UNROLL
  for (int i = 0; i < lanes; ++i) {
    if (i < rows.count) store_bits(dst + i * dst_row, square[i], columns);
  }
}

// The source is contiguous down a column and the destination along a row.
template <class T>
void transpose_plane(const PlaneCopy plane) {
  for (int64_t row = 0; row < plane.rows; row += lanes) {
    for (int64_t column = 0; column < plane.columns; column += lanes) {
      const T* src = static_cast<const T*>(plane.src) + row + column * plane.src_column;
      T* dst = static_cast<T*>(plane.dst) + row * plane.dst_row + column;
      const int64_t rows = min(lanes, plane.rows - row);
      const int64_t columns = min(lanes, plane.columns - column);
      if (rows == lanes && columns == lanes) {
        transpose_square(src, plane.src_column, dst, plane.dst_row, Whole{}, Whole{});
      } else {
        transpose_square(src, plane.src_column, dst, plane.dst_row, Part(rows), Part(columns));
      }
    }
  }
}

template <class From, class To, class Row>
TENON_INLINE void for_each_row(const PlaneCopy plane, Row visit) {
  for (int64_t row = 0; row < plane.rows; ++row) {
    visit(static_cast<const From*>(plane.src) + row * plane.src_row, static_cast<To*>(plane.dst) + row * plane.dst_row);
  }
}

template <class T>
void move_plane(const PlaneCopy& copy) {
  const PlaneCopy plane = copy;
  if (plane.dst_column == 1 && plane.src_column == 1) {
    return for_each_row<T, T>(plane,
                              [&](const T* src, T* dst) { __builtin_memcpy(dst, src, plane.columns * sizeof(T)); });
  }
  if (plane.dst_column == 1 && plane.src_column == 0) {
    return for_each_row<T, T>(plane, [&](const T* src, T* dst) {
      const T value = *src;
      for (int64_t i = 0; i < plane.columns; ++i) dst[i] = value;
    });
  }
  if constexpr (sizeof(T) <= 4) {
    if (plane.dst_column == 1 && plane.src_row == 1) return transpose_plane<T>(plane);
  }
  for_each_row<T, T>(plane, [&](const T* src, T* dst) {
    for (int64_t i = 0; i < plane.columns; ++i) dst[i * plane.dst_column] = src[i * plane.src_column];
  });
}

template <class From, class To>
void convert_plane(const PlaneCopy& plane) {
  for_each_row<From, To>(plane, [columns = plane.columns](const From* src, To* dst) { convert(src, dst, columns); });
}

CopyKernels::Kernel find_move(int64_t size) {
  if (size == 8) return move_plane<int64_t>;
  if (size == 4) return move_plane<int32_t>;
  return size == 2 ? move_plane<uint16_t> : move_plane<uint8_t>;
}

CopyKernels::Kernel find_convert(Type from, Type to) {
  return with_storage_of(from, [&]<class From>(From* /*tag*/) {
    return with_storage_of(to, []<class To>(To* /*tag*/) { return &convert_plane<From, To>; });
  });
}

}  // namespace

extern constinit const CopyKernels copy_kernels{.move = find_move, .convert = find_convert};

}  // namespace tenon::cpu::TENON_TARGET
