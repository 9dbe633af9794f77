#include "reference/adam.hpp"

#include <cmath>

namespace tenon::reference {

AdamState adam(const test::Array& gradient, std::int64_t step, AdamState state, const AdamOptions& options,
               bool decoupled) {
  for (std::size_t i = 0; i < gradient.values.size(); ++i) {
    double& weight = state.weights.values[i];
    double& mean = state.mean.values[i];
    double& mean_square = state.mean_square.values[i];
    const double g = options.gradient_scale * gradient.values[i] + (decoupled ? 0 : options.weight_decay * weight);
    if (decoupled) weight *= 1 - options.rate * options.weight_decay;
    mean = options.beta1 * mean + (1 - options.beta1) * g;
    mean_square = options.beta2 * mean_square + (1 - options.beta2) * g * g;
    double& square = state.max_mean_square.values.empty() ? mean_square : state.max_mean_square.values[i];
    square = std::max(square, mean_square);
    const double size = options.step_size.value_or(options.rate / (1 - std::pow(options.beta1, step)));
    weight -= size * mean /
              (std::sqrt(options.step_size ? square : square / (1 - std::pow(options.beta2, step))) + options.epsilon);
  }
  return state;
}

}  // namespace tenon::reference
