#include "checks/rnn.hpp"

#include "framework/property.hpp"
#include "reference/epilogue.hpp"

namespace tenon::test {
namespace {

Type draw_type(Draw& draw) { return draw.one_of({Type::f32, Type::f32, Type::bf16, Type::f16}); }

RnnSizes small_sizes(Draw& draw) {
  return {draw.integer(1, 5), draw.integer(1, 5), draw.integer(1, 9), draw.integer(1, 9)};
}

/// Around the widths of vectors and panels, and the heights of tiles.
RnnSizes edge_sizes(Draw& draw) {
  const auto width = [&] { return draw.one_of({8, 16, 24, 32, 48, 64}) + draw.integer(-1, 1); };
  return {draw.integer(1, 4), draw.one_of({1, 2, 3, 4, 6, 7, 9, 13, 17}), width(), width(), 2};
}

detail::RnnPacked draw_packed(Draw& draw) { return {draw.flag(), draw.flag(), draw.flag()}; }

double largest(const Array& array) {
  double most = 1;
  for (const double value : array.values) most = std::max(most, std::abs(value));
  return most;
}

struct Mode {
  bool training;
  detail::RnnPacked packed = {};
};

/// Asks for the gradient of `x` and for most others. What `accumulate` adds to is added to `gradients` too.
void add_gradients(Draw& draw, RnnCall& call, NamedArrays& gradients, Type type) {
  call.accumulate = draw.flag();
  SeededDraw details(draw.seed());
  for (auto& [name, gradient] : gradients) {
    if (name != "x" && details.integer(0, 5) == 5) continue;
    Output& output = call.add_output("diff_" + name, gradient.shape);
    if (!call.accumulate || !name.ends_with(']')) continue;
    output.initial = random_reals(gradient.shape, type, details.seed());
    std::ranges::transform(gradient.values, output.initial->values, gradient.values.begin(), std::plus());
  }
}

void check(Draw& draw, RnnProblem problem, Type type, const Mode& mode) {
  problem.stored = [type](double value) { return reference::rounded(value, type); };
  const NamedArrays diff_outputs = mode.training ? draw_diff_outputs(draw, problem, type) : NamedArrays();
  reference::RnnResults expected = reference::rnn(problem, diff_outputs);

  RnnCall call(draw, problem, type);
  call.packed = mode.packed;
  call.add_outputs(draw, expected.outputs);
  for (const auto& [name, values] : diff_outputs) call.add_input("diff_" + name, values);
  if (mode.training) add_gradients(draw, call, expected.gradients, type);
  call.share_state_gradients(draw);

  const double tolerance = type == Type::f32 ? 1e-5 : type == Type::f16 ? 3e-3 : 2.4e-2;
  call.explaining([&] {
    for (const auto& [name, found] : call.run()) {
      const bool is_gradient = name.starts_with("diff_");
      // So near a kink, one rounding can change the slope.
      if (is_gradient && expected.kink_distance < tolerance / 10) continue;
      const Array& wanted = is_gradient ? expected.gradients.at(name.substr(5)) : expected.outputs.at(name);
      require_close(name, found, wanted, tolerance * largest(wanted));
      if (name == "y" || name == "final_h") require_close("rounded " + name, reference::rounded(found, type), found);
    }
  });
}

/// Weakens the feedback, which over many steps would amplify rounding errors past any tolerance.
void damp(RnnProblem& problem, Type type) {
  problem.network.activation = {Activation::tanh};
  for (auto& [name, array] : problem.inputs) {
    if (!name.starts_with("recurrent[") && !name.starts_with("peephole[")) continue;
    for (double& value : array.values) value = reference::rounded(value / 4, type);
  }
}

void check_any_network(Draw& draw, const RnnSizes& sizes, const Mode& mode) {
  const Type type = draw_type(draw);
  RnnProblem problem = draw_problem(draw, draw_network(draw), sizes, type);
  if (sizes.steps > 10) damp(problem, type);
  check(draw, problem, type, mode);
}

TEST(Rnn, InferenceMatchesTheReference) {
  check_property(120, [](Draw& draw) { check_any_network(draw, small_sizes(draw), {false}); });
}

TEST(Rnn, TrainingMatchesTheReference) {
  check_property(120, [](Draw& draw) { check_any_network(draw, small_sizes(draw), {true}); });
}

TEST(Rnn, HandlesTheEdgesOfVectorsAndTiles) {
  check_property(30, [](Draw& draw) { check_any_network(draw, edge_sizes(draw), {draw.flag()}); });
}

TEST(Rnn, TakesPackedWeights) {
  check_property(30, [](Draw& draw) {
    const RnnSizes sizes = draw.flag() ? edge_sizes(draw) : small_sizes(draw);
    check_any_network(draw, sizes, {draw.flag(), draw_packed(draw)});
  });
}

TEST(Rnn, HandlesWideLayersLargeBatchesAndLongSequences) {
  for (const RnnSizes& sizes : {RnnSizes{3, 5, 20, 150, 1}, {2, 3, 1100, 10, 1}, {3, 140, 9, 20, 2}, {330, 4, 3, 5, 2}})
    check_property(3, [&](Draw& draw) { check_any_network(draw, sizes, {draw.flag(), draw_packed(draw)}); });
}

// Threads that own samples do not wait for each other, while lengths move their rows from one span to the next.
TEST(Rnn, SharesOutTheSamplesOfANarrowLayerOverSeveralSpans) {
  check_property(16, [](Draw& draw) {
    const int64_t batch = draw.integer(7, 70);
    const RnnSizes sizes = {draw.integer(400, 700) / batch, batch, draw.integer(1, 6), draw.one_of({2, 5, 18}), 2};
    check_any_network(draw, sizes, {draw.flag()});
  });
}

TEST(Rnn, WithoutStepsPassesTheStatesOnAndWithoutSamplesHasZeroGradients) {
  check_property(60, [](Draw& draw) {
    RnnSizes sizes = small_sizes(draw);
    (draw.flag() ? sizes.batch : sizes.steps) = 0;
    check_any_network(draw, sizes, {draw.flag()});
  });
}

TEST(Rnn, WithoutInputsRunsOnItsBiasesAndStates) {
  check_property(20, [](Draw& draw) {
    RnnSizes sizes = small_sizes(draw);
    sizes.inputs = 0;
    check_any_network(draw, sizes, {draw.flag(), draw_packed(draw)});
  });
}

TEST(Rnn, ASingleStepTakesAStateOfAnyWidth) {
  check_property(30, [](Draw& draw) {
    const RnnSizes sizes = {1, draw.integer(1, 20), draw.integer(1, 40), draw.integer(1, 40), 2, draw.integer(1, 40)};
    const Rnn network = {draw.one_of({Rnn::plain, Rnn::lstm}), draw_network(draw).direction};
    const Type type = draw_type(draw);
    check(draw, draw_problem(draw, network, sizes, type), type, {draw.flag()});
  });
}

TEST(Rnn, KeepsNanWithinItsSample) {
  check_property(30, [](Draw& draw) {
    RnnProblem problem = draw_problem(draw, draw_network(draw), small_sizes(draw), Type::f32);
    std::vector<double>& x = problem.inputs.at("x").values;
    if (!x.empty()) x[draw.integer(0, std::ssize(x) - 1)] = NAN;
    check(draw, problem, Type::f32, {false});
  });
}

TEST(Rnn, SaturatedGatesStayFinite) {
  check_property(30, [](Draw& draw) {
    Rnn network = draw_network(draw);
    network.activation = {draw.one_of({Activation::tanh, Activation::sigmoid})};
    const RnnSizes sizes = small_sizes(draw);
    RnnProblem problem = draw_problem(draw, network, sizes, Type::f32);
    Array bias = random_integers({gates_of(network.cell), sizes.hidden}, -1, 1, draw.seed());
    for (double& value : bias.values) value *= draw.one_of({30.0, 200.0, 0x1p100});
    problem.inputs["bias[0]"] = bias;
    check(draw, problem, Type::f32, {true});
  });
}

TEST(Rnn, KeepsTheCellStateInF32AndRoundsH) {
  // With i, f and g at 1, c counts the steps. In bf16 it would stop at 256.
  constexpr int64_t steps = 1001;
  const GuardedTensor x({Type::bf16, {steps, 1, 1}}, {{steps, 1, 1}, 0.0});
  const GuardedTensor recurrent({Type::bf16, {4, 1, 1}}, {{4, 1, 1}, 0.0});
  const GuardedTensor bias({Type::f32, {4, 1}}, {{4, 1}, {50, 50, 50, 1}});
  const GuardedTensor y({Type::f32, {steps, 1, 1}});
  const GuardedTensor c({Type::f32, {1, 1, 1, 1}});
  const RnnWeights weights[] = {{.recurrent = recurrent.view(), .bias = bias.view()}};
  rnn({Rnn::lstm}, x.view(), weights, y, {.final_c = c.view()});
  EXPECT_NEAR(c.read().values[0], steps, 0.2);
  EXPECT_EQ(y.read().values.back(), reference::rounded(1 / (1 + std::exp(-1.0)), Type::bf16));
}

TEST(Rnn, GatesKeepTheirErrorBoundsAndLimits) {
  std::vector<double> values = {NAN, INFINITY, -INFINITY, 0, 3e38, -3e38};
  for (int i = -10000; i <= 10000; ++i) values.push_back(i * 0.01001);
  for (int i = 0; i < 20000; ++i) values.push_back(std::exp2(3 - i * (i < 15000 ? 0.0005 : 0.006)) * (i % 2 * 2 - 1));
  const Layout layout(Type::f32, {1, std::ssize(values), 1});
  const GuardedTensor x(layout, {layout.shape(), values});
  const GuardedTensor y(layout);
  const float zero = 0;
  const RnnWeights weights[] = {{.recurrent = ConstView(&zero, {1, 1, 1})}};
  values = x.read().values;
  for (const Activation::Kind kind : {Activation::tanh, Activation::sigmoid}) {
    rnn({.cell = Rnn::plain, .activation = {kind}}, x.view(), weights, y);
    const std::vector<double> found = y.read().values;
    EXPECT_TRUE(std::isnan(found[0]));
    for (std::size_t i = 1; i < values.size(); ++i) {
      const double wanted = reference::activation(values[i], {kind});
      const double units = kind == Activation::tanh ? 4 : 4 + std::min(std::abs(values[i]), 100.0);
      ASSERT_NEAR(found[i], wanted, wanted * wanted < 0x1p-254 ? 0x1p-127 : units * 0x1p-23 * std::abs(wanted))
          << "kind " << kind << " at " << values[i];
    }
  }
}

/// Holds each of `gradients` against a central difference of `forward`'s outputs, in a random direction.
void require_slopes(Draw& draw, const RnnProblem& problem, const NamedArrays& diff_outputs,
                    const NamedArrays& gradients, const std::function<NamedArrays(const RnnProblem&)>& forward,
                    double step, double tolerance) {
  const auto dot = [](const Array& a, const Array& b) {
    return std::inner_product(a.values.begin(), a.values.end(), b.values.begin(), 0.0);
  };
  for (const auto& [name, gradient] : gradients) {
    const Array direction = random_reals(gradient.shape, Type::f32, draw.seed());
    double slope = 0;
    for (const double change : {step, -step}) {
      RnnProblem moved = problem;
      std::vector<double>& values = moved.inputs.try_emplace(name, gradient.shape, 0.0).first->second.values;
      for (std::size_t i = 0; i < values.size(); ++i) values[i] += change * direction.values[i];
      const NamedArrays outputs = forward(moved);
      for (const auto& [output, weight] : diff_outputs) slope += dot(outputs.at(output), weight) / (2 * change);
    }
    require_close("the slope by " + name, {{}, dot(gradient, direction)}, {{}, slope},
                  tolerance * (1 + std::abs(slope)));
  }
}

TEST(Rnn, TheReferenceMatchesFiniteDifferences) {
  check_property(40, [](Draw& draw) {
    const RnnProblem problem = draw_problem(draw, draw_network(draw), {3, 2, 2, 3}, Type::f32);
    const NamedArrays diff_outputs = draw_diff_outputs(draw, problem, Type::f32);
    const reference::RnnResults results = reference::rnn(problem, diff_outputs);
    const auto forward = [](const RnnProblem& moved) { return reference::rnn(moved).outputs; };
    if (results.kink_distance > 1e-4)
      require_slopes(draw, problem, diff_outputs, results.gradients, forward, 1e-6, 1e-7);
  });
}

TEST(Rnn, GradientsMatchFiniteDifferences) {
  check_property(10, [](Draw& draw) {
    Rnn network = draw_network(draw);
    network.activation = {Activation::tanh};
    const RnnProblem problem = draw_problem(draw, network, {3, 2, 2, 3, 2}, Type::f32);
    const NamedArrays diff_outputs = draw_diff_outputs(draw, problem, Type::f32);
    const auto prepare = [&](const RnnProblem& moved) {
      SeededDraw layouts(0);
      RnnCall call(layouts, moved, Type::f32);
      for (const auto& [name, values] : diff_outputs) call.add_output(name, values.shape);
      return call;
    };
    RnnCall call = prepare(problem);
    for (const auto& [name, values] : diff_outputs) call.add_input("diff_" + name, values);
    for (const auto& [name, values] : problem.inputs) call.add_output("diff_" + name, values.shape);
    const NamedArrays results = call.run();
    NamedArrays gradients;
    for (const auto& [name, values] : problem.inputs) gradients[name] = results.at("diff_" + name);
    const auto forward = [&](const RnnProblem& moved) { return prepare(moved).run(); };
    require_slopes(draw, problem, diff_outputs, gradients, forward, 3e-3, 2e-3);
  });
}

/// Absent, one element, or one for each row of the matrices. Odd scales keep a projection from ending in a tie.
Array draw_scale(Draw& draw, const Dims& rows) {
  const int64_t form = draw.integer(0, 5);
  if (form == 5) return {{}, 1.0};
  Array scale = random_integers(form < 2 ? Dims{1} : rows, 20, 40, draw.seed());
  for (double& value : scale.values) value = 2 * value + 1;
  return scale;
}

void check_quantized(Draw& draw) {
  const Type type = draw.one_of({Type::u8, Type::i8});
  const float shift = (type == Type::u8 ? 128.0F : 0.0F) + draw.one_of({0.0F, -20.0F, 7.0F});
  const detail::RnnQuantization quantization = {draw.one_of({64.0F, 50.5F, 100.0F}), shift};
  const auto encode = [&](double real) { return reference::rounded(real * quantization.data_scale + shift, type); };
  const auto decode = [&](double stored) { return (stored - shift) / quantization.data_scale; };

  const RnnSizes sizes = draw.integer(0, 4) == 4 ? edge_sizes(draw) : small_sizes(draw);
  RnnProblem problem = draw_problem(draw, draw_network(draw), sizes, Type::f32);
  problem.stored = [&](double real) { return decode(encode(real)); };
  RnnCall call(draw, problem, type);
  call.packed = draw_packed(draw);

  const Dims recurrent = problem.inputs.at("recurrent[0]").shape;
  const NamedArrays scales = {{"weights_scale", draw_scale(draw, {recurrent[0], recurrent[1]})},
                              {"projection_scale", draw_scale(draw, {recurrent[2]})}};
  for (auto& [name, real] : problem.inputs) {
    Input& input = call.inputs.at(name);
    if (input.layout.type() == Type::f32) continue;
    const auto& [scale_name, scale] =
        *scales.find(name.starts_with("projection") ? "projection_scale" : "weights_scale");
    if (is_matrix(name) && !scale.shape.empty()) call.add_input(scale_name, scale);
    for (std::size_t i = 0; i < real.values.size(); ++i) {
      const double factor = scale.values[i / real.shape[real.shape.size() - 1] % scale.values.size()];
      const double stored = is_matrix(name) ? std::nearbyint(real.values[i] * factor) : encode(real.values[i]);
      input.values.values[i] = stored;
      real.values[i] = is_matrix(name) ? stored / factor : decode(stored);
    }
  }

  const NamedArrays expected = reference::rnn(problem).outputs;
  call.add_outputs(draw, expected);
  call.explaining([&] {
    for (auto& [name, found] : call.run(quantization)) {
      if (call.outputs.at(name).layout.type() == type)
        std::ranges::transform(found.values, found.values.begin(), decode);
      // A value near a tie may round the other way, and later steps then drift. Most must still be exact.
      const Array& wanted = expected.at(name);
      require_close(name, found, wanted, 3.01 / quantization.data_scale);
      const auto differs = [](double a, double b) { return std::abs(a - b) > 1e-4; };
      const int64_t inexact = std::inner_product(found.values.begin(), found.values.end(), wanted.values.begin(),
                                                 int64_t{0}, std::plus(), differs);
      if (inexact > std::ssize(found.values) / 4)
        throw std::runtime_error(detail::text(inexact, " of ", name, " differ"));
    }
  });
}

TEST(Rnn, QuantizedInferenceMatchesTheReference) { check_property(100, check_quantized); }

}  // namespace
}  // namespace tenon::test
