#pragma once

// The indices of max pooling are 32-bit lanes in a register, whatever their width in memory.

#include "cpu/simd/simd.hpp"

namespace tenon::cpu::TENON_TARGET {

struct EvenLanes {
  static constexpr int of(int lane) { return 2 * lane; }
};

/// Each lane of the low (0) or high (1) half of one vector, followed by a lane of the other.
template <int half>
struct TakingTurns {
  static constexpr int of(int lane) { return (half * lanes + lane) / 2 + lane % 2 * lanes; }
};

/// How much of its first or second register an access to 64-bit elements takes, in 32-bit lanes.
TENON_INLINE Whole half_of(Whole whole, int /*which*/) { return whole; }
TENON_INLINE Part half_of(Part part, int which) { return Part(min(max(2 * part.count - which * lanes, 0), lanes)); }

template <class Index, class Extent>
TENON_INLINE I32 load_indices(const Index* from, Extent extent) {
  if constexpr (sizeof(Index) == 8) {
    const auto* const halves = reinterpret_cast<const int32_t*>(from);
    const I32 high = extent.count > lanes / 2 ? load_raw(halves + lanes, half_of(extent, 1)) : I32{};
    return shuffle<EvenLanes>(load_raw(halves, half_of(extent, 0)), high);
  } else if constexpr (sizeof(Index) == 4) {
    return load_raw(from, extent);
  } else {
    return widen(load_raw(from, extent));
  }
}

/// None is negative.
template <class Index, class Extent>
TENON_INLINE void store_indices(Index* to, I32 indices, Extent extent) {
  if constexpr (sizeof(Index) == 8) {
    auto* const halves = reinterpret_cast<int32_t*>(to);
    store_raw(halves, shuffle<TakingTurns<0>>(indices, I32{}), half_of(extent, 0));
    store_raw(halves + lanes, shuffle<TakingTurns<1>>(indices, I32{}), half_of(extent, 1));
  } else if constexpr (sizeof(Index) == 4) {
    store_raw(to, indices, extent);
  } else {
    store_raw(to, narrow<Index>(indices), extent);
  }
}

}  // namespace tenon::cpu::TENON_TARGET
