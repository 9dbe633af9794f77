// A chain runs in stages. Each is one call of the engine: a convolution or a copy with the pointwise operators that
// follow as its epilogue, or a batch norm with its activation. Between two stages lies a tensor of the input's type.

#include "fusion.hpp"

#include "alike.hpp"
#include "batch_norm.hpp"
#include "staging.hpp"
#include "tenon/activation.hpp"
#include "tenon/copy.hpp"

namespace tenon::miopen {
namespace {

using Plan = miopenFusionPlanDescriptor;
using Kind = FusedOperator::Kind;

// No operator takes more than three steps.
constexpr std::size_t most_stage_operators = max_epilogue_steps / 3;

bool is_pointwise(Kind kind) { return kind == Kind::bias || kind == Kind::activation || kind == Kind::norm_inference; }

bool is_norm(Kind kind) {
  return kind == Kind::norm_inference || kind == Kind::norm_training || kind == Kind::norm_backward;
}

/// The place after the last operator of the stage that starts at `first`.
std::size_t stage_end(const Plan& plan, std::size_t first) {
  const Kind head = plan.operators[first].kind;
  const auto joins = [&](std::size_t place) {
    const Kind next = plan.operators[place].kind;
    if (is_norm(head))
      return place == first + 1 && next == (head == Kind::norm_backward ? Kind::activation_backward : Kind::activation);
    return head != Kind::activation_backward && is_pointwise(next) && place < first + most_stage_operators;
  };
  std::size_t end = first + 1;
  while (end < plan.operators.size() && joins(end)) ++end;
  return end;
}

/// Calls `visit` with the data-free convolution of an operator.
template <class Visit>
auto with_convolution(const FusedOperator& op, const Layout& input, Visit visit) {
  const ConstView x(nullptr, input);
  const ConstView w(nullptr, *op.parameters);
  const ConstView y(nullptr, Layout(input.type(), op.output));
  return visit(Convolution(op.convolver, Convolution::Direction::forward, x, w, y));
}

void check_arguments(const FusedOperator& op, const FusedArguments& given) {
  const auto need = [&](bool needed, const void* pointer, const char* name) {
    require(!needed || pointer != nullptr, name, "it is null for operator ", op.place);
  };
  const bool backward = op.kind == Kind::norm_backward;
  need(op.kind == Kind::convolution, given.weights, "w");
  need(is_norm(op.kind), given.weights, "bnScale");
  need(op.kind == Kind::bias || (is_norm(op.kind) && !backward), given.bias, "the bias");
  need(backward || op.kind == Kind::norm_inference, given.mean, "the mean");
  need(backward || op.kind == Kind::norm_inference, given.variance, "the variance");
  need(backward, given.saved, "x");
  need(backward, given.diff_scale, "resultBnScaleDiff");
  need(backward, given.diff_bias, "resultBnBiasDiff");
  require(given.epsilon >= 0, "epsilon", "it is ", given.epsilon, " for operator ", op.place);
}

class Stages {
 public:
  Stages(const Plan& plan, std::span<const FusedArguments> arguments, Device device, const Context& context)
      : plan_(plan), arguments_(arguments), device_(device), staging_(device, context) {}

  void check() const {
    for (const FusedOperator& op : plan_.operators) {
      require(op.place < arguments_.size() && arguments_[op.place].kind == op.kind, "args", "those of operator ",
              op.place, " have not been set");
      check_arguments(op, arguments_[op.place]);
      if (op.kind != Kind::activation_backward) continue;
      const bool follows_norm = op.place > 0 && plan_.operators[op.place - 1].kind == Kind::norm_backward;
      require((follows_norm ? arguments_[op.place - 1].bias : arguments_[op.place].saved) != nullptr,
              follows_norm ? "bnBias" : "y", "it is null, but the activation's gradient needs it");
      const miopenActivationDescriptor function = activation_at(op.place);
      require(follows_norm || output_tells_slope(function), "activAlpha", "it is ", function.alpha, " for operator ",
              op.place, ", so y does not tell the slope");
    }
  }

  void run(ConstView x, const View& y) {
    for (std::size_t first = 0, end = 0; first < plan_.operators.size(); first = end) {
      end = stage_end(plan_, first);
      const Dims& shape = plan_.operators[first].output;
      const View result =
          end == plan_.operators.size() ? y : staging_.temporary(packed(x.type(), shape, memory_order(x)));
      const Kind head = plan_.operators[first].kind;
      if (head == Kind::activation_backward) {
        differentiate(first, x, result);
      } else if (is_norm(head)) {
        normalize(first, end, x, result);
      } else {
        run_with_epilogue(first, end, x, result);
      }
      x = result;
    }
  }

 private:
  View view(const void* data, const Layout& layout) const { return {const_cast<void*>(data), layout, device_}; }

  miopenActivationDescriptor activation_at(std::size_t place) const {
    const auto [mode, alpha, beta, gamma] = arguments_[place].activation;
    return checked_activation(plan_.operators[place].activation_mode, alpha, beta, gamma);
  }

  void run_with_epilogue(std::size_t first, std::size_t end, const ConstView& x, const View& y) {
    const FusedOperator& head = plan_.operators[first];
    const bool convolves = head.kind == Kind::convolution;
    ConvolutionOptions options = {.context = staging_.context(), .algorithm = plan_.method};
    for (std::size_t place = convolves ? first + 1 : first; place < end; ++place) {
      const FusedOperator& op = plan_.operators[place];
      if (op.kind == Kind::activation) {
        append_activation(activation_at(place), x.type(), options.epilogue);
      } else if (op.kind == Kind::norm_inference) {
        append_norm(*op.parameters, arguments_[place], options.epilogue);
      } else if (convolves) {
        add_bias(view(arguments_[place].bias, *op.parameters), y.shape(), options);
      } else {
        options.epilogue.emplace_back(Binary{Binary::add, view(arguments_[place].bias, *op.parameters)});
      }
    }
    if (!convolves) return copy(x, y, {options.context, std::move(options.epilogue)});
    const View w = view(arguments_[first].weights, *head.parameters);
    Convolution(head.convolver, Convolution::Direction::forward, x, w, y).run(std::move(options));
  }

  void append_norm(const Layout& layout, const FusedArguments& given, Epilogue& epilogue) {
    const View gain = staging_.temporary({Type::f32, layout.shape()});
    activation({Activation::linear, 1, static_cast<float>(given.epsilon)}, view(given.variance, layout), gain,
               {staging_.context(),
                {Activation{Activation::pow, 1, -0.5F}, Binary{Binary::multiply, view(given.weights, layout)}}});
    epilogue.insert(epilogue.end(), {Binary{Binary::subtract, view(given.mean, layout)}, Binary{Binary::multiply, gain},
                                     Binary{Binary::add, view(given.bias, layout)}});
  }

  void normalize(std::size_t first, std::size_t end, const ConstView& x, const View& y) const {
    const FusedOperator& op = plan_.operators[first];
    const FusedArguments& given = arguments_[first];
    const auto parameter = [&](const void* data) {
      return data != nullptr ? std::optional(view(data, *op.parameters)) : std::nullopt;
    };
    const miopenActivationDescriptor function =
        end > first + 1 ? activation_at(first + 1) : miopenActivationDescriptor();
    const BatchNorm norm = {staging_.context(),       op.norm_mode,          given.epsilon,
                            parameter(given.weights), parameter(given.bias), &function};
    const auto pair = [&](const void* mean, const void* variance) {
      return mean != nullptr && variance != nullptr ? Statistics{parameter(mean), parameter(variance)} : Statistics();
    };
    const Statistics statistics = pair(given.mean, given.variance);
    if (op.kind == Kind::norm_inference) return run_inference(norm, x, y, statistics);
    if (op.kind == Kind::norm_backward) {
      return run_backward(norm, view(given.saved, x), x, y, parameter(given.diff_scale), parameter(given.diff_bias),
                          statistics);
    }
    const Statistics running =
        op.keeps_running_statistics ? pair(given.running_mean, given.running_variance) : Statistics();
    run_training(norm, x, y, statistics, running, running, given.factor);
  }

  void differentiate(std::size_t place, const ConstView& dy, const View& dx) const {
    const View y = view(arguments_[place].saved, dy);
    activate_backward_from_output(activation_at(place), y, dy, dx, staging_.context());
  }

  const Plan& plan_;
  std::span<const FusedArguments> arguments_;
  Device device_;
  Staging staging_;
};

}  // namespace

void add_bias(const ConstView& bias, const Dims& output, ConvolutionOptions& options) {
  if (options.bias || !options.epilogue.empty() || bias.count() != output[1] || bias.shape()[1] != output[1]) {
    options.epilogue.emplace_back(Binary{Binary::add, bias});
  } else {
    options.bias = view_in_shape(bias, {output[1]}, "bias");
  }
}

}  // namespace tenon::miopen

using namespace tenon;
using namespace tenon::miopen;

FusedOperator& miopenFusionPlanDescriptor::append(FusedOperator next) {
  const Layout x(input.type(), output_shape());
  require_numeric(x.type(), "input");
  require_support(x.type() != Type::f64, "input", "no fused operator takes doubles");
  next.place = operators.size();
  next.output = x.shape();
  if (next.kind == Kind::convolution) {
    next.output = miopen::output_shape(next.convolver, x.shape(), next.parameters->shape());
    with_convolution(next, x, [](const Convolution& convolution) { convolution.check(); });
  } else if (next.kind == Kind::bias) {
    require_broadcast(*next.parameters, "bias", x, "the result so far");
    require_numeric(next.parameters->type(), "bias");
  } else if (is_norm(next.kind)) {
    const Layout derived = batch_norm_layout(x, next.norm_mode);
    next.parameters = layout_in_shape(next.parameters.value_or(derived), derived.shape(), "bnScaleBiasMeanVarDesc");
    require_real(x.type(), "input");
    require_real(next.parameters->type(), "bnScaleBiasMeanVarDesc");
  } else {
    checked(next.activation_mode, miopenActivationPASTHRU, miopenActivationCLAMP, "mode");
  }
  require_support(!next.parameters || next.parameters->type() != Type::f64, "a parameter",
                  "no fused operator takes doubles");
  compiled = false;
  return operators.emplace_back(next);
}

void miopenFusionPlanDescriptor::compile() {
  require_else(miopenStatusUnsupportedOp, !operators.empty(), "fusePlanDesc", "it has no operators");
  for (std::size_t first = 0; first < operators.size(); first = stage_end(*this, first)) {
    const FusedOperator& op = operators[first];
    require_else(miopenStatusUnsupportedOp,
                 op.kind != Kind::activation_backward || output_tells_slope({op.activation_mode}), "fusePlanDesc",
                 "operator ", first, " has only the output of ABS, which does not tell its slope");
  }
  compiled = true;
}

std::span<const ConvolutionSolver> miopenFusionPlanDescriptor::solvers() const {
  const auto first = std::ranges::find(operators, Kind::convolution, &FusedOperator::kind);
  if (first == operators.end()) return {};
  return with_convolution(*first, input, [](const Convolution& convolution) { return convolution.solvers(); });
}

float miopenFusionPlanDescriptor::milliseconds(const ConvolutionSolver& solver) const {
  const FusedOperator& first = *std::ranges::find(operators, Kind::convolution, &FusedOperator::kind);
  return with_convolution(first, input,
                          [&](const Convolution& convolution) { return convolution.milliseconds(solver); });
}

void miopenFusionPlanDescriptor::check_output(const Layout& y) const {
  require(y.shape() == output_shape(), "output", "it is ", y.shape(), " but the operators give ", output_shape());
  const bool widens = input.type() == Type::i8 && (y.type() == Type::i32 || y.type() == Type::f32);
  if (!widens) require_type_of(input, "input", y, "output");
}

void miopenFusionPlanDescriptor::run(const ConstView& x, std::span<const FusedArguments> arguments, const View& y,
                                     const Context& context) const {
  require(compiled, "fusePlanDesc", "it has not been compiled");
  check_output(y);
  Stages stages(*this, arguments, x.device(), context);
  stages.check();
  stages.run(x, y);
}
