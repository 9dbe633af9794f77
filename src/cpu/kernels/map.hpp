#pragma once

// The vector loop of every streaming operator: it applies a formula to a tile.

#include "cpu/kernels/tile.hpp"
#include "cpu/simd/block.hpp"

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
template <class T>
using State = Port<Role::state, T>;
using Parameter = Port<Role::parameter, float>;
using Sum = Port<Role::sum, float>;

/// What a formula sees of elements stored as `T`: floats, unless those cannot hold them.
template <class T>
using Lanes = Vector<std::conditional_t<std::is_same_v<T, int32_t>, int32_t, float>>;

/// Whether a block may come to the formula as its even elements and its odd ones, which spares bf16 every shuffle.
template <bool uniform_tile, class... Ports>
inline constexpr bool in_pairs =
    ((std::is_same_v<typename Ports::Element, BFloat16> || (uniform_tile && Ports::role == Role::parameter)) && ...);

/// Stores `block` as `store_block` does, where its vectors hold even and odd elements in turn.
TENON_INLINE void store_pairs(BFloat16* to, const F32 (&block)[block_vectors], bool streaming) {
  TENON_UNROLL
  for (int v = 0; v < block_vectors; v += 2) {
    F32 even = block[v];
    F32 odd = block[v + 1];
    shorten_nans(even, odd);
    const I32 bits = pack_bf16_pairs(even, odd);
    if (streaming) {
      stream_raw(to + v * lanes, bits);
    } else {
      __builtin_memcpy(static_cast<void*>(to + v * lanes), &bits, sizeof bits);
    }
  }
}

/// Moves one operand between a tile's rows and `values`, which the formula reads or sets.
template <class P, bool uniform_tile, bool paired = false>
class Stream {
  using T = typename P::Element;
  static constexpr Role role = P::role;
  static constexpr bool streams_in = role == Role::input || role == Role::state;
  static constexpr bool uniform = uniform_tile && (role == Role::parameter || role == Role::sum);

 public:
  TENON_INLINE Stream(const Tile& tile, int operand)
      : row_(static_cast<T*>(tile.data[operand])),
        row_bytes_(tile.row_bytes[operand]),
        tile_(tile),
        operand_(operand) {}

  TENON_INLINE void begin_row(bool last) {
    ahead_bytes_ = last ? tile_.last_ahead_bytes[operand_] : tile_.ahead_bytes[operand_];
    if constexpr (uniform) held_ = role == Role::parameter ? splat(*row_) : F32{};
  }

  template <int elements>
  TENON_INLINE void look_ahead(int64_t i, Traffic traffic) const {
    const bool wanted =
        streams_in ? traffic != Traffic::cached : role == Role::output && traffic == Traffic::prefetched;
    if (wanted) prefetch_run<elements>(row_ + i, ahead_bytes_);
  }

  template <class Extent>
  TENON_INLINE void read(int64_t i, Extent extent, Lanes<T>& value) const {
    if constexpr (role == Role::parameter && uniform) {
      value = held_;
    } else if constexpr (role == Role::input && std::is_same_v<T, int32_t>) {
      value = load_raw(row_ + i, extent);
    } else if constexpr (streams_in || role == Role::parameter) {
      value = load(row_ + i, extent);
    }
  }

  /// Reads vector `v` of the block at `i`.
  TENON_INLINE void read_of_block(int64_t i, int v) {
    if constexpr (paired && streams_in) {
      values[v] = load_of_pairs(row_ + i, v);
    } else {
      read(i + v * lanes, Whole{}, values[v]);
    }
  }

  template <class Extent>
  TENON_INLINE void write(int64_t i, Extent extent, Lanes<T> value) {
    if constexpr (role == Role::output && std::is_same_v<T, int32_t>) {
      store_raw(row_ + i, value, extent);
    } else if constexpr (role == Role::output || role == Role::state) {
      store(row_ + i, value, extent);
    } else if constexpr (role == Role::sum && uniform) {
      held_ += value;
    } else if constexpr (role == Role::sum) {
      store(row_ + i, load(row_ + i, extent) + value, extent);
    }
  }

  /// Writes `tail`, of which only the `fresh` lanes are not yet counted.
  template <class Extent>
  TENON_INLINE void write_tail(int64_t i, Extent extent, I32 fresh) {
    write(i, extent, role == Role::sum ? select(fresh, tail, Lanes<T>{}) : tail);
  }

  TENON_INLINE void write_block(int64_t i, bool streaming) {
    if constexpr ((role == Role::output || role == Role::state) && paired) {
      store_pairs(row_ + i, values, streaming && role == Role::output);
    } else if constexpr (role == Role::output) {
      store_block(row_ + i, values, streaming);
    } else if constexpr (role == Role::sum && uniform) {
      held_ += (values[0] + values[1]) + (values[2] + values[3]);
    } else {
      TENON_UNROLL
      for (int v = 0; v < block_vectors; ++v) write(i + v * lanes, Whole{}, values[v]);
    }
  }

  TENON_INLINE void end_row() {
    if constexpr (uniform && role == Role::sum) *row_ += sum_lanes(held_);
    row_ = static_cast<T*>(advance(row_, row_bytes_));
  }

  Lanes<T> values[block_vectors] = {};
  Lanes<T> tail = {};

 private:
  T* row_;
  int64_t row_bytes_;
  const Tile& tile_;
  int operand_;
  int64_t ahead_bytes_ = 0;
  F32 held_ = {};  // A uniform parameter, or the running total of a uniform sum.
};

TENON_INLINE I32 lane_numbers() {
  I32 numbers = {};
  TENON_UNROLL
  for (int lane = 0; lane < lanes; ++lane) numbers[lane] = lane;
  return numbers;
}

template <class Formula, class... Streams>
TENON_INLINE void map_whole_vectors(int64_t length, Traffic traffic, Formula formula, Streams&... streams) {
  int64_t i = 0;
  for (; i + block_elements <= length; i += block_elements) {
    (streams.template look_ahead<block_elements>(i, traffic), ...);
    TENON_UNROLL
    for (int v = 0; v < block_vectors; ++v) {
      (streams.read_of_block(i, v), ...);
      formula(streams.values[v]...);
    }
    (streams.write_block(i, traffic == Traffic::streamed), ...);
  }
#pragma GCC unroll 1
  for (; i + lanes <= length; i += lanes) {
    (streams.template look_ahead<lanes>(i, Traffic::prefetched), ...);
    (streams.read(i, Whole{}, streams.values[0]), ...);
    formula(streams.values[0]...);
    (streams.write(i, Whole{}, streams.values[0]), ...);
  }
}

// A row's tail is a whole vector that ends with the row, since a masked store stalls the next row's loads. It is read
// first, because an operator that works in place overwrites the lanes that it shares with its neighbour.
template <class Formula, class... Streams>
TENON_INLINE void map_rows(const Tile& tile, Formula formula, Streams... streams) {
  const int64_t columns = tile.columns;
  for (int64_t left = tile.count; left > 0; left -= columns) {
    const int64_t length = min(columns, left);
    const int rest = static_cast<int>(length & (lanes - 1));
    (streams.begin_row(left <= columns), ...);
    if (length < lanes) {
      (streams.read(0, Part(rest), streams.tail), ...);
      formula(streams.tail...);
      (streams.write_tail(0, Part(rest), lane_numbers() < rest), ...);
    } else {
      if (rest != 0) {
        (streams.template look_ahead<lanes>(length - lanes, Traffic::prefetched), ...);
        (streams.read(length - lanes, Whole{}, streams.tail), ...);
        formula(streams.tail...);
      }
      map_whole_vectors(length, tile.traffic, formula, streams...);
      if (rest != 0) (streams.write_tail(length - lanes, Whole{}, lane_numbers() >= lanes - rest), ...);
    }
    (streams.end_row(), ...);
  }
  if (tile.traffic == Traffic::streamed) finish_streaming();
}

/// Calls `formula` on each vector of `tile`, with one argument per port. It sets those of outputs, states and sums.
template <class... Ports, class Formula>
TENON_INLINE void map_tile(const Tile& tile, Formula formula) {
  [&]<int... operand>(std::integer_sequence<int, operand...>) __attribute__((always_inline)) {
    if constexpr (((Ports::role == Role::parameter || Ports::role == Role::sum) || ...)) {
      constexpr bool paired = in_pairs<true, Ports...>;
      if (tile.uniform) return map_rows(tile, formula, Stream<Ports, true, paired>(tile, operand)...);
    }
    constexpr bool all_paired = in_pairs<false, Ports...>;
    map_rows(tile, formula, Stream<Ports, false, all_paired>(tile, operand)...);
  }
  (std::make_integer_sequence<int, sizeof...(Ports)>{});
}

}  // namespace tenon::cpu::TENON_TARGET
