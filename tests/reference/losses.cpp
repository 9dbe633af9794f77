#include "reference/losses.hpp"

#include <cmath>

namespace tenon::reference {

using test::Array;
using test::int64_t;

namespace {

/// The states of a path: each label, with a blank on both sides.
struct Trellis {
  std::vector<int64_t> classes;

  int64_t size() const { return std::ssize(classes); }
  bool leads(int64_t from, int64_t to) const {
    return from >= 0 && to < size() && (to - from < 2 || classes[from] != classes[to]);
  }
};

/// Gives the probability of all paths, and adds to `slopes` its derivative by each of the `probabilities`.
double sum_paths(const Trellis& trellis, const Array& probabilities, int64_t n, int64_t steps, Array& slopes) {
  const int64_t states = trellis.size();
  if (steps == 0) return states == 1 ? 1 : 0;
  const auto emitted = [&](int64_t t, int64_t s) { return probabilities[{t, n, trellis.classes[s]}]; };
  Array before({steps, states}, 0.0);
  Array after({steps, states}, 0.0);
  for (int64_t s = 0; s < std::min<int64_t>(states, 2); ++s) before[{0, s}] = after[{steps - 1, states - 1 - s}] = 1;
  for (int64_t t = 1, back = steps - 2; t < steps; ++t, --back) {
    test::for_each_index({states, 3}, [&](const Dims& move) {
      const int64_t s = move[0], from = s - move[1], to = s + move[1];
      if (trellis.leads(from, s)) before[{t, s}] += before[{t - 1, from}] * emitted(t - 1, from);
      if (trellis.leads(s, to)) after[{back, s}] += after[{back + 1, to}] * emitted(back + 1, to);
    });
  }
  double total = 0;
  test::for_each_index(before.shape, [&](const Dims& i) {
    slopes[{i[0], n, trellis.classes[i[1]]}] += before[i] * after[i];
    if (i[0] == 0) total += before[i] * after[i] * emitted(0, i[1]);
  });
  return total;
}

}  // namespace

Loss soft_margin_loss(const Array& x, const Array& target, const Array& dloss, double scale) {
  Loss result = {x, x};
  test::for_each_index(x.shape, [&](const Dims& i) {
    result.loss[i] = scale * std::log1p(std::exp(-x[i] * target[i]));
    result.dx[i] = -scale * dloss[i] * target[i] / (1 + std::exp(x[i] * target[i]));
  });
  return result;
}

Loss multi_margin_loss(const Array& x, const Array& labels, const Array& weights, const Array& dloss,
                       const MultiMarginLossOptions& options) {
  Loss result = {{labels.shape, 0.0}, {x.shape, 0.0}};
  test::for_each_index(x.shape, [&](const Dims& i) {
    const Dims example = {i[0]};
    const Dims label = {i[0], static_cast<int64_t>(labels[example])};
    if (label[1] < 0 || label[1] >= x.shape[1]) {
      result.loss[example] = result.dx[i] = NAN;
      return;
    }
    const double violation = options.margin - x[label] + x[i];
    if (i == label || violation <= 0) return;
    const double weight = weights[{label[1]}] / static_cast<double>(x.shape[1]);
    result.loss[example] += weight * std::pow(violation, options.power);
    result.dx[i] = dloss[example] * weight * options.power * std::pow(violation, options.power - 1);
    result.dx[label] -= result.dx[i];
  });
  return result;
}

Loss ctc_loss(const Array& x, const Array& labels, const Array& label_lengths, const Array& input_lengths,
              const CtcLossOptions& options) {
  Array probabilities = x;
  Array sums({x.shape[0], x.shape[1], 1}, 0.0);
  test::for_each_index(x.shape, [&](const Dims& i) { sums[i] += probabilities[i] = std::exp(x[i]); });
  const bool softmax = options.scores == CtcScores::logits;
  if (softmax) test::for_each_index(x.shape, [&](const Dims& i) { probabilities[i] /= sums[i]; });

  Loss result = {label_lengths, {x.shape, 0.0}};
  Array totals = label_lengths;
  for (int64_t n = 0; n < x.shape[1]; ++n) {
    Trellis trellis = {{options.blank}};
    for (int64_t j = 0; j < static_cast<int64_t>(label_lengths[{n}]); ++j) {
      trellis.classes.insert(trellis.classes.end(), {static_cast<int64_t>(labels[{n, j}]), options.blank});
    }
    totals[{n}] = sum_paths(trellis, probabilities, n, static_cast<int64_t>(input_lengths[{n}]), result.dx);
    result.loss[{n}] = -std::log(totals[{n}]);
  }
  test::for_each_index(x.shape, [&](const Dims& i) {
    double& dx = result.dx[i];
    dx /= -totals[{i[1]}];
    if (options.scores != CtcScores::logged_probabilities) dx *= probabilities[i];
    if (softmax) dx += probabilities[i];
    if (totals[{i[1]}] == 0 || static_cast<double>(i[0]) >= input_lengths[{i[1]}]) dx = 0;
  });
  return result;
}

}  // namespace tenon::reference
