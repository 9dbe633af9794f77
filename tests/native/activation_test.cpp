#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdlib>
#include <iomanip>

#include "framework/property.hpp"
#include "reference/epilogue.hpp"
#include "tenon/tenon.hpp"

namespace tenon::test {
namespace {

using Floats = std::vector<float>;

Floats activated(const Floats& x, const Activation& step) {
  Floats y(x.size());
  const Dims shape = {std::ssize(x)};
  copy(ConstView(x.data(), shape), View(y.data(), shape), {.epilogue = {step}});
  return y;
}

/// Floats of every sign and exponent, more where the functions bend, and those at which their cases change.
const Floats& samples() {
  static const Floats all = [] {
    Floats x = {0, INFINITY, NAN, FLT_MAX, FLT_MIN, FLT_TRUE_MIN, 0.5F, 1, 1.5F, 2.5F, 3, 88.7228F, 88.7229F, 103.97F};
    const bool dense = std::getenv("TENON_TEST_HUGE") != nullptr;
    const auto add = [&](float first, float last, std::uint32_t step) {
      const auto end = std::bit_cast<std::uint32_t>(last);
      for (auto bits = std::bit_cast<std::uint32_t>(first); bits < end; bits += step)
        x.push_back(std::bit_cast<float>(bits));
    };
    add(0, INFINITY, dense ? 127 : 65521);
    add(0x1p-4F, 0x1p7F, dense ? 3 : 1009);
    add(0.9999F, 1.0001F, 1);
    for (std::size_t i = x.size(); i-- > 0;) x.push_back(-x[i]);
    return x;
  }();
  return all;
}

/// The spacing of floats at `value`.
double ulp(double value) { return std::ldexp(1.0, std::clamp(std::ilogb(value), -126, 127) - 23); }

struct Bound {
  const char* name;
  Activation step;
  double ulps;
  /// The unit is the last place of the result, or else that of x.
  bool of_x = false;
  /// An error that is always allowed.
  double floor = 0;
};

// A gate that is subnormal has lost its low bits before x multiplies it.
constexpr double gate_floor = 0x1p-141;

// As in docs/epilogue.md.
const Bound bounds[] = {
    {"relu", {Activation::relu}, 0},
    {"leaky_relu", {Activation::relu, 0.3F}, 0.5},
    {"elu", {Activation::elu}, 1.5},
    {"scaled_elu", {Activation::elu, 1.7F}, 3.5},
    {"gelu", {Activation::gelu}, 2, true},
    {"gelu_tanh", {Activation::gelu_tanh}, 2.5, true},
    {"swish", {Activation::swish}, 4, false, gate_floor},
    {"scaled_swish", {Activation::swish, 1.702F}, 2.5, true},
    {"hardswish", {Activation::hardswish}, 3},
    {"mish", {Activation::mish}, 5, false, gate_floor},
    {"sigmoid", {Activation::sigmoid}, 3},
    {"log_sigmoid", {Activation::log_sigmoid}, 3},
    {"softplus", {Activation::softplus}, 3},
    {"tanh", {Activation::tanh}, 3},
    {"exp", {Activation::exp}, 1.5},
    {"log", {Activation::log}, 1.5},
    {"erf", {Activation::erf}, 2},
    {"threshold_pow", {Activation::threshold_pow, 0.25F, -1.5F}, 1.5},
    {"sqrt", {Activation::sqrt}, 0.5},
    {"square", {Activation::square}, 0.5},
    {"abs", {Activation::abs}, 0},
    {"round", {Activation::round}, 0},
    {"linear", {Activation::linear, -2, 0}, 0},
    {"clip", {Activation::clip, -1.5F, 6}, 0},
    {"pow_zero", {Activation::pow, 3, 0}, 0},
    {"pow_one", {Activation::pow, 2, 1}, 0},
    {"pow_two", {Activation::pow, 1, 2}, 0.5},
    {"pow_odd", {Activation::pow, 1, 3}, 1.5},
    {"pow_odd_negative", {Activation::pow, 1, -1}, 1.5},
    {"pow_even_negative", {Activation::pow, 1, -30}, 1.5},
    {"pow_fraction", {Activation::pow, 1, 0.5F}, 1.5},
    {"pow_fraction_negative", {Activation::pow, 1, -0.75F}, 1.5},
    {"pow_large", {Activation::pow, 1, 250.5F}, 1.5},
    {"pow_huge", {Activation::pow, 1, 1e30F}, 1.5},
};

class Activations : public testing::TestWithParam<Bound> {};

TEST_P(Activations, StayWithinTheirBounds) {
  const Bound& bound = GetParam();
  const Floats& x = samples();
  const Floats y = activated(x, bound.step);
  double worst = 0;
  std::size_t worst_at = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double exact = reference::activation(x[i], bound.step);
    if (y[i] == static_cast<float>(exact) || (std::isnan(y[i]) && std::isnan(exact))) continue;
    // An overflow is one step beyond the largest float.
    const double error = std::abs(std::clamp<double>(y[i], -0x1p128, 0x1p128) - exact);
    const double ulps = error <= bound.floor ? 0 : error / ulp(bound.of_x ? x[i] : exact);
    const bool must_be_exact = std::isnan(ulps) || !std::isfinite(x[i]);
    if (must_be_exact || ulps > worst) worst = must_be_exact ? INFINITY : ulps, worst_at = i;
  }
  RecordProperty("ulps", std::to_string(worst));
  EXPECT_LE(worst, bound.ulps) << std::setprecision(9) << "at " << x[worst_at] << " it gives " << y[worst_at];
}

TEST_P(Activations, KeepTheSignOfZero) {
  const Activation& step = GetParam().step;
  for (const float x : {0.0F, -0.0F}) {
    const double exact = reference::activation(x, step);
    EXPECT_EQ(std::signbit(activated({x}, step)[0]), std::signbit(exact)) << "at " << x;
  }
}

INSTANTIATE_TEST_SUITE_P(All, Activations, testing::ValuesIn(bounds), [](const auto& test) { return test.param.name; });

TEST(Activation, ReluAndGeluPassNanAndInfinity) {
  for (const Activation::Kind kind : {Activation::relu, Activation::gelu, Activation::gelu_tanh}) {
    const Floats y = activated({NAN, -100, INFINITY, -INFINITY}, {kind});
    EXPECT_TRUE(std::isnan(y[0]));
    EXPECT_EQ(Floats(y.begin() + 1, y.end()), (Floats{0, INFINITY, 0}));
  }
  EXPECT_EQ(activated({-1}, {Activation::relu}), Floats{0});
}

}  // namespace
}  // namespace tenon::test
