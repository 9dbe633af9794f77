#pragma once

// Random recurrent networks with their data.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "reference/convert.hpp"
#include "reference/rnn.hpp"
#include "support/draw.hpp"

namespace tenon::test {

using reference::NamedArrays;
using reference::parameter_name;
using reference::RnnProblem;

struct RnnSizes {
  int64_t steps;
  int64_t batch;
  int64_t inputs;
  int64_t hidden;
  int most_layers = 3;
  /// The width of the initial h, if it is not that of the others.
  std::optional<int64_t> state = {};
};

inline bool is_matrix(const std::string& name) {
  return name.starts_with("input[") || name.starts_with("recurrent[") || name.starts_with("projection[");
}

inline int64_t gates_of(Rnn::Cell cell) { return cell == Rnn::plain ? 1 : cell == Rnn::lstm ? 4 : 3; }

inline Rnn draw_network(Draw& draw) {
  Rnn network = {draw.one_of({Rnn::plain, Rnn::lstm, Rnn::lstm, Rnn::gru, Rnn::gru_linear_before_reset}),
                 draw.one_of({Rnn::forward, Rnn::reverse, Rnn::both_concat, Rnn::both_sum}), draw.flag()};
  if (network.cell == Rnn::plain) {
    network.activation = draw.one_of<Activation>({{Activation::tanh},
                                                  {Activation::sigmoid},
                                                  {Activation::relu},
                                                  {Activation::relu, 0.25F},
                                                  {Activation::relu, -0.5F}});
  }
  for (int64_t gate = 0, gates = gates_of(network.cell); gate < gates; ++gate)
    std::swap(network.gate_positions[gate], network.gate_positions[draw.integer(gate, gates - 1)]);
  return network;
}

/// Any network of these sizes. Its values are exact in `type`, and scaled so that gates seldom saturate.
inline RnnProblem draw_problem(Draw& draw, const Rnn& network, const RnnSizes& sizes, Type type) {
  RnnProblem problem = {network, static_cast<int>(draw.integer(1, sizes.most_layers))};
  SeededDraw details(draw.seed());
  const auto add = [&](const std::string& name, const Dims& shape) {
    Array array = random_reals(shape, Type::f64, details.seed());
    const double scale = is_matrix(name) ? 1.5 / std::sqrt(static_cast<double>(shape[shape.size() - 1])) : 1;
    for (double& value : array.values) value = reference::rounded(value * scale, type);
    problem.inputs[name] = std::move(array);
  };

  enum Form { whole, padded, packed };
  const Form form = sizes.state ? whole : draw.one_of({whole, whole, padded, packed});
  for (int64_t sample = 0; sample < sizes.batch; ++sample)
    problem.lengths.push_back(form == whole ? sizes.steps : details.integer(0, sizes.steps));
  if (form == packed) std::ranges::sort(problem.lengths, std::greater());
  const int64_t rows = std::reduce(problem.lengths.begin(), problem.lengths.end());
  const auto sequence = [&](int64_t width) {
    return form == packed ? Dims{rows, width} : Dims{sizes.steps, sizes.batch, width};
  };

  const bool lstm = network.cell == Rnn::lstm;
  const bool peephole = lstm && draw.flag();
  const bool projection = lstm && draw.flag();
  const int64_t gates = gates_of(network.cell);
  const int64_t hidden = sizes.hidden;
  const int64_t outputs = projection ? draw.integer(1, hidden + 2) : hidden;
  int64_t inputs = draw.integer(0, 4) == 4 ? hidden : sizes.inputs;
  add("x", sequence(inputs));
  if (gates == 3 && draw.flag()) add("attention", sequence(1));
  if (draw.flag()) add("initial_h", {problem.layers, problem.directions(), sizes.batch, sizes.state.value_or(outputs)});
  if (lstm && draw.flag()) add("initial_c", {problem.layers, problem.directions(), sizes.batch, hidden});

  for (int place = 0; place < problem.layers * problem.directions(); ++place) {
    if (place == problem.directions())
      inputs = network.direction == Rnn::both_concat && !network.separate_stacks ? 2 * outputs : outputs;
    if (inputs != hidden || draw.integer(0, 2) < 2) add(parameter_name("input", place), {gates, hidden, inputs});
    add(parameter_name("recurrent", place), {gates, hidden, sizes.state.value_or(outputs)});
    if (draw.flag()) add(parameter_name("bias", place), {gates, hidden});
    if (draw.flag()) {
      const bool of_n_alone = network.cell == Rnn::gru_linear_before_reset && draw.flag();
      add(parameter_name("recurrent_bias", place), of_n_alone ? Dims{hidden} : Dims{gates, hidden});
    }
    if (peephole) add(parameter_name("peephole", place), {3, hidden});
    if (projection) add(parameter_name("projection", place), {outputs, hidden});
  }
  return problem;
}

/// Gradients for `y`, and for some of the other outputs.
inline NamedArrays draw_diff_outputs(Draw& draw, const RnnProblem& problem, Type type) {
  RnnProblem empty = problem;  // Only the shapes are wanted.
  std::ranges::fill(empty.lengths, 0);
  NamedArrays gradients;
  for (const auto& [name, output] : reference::rnn(empty).outputs) {
    if (name == "y" || draw.flag()) gradients[name] = random_reals(output.shape, type, draw.seed());
  }
  return gradients;
}

}  // namespace tenon::test
