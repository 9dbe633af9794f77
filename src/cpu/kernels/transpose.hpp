#pragma once

// Planes whose source is contiguous down a column, and whose destination is contiguous along a row.

#include "cpu/kernels/copy.hpp"
#include "cpu/simd/block.hpp"

#ifdef __clang__
#define TENON_INDEPENDENT_STEPS _Pragma("clang loop vectorize(assume_safety)")
#else
#define TENON_INDEPENDENT_STEPS _Pragma("GCC ivdep")
#endif

namespace tenon::cpu::TENON_TARGET {

// The compiler knows each target's best shuffles for these two loops.

template <class T, int columns>
[[gnu::noinline]] void interleave(const T* src, int64_t src_column, T* dst, int64_t rows) {
  TENON_INDEPENDENT_STEPS
  for (int64_t row = 0; row < rows; ++row) {
    TENON_UNROLL
    for (int column = 0; column < columns; ++column) dst[row * columns + column] = src[row + column * src_column];
  }
}

template <class T, int rows>
[[gnu::noinline]] void deinterleave(const T* src, T* dst, int64_t dst_row, int64_t columns) {
  TENON_INDEPENDENT_STEPS
  for (int64_t column = 0; column < columns; ++column) {
    TENON_UNROLL
    for (int row = 0; row < rows; ++row) dst[row * dst_row + column] = src[column * rows + row];
  }
}

/// Transposes the plane if one side is dense groups of `group`, such as the channels of pixels. Returns whether it did.
template <class T, int group>
TENON_INLINE bool transpose_groups(const PlaneCopy& plane) {
  const auto* src = static_cast<const T*>(plane.src);
  auto* dst = static_cast<T*>(plane.dst);
  if (plane.columns == group && plane.dst_row == group && plane.rows >= lanes) {
    interleave<T, group>(src, plane.src_column, dst, plane.rows);
  } else if (plane.rows == group && plane.src_column == group && plane.columns >= lanes) {
    deinterleave<T, group>(src, dst, plane.dst_row, plane.columns);
  } else {
    return false;
  }
  return true;
}

template <class T>
TENON_INLINE bool transpose_narrow(const PlaneCopy& plane) {
  if constexpr (sizeof(T) <= 4 && lanes > 8) {
    if (transpose_groups<T, 8>(plane)) return true;
  }
  return transpose_groups<T, 2>(plane) || transpose_groups<T, 3>(plane) || transpose_groups<T, 4>(plane);
}

template <class T, class Extent>
TENON_INLINE U32 load_bits(const T* from, Extent extent) {
  if constexpr (sizeof(T) == 4) {
    return bits_as<U32>(load_raw(from, extent));
  } else {
    return bits_as<U32>(widen(load_raw(from, extent)));
  }
}

/// Up to `lanes` rows by `lanes` columns, with one element in each lane.
template <class T>
TENON_INLINE void transpose_square(const T* src, int64_t src_column, T* dst, int64_t dst_row, Part rows, Part columns) {
  U32 square[lanes] = {};
  TENON_UNROLL
  for (int i = 0; i < lanes; ++i, src += src_column) {
    if (i >= columns.count) break;
    square[i] = load_bits(src, rows);
    conceal(src);
  }
  transpose(square);
  TENON_UNROLL
  for (int i = 0; i < lanes; ++i, dst += dst_row) {
    if (i >= rows.count) break;
    if constexpr (sizeof(T) == 4) {
      store_raw(dst, bits_as<Vector<T>>(square[i]), columns);
    } else {
      store_raw(dst, narrow<T>(bits_as<I32>(square[i])), columns);
    }
    conceal(dst);
  }
}

/// The columns of `T` that make each of `lanes` rows fill a register.
template <class T>
inline constexpr int packed_columns = sizeof(I32) / sizeof(T);

/// `lanes` rows by `packed_columns`. Narrow elements travel together, in lanes of 32 bits.
template <class T>
TENON_INLINE void transpose_packed(const T* src, int64_t src_column, T* dst, int64_t dst_row) {
  if constexpr (sizeof(T) == 8) {
    for (int row = 0; row < lanes; ++row) {
      TENON_UNROLL
      for (int i = 0; i < packed_columns<T>; ++i) dst[row * dst_row + i] = src[row + i * src_column];
    }
  } else {
    U32 square[lanes] = {};
    TENON_UNROLL
    for (U32& together : square) {
      TENON_UNROLL
      for (int shift = 0; shift < 32; shift += 8 * sizeof(T), src += src_column) {
        together |= load_bits(src, Whole{}) << shift;
        conceal(src);
      }
    }
    transpose(square);
    TENON_UNROLL
    for (const U32& row : square) {
      __builtin_memcpy(dst, &row, sizeof row);
      dst += dst_row;
      conceal(dst);
    }
  }
}

/// Brings one side of a coming plane into L2, a share at each of `steps` steps.
///
/// A transpose has more streams than the CPU can follow, and memory serves them best when each run is asked for whole.
class RunPrefetcher {
 public:
  template <class T>
  TENON_INLINE RunPrefetcher(const T* plane, int64_t ahead, int64_t runs, int64_t length, int64_t stride, int64_t steps)
      : next_(reinterpret_cast<std::uintptr_t>(plane) + ahead * sizeof(T)),
        run_bytes_(length * sizeof(T)),
        stride_bytes_(stride * sizeof(T)),
        runs_(ahead != 0 && runs > followed_streams && run_bytes_ >= line_bytes ? runs : 0),
        steps_(steps) {}

  TENON_INLINE void step() {
    for (due_ += runs_; due_ >= steps_; due_ -= steps_, next_ += stride_bytes_) {
      for (std::uintptr_t line = next_ & -line_bytes; line < next_ + run_bytes_; line += line_bytes) {
        __builtin_prefetch(reinterpret_cast<const void*>(line), 0, 2);
      }
    }
  }

 private:
  static constexpr int64_t line_bytes = 64;
  // Half of what an L2 prefetcher tracks.
  static constexpr int64_t followed_streams = 16;

  std::uintptr_t next_;
  int64_t run_bytes_;
  int64_t stride_bytes_;
  int64_t runs_;
  int64_t steps_;
  int64_t due_ = 0;
};

/// Calls `move(src, dst)` on blocks of `height` by `width` that cover the plane, in strips across its shorter side.
/// The last blocks overlap their neighbours.
template <class T, class Move>
TENON_INLINE void for_each_block(const PlaneCopy& plane, int64_t height, int64_t width, Move move) {
  struct Side {
    int64_t size, step, src_stride, dst_stride;
  };
  const Side down = {plane.rows, height, 1, plane.dst_row};
  const Side across = {plane.columns, width, plane.src_column, 1};
  const Side outer = plane.rows > plane.columns ? down : across;
  const Side inner = plane.rows > plane.columns ? across : down;

  const auto* const src = static_cast<const T*>(plane.src);
  auto* const dst = static_cast<T*>(plane.dst);
  const int64_t blocks =
      (plane.src_ahead | plane.dst_ahead) == 0 ? 1 : divide_up(plane.rows, height) * divide_up(plane.columns, width);
  RunPrefetcher next_src(src, plane.src_ahead, plane.columns, plane.rows, plane.src_column, blocks);
  RunPrefetcher next_dst(dst, plane.dst_ahead, plane.rows, plane.columns, plane.dst_row, blocks);
  for (int64_t strip = 0; strip < outer.size; strip += outer.step) {
    for (int64_t block = 0; block < inner.size; block += inner.step) {
      next_src.step();
      next_dst.step();
      const int64_t i = min(strip, outer.size - outer.step);
      const int64_t j = min(block, inner.size - inner.step);
      move(src + i * outer.src_stride + j * inner.src_stride, dst + i * outer.dst_stride + j * inner.dst_stride);
    }
  }
}

/// Transposes the plane in registers, unless it would leave them mostly empty. Returns whether it did.
template <class T>
bool transpose_squares(const PlaneCopy& plane) {
  const int64_t src_column = plane.src_column;
  const int64_t dst_row = plane.dst_row;
  if (plane.rows >= lanes && plane.columns >= packed_columns<T>) {
    for_each_block<T>(plane, lanes, packed_columns<T>,
                      [&](const T* src, T* dst) { transpose_packed(src, src_column, dst, dst_row); });
    return true;
  }
  if constexpr (sizeof(T) <= 4) {
    const Part rows(min(plane.rows, lanes));
    const Part columns(min(plane.columns, lanes));
    if (4 * rows.count * columns.count > lanes * lanes) {
      for_each_block<T>(plane, rows.count, columns.count,
                        [&](const T* src, T* dst) { transpose_square(src, src_column, dst, dst_row, rows, columns); });
      return true;
    }
  }
  return false;
}

}  // namespace tenon::cpu::TENON_TARGET
