#include "reference/prelu.hpp"

#include <cmath>

#include "checks/prelu.hpp"
#include "framework/property.hpp"
#include "reference/convert.hpp"
#include "support/guarded_tensor.hpp"
#include "support/harness.hpp"
#include "tenon/tenon.hpp"

namespace tenon::test {
namespace {

using namespace prelu_checks;

TEST(Prelu, MatchesTheReferenceOnAnyBroadcastLayoutsAndTypes) { check_property(200, any_forward); }

TEST(PreluBackward, MatchesTheReferenceOnAnyBroadcastLayoutsAndTypes) { check_property(200, any_backward); }

TEST(PreluBackward, ComputesEitherGradientAlone) { check_property(100, either_gradient_alone); }

TEST(Prelu, WorksInPlaceInBothDirections) { check_property(60, in_place); }

TEST(PreluBackward, LongSumsKeepTheirBitsOnAnyThreadsAndAlignment) { EXPECT_NO_THROW(long_sums()); }

TEST(Prelu, WritesOutputsLargerThanTheCacheAtAnyAlignment) {
  const Dims shape = {200001, 64};
  const int64_t count = shape[0] * shape[1];
  Tensor x(Type::f32, shape);
  Tensor y(Type::f32, {count + 1});
  auto* const in = x.data<float>();
  for (int64_t i = 0; i < count; ++i) in[i] = static_cast<float>(i % 1001 - 500);
  for (const int skipped : {0, 1}) {
    const float alpha = 2.0F + static_cast<float>(skipped);
    float* const out = y.data<float>() + skipped;
    prelu(x, ConstView(&alpha, {}), View(out, shape));
    EXPECT_TRUE(std::equal(in, in + count, out, [&](float a, float b) { return b == (a > 0 ? a : alpha * a); }));
  }
}

TEST(PreluBackward, SumsSixteenBitFloatsInF32) {
  for (const Type type : {Type::bf16, Type::f16}) {
    const auto gradients = backward(dense({{4096}, -1.0}, type), dense({{1}, 1.0}, type), dense({{4096}, 1.0}, type));
    EXPECT_EQ(gradients.dalpha.values[0], -4096);
  }
}

TEST(Prelu, KeepsInfinitiesAndHugeValues) {
  const Input x = dense(rounded({{5}, {INFINITY, -INFINITY, 5e30, -2.5, 1.25}}, Type::f32));
  const Input alpha = dense({{5}, {0.25, 0.5, 0.25, 0.25, INFINITY}});
  EXPECT_EQ(forward(x, alpha, x.layout).values, (std::vector<double>{INFINITY, -INFINITY, 5e30F, -0.625, 1.25}));
}

TEST(Prelu, TakesTheSignFromXAndNotFromY) {
  const Input x = dense({{2}, {-1, 1}});
  const Input alpha = dense({{}, -2.0});
  EXPECT_EQ(forward(x, alpha, x.layout).values, (std::vector<double>{2, 1}));
  const auto gradients = backward(x, alpha, dense({{2}, 1.0}));
  EXPECT_EQ(gradients.dx.values, (std::vector<double>{-2, 1}));
  EXPECT_EQ(gradients.dalpha.values[0], -1);
}

TEST(Prelu, PropagatesNanToItsOwnSlopeOnly) {
  const Input x = dense({{2, 3}, {NAN, 1, -1, -1, -1, 0}});
  const Input alpha = dense({{1, 3}, 0.5});
  const Input dy = dense({{2, 3}, {2, NAN, 2, 2, 2, 2}});
  EXPECT_NO_THROW(require_close("y", forward(x, alpha, x.layout), {{2, 3}, {NAN, 1, -0.5, -0.5, -0.5, 0}}));
  const auto gradients = backward(x, alpha, dy);
  EXPECT_NO_THROW(require_close("dx", gradients.dx, {{2, 3}, {1, NAN, 1, 1, 1, 1}}));
  EXPECT_NO_THROW(require_close("dalpha", gradients.dalpha, {{1, 3}, {NAN, -2, -2}}));
}

TEST(Prelu, RoundsIntegersToEvenAndSaturates) {
  const Input x = dense({{4}, {-1, -3, -100, -100}}, Type::i8);
  EXPECT_EQ(forward(x, dense({{4}, {0.5, 0.5, 2, -2}}), x.layout).values, (std::vector<double>{0, -2, -128, 127}));
}

TEST(Prelu, PassesLargeI32ThroughExactly) {
  const Input large = dense({{2}, {16777217, 2147483647}}, Type::i32);
  const Input alpha = dense({{}, 0.5});
  EXPECT_EQ(forward(large, alpha, large.layout).values, large.values.values);
  EXPECT_EQ(backward(dense({{2}, 1.0}), alpha, large).dx.values, large.values.values);
}

TEST(Prelu, RunsAVectorOfSlopesAlongTheGivenAxis) {
  const Input x = dense(random_integers({3, 3, 3}, -9, 9, 1));
  const Input alpha = {Layout(Type::f32, {3}, {-2}), {{3}, {2, 3, 4}}};
  for (int axis = -3; axis < 3; ++axis) {
    Array slopes({1, 1, 1}, 0.0);
    slopes.shape[(axis + 3) % 3] = 3;
    slopes.values = alpha.values.values;
    EXPECT_EQ(forward(x, alpha, x.layout, {.axis = axis}).values, reference::prelu(x.values, slopes).values);
    EXPECT_EQ(backward(x, alpha, x, {.axis = axis}).dalpha.values,
              reference::prelu_backward(x.values, slopes, x.values).dalpha.values);
  }
}

TEST(PreluBackward, ReadsInputsWithZeroStrides) {
  const Input x = dense(random_integers({70, 37}, -9, 9, 1));
  const auto out = run_checked({x}, {{x.layout}, {{Type::f32, {70, 1}}}}, [](const Views& in, const Views& to) {
    const float two = 2;
    prelu_backward(in[0], ConstView(&two, {70, 1}, {0, 0}), ConstView(&two, {70, 37}, {0, 0}), to[0], to[1]);
  });
  const auto expected = reference::prelu_backward(x.values, {{70, 1}, 2.0}, {{70, 37}, 2.0});
  EXPECT_EQ(out[0].values, expected.dx.values);
  EXPECT_EQ(out[1].values, expected.dalpha.values);
}

TEST(PreluBackward, GivesZeroForAnEmptySum) {
  const Input x = dense({{0, 3}, 0.0});
  const Input alpha = dense({{3}, 1.0});
  EXPECT_TRUE(forward(x, alpha, x.layout, {.axis = 1}).values.empty());
  EXPECT_EQ(backward(x, alpha, x, {.axis = 1}).dalpha.values, std::vector<double>(3, 0));
  EXPECT_EQ(
      backward(x, alpha, x, {x.layout}, {alpha.layout, alpha.values}, {.axis = 1, .accumulate = true}).dalpha.values,
      alpha.values.values);
}

TEST(Prelu, RefusesWhatItWouldHaveToGuess) {
  Tensor x(Type::f32, {2, 3});
  Tensor other(Type::f32, {3, 2});
  Tensor alpha(Type::f32, {3});
  Tensor wide(Type::f64, {2, 3});
  EXPECT_TRUE(refuses([&] { prelu(x, alpha, x); }, "prelu: alpha is 3 but x is 2x3"));
  EXPECT_TRUE(refuses([&] { prelu(x, other, x); }, "alpha is 3x2 but x is 2x3"));
  EXPECT_TRUE(refuses([&] { prelu(x, alpha, x, {.axis = 0}); }, "axis 0 of x (2x3) has size 2"));
  EXPECT_TRUE(refuses([&] { prelu(x, alpha, x, {.axis = -3}); }, "axis is -3"));
  EXPECT_TRUE(refuses([&] { prelu(x, alpha, other, {.axis = 1}); }, "y is 3x2 but x is 2x3"));
  EXPECT_TRUE(refuses([&] { prelu(x, alpha, wide, {.axis = 1}); }, "y is f64", ErrorKind::unsupported));
  EXPECT_TRUE(refuses([&] { prelu_backward(x, alpha, other, x, {}, {.axis = 1}); }, "prelu_backward: dy is 3x2"));
  EXPECT_TRUE(refuses([&] { prelu_backward(x, alpha, x, other, {}, {.axis = 1}); }, "dx is 3x2"));
  EXPECT_TRUE(refuses([&] { prelu_backward(x, alpha, x, {}, other, {.axis = 1}); }, "dalpha is 3x2 but alpha is 3"));
  EXPECT_TRUE(refuses([&] { prelu_backward(x, alpha, x, {}, alpha, {.axis = 1}); }, "dalpha overlaps alpha"));
}

}  // namespace
}  // namespace tenon::test
