#include "tenon/adam.hpp"

#include <cmath>

#include "core/call.hpp"
#include "cpu/adam.hpp"
#include "ops/float_checks.hpp"
#include "tenon/detail/adam.hpp"

namespace tenon {
namespace {

using detail::require;

void check_options(const char* who, int64_t step, const AdamOptions& options) {
  const auto check_amount = [&](const char* name, double value) {
    require(value >= 0 && std::isfinite(value), who, name, " is ", value, "; it must be finite and not negative");
  };
  const auto check_beta = [&](const char* name, double value) {
    require(0 <= value && value < 1, who, name, " is ", value, "; it must be at least 0 and less than 1");
  };
  require(step >= 1, who, "step is ", step, "; steps count from 1");
  check_amount("rate", options.rate);
  check_beta("beta1", options.beta1);
  check_beta("beta2", options.beta2);
  check_amount("epsilon", options.epsilon);
  check_amount("weight_decay", options.weight_decay);
  require(std::isfinite(options.gradient_scale), who, "gradient_scale is ", options.gradient_scale,
          "; it must be finite");
  require(std::isfinite(options.step_size.value_or(0)), who, "step_size must be finite");
}

// Both bias corrections move into the rate and epsilon, which leaves each element one root and one division.
cpu::AdamStep coefficients_of(bool decoupled, int64_t step, const AdamOptions& options) {
  const double mean_share = 1 - std::pow(options.beta1, step);
  const double root_share = options.step_size ? 1 : std::sqrt(1 - std::pow(options.beta2, step));
  return {
      .gradient_scale = static_cast<float>(options.gradient_scale),
      .penalty = static_cast<float>(decoupled ? 0 : options.weight_decay),
      .shrinkage = static_cast<float>(decoupled ? options.rate * options.weight_decay : 0),
      .mean = {static_cast<float>(options.beta1), static_cast<float>(1 - options.beta1)},
      .mean_square = {static_cast<float>(options.beta2), static_cast<float>(1 - options.beta2)},
      .rate = static_cast<float>(options.step_size.value_or(options.rate * root_share / mean_share)),
      .epsilon = static_cast<float>(options.epsilon * root_share),
  };
}

void take_step(const char* who, bool decoupled, const ConstView& gradient, int64_t step, const View& weights,
               const View& mean, const View& mean_square, const AdamOptions& options) {
  detail::check_adam(who, gradient, step, weights, mean, mean_square, options);
  const Call call(who, options.context,
                  {{"gradient", gradient, Argument::input},
                   {"weights", weights, Argument::output},
                   {"mean", mean, Argument::output},
                   {"mean_square", mean_square, Argument::output},
                   {"max_mean_square", options.max_mean_square, Argument::output}});
  call.require_cpu("Adam");
  cpu::adam(gradient, coefficients_of(decoupled, step, options), weights, mean, mean_square,
            or_null(options.max_mean_square), options.context);
}

}  // namespace

void detail::check_adam(const char* who, const Layout& gradient, int64_t step, const Layout& weights,
                        const Layout& mean, const Layout& mean_square, const AdamOptions& options) {
  require_float(who, "weights", weights);
  require_float_like(who, "gradient", gradient, "weights", weights);
  require_float_like(who, "mean", mean, "weights", weights);
  require_float_like(who, "mean_square", mean_square, "weights", weights);
  if (options.max_mean_square) require_float_like(who, "max_mean_square", *options.max_mean_square, "weights", weights);
  check_options(who, step, options);
}

void adam(ConstView gradient, int64_t step, View weights, View mean, View mean_square, const AdamOptions& options) {
  take_step("adam", false, gradient, step, weights, mean, mean_square, options);
}

void adamw(ConstView gradient, int64_t step, View weights, View mean, View mean_square, const AdamOptions& options) {
  take_step("adamw", true, gradient, step, weights, mean, mean_square, options);
}

}  // namespace tenon
