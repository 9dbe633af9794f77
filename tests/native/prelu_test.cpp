#include "reference/prelu.hpp"

#include <cmath>

#include "framework/property.hpp"
#include "reference/convert.hpp"
#include "support/guarded_tensor.hpp"
#include "support/harness.hpp"
#include "tenon/tenon.hpp"

namespace tenon::test {
namespace {

using reference::rounded;

constexpr std::initializer_list<Type> types = {Type::f32, Type::bf16, Type::f16, Type::i32, Type::i8, Type::u8};

/// Draws the tensors of one call. They mostly share a type and a layout, as they do in practice.
class Problem {
 public:
  Problem(Draw& draw, int64_t most)
      : draw_(draw),
        model_(draw.layout(draw.one_of(types), draw.shape(0, 6, most))),
        slope_shape_(draw.broadcast_from(model_.shape())) {}

  Layout data_layout() {
    const Type type = draw_.integer(0, 4) == 4 ? draw_.one_of(types) : model_.type();
    return draw_.integer(0, 4) == 4 ? draw_.layout(type, model_.shape())
                                    : Layout(type, model_.shape(), model_.strides());
  }
  Layout slope_layout() { return draw_.layout(draw_.flag() ? draw_.one_of(types) : Type::f32, slope_shape_); }

  /// Small multiples of a half, so that products and sums are exact in f32.
  Input filled(const Layout& layout) {
    Array values = random_integers(layout.shape(), -6, 6, draw_.seed());
    for (double& value : values.values) value /= 2;
    return {layout, rounded(values, layout.type())};
  }

 private:
  Draw& draw_;
  Layout model_;
  Dims slope_shape_;
};

Input dense(const Array& values, Type type = Type::f32) { return {Layout(type, values.shape), values}; }

Array forward(const Input& x, const Input& alpha, const Layout& y, const PreluOptions& options = {}) {
  return run_checked({x, alpha}, {{y}},
                     [&](const Views& in, const Views& out) { prelu(in[0], in[1], out[0], options); })[0];
}

reference::PreluGradients backward(const Input& x, const Input& alpha, const Input& dy, const Output& dx,
                                   const Output& dalpha, const PreluBackwardOptions& options = {}) {
  const auto results = run_checked({x, alpha, dy}, {dx, dalpha}, [&](const Views& in, const Views& out) {
    prelu_backward(in[0], in[1], in[2], out[0], out[1], options);
  });
  return {results[0], results[1]};
}

reference::PreluGradients backward(const Input& x, const Input& alpha, const Input& dy,
                                   const PreluBackwardOptions& options = {}) {
  return backward(x, alpha, dy, {dy.layout}, {alpha.layout}, options);
}

TEST(Prelu, MatchesTheReferenceOnAnyBroadcastLayoutsAndTypes) {
  check_property(200, [](Draw& draw) {
    Problem problem(draw, 30000);
    const Input x = problem.filled(problem.data_layout());
    const Input alpha = problem.filled(problem.slope_layout());
    const Layout y = problem.data_layout();
    require_close("y", forward(x, alpha, y), rounded(reference::prelu(x.values, alpha.values), y.type()));
  });
}

TEST(PreluBackward, MatchesTheReferenceOnAnyBroadcastLayoutsAndTypes) {
  check_property(200, [](Draw& draw) {
    Problem problem(draw, 30000);
    const Input x = problem.filled(problem.data_layout());
    const Input alpha = problem.filled(problem.slope_layout());
    const Input dy = problem.filled(problem.data_layout());
    const Layout dx = problem.data_layout();
    const Input old = problem.filled(problem.slope_layout());
    const bool accumulate = draw.flag();

    auto expected = reference::prelu_backward(x.values, alpha.values, dy.values);
    for (std::size_t i = 0; accumulate && i < old.values.values.size(); ++i) {
      expected.dalpha.values[i] += old.values.values[i];
    }
    const auto actual = backward(x, alpha, dy, {dx}, {old.layout, old.values}, {.accumulate = accumulate});
    require_close("dx", actual.dx, rounded(expected.dx, dx.type()));
    require_close("dalpha", actual.dalpha, rounded(expected.dalpha, old.layout.type()));
  });
}

TEST(PreluBackward, ComputesEitherGradientAlone) {
  check_property(100, [](Draw& draw) {
    Problem problem(draw, 20000);
    const Input x = problem.filled(problem.data_layout());
    const Input alpha = problem.filled(problem.slope_layout());
    const Input dy = problem.filled(problem.data_layout());
    const auto expected = reference::prelu_backward(x.values, alpha.values, dy.values);
    const auto out = run_checked({x, alpha, dy}, {{dy.layout}, {alpha.layout}}, [](const Views& in, const Views& to) {
      prelu_backward(in[0], in[1], in[2], to[0], {});
      prelu_backward(in[0], in[1], in[2], {}, to[1]);
      prelu_backward(in[0], in[1], in[2], {}, {});
    });
    require_close("dx", out[0], rounded(expected.dx, dy.layout.type()));
    require_close("dalpha", out[1], rounded(expected.dalpha, alpha.layout.type()));
  });
}

TEST(Prelu, WorksInPlaceInBothDirections) {
  check_property(60, [](Draw& draw) {
    Problem problem(draw, 20000);
    const Input x = problem.filled(problem.data_layout());
    const Input alpha = problem.filled(problem.slope_layout());
    const Input dy = problem.filled(problem.data_layout());
    const Output on_x = {x.layout, x.values};
    const auto out = run_checked({x, alpha, dy}, {on_x, on_x, {dy.layout, dy.values}, {alpha.layout}},
                                 [](const Views& in, const Views& to) {
                                   prelu(to[0], in[1], to[0]);
                                   prelu_backward(to[1], in[1], in[2], to[1], to[3]);
                                   prelu_backward(in[0], in[1], to[2], to[2], {});
                                 });
    const auto expected = reference::prelu_backward(x.values, alpha.values, dy.values);
    require_close("y", out[0], rounded(reference::prelu(x.values, alpha.values), x.layout.type()));
    require_close("dx on x", out[1], rounded(expected.dx, x.layout.type()));
    require_close("dx on dy", out[2], rounded(expected.dx, dy.layout.type()));
    require_close("dalpha", out[3], rounded(expected.dalpha, alpha.layout.type()));
  });
}

// Large enough to be cut into chunks, with terms that round, so that the harness sees any change in their order.
TEST(PreluBackward, LongSumsKeepTheirBitsOnAnyThreadsAndAlignment) {
  const std::pair<Dims, Dims> cases[] = {{{140001}, {1}},           {{14001, 10}, {1, 10}},
                                         {{9, 3, 5003}, {1, 3, 1}}, {{91, 31, 49}, {1, 31, 1}},
                                         {{101, 1501}, {1, 1501}},  {{2, 83, 29, 29}, {2, 1, 29, 1}}};
  for (const auto& [shape, slope_shape] : cases) {
    const Array x = random_reals(shape, Type::f32, 1);
    const Array alpha = random_reals(slope_shape, Type::f32, 2);
    const Array dy = random_reals(shape, Type::f32, 3);
    const auto expected = reference::prelu_backward(x, alpha, dy);
    const auto actual = backward(dense(x), dense(alpha), dense(dy), {{Type::f32, shape}},
                                 {{Type::f32, slope_shape}, Array(slope_shape, 0.0)}, {.accumulate = true});
    EXPECT_NO_THROW(require_close("dx", actual.dx, rounded(expected.dx, Type::f32)));
    EXPECT_NO_THROW(require_close("dalpha", actual.dalpha, expected.dalpha, 1e-4));
  }
}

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
