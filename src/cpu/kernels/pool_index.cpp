#include "cpu/kernels/pool_index.hpp"

#include "cpu/simd/simd.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

/// Divides by a product in double precision, which is exact for values from 0 to 2^31.
struct Divisor {
  explicit Divisor(int32_t divisor) : value(divisor), inverse(1.0 / divisor) {}

  /// Gives the remainder, and leaves the quotient.
  TENON_INLINE U32 split(I32& x) const {
    const U32 whole = bits_as<U32>(x);
    x = __builtin_convertvector((__builtin_convertvector(x, Vector<double>) + 0.5) * inverse, I32);
    return whole - bits_as<U32>(x) * value;
  }

  uint32_t value;
  double inverse;
};

void renumber(const Renumbering& how, int32_t* indices, int64_t count) {
  const Divisor columns(how.from.width);
  const Divisor rows(how.from.height);
  const uint32_t depth = how.to.depth;
  const uint32_t height = how.to.height;
  const uint32_t width = how.to.width;
  for_each_vector(count, [&](int64_t i, auto extent) TENON_LAMBDA {
    const auto shift = [&](int axis) TENON_LAMBDA { return bits_as<U32>(load_raw(how.shifts[axis] + i, extent)); };
    const I32 index = load_raw(indices + i, extent);
    I32 rest = index;
    const U32 w = columns.split(rest) + shift(2);
    const U32 h = rows.split(rest) + shift(1);
    const U32 d = bits_as<U32>(rest) + shift(0);
    const I32 inside = (index >= 0) & (w < width) & (h < height) & (d < depth);
    store_raw(indices + i, select(inside, bits_as<I32>((d * height + h) * width + w), splat(-1)), extent);
  });
}

}  // namespace

extern constinit const PoolIndexKernels pool_index_kernels{.renumber = renumber};

}  // namespace tenon::cpu::TENON_TARGET
