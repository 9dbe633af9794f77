// The equations are written once, on vectors that record how they were made. The chain rule gives the backward pass.

#include "reference/rnn.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "reference/epilogue.hpp"

namespace tenon::reference {
namespace {

using test::int64_t;

/// Some values, and the loss' gradient by each.
struct Vector {
  Vector part(int64_t index, int64_t width) const { return {values + index * width, slopes + index * width, width}; }

  double* values = nullptr;
  double* slopes = nullptr;
  int64_t size = 0;
};

class Tape {
 public:
  Vector zeros(int64_t size) {
    double* const memory = memory_.emplace_back(2 * size).data();
    return {memory, memory + size, size};
  }

  /// to += from
  void add_to(Vector to, Vector from) {
    for (int64_t i = 0; i < to.size; ++i) to.values[i] += from.values[i];
    record([=] {
      for (int64_t i = 0; i < to.size; ++i) from.slopes[i] += to.slopes[i];
    });
  }

  /// An absent term is empty.
  Vector sum(std::initializer_list<Vector> terms) {
    const Vector total = zeros(terms.begin()->size);
    for (const Vector& term : terms) {
      if (term.size > 0) add_to(total, term);
    }
    return total;
  }

  /// Element by element. `a` may be a single one, or absent, as the result then is.
  Vector product(Vector a, Vector b) {
    if (a.size == 0) return {};
    const Vector c = zeros(b.size);
    for (int64_t i = 0; i < b.size; ++i) c.values[i] = a.values[i % a.size] * b.values[i];
    record([=] {
      for (int64_t i = 0; i < b.size; ++i) {
        a.slopes[i % a.size] += c.slopes[i] * b.values[i];
        b.slopes[i] += c.slopes[i] * a.values[i % a.size];
      }
    });
    return c;
  }

  /// `matrix` is row-major, with a column for each of `x`.
  Vector matrix_product(int64_t rows, Vector matrix, Vector x) {
    const Vector y = zeros(rows);
    for (int64_t row = 0; row < y.size; ++row) {
      for (int64_t i = 0; i < x.size; ++i) y.values[row] += matrix.values[row * x.size + i] * x.values[i];
    }
    record([=] {
      for (int64_t row = 0; row < y.size; ++row) {
        for (int64_t i = 0; i < x.size; ++i) {
          matrix.slopes[row * x.size + i] += y.slopes[row] * x.values[i];
          x.slopes[i] += y.slopes[row] * matrix.values[row * x.size + i];
        }
      }
    });
    return y;
  }

  Vector apply(const Activation& function, Vector x) {
    const Vector y = zeros(x.size);
    for (int64_t i = 0; i < x.size; ++i) y.values[i] = activation(x.values[i], function);
    record([=] {
      for (int64_t i = 0; i < x.size; ++i) x.slopes[i] += y.slopes[i] * activation_slope(x.values[i], function);
    });
    return y;
  }

  void run_backward() {
    for (; !steps_.empty(); steps_.pop_back()) steps_.back()();
  }

 private:
  void record(std::function<void()> step) { steps_.push_back(std::move(step)); }

  std::deque<std::vector<double>> memory_;
  std::vector<std::function<void()>> steps_;
};

constexpr Activation sigmoid = {Activation::sigmoid};
constexpr Activation hyperbolic = {Activation::tanh};
constexpr Activation one_minus = {Activation::linear, -1, 1};

class Network {
 public:
  explicit Network(const RnnProblem& problem)
      : problem_(problem),
        network_(problem.network),
        hidden_(problem.inputs.at("recurrent[0]").shape[1]),
        state_(problem.inputs.at("recurrent[0]").shape[2]),
        outputs_(problem.inputs.contains("projection[0]") ? problem.inputs.at("projection[0]").shape[0] : hidden_),
        values_(problem.inputs) {
    const auto add_state = [&](const char* name, int64_t width) {
      values_.try_emplace(name, Dims{problem.layers, problem.directions(), std::ssize(problem.lengths), width}, 0.0);
    };
    add_state("initial_h", state_);
    add_state("final_h", outputs_);
    if (network_.cell == Rnn::lstm) add_state("initial_c", hidden_);
    if (network_.cell == Rnn::lstm) add_state("final_c", hidden_);
    Dims y = values_.at("x").shape;
    inputs_ = std::exchange(y[y.size() - 1], network_.direction == Rnn::both_concat ? 2 * outputs_ : outputs_);
    values_.try_emplace("y", y, 0.0);
    for (const auto& [name, array] : values_) slopes_.try_emplace(name, array.shape, 0.0);
  }

  RnnResults run(const NamedArrays& diff_outputs) {
    for (int64_t sample = 0; sample < std::ssize(problem_.lengths); ++sample) run_layers(sample);
    for (const auto& [name, array] : diff_outputs) std::ranges::copy(array.values, slopes_.at(name).values.begin());
    if (!diff_outputs.empty()) tape_.run_backward();
    NamedArrays outputs;
    for (const char* name : {"y", "final_h", "final_c"}) {
      if (slopes_.erase(name) > 0) outputs[name] = values_.at(name);
    }
    return {outputs, slopes_, kink_distance_};
  }

 private:
  using Sequence = std::vector<Vector>;
  struct State {
    Vector h;
    Vector c;
  };

  /// The tensor's `index`th run of `width` elements, or nothing if it is absent.
  Vector slice(const std::string& name, int64_t index, int64_t width) {
    if (!values_.contains(name)) return {};
    return Vector{values_.at(name).values.data(), slopes_.at(name).values.data()}.part(index, width);
  }

  /// The place of a step of a sample among the rows of a sequence.
  int64_t row(int64_t step, int64_t sample) const {
    const bool packed = values_.at("x").shape.size() == 2;
    int64_t before = 0;
    for (const int64_t length : problem_.lengths) before += packed ? std::min(length, step) : step;
    return before + sample;
  }

  Vector stored(Vector x) {
    const Vector y = tape_.sum({x});
    std::transform(y.values, y.values + y.size, y.values, problem_.stored);
    return y;
  }

  State advance(int64_t place, Vector x, Vector attention, State state) {
    const auto parameter = [&](const char* field, int64_t index, int64_t width) {
      return slice(parameter_name(field, place), index, width);
    };
    const auto from_input = [&](int gate) {
      const int position = network_.gate_positions[gate];
      const Vector matrix = parameter("input", position, hidden_ * x.size);
      const bool multiplies = values_.contains(parameter_name("input", place));
      return tape_.sum(
          {multiplies ? tape_.matrix_product(hidden_, matrix, x) : x, parameter("bias", position, hidden_)});
    };
    const auto from_state = [&](int gate, Vector h) {
      const int position = network_.gate_positions[gate];
      const auto bias = values_.find(parameter_name("recurrent_bias", place));
      const bool of_n_alone = bias != values_.end() && bias->second.shape.size() == 1;
      return tape_.sum(
          {tape_.matrix_product(hidden_, parameter("recurrent", position, hidden_ * state_), h),
           of_n_alone && gate != 2 ? Vector{} : parameter("recurrent_bias", of_n_alone ? 0 : position, hidden_)});
    };
    const auto total = [&](int gate, Vector more = {}) {
      return tape_.sum({from_input(gate), from_state(gate, state.h), more});
    };

    if (network_.cell == Rnn::plain) {
      const Vector argument = total(0);
      for (int64_t i = 0; network_.activation.kind == Activation::relu && i < hidden_; ++i)
        kink_distance_ = std::min(kink_distance_, std::abs(argument.values[i]));
      return {stored(tape_.apply(network_.activation, argument)), {}};
    }
    if (network_.cell == Rnn::lstm) {
      const auto peep = [&](int index, Vector c) { return tape_.product(parameter("peephole", index, hidden_), c); };
      const Vector i = tape_.apply(sigmoid, total(0, peep(0, state.c)));
      const Vector f = tape_.apply(sigmoid, total(1, peep(1, state.c)));
      const Vector g = tape_.apply(hyperbolic, total(2));
      const Vector c = tape_.sum({tape_.product(f, state.c), tape_.product(i, g)});
      const Vector o = tape_.apply(sigmoid, total(3, peep(2, c)));
      const Vector h = stored(tape_.product(o, tape_.apply(hyperbolic, c)));
      const Vector projection = parameter("projection", 0, outputs_ * hidden_);
      return {projection.size > 0 ? stored(tape_.matrix_product(outputs_, projection, h)) : h, c};
    }
    Vector u = tape_.apply(sigmoid, total(0));
    if (attention.size > 0) u = tape_.product(tape_.apply(one_minus, attention), u);
    const Vector r = tape_.apply(sigmoid, total(1));
    const Vector reset = network_.cell == Rnn::gru ? from_state(2, stored(tape_.product(r, state.h)))
                                                   : tape_.product(r, from_state(2, state.h));
    const Vector n = tape_.apply(hyperbolic, tape_.sum({from_input(2), reset}));
    return {stored(tape_.sum({tape_.product(u, state.h), tape_.product(tape_.apply(one_minus, u), n)})), {}};
  }

  /// One sample through the weights at `place`.
  Sequence run_steps(int64_t place, bool reversed, int64_t sample, const Sequence& x) {
    const int64_t slot = place * std::ssize(problem_.lengths) + sample;
    State state = {stored(slice("initial_h", slot, state_)), slice("initial_c", slot, hidden_)};
    Sequence y(x.size());
    for (int64_t done = 0; done < std::ssize(x); ++done) {
      const int64_t step = reversed ? std::ssize(x) - 1 - done : done;
      state = advance(place, x[step], slice("attention", row(step, sample), 1), state);
      y[step] = state.h;
    }
    tape_.add_to(slice("final_h", slot, outputs_), state.h);
    tape_.add_to(slice("final_c", slot, hidden_), state.c);
    return y;
  }

  Vector joined(Vector forward, Vector reverse) {
    if (network_.direction == Rnn::both_sum) return stored(tape_.sum({forward, reverse}));
    const Vector both = tape_.zeros(2 * outputs_);
    tape_.add_to(both.part(0, outputs_), forward);
    tape_.add_to(both.part(1, outputs_), reverse);
    return both;
  }

  void run_layers(int64_t sample) {
    const int64_t length = problem_.lengths[sample];
    Sequence first;
    for (int64_t step = 0; step < length; ++step) first.push_back(slice("x", row(step, sample), inputs_));
    Sequence second = first;
    for (int64_t layer = 0; layer < problem_.layers; ++layer) {
      first = run_steps(layer * problem_.directions(), network_.direction == Rnn::reverse, sample, first);
      if (problem_.directions() == 1) continue;
      second = run_steps(2 * layer + 1, true, sample, second);
      if (network_.separate_stacks && layer + 1 < problem_.layers) continue;
      for (int64_t step = 0; step < length; ++step) first[step] = second[step] = joined(first[step], second[step]);
    }
    for (int64_t step = 0; step < length; ++step)
      tape_.add_to(slice("y", row(step, sample), first[step].size), first[step]);
  }

  const RnnProblem& problem_;
  const Rnn& network_;
  int64_t hidden_;
  int64_t state_;
  int64_t outputs_;
  int64_t inputs_;
  NamedArrays values_;
  NamedArrays slopes_;
  Tape tape_;
  double kink_distance_ = INFINITY;
};

}  // namespace

RnnResults rnn(const RnnProblem& problem, const NamedArrays& diff_outputs) {
  return Network(problem).run(diff_outputs);
}

}  // namespace tenon::reference
