#include "solution.hpp"

#include "alike.hpp"

namespace tenon::miopen {
namespace {

using Id = miopenTensorArgumentId_t;
using Records = std::span<const miopenTensorArgument_t>;

// Clients only compare the times, so one figure serves all machines.
constexpr float elements_per_millisecond = 2e6F;

bool goes_back(const ProblemPart& part) { return part.direction == miopenProblemDirectionBackward; }

std::optional<Layout> described(const ProblemPart& part, Id id) {
  const auto found = part.tensors.find(id);
  return found != part.tensors.end() ? std::optional(layout_of(&found->second, "a tensor of the problem"))
                                     : std::nullopt;
}

Layout tensor_of(const ProblemPart& part, Id id) {
  const std::optional<Layout> layout = described(part, id);
  require_else(miopenStatusInvalidValue, layout.has_value(), "problem", "it has no descriptor for the tensor of id ",
               id);
  return *layout;
}

void* optional_buffer(Records records, Id id) {
  const auto found = std::ranges::find(records, id, &miopenTensorArgument_t::id);
  return found != records.end() ? found->buffer : nullptr;
}

void* buffer_of(Records records, Id id) {
  const auto found = std::ranges::find(records, id, &miopenTensorArgument_t::id);
  require_else(miopenStatusInvalidValue, found != records.end(), "tensors", "none has the id ", id);
  require(found->buffer != nullptr, "tensors", "the buffer of id ", id, " is null");
  return found->buffer;
}

double scalar_of(Records records, Id id) { return *static_cast<const double*>(buffer_of(records, id)); }

/// The tensors that a part of a chain takes and gives.
struct Ends {
  Id input;
  Id output;
};

Ends ends_of(const ProblemPart& part) {
  switch (part.kind) {
    case ProblemPart::convolution:
      return {miopenTensorConvolutionX, miopenTensorConvolutionY};
    case ProblemPart::bias:
      return {miopenTensorBiasX, miopenTensorBiasY};
    case ProblemPart::activation:
      return goes_back(part) ? Ends{miopenTensorActivationDY, miopenTensorActivationDX}
                             : Ends{miopenTensorActivationX, miopenTensorActivationY};
    case ProblemPart::batch_norm:
      return goes_back(part) ? Ends{miopenTensorBatchnormDY, miopenTensorBatchnormDX}
                             : Ends{miopenTensorBatchnormX, miopenTensorBatchnormY};
    default:
      return goes_back(part) ? Ends{miopenTensorSoftmaxDY, miopenTensorSoftmaxDX}
                             : Ends{miopenTensorSoftmaxX, miopenTensorSoftmaxY};
  }
}

/// The one layout that all of a batch norm's parameters and statistics have, if any is described.
std::optional<Layout> norm_parameters(const ProblemPart& part) {
  std::optional<Layout> shared;
  for (unsigned id = miopenTensorBatchnormRunningMean; id <= miopenTensorBatchnormBiasDiff; ++id) {
    const std::optional<Layout> own = described(part, static_cast<Id>(id));
    if (!shared) shared = own;
    require_else(miopenStatusUnsupportedOp,
                 !own || (own->type() == shared->type() && own->shape() == shared->shape() && lie_alike(*own, *shared)),
                 "problem", "the parameters and statistics of a batch norm must be described alike");
  }
  return shared;
}

FusedOperator operator_of(const ProblemPart& part) {
  const bool forward = part.direction == miopenProblemDirectionForward;
  if (part.kind == ProblemPart::activation) {
    return {.kind = forward ? FusedOperator::activation : FusedOperator::activation_backward,
            .activation_mode = part.function.mode};
  }
  if (part.kind == ProblemPart::batch_norm) {
    return {.kind = forward           ? FusedOperator::norm_training
                    : goes_back(part) ? FusedOperator::norm_backward
                                      : FusedOperator::norm_inference,
            .parameters = norm_parameters(part),
            .norm_mode = part.norm_mode,
            .keeps_running_statistics = part.keeps_running_statistics};
  }
  require_else(miopenStatusUnsupportedOp, forward && part.kind != ProblemPart::softmax, "problem",
               "no softmax can be fused, nor the gradient of a convolution or a bias");
  if (part.kind == ProblemPart::bias) return {FusedOperator::bias, tensor_of(part, miopenTensorBias)};
  return {FusedOperator::convolution, tensor_of(part, miopenTensorConvolutionW), part.convolver};
}

/// A plan has no layout of its own for what a gradient reads of the forward pass.
void check_saved(const ProblemPart& part, const Layout& gradient) {
  const Id id = part.kind == ProblemPart::batch_norm ? miopenTensorBatchnormX : miopenTensorActivationY;
  const std::optional<Layout> saved = described(part, id);
  if (!saved) return;
  require_alike(gradient, "the gradient", *saved, "a tensor of the forward pass");
  require_else(miopenStatusUnsupportedOp, lie_alike(gradient, *saved), "problem", "the tensor of id ", id,
               " must have the strides of the gradient");
}

/// A run names buffers by id, so a second operator of a kind could have none of its own.
void check_kinds_differ(std::span<const ProblemPart> parts) {
  for (const ProblemPart& part : parts) {
    const bool takes_no_buffer = part.kind == ProblemPart::activation && !goes_back(part);
    require_else(miopenStatusUnsupportedOp,
                 takes_no_buffer || std::ranges::count(parts, part.kind, &ProblemPart::kind) == 1, "problem",
                 "two of its operators would take their buffers by the same ids; use a fusion plan");
  }
}

FusedArguments arguments_of(const ProblemPart& part, FusedOperator::Kind kind, Records records) {
  FusedArguments given = {kind, part.function};
  if (kind == FusedOperator::convolution) given.weights = buffer_of(records, miopenTensorConvolutionW);
  if (kind == FusedOperator::bias) given.bias = buffer_of(records, miopenTensorBias);
  if (kind == FusedOperator::activation_backward) given.saved = optional_buffer(records, miopenTensorActivationY);
  if (part.kind != ProblemPart::batch_norm) return given;

  const bool infers = kind == FusedOperator::norm_inference;
  given.weights = buffer_of(records, miopenTensorBatchnormScale);
  given.bias = optional_buffer(records, miopenTensorBatchnormBias);
  given.mean = optional_buffer(records, infers ? miopenTensorBatchnormEstimatedMean : miopenTensorBatchnormSavedMean);
  given.variance =
      optional_buffer(records, infers ? miopenTensorBatchnormEstimatedVariance : miopenTensorBatchnormSavedVariance);
  if (kind == FusedOperator::norm_backward) {
    given.saved = buffer_of(records, miopenTensorBatchnormX);
    given.diff_scale = buffer_of(records, miopenTensorBatchnormScaleDiff);
    given.diff_bias = buffer_of(records, miopenTensorBatchnormBiasDiff);
    return given;
  }
  given.epsilon = scalar_of(records, miopenScalarBatchnormEpsilon);
  if (infers || !part.keeps_running_statistics) return given;
  given.running_mean = buffer_of(records, miopenTensorBatchnormRunningMean);
  given.running_variance = buffer_of(records, miopenTensorBatchnormRunningVariance);
  given.factor = scalar_of(records, miopenScalarBatchnormExpAvgFactor);
  return given;
}

Convolution::Direction direction_of(const ProblemPart& part) {
  using enum detail::ConvolutionPass::Direction;
  return part.direction == miopenProblemDirectionForward ? forward : goes_back(part) ? backward_data : backward_weights;
}

}  // namespace
}  // namespace tenon::miopen

using namespace tenon;
using namespace tenon::miopen;

template <class Visit>
auto miopenSolution::with_convolution(Visit visit) const {
  const ProblemPart& part = problem_.parts[0];
  const ConstView x(nullptr, tensor_of(part, miopenTensorConvolutionX));
  const ConstView w(nullptr, tensor_of(part, miopenTensorConvolutionW));
  const ConstView y(nullptr, tensor_of(part, miopenTensorConvolutionY));
  return visit(Convolution(part.convolver, direction_of(part), x, w, y));
}

miopenSolution::miopenSolution(miopenProblem problem, std::optional<std::uint64_t> solver)
    : problem_(std::move(problem)) {
  const std::vector<ProblemPart>& parts = problem_.parts;
  require_support(std::ranges::count(parts, ProblemPart::attention, &ProblemPart::kind) == 0, "problem",
                  "attention has no solver");
  // Even a tensor that no part reads must be one that can be saved.
  for (const ProblemPart& part : parts) {
    for (const auto& entry : part.tensors) described(part, entry.first);
  }
  const ProblemPart& first = parts[0];
  if (parts.size() > 1 || first.kind > ProblemPart::softmax) {
    plan_chain();
  } else if (first.kind == ProblemPart::convolution) {
    with_convolution([](const Convolution& convolution) { convolution.check(); });
    require_else(miopenStatusInvalidValue, first.tensors.size() == 3, "problem",
                 "a convolution has no tensors but X, W and Y");
  } else if (goes_back(first)) {
    check_softmax_backward(tensor_of(first, miopenTensorSoftmaxY), tensor_of(first, miopenTensorSoftmaxDY),
                           tensor_of(first, miopenTensorSoftmaxDX));
  } else {
    check_softmax_forward(tensor_of(first, miopenTensorSoftmaxX), tensor_of(first, miopenTensorSoftmaxY));
  }

  const std::uint64_t best = solvers()[0];
  solver_ = solver.value_or(best);
  if (best == streaming_solver_id) {
    require(solver_ == best, "solver", solver_, " does not solve this problem");
  } else {
    const ConvolutionAlgorithm method = convolution_solver(solver_).method;
    if (plan_) plan_->method = method;
  }
}

// The output lies as the last part that describes its own says, and otherwise in the order of the input.
void miopenSolution::plan_chain() {
  check_kinds_differ(problem_.parts);
  const ProblemPart& first = problem_.parts[0];
  miopenFusionPlanDescriptor& plan = plan_.emplace(miopenFusionPlanDescriptor{tensor_of(first, ends_of(first).input)});
  for (const ProblemPart& part : problem_.parts) {
    if (goes_back(part))
      check_saved(part, &part == &first ? plan.input
                                        : packed(plan.input.type(), plan.output_shape(), memory_order(plan.input)));
    const Dims& shape = plan.append(operator_of(part)).output;
    if (const std::optional<Layout> own = described(part, ends_of(part).output)) {
      plan.check_output(output_.emplace(*own));
    } else if (!output_ || output_->shape() != shape) {
      output_ = packed(plan.input.type(), shape, memory_order(plan.input));
    }
  }
  plan.compile();
}

std::vector<std::uint64_t> miopenSolution::solvers() const {
  std::span<const ConvolutionSolver> offered;
  if (plan_) {
    offered = plan_->solvers();
  } else if (problem_.parts[0].kind == ProblemPart::convolution) {
    offered = with_convolution([](const Convolution& convolution) { return convolution.solvers(); });
  }
  std::vector<std::uint64_t> ids;
  for (const ConvolutionSolver& one : offered) ids.push_back(one.id);
  if (ids.empty()) ids.push_back(streaming_solver_id);
  return ids;
}

float miopenSolution::milliseconds() const {
  const ProblemPart& first = problem_.parts[0];
  if (solver_ == streaming_solver_id)
    return static_cast<float>(tensor_of(first, ends_of(first).input).count()) / elements_per_millisecond;
  const ConvolutionSolver& chosen = convolution_solver(solver_);
  if (plan_) return plan_->milliseconds(chosen);
  return with_convolution([&](const Convolution& convolution) { return convolution.milliseconds(chosen); });
}

void miopenSolution::run(miopenHandle& handle, Records records) const {
  const ProblemPart& first = problem_.parts[0];
  const auto view = [&](const Layout& layout, Id id) { return handle.view(layout, buffer_of(records, id), "tensors"); };
  const auto own_view = [&](Id id) { return view(tensor_of(first, id), id); };
  handle.run([&](const Context& context) {
    if (plan_) {
      handle.require_cpu("fused problems");
      std::vector<FusedArguments> arguments;
      arguments.reserve(problem_.parts.size());
      for (const FusedOperator& op : plan_->operators)
        arguments.push_back(arguments_of(problem_.parts[op.place], op.kind, records));
      plan_->run(view(plan_->input, ends_of(first).input), arguments,
                 view(*output_, ends_of(problem_.parts.back()).output), context);
    } else if (first.kind == ProblemPart::convolution) {
      Convolution(first.convolver, direction_of(first), own_view(miopenTensorConvolutionX),
                  own_view(miopenTensorConvolutionW), own_view(miopenTensorConvolutionY))
          .run({.context = context, .algorithm = convolution_solver(solver_).method});
    } else if (goes_back(first)) {
      softmax_backward(first.normalizer, own_view(miopenTensorSoftmaxY), own_view(miopenTensorSoftmaxDY),
                       own_view(miopenTensorSoftmaxDX), context);
    } else {
      softmax_forward(first.normalizer, own_view(miopenTensorSoftmaxX), own_view(miopenTensorSoftmaxY), context);
    }
  });
}
