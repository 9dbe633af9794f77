#pragma once

// The elementary functions. Infinities, NaN, signed zeros and subnormals behave as in C.
//
// An error bound is in units of the result's last place, and holds with and without a fused multiply-add. Each
// polynomial minimises the greatest error of its function's result over the range that is given.

#include "cpu/simd/float.hpp"

namespace tenon::cpu::TENON_TARGET {

// ln(2) in two parts. The first is so short that its product with any exponent is exact.
inline constexpr float ln2_high = 0.693359375F;
inline constexpr float ln2_low = -2.12194440e-4F;

/// (1 + fraction) * 2^exponent
struct Power {
  F32 fraction;
  F32 exponent;
};

/// exp(x), for |x| < 170.
TENON_INLINE Power reduced_exp(F32 x) {
  const F32 n = fma(x, splat(1.44269504F), splat(rounding_bias)) - rounding_bias;
  const F32 r = fma(n, splat(-ln2_low), fma(n, splat(-ln2_high), x));  // |r| <= ln(2) / 2
  return {fma(r * r, polynomial(r, 0.49999997F, 0.16666546F, 0.041667435F, 0.008366272F, 0.0013870696F), r), n};
}

/// Within 1.5 ulp.
TENON_INLINE F32 exp(F32 x) {
  const Power power = reduced_exp(clip(x, -105.0F, 89.0F));
  return times_power_of_two(power.fraction + 1.0F, power.exponent);
}

/// exp(x) - 1, for x <= 0. Within 1.5 ulp.
TENON_INLINE F32 expm1_of_negative(F32 x) {
  const Power power = reduced_exp(at_least(x, splat(-20.0F)));
  const F32 scale = times_power_of_two(splat(1.0F), power.exponent);
  return with_sign_of(x, fma(scale, power.fraction, scale - 1.0F));
}

/// 2^x, for |x| <= 250. Quicker than `exp`, and within 3 ulp.
TENON_INLINE F32 rough_exp2(F32 x) {
  const F32 n = x + rounding_bias - rounding_bias;
  return times_power_of_two(polynomial(x - n, 1.0F, 0.693147F, 0.24022247F, 0.055507112F, 0.009671294F, 0.0013269406F),
                            n);
}

/// Within 1.5 ulp.
TENON_INLINE F32 log(F32 x) {
  const auto [significand, exponent] = factor(x);
  const F32 f = significand - 1.0F;
  const F32 curve = polynomial(f, -0.49999988F, 0.33333325F, -0.250016F, 0.20002F, -0.16608763F, 0.14181219F,
                               -0.13244689F, 0.12908499F, -0.07622862F);
  const F32 y = fma(exponent, splat(ln2_high), fma(f * f, curve, exponent * ln2_low) + f);
  return select(x > 0, select(x < infinity, y, x), select(x == 0, splat(-infinity), splat(not_a_number)));
}

/// log(1 + x), for x in [0, 1]. Within 1.5 ulp.
TENON_INLINE F32 log1p_of_fraction(F32 x) {
  const F32 curve = polynomial(x, -0.4999993F, 0.33330476F, -0.24958247F, 0.19693746F, -0.1535085F, 0.10673169F,
                               -0.057594087F, 0.020168265F, -0.003310628F);
  return fma(x * x, curve, x);
}

/// Within 3 ulp.
TENON_INLINE F32 tanh(F32 x) {
  const F32 e = expm1_of_negative(-2.0F * abs(x));
  return with_sign_of(x, e / (e + 2.0F));
}

/// Within 2 ulp.
TENON_INLINE F32 erf(F32 x) {
  const F32 a = at_most(abs(x), splat(4.0F));
  const F32 below_one = fma(
      a, polynomial(a * a, 0.12837912F, -0.37612325F, 0.11280175F, -0.026711227F, 0.004917484F, -0.00056312163F), a);
  const F32 log2_erfc =
      polynomial(a - 1.0F, -2.6684167F, -3.807215F, -1.2165029F, -0.059226573F, 0.013058365F, -0.0016714007F);
  return with_sign_of(x, select(a < 1.0F, below_one, 1.0F - rough_exp2(log2_erfc)));
}

#if defined(__AVX512F__)
/// One of 16 polynomials. Row k holds their coefficients of t^k, where piece + t = a * pieces_per_unit and |t| <= 1/2.
TENON_INLINE F32 in_pieces(F32 a, float pieces_per_unit, const F32 (&coefficients)[6]) {
  const F32 piece = fma(a, splat(pieces_per_unit), splat(rounding_bias));
  const F32 t = fma(a, splat(pieces_per_unit), rounding_bias - piece);
  const auto coefficient = [&](int k) TENON_LAMBDA { return look_up(coefficients[k], bits_as<I32>(piece)); };
  F32 sum = coefficient(5);
  TENON_UNROLL
  for (int k = 4; k >= 0; --k) sum = fma(sum, t, coefficient(k));
  return sum;
}
#endif

// normal_tail(a) = erfc(a / sqrt(2)) / 2, for `a` in [0, normal_tail_end], where it has reached 0. The error is
// absolute, and under 2^-23.
#if defined(__AVX512F__)

inline constexpr float normal_tail_end = 5.7F;

// This takes fewer than half the products of the other form.
TENON_INLINE F32 normal_tail(F32 a) {
  static constexpr F32 coefficients[] = {
      {0.5F, 0.3516193F, 0.22305843F, 0.12654896F, 0.06377815F, 0.028405512F, 0.011135488F, 0.0038303803F,
       0.0011533109F, 0.0003033837F, 6.961753e-05F, 1.391856e-05F, 2.422079e-06F, 3.665618e-07F, 4.821465e-08F, 0.0F},
      {-0.15197802F, -0.14134073F, -0.11369125F, -0.07909697F, -0.047595493F, -0.024771081F, -0.011150573F,
       -0.004341327F, -0.0014619114F, -0.0004257874F, -0.00010726005F, -2.3369892e-05F, -4.4040203e-06F, -7.178209e-07F,
       -1.0119467e-07F, 0.0F},
      {6.440884e-08F, 0.010255438F, 0.01649892F, 0.017218089F, 0.013814712F, 0.008987392F, 0.0048547834F, 0.002205143F,
       0.0008486241F, 0.0002780448F, 7.781749e-05F, 1.8647774e-05F, 3.832837e-06F, 6.7659647e-07F, 1.0268269e-07F,
       0.0F},
      {0.0036757148F, 0.0029225796F, 0.0011536076F, -0.00058565976F, -0.0015219128F, -0.0015746343F, -0.0011393728F,
       -0.00064172107F, -0.00029306868F, -0.000110762674F, -3.5053425e-05F, -9.359063e-06F, -2.1188587e-06F,
       -4.0823844e-07F, -6.711661e-08F, 0.0F},
      {7.89705e-08F, -0.0003497632F, -0.0004785465F, -0.00035060637F, -0.00011442518F, 6.666651e-05F, 0.00012947875F,
       0.00010937036F, 6.468744e-05F, 2.9659102e-05F, 1.0973604e-05F, 3.3452832e-06F, 8.5060293e-07F, 1.8184124e-07F,
       3.286525e-08F, 0.0F},
      {-7.929881e-05F, -5.325902e-05F, 2.7387166e-06F, 4.3194334e-05F, 4.6156336e-05F, 2.4372273e-05F, 2.1679712e-06F,
       -8.179547e-06F, -8.564502e-06F, -5.2875353e-06F, -2.3994721e-06F, -8.5598646e-07F, -2.4766217e-07F,
       -5.9115752e-08F, -1.1768193e-08F, 0.0F},
  };
  return in_pieces(a, 2.625F, coefficients);
}

#else

inline constexpr float normal_tail_end = 11;

TENON_INLINE F32 normal_tail(F32 a) {
  return rough_exp2(polynomial(a, -1.0F, -1.1511052F, -0.45920852F, -0.05249524F, 0.007062099F, -0.00013594027F,
                               -0.00018658878F, 3.946318e-05F, -2.8420247e-06F));
}

#endif

/// x^power for a positive and finite `x`. The logarithm is kept in double precision, since the power magnifies its
/// error.
TENON_INLINE F32 pow_of_positive(F32 x, float power) {
  using F64 = Vector<double>;
  const auto [significand, exponent] = factor(x);
  const F64 m = __builtin_convertvector(significand, F64);
  const F64 s = (m - 1.0) / (m + 1.0);
  F64 series = {};  // log(m) = 2 * (s + s^3 / 3 + s^5 / 5 + ...)
  TENON_UNROLL
  for (int k = 13; k > 0; k -= 2) series = series * (s * s) + 1.0 / k;
  constexpr double ln2 = 0.6931471805599453;
  const F64 y = (2 / ln2 * s * series + __builtin_convertvector(exponent, F64)) * double{power};

  const F32 n = round(clip(__builtin_convertvector(y, F32), -200.0F, 200.0F));
  const F32 r = clip(__builtin_convertvector(y - __builtin_convertvector(n, F64), F32), -1.0F, 1.0F);
  return times_power_of_two(
      polynomial(r, 1.0F, 0.6931472F, 0.24022648F, 0.055503596F, 0.009618499F, 0.001339097F, 0.0001532931F), n);
}

/// x^power for a finite `power`. Within 1.5 ulp.
TENON_INLINE F32 pow(F32 x, float power) {
  if (power == 0) return splat(1.0F);
  if (power == 1) return x;
  if (power == 2) return x * x;
  const bool huge = __builtin_fabsf(power) >= 0x1p24F;
  const bool whole = huge || power == static_cast<float>(static_cast<int32_t>(power));
  const bool odd = whole && !huge && static_cast<int32_t>(power) % 2 != 0;

  const F32 a = abs(x);
  const F32 at_ends = power > 0 ? a : 1.0F / a;  // Right for 0, infinity and NaN.
  const F32 y = select((a > 0) & (a < infinity), pow_of_positive(a, power), at_ends);
  if (!whole) return select((x < 0) & (x > -infinity), splat(not_a_number), y);
  return odd ? with_sign_of(x, y) : y;
}

}  // namespace tenon::cpu::TENON_TARGET
