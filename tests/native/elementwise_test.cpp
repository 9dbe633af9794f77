#include <algorithm>
#include <cmath>

#include "framework/property.hpp"
#include "reference/convert.hpp"
#include "reference/epilogue.hpp"
#include "support/harness.hpp"
#include "tenon/activation.hpp"
#include "tenon/binary.hpp"

namespace tenon::test {
namespace {

using reference::rounded;
using enum Activation::Kind;

constexpr double inf = INFINITY;

const Activation functions[] = {{relu},         {relu, 0.25},  {elu, 0.5},  {gelu},        {gelu_tanh}, {swish, 1.5},
                                {hardswish},    {mish},        {sigmoid},   {log_sigmoid}, {softplus},  {tanh},
                                {exp},          {log},         {sqrt},      {square},      {abs},       {round},
                                {linear, 3, 1}, {clip, -1, 2}, {pow, 2, 3}, {pow, 2, 1.5}, {pow, 2, 0}, {erf}};

Array mapped(const Dims& shape, const std::function<double(const Dims&)>& value) {
  Array result(shape, 0.0);
  for_each_index(shape, [&](const Dims& index) { result[index] = value(index); });
  return result;
}

Input vector_of(const std::vector<double>& values) {
  const Array array({std::ssize(values)}, values);
  return {{Type::f32, array.shape}, rounded(array, Type::f32)};
}

Array forward(const Activation& function, const Input& x) {
  return run_checked({x}, {{x.layout}},
                     [&](const Views& in, const Views& out) { activation(function, in[0], out[0]); })[0];
}

Array slopes(const Activation& function, const Input& saved, bool from_output = false) {
  const Input ones = {saved.layout, Array(saved.layout.shape(), 1.0)};
  return run_checked({saved, ones}, {{saved.layout}}, [&](const Views& in, const Views& out) {
    activation_backward(function, in[0], in[1], out[0], {.from_output = from_output});
  })[0];
}

/// Within `tolerance` of the larger of 1 and the expected value.
void expect_near(const Array& actual, const Input& x, const std::function<double(double)>& expected, double tolerance) {
  for (std::size_t i = 0; i < actual.values.size(); ++i) {
    const double found = actual.values[i];
    const double wanted = rounded(expected(x.values.values[i]), Type::f32);
    if (found == wanted || (std::isnan(found) && std::isnan(wanted))) continue;
    ASSERT_LE(std::abs(found - wanted), tolerance * std::clamp(std::abs(wanted), 1.0, 1e39))
        << "at " << x.values.values[i];
  }
}

/// Points from -`reach` to `reach` that keep clear of every kink.
Input grid(int reach) {
  std::vector<double> points;
  for (int i = -50 * reach; i < 50 * reach; ++i) points.push_back((i + 0.5) / 50);
  return vector_of(points);
}

/// Draws the tensors of one call. They mostly share a type and a layout, as they do in practice.
class Tensors {
 public:
  Tensors(Draw& draw, int64_t most) : draw_(draw), model_(draw.layout(any_type(), draw.shape(0, 5, most))) {}

  const Dims& shape() const { return model_.shape(); }

  Layout layout() {
    const Type type = draw_.integer(0, 3) == 3 ? any_type() : model_.type();
    return draw_.integer(0, 4) == 4 ? draw_.layout(type, shape()) : Layout(type, shape(), model_.strides());
  }

  Input whole() { return filled(layout()); }
  Input broadcast() {
    const Dims sizes = draw_.broadcast_from(shape());
    return filled(draw_.layout(any_type(), {sizes.begin() + draw_.integer(0, sizes.size() / 2), sizes.end()}));
  }

 private:
  Type any_type() { return draw_.one_of({Type::f32, Type::f32, Type::bf16, Type::f16, Type::i32, Type::i8, Type::u8}); }
  Input filled(const Layout& layout) {
    return {layout, rounded(random_integers(layout.shape(), -6, 6, draw_.seed()), layout.type())};
  }

  Draw& draw_;
  Layout model_;
};

TEST(ActivationGradient, MatchesTheReferenceOutToInfinity) {
  std::vector<double> points = grid(30).values.values;
  points.insert(points.end(), {-inf, inf, -1e30, 1e30, -100, 100, 1e-30, -3, -1, 0, 2, 3});
  const Input x = vector_of(points);
  for (const Activation& function : functions) {
    SCOPED_TRACE(function.kind);
    expect_near(
        slopes(function, x), x, [&](double at) { return reference::activation_slope(at, function); }, 5e-7);
  }
}

TEST(ActivationGradient, MatchesFiniteDifferences) {
  const Input x = grid(6);
  for (const Activation& function : functions) {
    if (function.kind == log) continue;  // Its slope goes on where it has no value.
    SCOPED_TRACE(function.kind);
    const auto difference = [&](double at) {
      return (reference::activation(at + 1e-6, function) - reference::activation(at - 1e-6, function)) / 2e-6;
    };
    expect_near(slopes(function, x), x, difference, 1e-6);
  }
}

TEST(ActivationGradient, IsTheSameFromTheOutput) {
  const Input x = grid(6);
  for (const Activation& function :
       {Activation{relu}, {relu, 0.25}, {elu, 0.5}, {sigmoid}, {tanh}, {exp}, {sqrt}, {clip, -1, 2}}) {
    SCOPED_TRACE(function.kind);
    expect_near(
        slopes(function, {x.layout, forward(function, x)}, true), x,
        [&](double at) { return reference::activation_slope(at, function); }, 1e-6);
  }
}

TEST(ActivationGradient, PropagatesNaNAndStopsAnInfinityWhereItIsFlat) {
  for (const auto kind :
       {elu, gelu, gelu_tanh, swish, hardswish, mish, sigmoid, log_sigmoid, softplus, tanh, exp, erf}) {
    EXPECT_TRUE(std::isnan(slopes({kind}, vector_of({NAN})).values[0])) << kind;
  }
  for (const Activation& function : {Activation{relu}, {abs}, {clip, 1, 2}}) {
    const auto dx =
        run_checked({vector_of({0}), vector_of({inf})}, {{{Type::f32, {1}}}},
                    [&](const Views& in, const Views& out) { activation_backward(function, in[0], in[1], out[0]); });
    EXPECT_EQ(dx[0].values[0], 0) << function.kind;
  }
}

TEST(Elementwise, ActivationsKeepNaNAndInfinity) {
  require_close("relu", forward({relu}, vector_of({NAN, -1, inf})), Array({3}, {NAN, 0, inf}));
  require_close("gelu", forward({gelu}, vector_of({inf})), Array({1}, {inf}));
}

TEST(Elementwise, ReluKnowsTheEdgesOfEveryType) {
  const Array edges({16},
                    {NAN, -NAN, inf, -inf, 0, -0.0, 1e-45, -1e-45, 1e-40, -1e-40, 6e-8, -6e-8, 127, -128, 3e38, -3e38});
  for (const Type type : {Type::f32, Type::bf16, Type::f16, Type::i8, Type::u8}) {
    const Input x = {{type, edges.shape}, rounded(edges, type)};
    const Array y = forward({relu}, x);
    require_close("y", y, mapped(y.shape, [&](const Dims& i) { return reference::activation(x.values[i], {relu}); }));
    require_close("dx", slopes({relu}, x), mapped(y.shape, [&](const Dims& i) { return x.values[i] > 0; }));
    EXPECT_EQ(std::signbit(y.values[5]), size_of(type) > 1) << type;
  }
}

TEST(Elementwise, ActivationsTakeAnyLayoutAndTypeAndWorkInPlace) {
  check_property(100, [](Draw& draw) {
    Tensors tensors(draw, 8000);
    const auto function = draw.one_of<Activation>({{relu}, {relu, 0.5}, {square}, {abs}, {clip, -2, 3}});
    const Input x = tensors.whole();
    const Input dy = tensors.whole();
    const Layout to = tensors.layout();
    const Output on_x = {x.layout, x.values};
    const auto out = run_checked({x, dy}, {{to}, on_x, {to}, on_x, {dy.layout, dy.values}},
                                 [&](const Views& in, const Views& results) {
                                   activation(function, in[0], results[0]);
                                   activation(function, results[1], results[1]);
                                   activation_backward(function, in[0], in[1], results[2]);
                                   activation_backward(function, results[3], in[1], results[3]);
                                   activation_backward(function, in[0], results[4], results[4]);
                                 });
    const Array y = mapped(to.shape(), [&](const Dims& i) { return reference::activation(x.values[i], function); });
    const Array dx = mapped(
        to.shape(), [&](const Dims& i) { return dy.values[i] * reference::activation_slope(x.values[i], function); });
    require_close("y", out[0], rounded(y, to.type()));
    require_close("y on x", out[1], rounded(y, x.layout.type()));
    require_close("dx", out[2], rounded(dx, to.type()));
    require_close("dx on x", out[3], rounded(dx, x.layout.type()));
    require_close("dx on dy", out[4], rounded(dx, dy.layout.type()));
  });
}

TEST(Elementwise, BinaryOperatorsBroadcastScaleAndFuse) {
  check_property(250, [](Draw& draw) {
    Tensors tensors(draw, 12000);
    const auto kind =
        static_cast<Binary::Kind>(draw.integer(0, draw.flag() ? Binary::greater_equal : Binary::multiply));
    const Input a = draw.integer(0, 2) == 2 ? tensors.broadcast() : tensors.whole();
    const Input b = draw.flag() ? tensors.broadcast() : tensors.whole();
    const Dims shape = broadcast_shape(a.layout.shape(), b.layout.shape());
    const Layout y = shape == tensors.shape() ? tensors.layout() : draw.layout(Type::f32, shape);
    BinaryOptions options = {.a_scale = draw.one_of({1.0F, 1.0F, 0.5F}), .b_scale = draw.one_of({1.0F, 1.0F, -2.0F})};
    if (draw.integer(0, 3) == 3) options.epilogue = {Activation{abs}};
    const auto out = run_checked({a, b}, {{y}},
                                 [&](const Views& in, const Views& to) { binary(kind, in[0], in[1], to[0], options); });
    const Array exact = mapped(shape, [&](const Dims& i) {
      return reference::binary(options.a_scale * a.values[i], kind, options.b_scale * b.values[i]);
    });
    require_close("y", out[0], rounded(rounded(reference::epilogue(exact, options.epilogue, {}), Type::f32), y.type()));
  });
}

TEST(Elementwise, RoundsBf16OnceAndKeepsNaNInItsLane) {
  const Dims shape = {3, 331};
  Input a = {{Type::bf16, shape}, random_reals(shape, Type::bf16, 1)};
  for (const int position : {4, 41, 500}) a.values.values[position] = NAN;
  for (const Dims& sizes : {shape, Dims{3, 1}}) {
    const Input b = {{Type::bf16, sizes}, random_reals(sizes, Type::bf16, 2)};
    for (const Binary::Kind kind : {Binary::add, Binary::multiply}) {
      const auto out = run_checked({a, b}, {{a.layout}},
                                   [&](const Views& in, const Views& to) { binary(kind, in[0], in[1], to[0]); });
      const Array exact =
          mapped(shape, [&](const Dims& i) { return reference::binary(a.values[i], kind, b.values[i]); });
      require_close("y", out[0], rounded(rounded(exact, Type::f32), Type::bf16));
    }
  }
}

TEST(Elementwise, SumsAnyNumberOfTermsOfWhichAnyMayBeTheOutput) {
  check_property(80, [](Draw& draw) {
    Tensors tensors(draw, 3000);
    std::vector<Input> inputs;
    for (int64_t left = draw.one_of({1, 2, 3, 4, 5, 6, 11, 70}); left > 0; --left) {
      inputs.push_back(draw.integer(0, 3) == 3 ? tensors.broadcast() : tensors.whole());
    }
    const int64_t own = draw.integer(0, std::ssize(inputs) - 1);
    const Input& y = inputs[own] = tensors.whole();
    const auto weight = [&](int64_t i) { return static_cast<float>((i + own) % 4 + 1) / 2; };
    const auto out = run_checked(inputs, {{y.layout, y.values}}, [&](const Views& in, const Views& to) {
      std::vector<Term> terms;
      for (int64_t i = 0; i < std::ssize(in); ++i) terms.push_back({i == own ? to[0] : in[i], weight(i)});
      weighted_sum(terms, to[0]);
    });
    const Array exact = mapped(tensors.shape(), [&](const Dims& index) {
      double total = 0;
      for (int64_t i = 0; i < std::ssize(inputs); ++i) total += weight(i) * inputs[i].values[index];
      return total;
    });
    require_close("y", out[0], rounded(exact, y.layout.type()));
  });
}

TEST(Elementwise, SumsTermsThatLieAlikeWithOneRounding) {
  check_property(40, [](Draw& draw) {
    const Layout layout = draw.layout(draw.one_of({Type::f32, Type::bf16, Type::f16}), draw.shape(1, 3, 2000));
    const Array x = random_integers(layout.shape(), -99, 99, draw.seed());
    const int64_t count = draw.integer(1, 12);
    const auto out = run_checked({{layout, x}}, {{layout, Array(x.shape, 1.0)}}, [&](const Views& in, const Views& to) {
      std::vector<Term> terms(count, {in[0], 3});
      terms.push_back({to[0], -2});
      weighted_sum(terms, to[0]);
    });
    const Array exact = mapped(x.shape, [&](const Dims& i) { return 3 * count * x[i] - 2; });
    require_close("y", out[0], rounded(exact, layout.type()));
  });
}

TEST(Elementwise, SumsManyLargeTermsBoxByBox) {
  constexpr int64_t rows = 701;
  constexpr int64_t columns = 1103;
  std::vector<float> y(3 * rows * columns);
  std::vector<float> row(columns);
  for (int64_t i = 0; i < std::ssize(y); ++i) y[i] = static_cast<float>(i % 1009);
  for (int64_t i = 0; i < columns; ++i) row[i] = static_cast<float>(i);
  const View whole(y.data(), {3, columns, rows}, {rows * columns, 1, columns});
  std::vector<Term> terms(6, {ConstView(row.data(), {columns, 1})});
  terms.push_back({whole, 2});
  weighted_sum(terms, whole);
  for (int64_t i = 0; i < std::ssize(y); ++i) ASSERT_EQ(y[i], static_cast<float>(i % columns * 6 + i % 1009 * 2)) << i;
}

TEST(Elementwise, WritesAnOutputThatIsLargerThanTheCaches) {
  constexpr int64_t count = int64_t{13} << 20;
  std::vector<float> a(count);
  std::vector<float> room(count + 16);
  for (int64_t i = 0; i < count; ++i) a[i] = static_cast<float>(i % 1009 - 500);
  float* const y = room.data() + -reinterpret_cast<std::uintptr_t>(room.data()) % 64 / sizeof(float);
  const float one = 1;
  const auto gives = [&](auto formula) {
    return std::equal(a.begin(), a.end(), y, [&](float before, float after) { return after == formula(before); });
  };
  binary(Binary::maximum, ConstView(a.data(), {count}), ConstView(&one, {1}), View(y, {count}));
  EXPECT_TRUE(gives([](float x) { return std::max(x, 1.0F); }));
  activation({relu}, ConstView(a.data(), {count}), View(y, {count}));
  EXPECT_TRUE(gives([](float x) { return std::max(x, 0.0F); }));
}

TEST(Elementwise, RefusesWithTheReason) {
  float data[12] = {};
  const ConstView x(data, {2, 3});
  const View y(data + 6, {2, 3});
  const View turned(data + 6, {3, 2});
  const double wide[6] = {};
  const ActivationBackwardOptions from_output = {.from_output = true};
  EXPECT_TRUE(refuses([&] { activation({relu}, x, turned); }, "y is 3x2 but x is 2x3"));
  EXPECT_TRUE(refuses([&] { activation({relu}, x, View(data + 1, {2, 3})); }, "overlaps x"));
  EXPECT_TRUE(refuses([&] { activation({static_cast<Activation::Kind>(threshold_pow + 1)}, x, y); }, "unknown kind"));
  EXPECT_TRUE(refuses([&] { activation({pow, 1, INFINITY}, x, y); }, "must be finite"));
  EXPECT_TRUE(refuses([&] { activation({relu}, ConstView(wide, {2, 3}), y); }, "x is f64", ErrorKind::unsupported));
  EXPECT_TRUE(refuses([&] { activation_backward({relu}, x, turned, y); }, "dy is 3x2"));
  EXPECT_TRUE(refuses([&] { activation_backward({gelu}, x, x, y, from_output); }, "the function must be"));
  EXPECT_TRUE(refuses([&] { activation_backward({relu, -1}, x, x, y, from_output); }, "must not be negative"));
  EXPECT_TRUE(refuses([&] { binary(Binary::add, x, ConstView(data, {2}), y); }, "a is 2x3 but b is 2"));
  EXPECT_TRUE(refuses([&] { binary(Binary::add, x, x, turned); }, "broadcast to 2x3"));
  EXPECT_TRUE(refuses([&] { weighted_sum({}, y); }, "no terms"));
  EXPECT_TRUE(refuses([&] { weighted_sum(std::vector<Term>{{x}, {turned}}, y); }, "terms[1] is 3x2"));
  EXPECT_EQ(broadcast_shape({4, 1, 0}, {3, 1}), (Dims{4, 3, 0}));
}

}  // namespace
}  // namespace tenon::test
