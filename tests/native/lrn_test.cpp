#include "reference/lrn.hpp"

#include <cmath>

#include "framework/property.hpp"
#include "support/guarded_tensor.hpp"
#include "support/harness.hpp"

namespace tenon::test {
namespace {

void check_both_directions(const Input& x, const Input& dy, const Layout& result, const LrnOptions& options) {
  const auto results =
      run_checked({x, dy}, {{result}, {result}, {{Type::f32, result.shape()}}}, [&](const Views& in, const Views& out) {
        LrnOptions keeping = options;
        keeping.normalizer = out[2];
        lrn(in[0], out[0], keeping);
        lrn_backward(in[0], in[1], out[1], options);
      });
  const double tolerance = result.type() == Type::f32 ? 3e-6 : result.type() == Type::f16 ? 1e-3 : 8e-3;
  require_close("y", results[0], reference::lrn(x.values, options), tolerance);
  require_close("normalizer", results[2], reference::lrn_normalizer(x.values, options), 3e-6);
  require_close("dx", results[1], reference::lrn_backward(x.values, dy.values, options), tolerance);
}

TEST(Lrn, MatchesTheReferenceOnAnyWindowLayoutsAndTypes) {
  check_property(100, [](Draw& draw) {
    const LrnOptions options{.size = draw.one_of({5, 3, 1, 4, 7, 2}),
                             .alpha = draw.one_of({1.0F, 3.0F}),
                             .beta = draw.one_of({0.75F, 0.75F, 0.5F, 1.25F}),
                             .k = draw.one_of({1.0F, 2.0F}),
                             .within_channel = draw.flag(),
                             .longer_ahead = draw.flag()};
    const Dims shape = draw.shape(2, 5, 2500);
    const auto layout = [&] { return draw.layout(draw.one_of({Type::f32, Type::f32, Type::bf16, Type::f16}), shape); };
    const auto input = [&](const Layout& of) { return Input{of, random_reals(shape, of.type(), draw.seed())}; };
    const Input x = input(layout());
    const Input dy = input(layout());
    check_both_directions(x, dy, layout(), options);
  });
}

TEST(Lrn, JoinsBoxesAlongEveryAxisOfTheWindow) {
  const std::pair<Layout, bool> cases[] = {{{Type::f32, {1, 9001}}, false},
                                           {{Type::f32, {2, 261, 41}}, false},
                                           {{Type::f32, {1, 17, 67, 67}, {0, 1, 17 * 67, 17}}, true},
                                           {{Type::f32, {1, 1, 43, 21, 23}}, true}};
  for (const auto& [layout, within_channel] : cases) {
    const Input x{layout, random_reals(layout.shape(), Type::f32, 1)};
    const Input dy{layout, random_reals(layout.shape(), Type::f32, 2)};
    EXPECT_NO_THROW(check_both_directions(
        x, dy, layout, {.size = 4, .alpha = 2, .within_channel = within_channel, .longer_ahead = true}));
  }
}

TEST(Lrn, KeepsNanAndInfinityWithinTheirWindows) {
  const Layout layout(Type::f32, {4, 9});
  Input x{layout, random_reals(layout.shape(), Type::f32, 1)};
  const Input dy{layout, random_reals(layout.shape(), Type::f32, 2)};
  x.values[{1, 8}] = NAN;
  x.values[{3, 0}] = INFINITY;
  EXPECT_NO_THROW(check_both_directions(x, dy, layout, {.alpha = 1}));
}

TEST(Lrn, IsAccurateOverTheWholeRangeOfFloats) {
  Array x({4000, 1}, 0.0);
  for (int i = 0; i < 4000; ++i) x.values[i] = static_cast<float>(std::exp2(i * 0.03 - 60));
  const Layout layout(Type::f32, x.shape);
  for (const float k : {0x1p-126F, 0.0F}) {
    const LrnOptions options{.size = 1, .alpha = 1, .k = k};
    const GuardedTensor y(layout);
    lrn(GuardedTensor(layout, x).view(), y, options);
    Array ratios = y.read();
    const Array expected = reference::lrn(x, options);
    for_each_index(x.shape, [&](const Dims& i) { ratios[i] /= expected[i]; });
    EXPECT_NO_THROW(require_close("y / expected", ratios, {x.shape, 1.0}, 5e-7));
  }
}

TEST(Lrn, GradientMatchesFiniteDifferences) {
  constexpr double step = 1e-6;
  for (const bool within_channel : {false, true}) {
    const LrnOptions options{.size = 3, .alpha = 2, .within_channel = within_channel};
    const Layout layout(Type::f32, {1, 5, 3, 4});
    const Array x = random_reals(layout.shape(), Type::f32, 1);
    const Array dy = random_reals(layout.shape(), Type::f32, 2);
    const auto loss = [&](const Dims& index, double change) {
      Array moved = x;
      moved[index] += change;
      const Array y = reference::lrn(moved, options);
      double sum = 0;
      for_each_index(x.shape, [&](const Dims& i) { sum += y[i] * dy[i]; });
      return sum;
    };
    Array slopes = x;
    for_each_index(x.shape, [&](const Dims& i) { slopes[i] = (loss(i, step) - loss(i, -step)) / (2 * step); });
    const GuardedTensor dx(layout);
    lrn_backward(GuardedTensor(layout, x).view(), GuardedTensor(layout, dy).view(), dx, options);
    EXPECT_NO_THROW(require_close("dx", dx.read(), slopes, 1e-5));
  }
}

TEST(Lrn, RefusesBadArgumentsWithTheReason) {
  const GuardedTensor x({Type::f32, {4, 6}});
  const GuardedTensor y({Type::f32, {4, 6}});
  const GuardedTensor vector({Type::f32, {4}});
  const GuardedTensor bytes({Type::u8, {4, 6}});
  EXPECT_TRUE(refuses([&] { lrn(x.view(), y, {.size = 0}); }, "size is 0"));
  EXPECT_TRUE(refuses([&] { lrn(x.view(), x); }, "overlaps"));
  EXPECT_TRUE(refuses([&] { lrn(vector.view(), y); }, "must have a batch, channels"));
  EXPECT_TRUE(refuses([&] { lrn_backward(x.view(), vector.view(), y); }, "dy is 4 but x is 4x6"));
  EXPECT_TRUE(refuses([&] { lrn(x.view(), bytes); }, "y is u8", ErrorKind::unsupported));
}

}  // namespace
}  // namespace tenon::test
