#pragma once

// Winograd's F(m, 3) along one axis: y[i] = sum over k of d[i + k] * g[k], as y = A' ((G g) * (B' d)).
//
// G evaluates the polynomial g at each point. B' holds, for each point, the coefficients of the monic polynomial that
// is zero at the other finite ones. A' holds each point's powers, over that polynomial's value at the point.
// The first point is 0 and the last is infinity: only y[0] needs the first, and only y[m - 1] the last.

#include "cpu/simd/simd.hpp"

namespace tenon::cpu::TENON_TARGET {

template <int count>
struct Line {
  F32 values[count];

  TENON_INLINE F32& operator[](int i) { return values[i]; }
  TENON_INLINE F32 operator[](int i) const { return values[i]; }
};

template <int m>
struct Points;

/// At 0, 1, -1 and infinity.
template <>
struct Points<2> {
  TENON_INLINE static Line<4> of_inputs(const Line<4>& d) {
    return {d[2] - d[0], d[2] + d[1], d[2] - d[1], d[3] - d[1]};
  }

  TENON_INLINE static Line<4> of_taps(const Line<3>& g) {
    const F32 even = g[0] + g[2];
    return {g[0], even + g[1], even - g[1], g[2]};
  }

  TENON_INLINE static Line<2> to_outputs(const Line<4>& p) {
    return {fma(splat(0.5F), p[1] + p[2], -p[0]), fma(splat(0.5F), p[1] - p[2], p[3])};
  }
};

/// At 0, a, -a, b, -b and infinity. These two round several times less than 1 and 2, and G and B' are still exact.
template <>
struct Points<4> {
  static constexpr double a = 0.625;
  static constexpr double b = 1.5;
  static constexpr double aa = a * a;
  static constexpr double bb = b * b;
  // What A' divides by.
  static constexpr double at_0 = aa * bb;
  static constexpr double at_a = 2 * aa * (aa - bb);
  static constexpr double at_b = 2 * bb * (bb - aa);

  TENON_INLINE static F32 times(double factor, F32 x) { return static_cast<float>(factor) * x; }
  TENON_INLINE static F32 plus(F32 sum, double factor, F32 x) { return fma(splat(static_cast<float>(factor)), x, sum); }

  TENON_INLINE static Line<6> of_inputs(const Line<6>& d) {
    const F32 even_a = plus(d[4], -bb, d[2]);
    const F32 odd_a = plus(d[3], -bb, d[1]);
    const F32 even_b = plus(d[4], -aa, d[2]);
    const F32 odd_b = plus(d[3], -aa, d[1]);
    return {plus(plus(d[4], -aa - bb, d[2]), aa * bb, d[0]),
            plus(even_a, a, odd_a),
            plus(even_a, -a, odd_a),
            plus(even_b, b, odd_b),
            plus(even_b, -b, odd_b),
            plus(plus(d[5], -aa - bb, d[3]), aa * bb, d[1])};
  }

  TENON_INLINE static Line<6> of_taps(const Line<3>& g) {
    const F32 even_a = plus(g[0], aa, g[2]);
    const F32 even_b = plus(g[0], bb, g[2]);
    return {g[0], plus(even_a, a, g[1]), plus(even_a, -a, g[1]), plus(even_b, b, g[1]), plus(even_b, -b, g[1]), g[2]};
  }

  TENON_INLINE static Line<4> to_outputs(const Line<6>& p) {
    const F32 even_a = p[1] + p[2];
    const F32 odd_a = p[1] - p[2];
    const F32 even_b = p[3] + p[4];
    const F32 odd_b = p[3] - p[4];
    return {plus(plus(times(1 / at_b, even_b), 1 / at_a, even_a), 1 / at_0, p[0]),
            plus(times(b / at_b, odd_b), a / at_a, odd_a), plus(times(bb / at_b, even_b), aa / at_a, even_a),
            plus(plus(p[5], aa * a / at_a, odd_a), bb * b / at_b, odd_b)};
  }
};

/// The i-th vector is at `place(i)`.
template <int count, class Place, class Extent = Whole>
TENON_INLINE Line<count> load_line(Place place, Extent extent = {}) {
  Line<count> line;
  TENON_UNROLL
  for (int i = 0; i < count; ++i) line[i] = load(place(i), extent);
  return line;
}

template <int count, class Place, class Extent = Whole>
TENON_INLINE void store_line(Place place, const Line<count>& line, Extent extent = {}) {
  TENON_UNROLL
  for (int i = 0; i < count; ++i) store(place(i), line[i], extent);
}

}  // namespace tenon::cpu::TENON_TARGET
