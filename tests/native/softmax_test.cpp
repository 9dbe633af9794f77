#include "reference/softmax.hpp"

#include <bit>
#include <utility>

#include "checks/rounding.hpp"
#include "framework/property.hpp"
#include "support/harness.hpp"
#include "tenon/cross_entropy.hpp"
#include "tenon/softmax.hpp"

namespace tenon::test {
namespace {

constexpr double accuracy = 4e-6;

Input dense(const Array& values) { return {Layout(Type::f32, values.shape), values}; }

Array logits_of(const Dims& shape, Type type, int64_t seed) {
  Array values = random_reals(shape, Type::f32, seed);
  for (double& value : values.values) value *= 6;
  return reference::rounded(values, type);
}

Array forward(const Input& x, const Layout& y, int axis, bool logarithm, float scale = 1) {
  return run_checked({x}, {{y}}, [&](const Views& in, const Views& out) {
    (logarithm ? log_softmax : softmax)(in[0], out[0], {.axis = axis, .scale = scale});
  })[0];
}

Array backward(const Input& y, const Input& dy, const Layout& dx, int axis, bool logarithm) {
  return run_checked({y, dy}, {{dx}}, [&](const Views& in, const Views& out) {
    (logarithm ? log_softmax_backward : softmax_backward)(in[0], in[1], out[0], {.axis = axis});
  })[0];
}

/// A shape and an axis, with tensors that are either all alike or each of its own type and layout.
struct Problem {
  explicit Problem(Draw& source)
      : draw(source),
        shape(draw.shape(1, 4, 4000)),
        axis(static_cast<int>(draw.integer(0, shape.size() - 1))),
        alike(draw.flag()),
        common(draw.layout(float_type(), shape)) {}

  Type float_type() const { return draw.one_of({Type::f32, Type::bf16, Type::f16}); }
  Layout layout() const { return alike ? common : draw.layout(float_type(), shape); }
  Input input() const {
    const Layout chosen = layout();
    return {chosen, logits_of(shape, chosen.type(), draw.seed())};
  }

  Draw& draw;
  Dims shape;
  int axis;
  bool alike;
  Layout common;
};

void check_both_directions(const Input& x, const Layout& y, const Input& dy, int axis, bool logarithm) {
  const Array result = forward(x, y, axis, logarithm);
  require_rounded("y", result, reference::softmax(x.values, axis, logarithm), y.type(), accuracy,
                  logarithm ? accuracy : 0);
  require_rounded("dx", backward({y, result}, dy, x.layout, axis, logarithm),
                  reference::softmax_backward(result, dy.values, axis, logarithm), x.layout.type(), accuracy, 2e-5);
}

TEST(Softmax, MatchesTheReferenceOnAnyAxisLayoutsAndTypes) {
  check_property(150, [](Draw& draw) {
    const Problem problem(draw);
    const Input x = problem.input();
    const Input dy = problem.input();
    const Layout y = problem.layout();
    check_both_directions(x, y, dy, problem.axis, draw.flag());
  });
}

TEST(Softmax, MatchesTheReferenceOnDenseRowsOfEveryKindOfLength) {
  for (const Type type : {Type::f32, Type::bf16}) {
    for (const Dims& shape : {Dims{150, 10}, {37, 21}, {19, 128}, {11, 467}, {2, 4131}}) {
      const Layout layout(type, shape);
      const Input x{layout, logits_of(shape, type, 1)}, dy{layout, random_integers(shape, -3, 3, 2)};
      for (const bool logarithm : {false, true}) EXPECT_NO_THROW(check_both_directions(x, layout, dy, 1, logarithm));
    }
  }
}

TEST(Softmax, ScalesIntoAndOutOfEightBits) {
  check_property(50, [](Draw& draw) {
    const Problem problem(draw);
    const Type from = draw.one_of({Type::i8, Type::u8, Type::f32});
    const Type to = draw.one_of({Type::i8, Type::u8, Type::f32});
    const Input x{draw.layout(from, problem.shape), logits_of(problem.shape, from, 1)};
    const bool logarithm = draw.flag();
    const float scale = logarithm ? -16 : 255;
    const Array y = forward(x, draw.layout(to, problem.shape), problem.axis - problem.shape.size(), logarithm, scale);
    require_rounded("y", y, reference::softmax(x.values, problem.axis, logarithm, scale), to, accuracy, 1e-4);
  });
}

TEST(Softmax, WorksInPlaceInBothDirections) {
  check_property(40, [](Draw& draw) {
    const Problem problem(draw);
    const Input x = problem.input();
    const Input dy = {x.layout, logits_of(problem.shape, x.layout.type(), 1)};
    const Array y = forward(x, x.layout, problem.axis, false);
    const auto in_place = run_checked({}, {{x.layout, x.values}, {x.layout, dy.values}}, [&](auto&, const Views& out) {
      softmax(out[0], out[0], {.axis = problem.axis});
      softmax_backward(out[0], out[1], out[1], {.axis = problem.axis});
    });
    require_close("y", in_place[0], y);
    require_close("dx", in_place[1], backward({x.layout, y}, dy, x.layout, problem.axis, false));
  });
}

TEST(Softmax, CutsLongLinesIntoPiecesEvenIfOneIsAllMasked) {
  for (const bool logarithm : {false, true}) {
    for (const Dims& shape : {Dims{131100, 1}, Dims{2100, 70}}) {
      Input x = dense(logits_of(shape, Type::f32, 1));
      std::fill_n(x.values.values.begin(), 40000, -INFINITY);
      EXPECT_NO_THROW(check_both_directions(x, x.layout, dense(random_integers(shape, -1, 1, 2)), 0, logarithm));
    }
  }
}

TEST(Softmax, NeitherReadsNorWritesGapsAndSurvivesHugeInputs) {
  const Layout spaced(Type::f32, {2, 4, 2, 2}, {32, 4, 2, 1});
  EXPECT_EQ(forward({spaced, {spaced.shape(), -1e30F}}, spaced, 1, false).values, std::vector(32, 0.25));
}

TEST(Softmax, KeepsMasksAndNanToTheirOwnLines) {
  constexpr double inf = INFINITY;
  const Input x = dense({{5, 2}, {3e38F, -3e38F, -inf, 7, NAN, 1, -inf, -inf, inf, 0}});
  EXPECT_NO_THROW(
      require_close("y", forward(x, x.layout, 1, false), {{5, 2}, {1, 0, 0, 1, NAN, NAN, NAN, NAN, NAN, NAN}}));
  EXPECT_NO_THROW(require_close("log y", forward(x, x.layout, 1, true),
                                {{5, 2}, {0, -inf, -inf, 0, NAN, NAN, NAN, NAN, NAN, NAN}}));
}

TEST(Softmax, KeepsANanScaleWhateverItsPayload) {
  const Input x{Layout(Type::bf16, {70}), {{70}, 1.0}};
  for (const bool logarithm : {false, true})
    EXPECT_NO_THROW(require_close("y", forward(x, x.layout, 0, logarithm, std::bit_cast<float>(~0U)), {{70}, NAN}));
}

TEST(Softmax, KeepsItsRelativeErrorDownToTheLeastNormalNumber) {
  Array x({1, 8700}, 0.0);
  for (int i = 1; i < 8700; ++i) x.values[i] = static_cast<float>(-87 + 0.008 * i);
  const Array y = forward(dense(x), dense(x).layout, 1, false);
  for (int i = 0; i < 8700; ++i)
    ASSERT_NEAR(y.values[i] / y.values[0] / std::exp(x.values[i]), 1, (6 - 2 * x.values[i]) * 0x1p-24);
}

/// The gradient of sum(weights * f(x)), by central differences.
Array numeric_gradient(Array x, const Array& weights, const std::function<Array(const Array&)>& f) {
  constexpr double step = 1e-5;
  Array gradient(x.shape, 0.0);
  for (std::size_t i = 0; i < x.values.size(); ++i) {
    for (const double sign : {1, -1}) {
      x.values[i] += sign * step;
      const Array y = f(x);
      for_each_index(y.shape, [&](const Dims& j) { gradient.values[i] += sign * weights[j] * y[j] / (2 * step); });
      x.values[i] -= sign * step;
    }
  }
  return gradient;
}

TEST(SoftmaxBackward, AgreesWithFiniteDifferences) {
  const Input x = dense(logits_of({2, 7, 3}, Type::f32, 1));
  const Input dy = dense(random_reals({2, 7, 3}, Type::f32, 2));
  for (const bool logarithm : {false, true}) {
    const Array dx = backward(dense(forward(x, x.layout, 1, logarithm)), dy, x.layout, 1, logarithm);
    const auto f = [&](const Array& at) { return reference::softmax(at, 1, logarithm); };
    EXPECT_NO_THROW(require_close("dx", dx, numeric_gradient(x.values, dy.values, f), 1e-5));
  }
}

TEST(Softmax, AcceptsEmptyTensorsAndRefusesBadArguments) {
  float data[12] = {};
  std::int32_t whole[6] = {};
  const View x(data, {2, 3});
  const View y(data + 6, {2, 3});
  EXPECT_NO_THROW(softmax(View(data, {2, 0}), View(data, {2, 0})));
  EXPECT_TRUE(refuses([&] { softmax(x, y, {.axis = 2}); }, "softmax: axis is 2 but x is 2x3"));
  EXPECT_TRUE(refuses([&] { log_softmax(x, y, {.axis = -3}); }, "log_softmax: axis is -3"));
  EXPECT_TRUE(refuses([&] { softmax(x, View(data + 6, {3, 2})); }, "y is 3x2 but x is 2x3"));
  EXPECT_TRUE(refuses([&] { softmax(x, View(data + 1, {2, 3})); }, "overlaps x"));
  EXPECT_TRUE(refuses([&] { softmax(x, View(whole, {2, 3})); }, "y is i32", ErrorKind::unsupported));
  EXPECT_TRUE(refuses([&] { softmax_backward(x, View(data, {6}), y); }, "dy is 6 but y is 2x3"));
}

/// The loss, and its gradient computed in place.
std::vector<Array> cross_entropy(const Input& logits, const Input& labels, const Input& dloss,
                                 const CrossEntropyOptions& options) {
  return run_checked({logits, labels, dloss},
                     {{Layout(dloss.layout.type(), labels.layout.shape())}, {logits.layout, logits.values}},
                     [&](const Views& in, const Views& out) {
                       softmax_cross_entropy(in[0], in[1], out[0], options);
                       softmax_cross_entropy_backward(out[1], in[1], in[2], out[1], options);
                     });
}

void check_cross_entropy(Draw& draw, const Input& logits, int axis) {
  Dims kept = logits.values.shape;
  const int64_t classes = std::exchange(kept[axis], 1);
  Dims examples;
  for (int other = 0; other < kept.size(); ++other) {
    if (other != axis) examples.push_back(kept[other]);
  }
  const std::optional<int64_t> ignored = draw.flag() ? std::optional(draw.integer(-1, 0)) : std::nullopt;
  const Array labels = random_integers(kept, ignored.value_or(0), classes - 1, draw.seed());
  const bool shared = draw.flag();
  const Array dloss = random_integers(shared ? Dims{} : kept, -3, 3, draw.seed());
  const Type label_type = draw.one_of({Type::i32, Type::i64});
  const Input given_labels{draw.layout(label_type, examples), {examples, labels.values}};
  const Layout dloss_layout = draw.layout(draw.one_of({Type::f32, Type::bf16}), shared ? Dims{} : examples);

  const auto results = cross_entropy(logits, given_labels, {dloss_layout, {dloss_layout.shape(), dloss.values}},
                                     {.axis = axis, .ignored_label = ignored});
  require_rounded("loss", results[0], reference::cross_entropy(logits.values, labels, axis, ignored),
                  dloss_layout.type(), accuracy, accuracy);
  require_rounded("dlogits", results[1], reference::cross_entropy_backward(logits.values, labels, dloss, axis, ignored),
                  logits.layout.type(), accuracy, 1e-6);
}

TEST(CrossEntropy, MatchesTheReferenceOnAnyAxisLayoutsAndTypes) {
  check_property(100, [](Draw& draw) {
    const Problem problem(draw);
    check_cross_entropy(draw, problem.input(), problem.axis);
  });
}

TEST(CrossEntropy, TakesMoreClassesThanFitTheCache) {
  SeededDraw draw(1);
  EXPECT_NO_THROW(check_cross_entropy(draw, dense(logits_of({2100, 9}, Type::f32, 1)), 0));
}

TEST(CrossEntropy, AgreesWithFiniteDifferences) {
  const Input logits = dense(logits_of({3, 6}, Type::f32, 1));
  const Array labels({3, 1}, {5, 0, 2});
  const Array dloss({3, 1}, {1, -2, 0.5});
  const auto results =
      cross_entropy(logits, {Layout(Type::i64, {3}), {{3}, labels.values}}, dense({{3}, dloss.values}), {});
  const auto f = [&](const Array& at) { return reference::cross_entropy(at, labels, 1); };
  EXPECT_NO_THROW(require_close("dlogits", results[1], numeric_gradient(logits.values, dloss, f), 1e-5));
}

TEST(CrossEntropy, RefusesBadLabelsBeforeItWrites) {
  float logits[6] = {1, 2, 3, 4, 5, 6};
  float loss[2] = {7, 7};
  const int64_t labels[2] = {0, 3};
  const View x(logits, {2, 3});
  const View out(loss, {2});
  const ConstView bad(labels, {2});
  const char* words = "element 1 of labels is 3 but there are 3 classes";
  EXPECT_TRUE(refuses([&] { softmax_cross_entropy(x, bad, out); }, words, ErrorKind::index_out_of_range));
  EXPECT_TRUE(refuses([&] { softmax_cross_entropy_backward(x, bad, out, x); }, words, ErrorKind::index_out_of_range));
  EXPECT_TRUE(refuses([&] { softmax_cross_entropy(x, bad, out, {.axis = 0}); }, "labels is 2 but must be 3"));
  EXPECT_TRUE(refuses([&] { softmax_cross_entropy(x, out, out); }, "labels is f32", ErrorKind::unsupported));
  EXPECT_TRUE(refuses([&] { softmax_cross_entropy(View(logits, {2, 0}), bad, out); }, "no classes"));
  EXPECT_TRUE(refuses([&] { softmax_cross_entropy_backward(x, bad, x, x); }, "dloss is 2x3 but labels is 2"));
  EXPECT_EQ(loss[0], 7);
  EXPECT_EQ(logits[0], 1);
}

}  // namespace
}  // namespace tenon::test
