#include "cpu/kernels/copy.hpp"

#include "cpu/kernels/convert.hpp"
#include "cpu/kernels/transpose.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

template <class From, class To, class Row>
TENON_INLINE void for_each_row(const PlaneCopy plane, Row visit) {
  for (int64_t row = 0; row < plane.rows; ++row) {
    visit(static_cast<const From*>(plane.src) + row * plane.src_row, static_cast<To*>(plane.dst) + row * plane.dst_row);
  }
}

// Rows of this many bytes pay for a call of the C library, which knows each CPU's best way to move them.
constexpr int64_t library_row_bytes = 1024;

/// Calls `visit` with the longest vector of `T`, up to a register, that `count` elements fill.
template <class T, int bytes = sizeof(I32), class Visit>
TENON_INLINE void with_longest_piece(int64_t count, Visit visit) {
  if constexpr (bytes > sizeof(T)) {
    if (count < int64_t{bytes / sizeof(T)}) return with_longest_piece<T, bytes / 2>(count, visit);
  }
  typedef T Piece __attribute__((vector_size(bytes)));
  visit(Piece{});
}

/// Writes each row in pieces, of which the last may overlap its neighbour. `piece_at(src, i)` gives their contents.
template <class T, class Piece, class PieceAt>
TENON_INLINE void write_rows(const PlaneCopy& plane, PieceAt piece_at) {
  constexpr int64_t length = sizeof(Piece) / sizeof(T);
  const int64_t last = plane.columns - length;
  for_each_row<T, T>(plane, [&](const T* src, T* dst) {
    const auto write = [&](int64_t i) {
      const Piece piece = piece_at(src, i);
      __builtin_memcpy(dst + i, &piece, sizeof piece);
    };
    if constexpr (sizeof(Piece) == sizeof(I32)) {
      for (int64_t i = 0; i < last; i += length) {
        prefetch_run<length>(dst + i, prefetch_bytes);
        write(i);
      }
    } else {
      write(0);
    }
    write(last);
  });
}

template <class T>
void copy_rows(const PlaneCopy& plane) {
  const int64_t bytes = plane.columns * sizeof(T);
  if (bytes >= library_row_bytes) {
    return for_each_row<T, T>(plane, [&](const T* src, T* dst) { __builtin_memcpy(dst, src, bytes); });
  }
  with_longest_piece<T>(plane.columns, [&]<class Piece>(Piece /*tag*/) {
    write_rows<T, Piece>(plane, [](const T* src, int64_t i) {
      Piece piece;
      __builtin_memcpy(&piece, src + i, sizeof piece);
      return piece;
    });
  });
}

template <class T>
void fill_rows(const PlaneCopy& plane) {
  with_longest_piece<T>(plane.columns, [&]<class Piece>(Piece zeros) {
    write_rows<T, Piece>(plane, [=](const T* src, int64_t /*i*/) { return zeros + *src; });
  });
}

template <class T>
void move_elements(const PlaneCopy plane) {
  for_each_row<T, T>(plane, [&](const T* src, T* dst) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < plane.columns; ++i) dst[i * plane.dst_column] = src[i * plane.src_column];
  });
}

template <class T>
void move_plane(const PlaneCopy& plane) {
  if (plane.dst_column == 1) {
    if (plane.src_column == 1) return copy_rows<T>(plane);
    if (plane.src_row == 1 && transpose_narrow<T>(plane)) return;
    if (plane.src_column == 0) return fill_rows<T>(plane);
    if (plane.src_row == 1 && transpose_squares<T>(plane)) return;
  }
  if (plane.columns >= min(plane.rows, lanes)) return move_elements<T>(plane);
  move_elements<T>({plane.columns, plane.rows, plane.src, plane.src_column, plane.src_row, plane.dst, plane.dst_column,
                    plane.dst_row});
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
