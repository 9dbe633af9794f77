#include "cpu/kernels/rope.hpp"

#include "cpu/kernels/copy.hpp"
#include "cpu/kernels/map.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

struct Partner {
  static constexpr int of(int lane) { return lane ^ 1; }
};

TENON_INLINE F32 partners(F32 x) { return shuffle<Partner>(x, x); }

template <class T, class Table, class Formula>
TENON_INLINE void map_lines(const Lines& lines, Formula formula) {
  const U32 even_signs = bits_as<U32>(lane_numbers() + 1) << 31;
  const int64_t length = lines.length;
  for (int64_t line = 0; line < lines.count; ++line) {
    T* const y = lines.line<T>(0, line);
    const T* const x = lines.line<T>(1, line);
    const Table* const cos = lines.line<Table>(2, line);
    const Table* const sin = lines.line<Table>(3, line);
    const auto at = [&](int64_t i, auto extent) TENON_LAMBDA {
      const F32 signed_sin = bits_as<F32>(bits_as<U32>(load(sin + i, extent)) ^ even_signs);
      return formula(load(x + i, extent), load(cos + i, extent), signed_sin);
    };
    int64_t i = 0;
    for (; i + block_elements <= length; i += block_elements) {
      prefetch_run<block_elements>(x + i, prefetch_bytes);
      prefetch_run<block_elements>(y + i, prefetch_bytes);
      F32 block[block_vectors];
      TENON_UNROLL
      for (int v = 0; v < block_vectors; ++v) block[v] = at(i + v * lanes, Whole{});
      store_block(y + i, block);
    }
#pragma GCC unroll 1
    for (; i + lanes <= length; i += lanes) store(y + i, at(i, Whole{}));
    if (i < length) store(y + i, at(i, Part(length - i)), Part(length - i));
  }
}

template <class T, class Table>
void rotate(const Lines& lines, bool backward) {
  if (backward) {
    map_lines<T, Table>(lines, [](F32 dy, F32 cos, F32 sin) TENON_LAMBDA { return fma(dy, cos, partners(dy * sin)); });
  } else {
    map_lines<T, Table>(lines, [](F32 x, F32 cos, F32 sin) TENON_LAMBDA { return fma(x, cos, partners(x) * sin); });
  }
}

RopeKernels::Kernel find(Type data, Type tables) {
  if (data == Type::bf16) return tables == data ? rotate<BFloat16, BFloat16> : rotate<BFloat16, float>;
  if (data == Type::f16) return tables == data ? rotate<Float16, Float16> : rotate<Float16, float>;
  return rotate<float, float>;
}

}  // namespace

extern constinit const RopeKernels rope_kernels{.find = find};

}  // namespace tenon::cpu::TENON_TARGET
