#include "reference/adam.hpp"

#include "checks/rounding.hpp"
#include "framework/property.hpp"
#include "support/harness.hpp"

namespace tenon::test {
namespace {

TEST(Adam, MatchesTheReferenceOnAnyLayoutsAndTypes) {
  check_property(100, [](Draw& draw) {
    const Dims shape = draw.shape(0, 4, 5000);
    RealDraw real(draw);
    const Input gradient = real.input(shape), weights = real.input(shape), mean = real.input(shape);
    Input square = real.input(shape), greatest = real.input(shape);
    for (Input* each : {&square, &greatest}) {
      for (double& value : each->values.values) value = reference::rounded(0.1 + std::abs(value), each->layout.type());
    }
    AdamOptions options{.rate = 0.01,
                        .beta1 = draw.one_of({0.9, 0.0}),
                        .beta2 = draw.one_of({0.999, 0.5}),
                        .epsilon = draw.one_of({1e-8, 0.25}),
                        .weight_decay = draw.one_of({0.0, 0.3}),
                        .gradient_scale = draw.one_of({1.0, -0.5}),
                        .step_size = draw.one_of<std::optional<double>>({{}, 0.02})};
    const int64_t step = draw.one_of({1, 2, 30, 1000000});
    const bool decoupled = draw.flag(), amsgrad = draw.flag();

    std::vector<Output> states;
    for (const Input& state : {weights, mean, square, greatest}) states.push_back({state.layout, state.values});
    const auto found = run_checked({gradient}, states, [&](const Views& in, const Views& out) {
      if (amsgrad) options.max_mean_square = out[3];
      (decoupled ? adamw : adam)(in[0], step, out[0], out[1], out[2], options);
    });
    const auto wanted = reference::adam(
        gradient.values, step, {weights.values, mean.values, square.values, amsgrad ? greatest.values : Array()},
        options, decoupled);
    if (amsgrad)
      require_rounded("max_mean_square", found[3], wanted.max_mean_square, greatest.layout.type(), 2e-7, 2e-7);
    require_rounded("weights", found[0], wanted.weights, weights.layout.type(), 2e-7, 2e-7);
    require_rounded("mean", found[1], wanted.mean, mean.layout.type(), 2e-7, 2e-7);
    require_rounded("mean_square", found[2], wanted.mean_square, square.layout.type(), 2e-7, 2e-7);
  });
}

struct Scalars {
  float gradient = 0, weight = 1, mean = 0, square = 0;

  void step(int64_t number, const AdamOptions& options = {}) {
    adam(View(&gradient, {}), number, View(&weight, {}), View(&mean, {}), View(&square, {}), options);
  }
};

TEST(Adam, MovesByTheRateAtFirstAndThenFindsAMinimum) {
  Scalars one;
  for (int step = 1; step <= 500; ++step) {
    one.gradient = 2 * (one.weight - 3);
    one.step(step, {.rate = 0.125});
    ASSERT_TRUE(step > 1 || std::abs(one.weight - 1.125) < 1e-6);
  }
  EXPECT_NEAR(one.weight, 3, 1e-4);
}

TEST(Adam, LetsIdleMomentsDecayToZero) {
  Scalars one{.mean = 1};
  for (int step = 1; step <= 900; ++step) one.step(step);
  EXPECT_EQ(one.mean, 0);
}

TEST(Adam, RefusesBadArgumentsBeforeItWrites) {
  Scalars one{.gradient = 1};
  const View g(&one.gradient, {}), w(&one.weight, {}), m(&one.mean, {});
  EXPECT_TRUE(refuses([&] { one.step(0); }, "adam: step is 0"));
  EXPECT_TRUE(refuses([&] { one.step(1, {.rate = NAN}); }, "rate is nan"));
  EXPECT_TRUE(refuses([&] { one.step(1, {.beta2 = 1}); }, "beta2 is 1"));
  EXPECT_TRUE(refuses([&] { one.step(1, {.epsilon = -1}); }, "epsilon is -1"));
  EXPECT_TRUE(refuses([&] { adamw(g, 1, w, m, m); }, "adamw: the output mean overlaps mean_square"));
  EXPECT_TRUE(refuses([&] { adamw(g, 1, w, m, View(&one.square, {1})); }, "mean_square is 1 but weights is scalar"));
  EXPECT_EQ(one.weight, 1);
}

}  // namespace
}  // namespace tenon::test
