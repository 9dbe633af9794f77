#pragma once

// What the kernels in depthwise.hpp share.

#include "cpu/kernels/depthwise.hpp"
#include "cpu/kernels/matrix_strip.hpp"

namespace tenon::cpu::TENON_TARGET {

/// The size of the first of the fewest even parts of `count`, each `most` at most.
TENON_INLINE int64_t even_part(int64_t count, int64_t most) { return divide_up(count, divide_up(count, most)); }

/// Into L2: the rows in use need all of L1.
TENON_INLINE void fetch_line(std::uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
}

/// A tile's place: the arrays of a block, from its first position and its first channel.
struct Corner {
  const Word* src;
  Word* weights;
  Word* dst;
  Word* bias;
};

template <class Extent>
TENON_INLINE void add_to(Word* to, F32 sum, Extent extent) {
  store_raw(to, bits_as<I32>(bits_as<F32>(load_raw(to, extent)) + sum), extent);
}

}  // namespace tenon::cpu::TENON_TARGET
