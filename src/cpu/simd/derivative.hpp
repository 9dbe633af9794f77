#pragma once

// The derivatives of the formulas in activation.hpp. At a kink they take the flat side, or that of x <= 0.

#include "cpu/simd/activation.hpp"

namespace tenon::cpu::TENON_TARGET {

/// sigmoid(u), and its derivative.
struct Gate {
  F32 value;
  F32 slope;
};

TENON_INLINE Gate sigmoid_gate(F32 u) {
  const F32 e = exp(-abs(u));
  const F32 upper = 1.0F / (e + 1.0F);
  const F32 lower = e * upper;
  return {select(u < 0, lower, upper), lower * upper};
}

/// The derivative of x * sigmoid(u), where `x_du` is x times that of u.
TENON_INLINE F32 gated_slope(F32 u, F32 x_du) {
  const Gate gate = sigmoid_gate(u);
  return gate.value + gated(x_du, gate.slope);
}

TENON_INLINE F32 gelu_tanh_slope(F32 x) {
  return gated_slope(x * polynomial(x * x, 1.59576912F, 0.0713548163F),
                     x * polynomial(x * x, 1.59576912F, 3 * 0.0713548163F));
}

// The slope of GELU at -a, for a >= 0: normal_tail(a) - a * exp(-a^2 / 2) / sqrt(2 * pi). The error is absolute.
#if defined(__AVX512F__)

TENON_INLINE F32 gelu_left_slope(F32 a) {
  static constexpr F32 coefficients[] = {
      {0.5F, 0.19727024F, -0.01989781F, -0.1179536F, -0.12267407F, -0.08523182F, -0.045549337F, -0.019608129F,
       -0.0069419406F, -0.0020437373F, -0.00050364994F, -0.00010433467F, -1.8221072e-05F, -2.6881464e-06F,
       -3.3552158e-07F, 0.0F},
      {-0.3191538F, -0.27104682F, -0.15759222F, -0.043497693F, 0.024846265F, 0.04319278F, 0.033681378F, 0.018490495F,
       0.007857953F, 0.0026825771F, 0.000749449F, 0.00017320059F, 3.3338372e-05F, 5.3696467e-06F, 7.260967e-07F, 0.0F},
      {-5.9629303e-07F, 0.04525005F, 0.062292732F, 0.047723293F, 0.02044658F, 1.1196806e-06F, -0.0075675156F,
       -0.006808944F, -0.0038087054F, -0.0015790669F, -0.0005138889F, -0.00013483253F, -2.895072e-05F, -5.1346015e-06F,
       -7.569286e-07F, 0.0F},
      {0.017026313F, 0.011413488F, -0.00021706577F, -0.008297961F, -0.008715518F, -0.0046074763F, -0.00075082545F,
       0.000893742F, 0.0009454866F, 0.00053029315F, 0.0002112805F, 6.472555e-05F, 1.5781892e-05F, 3.120505e-06F,
       5.061234e-07F, 0.0F},
      {-1.6393837e-05F, -0.002523906F, -0.002783474F, -0.0010536907F, 0.00066504325F, 0.0011398551F, 0.0006979614F,
       0.00016431641F, -8.029337e-05F, -0.00010127789F, -5.6164572e-05F, -2.1314534e-05F, -6.116653e-06F,
       -1.3832212e-06F, -2.5193046e-07F, 0.0F},
      {-0.0005908721F, -0.00031930004F, 0.00020258261F, 0.00041383624F, 0.00023107544F, -2.5662594e-05F,
       -0.000120784374F, -8.073922e-05F, -2.0692401e-05F, 6.647447e-06F, 9.056137e-06F, 4.7628428e-06F, 1.674597e-06F,
       4.4020834e-07F, 9.051596e-08F, 0.0F},
  };
  return in_pieces(at_most(a, splat(6.0F)), 2.5F, coefficients);
}

#else

TENON_INLINE F32 gelu_left_slope(F32 a) {
  a = at_most(a, splat(normal_tail_end));
  return fma(-a, rough_exp2(polynomial(a * a, -1.32574806F, -0.72134752F)), normal_tail(a));
}

#endif

// The slopes at x and -x add up to 1.
TENON_INLINE F32 gelu_slope(F32 x) {
  const F32 left = gelu_left_slope(abs(x));
  return select(x > 0, 1.0F - left, left);
}

TENON_INLINE F32 hardswish_slope(F32 x) {
  return select(x >= 3, splat(1.0F), select(x <= -3, F32{}, polynomial(x, 0.5F, 1.0F / 3)));
}

// With e and n as in `mish`, its gate n / (n + 2) has the derivative 4 * e * (e + 1) / (n + 2)^2.
TENON_INLINE F32 mish_slope(F32 x) {
  const F32 a = at_most(x, splat(20.0F));
  const F32 e = exp(a);
  const F32 n = e * (e + 2.0F);
  const F32 r = 1.0F / (n + 2.0F);
  return n * r + gated(a, 4.0F * e * (e + 1.0F) * r * r);
}

TENON_INLINE F32 erf_slope(F32 x) { return 1.12837917F * exp(-(x * x)); }

// These select, since a product with a slope of 0 would turn an infinite `dy` into NaN.

TENON_INLINE F32 relu_gradient(F32 x, F32 dy) { return select(x > 0, dy, F32{}); }
TENON_INLINE F32 prelu_gradient(F32 x, F32 dy, float alpha) { return select(x > 0, dy, alpha * dy); }
TENON_INLINE F32 abs_gradient(F32 x, F32 dy) { return select(x > 0, dy, select(x < 0, -dy, F32{})); }
TENON_INLINE F32 clip_gradient(F32 x, F32 dy, float low, float high) {
  return select((x > low) & (x < high), dy, F32{});
}

}  // namespace tenon::cpu::TENON_TARGET
