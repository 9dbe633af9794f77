#include "cpu/rnn/rnn.hpp"

#include <memory>

#include "core/call.hpp"
#include "ops/rnn_checks.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon {
namespace {

constexpr const char* forward_name = "rnn";
constexpr const char* data_name = "rnn_backward_data";
constexpr const char* weights_name = "rnn_backward_weights";

/// Calls `compute` with the call made on `tensors` and on all `parameters`, which are outputs if they are writable.
template <class AnyView, class Compute>
void run(const char* who, const CheckedRnn& problem, const Context& context, const std::optional<ConstView>& lengths,
         std::initializer_list<Argument> tensors, std::span<const RnnParameters<AnyView>> parameters, Compute compute) {
  constexpr bool are_outputs = std::is_same_v<AnyView, View>;
  detail::Scratch scratch;
  auto* const first = scratch.take<Argument>(std::ssize(tensors) + 1 +
                                             std::ssize(parameters) * std::ssize(rnn_parameter_kinds<AnyView>));
  Argument* next = std::uninitialized_copy(tensors.begin(), tensors.end(), first);
  std::construct_at(next++, "lengths", lengths, Argument::input);
  for (const RnnParameters<AnyView>& layer : parameters) {
    for (const auto& kind : rnn_parameter_kinds<AnyView>) {
      std::construct_at(next++, are_outputs ? kind.diff_name : kind.name, layer.*kind.member,
                        are_outputs ? Argument::output : Argument::input);
    }
  }
  const Call call(who, context, std::span(first, next));
  call.require_cpu("recurrent networks");
  problem.check_length_values(lengths);
  if (call.profiled()) call.count_product(problem.rows, problem.matrix_elements());
  compute();
}

}  // namespace

void detail::check_rnn(const Rnn& network, const Layout& x, std::span<const RnnWeights> weights, const Layout& y,
                       const RnnOptions& options, const RnnQuantization& quantization) {
  CheckedRnn(forward_name, network, x.shape(), weights).check_forward(x, y, options, quantization);
}

void detail::check_rnn_backward_data(const Rnn& network, const Layout& dy, std::span<const RnnWeights> weights,
                                     const Layout& dx, const RnnBackwardDataOptions& options) {
  CheckedRnn(data_name, network, dx.shape(), weights).check_backward_data(dy, dx, options);
}

void detail::check_rnn_backward_weights(const Rnn& network, const Layout& x, std::span<const RnnWeights> weights,
                                        std::span<const RnnDiffWeights> diff_weights,
                                        const RnnBackwardWeightsOptions& options) {
  CheckedRnn(weights_name, network, x.shape(), weights).check_backward_weights(x, diff_weights, options);
}

Dims rnn_shape(const Rnn& network, const Dims& x, std::span<const RnnWeights> weights) {
  return CheckedRnn(forward_name, network, x, weights).output_shape();
}

std::int64_t rnn_workspace_size(const Rnn& network, const Dims& x, std::span<const RnnWeights> weights) {
  return CheckedRnn(forward_name, network, x, weights).workspace_size();
}

void detail::rnn(const Rnn& network, ConstView x, std::span<const RnnWeights> weights, View y,
                 const RnnOptions& options, RnnPacked packed, const RnnQuantization& quantization) {
  const CheckedRnn problem(forward_name, network, x.shape(), weights);
  problem.check_forward(x, y, options, quantization);
  run(forward_name, problem, options.context, options.lengths,
      {{"x", x, Argument::input},
       {"y", y, Argument::output},
       {"options.attention", options.attention, Argument::input},
       {"options.initial_h", options.initial_h, Argument::input_in_place},
       {"options.initial_c", options.initial_c, Argument::input_in_place},
       {"options.final_h", options.final_h, Argument::output},
       {"options.final_c", options.final_c, Argument::output},
       {"options.workspace", options.workspace, Argument::output},
       {"quantization.weights_scale", quantization.weights_scale, Argument::input},
       {"quantization.projection_scale", quantization.projection_scale, Argument::input}},
      weights, [&] { cpu::rnn(problem, x, y, options, packed, quantization); });
}

void rnn(const Rnn& network, ConstView x, std::span<const RnnWeights> weights, View y, const RnnOptions& options) {
  detail::require_support(x.type() != Type::u8 && x.type() != Type::i8, forward_name, "x is ", x.type(),
                          "; it must be f32, bf16 or f16");
  detail::rnn(network, x, weights, y, options, {}, {});
}

void detail::rnn_backward_data(const Rnn& network, ConstView dy, std::span<const RnnWeights> weights, View workspace,
                               View dx, const RnnBackwardDataOptions& options, RnnPacked packed) {
  const CheckedRnn problem(data_name, network, dx.shape(), weights);
  problem.check_backward_data(dy, dx, options);
  problem.check_workspace(workspace);
  run(data_name, problem, options.context, options.lengths,
      {{"dy", dy, Argument::input},
       {"dx", dx, Argument::output},
       {"workspace", workspace, Argument::output},
       {"options.attention", options.attention, Argument::input},
       {"options.diff_final_h", options.diff_final_h, Argument::input_in_place},
       {"options.diff_final_c", options.diff_final_c, Argument::input_in_place},
       {"options.diff_initial_h", options.diff_initial_h, Argument::output},
       {"options.diff_initial_c", options.diff_initial_c, Argument::output},
       {"options.diff_attention", options.diff_attention, Argument::output}},
      weights, [&] { cpu::rnn_backward_data(problem, dy, workspace, dx, options, packed); });
}

void rnn_backward_data(const Rnn& network, ConstView dy, std::span<const RnnWeights> weights, View workspace, View dx,
                       const RnnBackwardDataOptions& options) {
  detail::rnn_backward_data(network, dy, weights, workspace, dx, options, {});
}

void rnn_backward_weights(const Rnn& network, ConstView x, std::span<const RnnWeights> weights, ConstView workspace,
                          std::span<const RnnDiffWeights> diff_weights, const RnnBackwardWeightsOptions& options) {
  const CheckedRnn problem(weights_name, network, x.shape(), weights);
  problem.check_backward_weights(x, diff_weights, options);
  problem.check_workspace(workspace);
  run(weights_name, problem, options.context, options.lengths,
      {{"x", x, Argument::input}, {"workspace", workspace, Argument::input}}, diff_weights,
      [&] { cpu::rnn_backward_weights(problem, x, workspace, diff_weights, options); });
}

}  // namespace tenon
