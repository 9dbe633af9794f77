#include "reference/adam.hpp"

#include <cmath>

namespace tenon::reference {

AdamState adam(const test::Array& gradient, std::int64_t step, AdamState state, const AdamOptions& options,
               bool decoupled) {
  for (std::size_t i = 0; i < gradient.values.size(); ++i) {
    double& weight = state.weights.values[i];
    double& mean = state.mean.values[i];
    double& mean_square = state.mean_square.values[i];
    const double g = gradient.values[i] + (decoupled ? 0 : options.weight_decay * weight);
    if (decoupled) weight *= 1 - options.rate * options.weight_decay;
    mean = options.beta1 * mean + (1 - options.beta1) * g;
    mean_square = options.beta2 * mean_square + (1 - options.beta2) * g * g;
    weight -= options.rate * mean / (1 - std::pow(options.beta1, step)) /
              (std::sqrt(mean_square / (1 - std::pow(options.beta2, step))) + options.epsilon);
  }
  return state;
}

}  // namespace tenon::reference
