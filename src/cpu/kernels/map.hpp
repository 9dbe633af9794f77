#pragma once

// The vector loop of every streaming operator: it applies a formula to a tile.

#include "cpu/kernels/tile.hpp"
#include "cpu/simd/simd.hpp"

namespace tenon::cpu::TENON_TARGET {

/// One argument of a formula: its role, and the type that stores it.
template <Role operand_role, class T>
struct Port {
  static constexpr Role role = operand_role;
  using Element = T;
};

template <class T>
using Output = Port<Role::output, T>;
template <class T>
using Input = Port<Role::input, T>;
using Parameter = Port<Role::parameter, float>;
using Sum = Port<Role::sum, float>;

/// What a formula sees of elements stored as `T`: floats, unless those cannot hold them.
template <class T>
using Lanes = Vector<std::conditional_t<std::is_same_v<T, int32_t>, int32_t, float>>;

/// Moves one operand between a tile's rows and `value`, which the formula reads or sets.
template <class P, bool uniform_tile>
class Stream {
  using T = typename P::Element;
  static constexpr Role role = P::role;
  static constexpr bool uniform = uniform_tile && (role == Role::parameter || role == Role::sum);
  static constexpr bool raw = std::is_same_v<T, int32_t>;

 public:
  TENON_INLINE Stream(const Tile& tile, int operand)
      : row_(static_cast<T*>(tile.data[operand])), row_bytes_(tile.row_bytes[operand]) {}

  TENON_INLINE void begin_row() {
    if constexpr (uniform && role == Role::parameter) value = splat(*row_);
    total_ = F32{};
  }

  template <class Extent>
  TENON_INLINE void read(int64_t i, Extent extent) {
    if constexpr (role == Role::input && raw) {
      value = load_raw(row_ + i, extent);
    } else if constexpr (role == Role::input || (role == Role::parameter && !uniform)) {
      value = load(row_ + i, extent);
    }
  }

  template <class Extent>
  TENON_INLINE void write(int64_t i, Extent extent) {
    if constexpr (role == Role::output && raw) {
      store_raw(row_ + i, value, extent);
    } else if constexpr (role == Role::output) {
      store(row_ + i, value, extent);
    } else if constexpr (role == Role::sum && uniform) {
      total_ += within(extent, value);
    } else if constexpr (role == Role::sum) {
      store(row_ + i, load(row_ + i, extent) + value, extent);
    }
  }

  TENON_INLINE void end_row() {
    if constexpr (uniform && role == Role::sum) *row_ += sum_lanes(total_);
    row_ = static_cast<T*>(advance(row_, row_bytes_));
  }

  Lanes<T> value = {};

 private:
  TENON_INLINE static F32 within(Whole /*extent*/, F32 x) { return x; }
  TENON_INLINE static F32 within(Part part, F32 x) {
    I32 lane;
    TENON_UNROLL
    for (int i = 0; i < lanes; ++i) lane[i] = i;
    return select(lane < part.count, x, F32{});
  }

  T* row_;
  int64_t row_bytes_;
  F32 total_ = {};
};

template <class Formula, class... Streams>
TENON_INLINE void map_rows(const Tile& tile, Formula formula, Streams... streams) {
  const int64_t columns = tile.columns;
  for (int64_t left = tile.count; left > 0; left -= columns) {
    (streams.begin_row(), ...);
    for_each_vector(
        min(columns, left), [&](int64_t i, auto extent) __attribute__((always_inline)) {
          (streams.read(i, extent), ...);
          formula(streams.value...);
          (streams.write(i, extent), ...);
        });
    (streams.end_row(), ...);
  }
}

/// Calls `formula` on each vector of `tile`, with one argument per port. It sets those of outputs and sums.
template <class... Ports, class Formula>
TENON_INLINE void map_tile(const Tile& tile, Formula formula) {
  [&]<int... operand>(std::integer_sequence<int, operand...>) __attribute__((always_inline)) {
    if (tile.uniform) {
      map_rows(tile, formula, Stream<Ports, true>(tile, operand)...);
    } else {
      map_rows(tile, formula, Stream<Ports, false>(tile, operand)...);
    }
  }
  (std::make_integer_sequence<int, sizeof...(Ports)>{});
}

}  // namespace tenon::cpu::TENON_TARGET
