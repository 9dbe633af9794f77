#include "reference/norm.hpp"

#include <cmath>
#include <numeric>

#include "framework/property.hpp"
#include "reference/convert.hpp"
#include "support/harness.hpp"
#include "tenon/tenon.hpp"

namespace tenon::test {
namespace {

using reference::rounded;
using Statistics = reference::Norm::Statistics;
using Gradients = reference::Norm::Gradients;
using Maybe = std::optional<View>;

enum class Kind { batch, group, layer, rms };
constexpr Kind kinds[] = {Kind::batch, Kind::group, Kind::layer, Kind::rms};

/// One of the four normalisations, behind one signature.
struct Operator {
  Kind kind;
  Dims shape;
  int64_t groups = 1;
  int axis = 1;
  float epsilon = 0x1p-4F;

  reference::Norm model() const {
    reference::Norm norm = kind == Kind::batch   ? reference::Norm::batch(shape)
                           : kind == Kind::group ? reference::Norm::group(shape, groups)
                           : kind == Kind::layer ? reference::Norm::layer(shape, axis)
                                                 : reference::Norm::rms(shape, axis);
    norm.epsilon = epsilon;
    return norm;
  }

  void forward(const View& x, const Maybe& scale, const Maybe& shift, const View& y, const View& mean,
               const View& variance) const {
    if (kind == Kind::batch) return batch_norm(x, y, mean, variance, {{}, scale, shift, epsilon});
    if (kind == Kind::group) return group_norm(x, groups, y, mean, variance, {{}, scale, shift, epsilon});
    if (kind == Kind::layer) return layer_norm(x, y, mean, variance, {{}, scale, shift, epsilon, axis});
    fill(mean, 0);
    rms_norm(x, y, variance, {{}, scale, shift, epsilon, axis - shape.size()});
  }

  /// `in` is x, mean, variance and dy.
  void backward(const Views& in, const Maybe& scale, const View& dx, const Maybe& dscale, const Maybe& dshift,
                bool accumulate = false) const {
    const LayerNormBackwardOptions rows = {{}, scale, epsilon, axis, accumulate};
    if (kind == Kind::rms) return rms_norm_backward(in[0], in[2], in[3], dx, dscale, dshift, rows);
    if (kind == Kind::layer) return layer_norm_backward(in[0], in[1], in[2], in[3], dx, dscale, dshift, rows);
    if (kind == Kind::batch)
      return batch_norm_backward(in[0], in[1], in[2], in[3], dx, dscale, dshift, {{}, scale, epsilon, accumulate});
    group_norm_backward(in[0], groups, in[1], in[2], in[3], dx, dscale, dshift, {{}, scale, epsilon, accumulate});
  }
};

/// Within a rounding to `type` and a few to f32, relative to the largest value or to `least`.
void require_near(std::string_view name, const Array& actual, const Array& expected, Type type = Type::f32,
                  double least = 1) {
  for (const double value : expected.values) least = std::max(least, std::abs(value));
  require_close(name, actual, expected, least * (type == Type::bf16 ? 0x1.1p-8 : type == Type::f16 ? 0x1.1p-11 : 2e-5));
}

Input dense(const Array& values) { return {Layout(Type::f32, values.shape), values}; }

Type draw_float(Draw& draw) { return draw.one_of({Type::f32, Type::bf16, Type::f16}); }

/// Draws the tensors of one call. The data mostly shares a type and a layout, as it does in practice.
struct Problem {
  Problem(Draw& source, Kind kind)
      : draw(source),
        data(draw.layout(draw_float(draw), draw.shape(2, 5, 6000))),
        op{kind, data.shape(), std::gcd(data.shape()[1], draw.one_of({1, 2, 12, 5040})),
           static_cast<int>(draw.integer(0, data.rank() - 1))},
        model(op.model()) {}
  explicit Problem(Draw& source) : Problem(source, kinds[source.integer(0, 3)]) {}

  Layout data_layout(std::optional<Type> fixed = {}) {
    const Type type = fixed ? *fixed : draw.integer(0, 4) == 4 ? draw_float(draw) : data.type();
    return draw.integer(0, 4) == 4 ? draw.layout(type, data.shape()) : Layout(type, data.shape(), data.strides());
  }
  Input filled(const Layout& layout) { return {layout, random_reals(layout.shape(), layout.type(), draw.seed())}; }
  Input parameter() { return filled(draw.layout(draw.flag() ? draw_float(draw) : Type::f32, model.parameter_shape)); }
  Layout statistic() { return draw.layout(Type::f32, model.statistic_shape); }

  Draw& draw;
  Layout data;
  Operator op;
  reference::Norm model;
};

Statistics as_f32(const Statistics& exact) {
  return {rounded(exact.mean, Type::f32), rounded(exact.variance, Type::f32)};
}

Maybe view_if(bool present, const View& view) { return present ? Maybe(view) : std::nullopt; }

TEST(Norm, MatchesTheReferenceOnAnyLayoutsAndTypes) {
  check_property(160, [](Draw& draw) {
    Problem p(draw);
    const Input x = p.filled(p.data_layout());
    const Input scale = p.parameter();
    const Input shift = p.parameter();
    const bool scaled = draw.flag();
    const bool shifted = draw.flag();
    const bool in_place = draw.flag();
    const Output y = in_place ? Output{x.layout, x.values} : Output{p.data_layout()};
    const auto out =
        run_checked({x, scale, shift}, {y, {p.statistic()}, {p.statistic()}}, [&](const Views& in, const Views& to) {
          p.op.forward(in_place ? to[0] : in[0], view_if(scaled, in[1]), view_if(shifted, in[2]), to[0], to[1], to[2]);
        });
    const Statistics expected = p.model.statistics_of(x.values);
    require_near("mean", out[1], expected.mean);
    require_near("variance", out[2], expected.variance);
    require_near("y", out[0],
                 p.model.forward(x.values, expected, scaled ? scale.values : Array(scale.values.shape, 1.0),
                                 shifted ? shift.values : Array(shift.values.shape, 0.0)),
                 y.layout.type());
  });
}

TEST(NormBackward, MatchesTheReferenceOnAnyLayoutsAndTypes) {
  check_property(160, [](Draw& draw) {
    Problem p(draw);
    const Input x = p.filled(p.data_layout());
    const Input dy = p.filled(p.data_layout());
    const Input scale = p.parameter();
    const Input old[] = {p.parameter(), p.parameter()};
    const bool wanted[] = {draw.integer(0, 3) < 3, draw.integer(0, 3) < 3};
    const bool accumulate = draw.flag();
    const bool in_place = draw.flag();
    const Statistics statistics = as_f32(p.model.statistics_of(x.values));
    const auto out = run_checked({x, {p.statistic(), statistics.mean}, {p.statistic(), statistics.variance}, dy, scale},
                                 {in_place ? Output{dy.layout, dy.values} : Output{p.data_layout(dy.layout.type())},
                                  {old[0].layout, old[0].values},
                                  {old[1].layout, old[1].values}},
                                 [&](const Views& in, const Views& to) {
                                   p.op.backward({in[0], in[1], in[2], in_place ? to[0] : in[3]}, in[4], to[0],
                                                 view_if(wanted[0], to[1]), view_if(wanted[1], to[2]), accumulate);
                                 });
    const Gradients expected = p.model.backward(x.values, statistics, scale.values, dy.values, false);
    require_near("dx", out[0], expected.dx, dy.layout.type());
    for (const int i : {0, 1}) {
      if (!wanted[i]) continue;
      Array sums = i == 0 ? expected.dscale : expected.dshift;
      for (std::size_t j = 0; accumulate && j < sums.values.size(); ++j) sums.values[j] += old[i].values.values[j];
      require_near(i == 0 ? "dscale" : "dshift", out[1 + i], sums, old[i].layout.type(), 4);
    }
  });
}

TEST(BatchNorm, FusesReluInBothDirectionsWithGivenOrComputedStatistics) {
  check_property(60, [](Draw& draw) {
    Problem p(draw, Kind::batch);
    const Input x = p.filled(p.data_layout());
    const Input dy = p.filled(p.data_layout());
    const Input scale = p.parameter();
    const Input shift = p.parameter();
    const bool fixed = draw.flag();
    const Statistics statistics = as_f32(p.model.statistics_of(fixed ? dy.values : x.values));
    const float epsilon = p.op.epsilon;
    const auto out = run_checked(
        {x, dense(statistics.mean), dense(statistics.variance), dy, scale, shift},
        {{x.layout}, {p.data_layout(Type::u8)}, {dy.layout}, {Layout(Type::f32, scale.values.shape)}, {x.layout}},
        [&](const Views& in, const Views& to) {
          const BatchNormOptions options = {{}, in[4], in[5], epsilon, true, 0, to[1]};
          fixed ? batch_norm_inference(in[0], in[1], in[2], to[0], options) : batch_norm(in[0], to[0], {}, {}, options);
          batch_norm_backward(in[0], in[1], in[2], in[3], to[2], to[3], {}, {{}, in[4], epsilon, false, fixed, to[1]});
          batch_norm_inference(in[0], in[1], in[2], to[4], {{}, in[4], in[5], epsilon, true, 0.25F});
        });
    Array y = p.model.forward(x.values, statistics, scale.values, shift.values);
    Array leaky = y;
    Array passed = dy.values;
    Array mask = out[1];
    for (std::size_t i = 0; i < y.values.size(); ++i) {
      if (std::abs(y.values[i]) > 1e-5) mask.values[i] = y.values[i] > 0 ? 1 : 0;
      passed.values[i] *= mask.values[i];
      leaky.values[i] *= y.values[i] > 0 ? 1 : 0.25;
      y.values[i] = std::max(y.values[i], 0.0);
    }
    const Gradients expected = p.model.backward(x.values, statistics, scale.values, passed, fixed);
    require_near("y", out[0], y, x.layout.type());
    require_close("mask", out[1], mask);
    require_near("dx", out[2], expected.dx, dy.layout.type());
    require_near("dscale", out[3], expected.dscale, Type::f32, 4);
    require_near("leaky y", out[4], leaky, x.layout.type());
  });
}

TEST(BatchNorm, RoundsAndSaturatesInt8) {
  const std::int8_t x[] = {-128, -4, 2, 6, 127};
  const float mean = 1;
  const float variance = 4;
  const float scale = 3;
  std::vector<std::int8_t> y(5);
  batch_norm_inference({x, {5, 1}}, {&mean, {1}}, {&variance, {1}}, {y.data(), {5, 1}},
                       {.scale = ConstView(&scale, {1}), .epsilon = 0});
  EXPECT_EQ(y, (std::vector<std::int8_t>{-128, -8, 2, 8, 127}));
}

/// y, mean, variance, dx, dscale and dshift, with the data in `layout`.
std::vector<Array> round_trip(const Operator& op, const Layout& layout, const Array& x, const Array& scale,
                              const Array& dy) {
  const Output statistic = {Layout(Type::f32, op.model().statistic_shape)};
  const Output parameter = {Layout(Type::f32, scale.shape)};
  return run_checked({{layout, x}, dense(scale), {layout, dy}},
                     {{layout}, statistic, statistic, {layout}, parameter, parameter},
                     [&](const Views& in, const Views& to) {
                       op.forward(in[0], in[1], {}, to[0], to[1], to[2]);
                       op.backward({in[0], to[1], to[2], in[2]}, in[1], to[3], to[4], to[5]);
                     });
}

std::vector<Layout> channels_first_and_last(const Dims& shape) {
  return {Layout(Type::f32, shape), Layout(Type::f32, shape, {shape[1] * shape[2], 1, shape[1]})};
}

TEST(NormBackward, AgreesWithFiniteDifferences) {
  for (const Kind kind : kinds) {
    const Operator op = {kind, {3, 4, 5}, 2};
    const reference::Norm model = op.model();
    Array x = random_reals(op.shape, Type::f32, 1);
    Array scale = random_reals(model.parameter_shape, Type::f32, 2);
    Array shift(model.parameter_shape, 0.0);
    const Array dy = random_reals(op.shape, Type::f32, 3);
    const auto loss_at = [&](double& variable, double step) {
      const double saved = std::exchange(variable, variable + step);
      const Array y = model.forward(x, model.statistics_of(x), scale, shift);
      variable = saved;
      return std::inner_product(y.values.begin(), y.values.end(), dy.values.begin(), 0.0);
    };
    const auto slopes = [&](Array& variables) {
      Array result(variables.shape, 0.0);
      std::transform(variables.values.begin(), variables.values.end(), result.values.begin(),
                     [&](double& variable) { return (loss_at(variable, 1e-5) - loss_at(variable, -1e-5)) / 2e-5; });
      return result;
    };
    const auto out = round_trip(op, Layout(Type::f32, op.shape), x, scale, dy);
    require_near("dx", out[3], slopes(x));
    require_near("dscale", out[4], slopes(scale));
    require_near("dshift", out[5], slopes(shift));
  }
}

// Large enough to be cut into slabs and chunks, so that the harness sees any change in the order of a sum.
TEST(Norm, LargeTensorsKeepTheirBitsOnAnyThreads) {
  for (const Operator& op : {Operator{Kind::batch, {5, 7, 3001}},
                             {Kind::group, {2, 6, 12001}, 3},
                             {Kind::group, {41, 10, 201}, 5},
                             {Kind::layer, {37, 9, 301}, 1, 2},
                             {Kind::rms, {3, 7, 3001}}}) {
    const reference::Norm model = op.model();
    const Array x = random_reals(op.shape, Type::f32, 1);
    const Array scale = random_reals(model.parameter_shape, Type::f32, 2);
    const Array dy = random_reals(op.shape, Type::f32, 3);
    const Statistics statistics = model.statistics_of(x);
    const Gradients expected = model.backward(x, statistics, scale, dy, false);
    for (const Layout& layout : channels_first_and_last(op.shape)) {
      const auto out = round_trip(op, layout, x, scale, dy);
      require_near("y", out[0], model.forward(x, statistics, scale, {scale.shape, 0.0}));
      require_near("dx", out[3], expected.dx);
      require_near("dscale", out[4], expected.dscale);
      require_near("dshift", out[5], expected.dshift);
    }
  }
}

TEST(Norm, VarianceStaysRightFarFromZeroAndAfterAnOutlier) {
  for (const Kind kind : {Kind::batch, Kind::group, Kind::layer}) {
    for (const double first : {1e4, 0.0}) {
      const Operator op = {kind, {1, 4, 5001}, 2};
      Array x = random_reals(op.shape, Type::f32, 1);
      for (double& value : x.values) value += 1e4;
      x.values[0] = first;
      x = rounded(x, Type::f32);
      const Statistics expected = op.model().statistics_of(x);
      for (const Layout& layout : channels_first_and_last(op.shape)) {
        const auto out = round_trip(op, layout, x, {op.model().parameter_shape, 1.0}, x);
        require_close("mean", out[1], expected.mean, 1e-3);
        require_near("variance", out[2], expected.variance);
      }
    }
  }
}

TEST(Norm, GivesExactlyZeroForConstantDataAndKeepsNaNToItsOwnStatistic) {
  for (const Kind kind : {Kind::batch, Kind::group, Kind::layer}) {
    const Operator op = {kind, {2, 4, 7}, 2};
    const reference::Norm model = op.model();
    Array x = rounded({op.shape, 12345.678}, Type::f32);
    x.values[9] = NAN;
    Array expected = x;
    for (int64_t i = 0; i < std::ssize(x.values); ++i)
      expected.values[i] = model.statistic_of(i) == model.statistic_of(9) ? NAN : 0;
    for (const Layout& layout : channels_first_and_last(op.shape)) {
      require_close("y", round_trip(op, layout, x, {model.parameter_shape, 1.0}, x)[0], expected);
    }
  }
}

TEST(BatchNormBackward, LeavesOnlyEpsilonsShareOfAGradientAlongX) {
  const Operator op = {.kind = Kind::batch, .shape = {1024, 2, 1, 1}, .epsilon = 1e-5F};
  Array x(op.shape, 0.0);
  for (int i = 0; i < 2048; ++i) x.values[i] = i / 2 % 2 == 0 ? 1 : -1;
  Array dx = x;
  for (double& value : dx.values) value *= 1e-5;
  const auto out = round_trip(op, Layout(Type::f32, op.shape), x, {{2}, 1.0}, x);
  require_close("dx", out[3], dx, 3e-7);
  require_close("dscale", out[4], {{2}, 1023.995}, 1e-3);
  require_close("dshift", out[5], {{2}, 0.0});
}

TEST(Norm, GivesZeroStatisticsAndGradientsForAnEmptyBatch) {
  for (const Kind kind : kinds) {
    const Operator op = {kind, {0, 4}, 2};
    const Array none(op.shape, 0.0);
    const auto out = round_trip(op, Layout(Type::f32, op.shape), none, {{4}, 1.0}, none);
    for (const Array& result : out) require_close("result", result, {result.shape, 0.0});
  }
}

TEST(Norm, RefusesBadArgumentsWithTheReason) {
  Tensor x(Type::f32, {2, 6, 3});
  Tensor y(Type::f32, {2, 6, 3});
  Tensor bytes(Type::u8, {2, 6, 3});
  Tensor three(Type::f32, {3});
  Tensor six(Type::f32, {6});
  EXPECT_TRUE(refuses([&] { layer_norm(x, y, {}, {}, {.axis = 3}); }, "layer_norm: axis is 3 but x is 2x6x3"));
  EXPECT_TRUE(refuses([&] { rms_norm(x, y, {}, {.axis = -4}); }, "rms_norm: axis is -4"));
  EXPECT_TRUE(refuses([&] { rms_norm(x, y, six); }, "mean_square is 6 but x is 2x6x3; it must be 2x6"));
  EXPECT_TRUE(refuses([&] { group_norm(x, 4, y, {}, {}); }, "divide the 6 channels"));
  EXPECT_TRUE(refuses([&] { group_norm(x, 0, y, {}, {}); }, "groups is 0"));
  EXPECT_TRUE(refuses([&] { batch_norm(six, six, {}, {}); }, "it must be [batch, channels, spatial...]"));
  EXPECT_TRUE(refuses([&] { batch_norm(x, y, {}, {}, {.scale = three}); }, "scale is 3 but x is 2x6x3; it must be 6"));
  EXPECT_TRUE(refuses([&] { batch_norm(x, y, {}, {}, {.epsilon = -1}); }, "epsilon is -1"));
  EXPECT_TRUE(refuses([&] { batch_norm(x, y, {}, {}, {.relu_mask = bytes}); }, "a relu_mask needs relu"));
  EXPECT_TRUE(refuses([&] { batch_norm(x, y, six, six); }, "mean overlaps variance"));
  EXPECT_TRUE(refuses([&] { batch_norm_backward(x, six, six, y, x, {}, {}); }, "dx overlaps x"));
  EXPECT_TRUE(refuses([&] { batch_norm(bytes, y, {}, {}); }, "x is u8", ErrorKind::unsupported));
}

}  // namespace
}  // namespace tenon::test
