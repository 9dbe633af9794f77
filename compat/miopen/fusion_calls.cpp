#include "alike.hpp"
#include "fusion.hpp"
#include "staging.hpp"

/// By the place of each operator, so they serve any plan of the same operators.
struct miopenOperatorArgs {
  std::vector<tenon::miopen::FusedArguments> by_place;
};

namespace tenon::miopen {
namespace {

void create_operator(miopenFusionPlanDescriptor_t plan, miopenFusionOpDescriptor_t* created, const FusedOperator& op) {
  miopenFusionOpDescriptor_t& place = required(created, "the operator");
  place = &required(plan, "fusePlanDesc").append(op);
}

void set_arguments(miopenOperatorArgs_t all, miopenFusionOpDescriptor_t op, FusedArguments arguments) {
  require(required(op, "the operator").kind == arguments.kind, "the operator",
          "it is of another kind than this call sets");
  const auto [mode, alpha, beta, gamma] = arguments.activation;
  arguments.activation = checked_activation(op->activation_mode, alpha, beta, gamma);
  std::vector<FusedArguments>& list = required(all, "args").by_place;
  if (list.size() <= op->place) list.resize(op->place + 1);
  list[op->place] = arguments;
}

void execute(miopenHandle& handle, const miopenFusionPlanDescriptor& plan, const Operand& input, const Operand& output,
             const miopenOperatorArgs& arguments) {
  const View x = view_like(handle, plan.input, "the plan's input", input.descriptor, input.data, input.name);
  const View y = handle.view(output.descriptor, output.data, output.name);
  require(lie_alike(plan.input, x), input.name, "its strides are ", detail::Listed{x.strides()},
          " but those of the plan's are ", detail::Listed{plan.input.strides()});
  handle.require_cpu("fusion plans");
  handle.run([&](const Context& context) { plan.run(x, arguments.by_place, y, context); });
}

float scalar_or_one(const void* value) { return value != nullptr ? *static_cast<const float*>(value) : 1; }

/// The step that adds `weight * z` to the result, which goes to `y`.
Step weighted_addition(float weight, const View& z, const View& y, Staging& staging) {
  if (z.data() == y.data() && lie_alike(z, y)) return Accumulate{weight};
  if (weight == 1) return Binary{Binary::add, z};
  const View scaled = staging.temporary_like(y, Type::f32);
  scale_add({weight, 0}, z, scaled, staging.context());
  return Binary{Binary::add, scaled};
}

}  // namespace
}  // namespace tenon::miopen

using namespace tenon;
using namespace tenon::miopen;

miopenStatus_t miopenCreateFusionPlan(miopenFusionPlanDescriptor_t* fusePlanDesc, miopenFusionDirection_t fuseDirection,
                                      miopenTensorDescriptor_t inputDesc) {
  return guarded([&] {
    checked(fuseDirection, miopenVerticalFusion, miopenHorizontalFusion, "fuseDirection");
    require_else(miopenStatusUnsupportedOp, fuseDirection == miopenVerticalFusion, "fuseDirection",
                 "only vertical plans exist");
    miopenFusionPlanDescriptor_t& created = required(fusePlanDesc, "fusePlanDesc");
    created = new miopenFusionPlanDescriptor{layout_of(inputDesc, "input")};
  });
}

miopenStatus_t miopenDestroyFusionPlan(miopenFusionPlanDescriptor_t fusePlanDesc) { return destroy(fusePlanDesc); }

miopenStatus_t miopenCreateOpConvForward(miopenFusionPlanDescriptor_t fusePlanDesc, miopenFusionOpDescriptor_t* convOp,
                                         miopenConvolutionDescriptor_t convDesc, miopenTensorDescriptor_t wDesc) {
  return guarded([&] {
    create_operator(fusePlanDesc, convOp,
                    {FusedOperator::convolution, layout_of(wDesc, "w"), required(convDesc, "convDesc")});
  });
}

miopenStatus_t miopenCreateOpBiasForward(miopenFusionPlanDescriptor_t fusePlanDesc, miopenFusionOpDescriptor_t* biasOp,
                                         miopenTensorDescriptor_t bDesc) {
  return guarded([&] { create_operator(fusePlanDesc, biasOp, {FusedOperator::bias, layout_of(bDesc, "bias")}); });
}

miopenStatus_t miopenCreateOpActivationForward(miopenFusionPlanDescriptor_t fusePlanDesc,
                                               miopenFusionOpDescriptor_t* activFwdOp, miopenActivationMode_t mode) {
  return guarded(
      [&] { create_operator(fusePlanDesc, activFwdOp, {.kind = FusedOperator::activation, .activation_mode = mode}); });
}

miopenStatus_t miopenCreateOpActivationBackward(miopenFusionPlanDescriptor_t fusePlanDesc,
                                                miopenFusionOpDescriptor_t* activBwdOp, miopenActivationMode_t mode) {
  return guarded([&] {
    create_operator(fusePlanDesc, activBwdOp, {.kind = FusedOperator::activation_backward, .activation_mode = mode});
  });
}

miopenStatus_t miopenCreateOpBatchNormInference(miopenFusionPlanDescriptor_t fusePlanDesc,
                                                miopenFusionOpDescriptor_t* bnOp, miopenBatchNormMode_t bn_mode,
                                                miopenTensorDescriptor_t bnScaleBiasMeanVarDesc) {
  return guarded([&] {
    create_operator(fusePlanDesc, bnOp,
                    {.kind = FusedOperator::norm_inference,
                     .parameters = layout_of(bnScaleBiasMeanVarDesc, "bnScaleBiasMeanVarDesc"),
                     .norm_mode = bn_mode});
  });
}

miopenStatus_t miopenCreateOpBatchNormForward(miopenFusionPlanDescriptor_t fusePlanDesc,
                                              miopenFusionOpDescriptor_t* bnFwdOp, miopenBatchNormMode_t bn_mode,
                                              bool runningMeanVariance) {
  return guarded([&] {
    create_operator(
        fusePlanDesc, bnFwdOp,
        {.kind = FusedOperator::norm_training, .norm_mode = bn_mode, .keeps_running_statistics = runningMeanVariance});
  });
}

miopenStatus_t miopenCreateOpBatchNormBackward(miopenFusionPlanDescriptor_t fusePlanDesc,
                                               miopenFusionOpDescriptor_t* bnBwdOp, miopenBatchNormMode_t bn_mode) {
  return guarded(
      [&] { create_operator(fusePlanDesc, bnBwdOp, {.kind = FusedOperator::norm_backward, .norm_mode = bn_mode}); });
}

miopenStatus_t miopenFusionPlanGetOp(miopenFusionPlanDescriptor_t fusePlanDesc, int op_idx,
                                     miopenFusionOpDescriptor_t* op) {
  return guarded([&] {
    auto& operators = required(fusePlanDesc, "fusePlanDesc").operators;
    require(0 <= op_idx && op_idx < std::ssize(operators), "op_idx", "it is ", op_idx, " but the plan has ",
            operators.size(), " operators");
    required(op, "op") = &operators[op_idx];
  });
}

miopenStatus_t miopenFusionPlanConvolutionGetAlgo(miopenFusionPlanDescriptor_t fusePlanDesc, int requestAlgoCount,
                                                  int* returnedAlgoCount, miopenConvFwdAlgorithm_t* returnedAlgos) {
  return guarded([&] {
    const std::span solvers = required(fusePlanDesc, "fusePlanDesc").solvers();
    require(!solvers.empty(), "fusePlanDesc", "it has no convolution");
    require(requestAlgoCount > 0, "requestAlgoCount", "it is ", requestAlgoCount, " but must be positive");
    miopenConvFwdAlgorithm_t* const algorithms = &required(returnedAlgos, "returnedAlgos");
    const int count = required(returnedAlgoCount, "returnedAlgoCount") =
        std::min(requestAlgoCount, static_cast<int>(solvers.size()));
    for (int i = 0; i < count; ++i) algorithms[i] = static_cast<miopenConvFwdAlgorithm_t>(solvers[i].algorithm);
  });
}

miopenStatus_t miopenFusionPlanConvolutionSetAlgo(miopenFusionPlanDescriptor_t fusePlanDesc,
                                                  miopenConvFwdAlgorithm_t algo) {
  return guarded([&] { required(fusePlanDesc, "fusePlanDesc").method = method_of(algo); });
}

miopenStatus_t miopenFusionPlanGetWorkSpaceSize(miopenHandle_t handle, miopenFusionPlanDescriptor_t fusePlanDesc,
                                                size_t* workSpaceSize, miopenConvFwdAlgorithm_t /*algo*/) {
  return guarded([&] {
    required(handle, "handle");
    required(fusePlanDesc, "fusePlanDesc");
    required(workSpaceSize, "workSpaceSize") = 0;
  });
}

miopenStatus_t miopenCompileFusionPlan(miopenHandle_t handle, miopenFusionPlanDescriptor_t fusePlanDesc) {
  return guarded([&] {
    required(handle, "handle").require_cpu("fusion plans");
    required(fusePlanDesc, "fusePlanDesc").compile();
  });
}

miopenStatus_t miopenCreateOperatorArgs(miopenOperatorArgs_t* args) { return create(args, "args"); }

miopenStatus_t miopenDestroyOperatorArgs(miopenOperatorArgs_t args) { return destroy(args); }

miopenStatus_t miopenSetOpArgsConvForward(miopenOperatorArgs_t args, miopenFusionOpDescriptor_t convOp,
                                          const void* /*alpha*/, const void* /*beta*/, const void* w) {
  return guarded([&] { set_arguments(args, convOp, {.kind = FusedOperator::convolution, .weights = w}); });
}

miopenStatus_t miopenSetOpArgsBiasForward(miopenOperatorArgs_t args, miopenFusionOpDescriptor_t biasOp,
                                          const void* /*alpha*/, const void* /*beta*/, const void* bias) {
  return guarded([&] { set_arguments(args, biasOp, {.kind = FusedOperator::bias, .bias = bias}); });
}

miopenStatus_t miopenSetOpArgsActivForward(miopenOperatorArgs_t args, miopenFusionOpDescriptor_t activFwdOp,
                                           const void* /*alpha*/, const void* /*beta*/, double activAlpha,
                                           double activBeta, double activGamma) {
  return guarded([&] {
    set_arguments(args, activFwdOp, {FusedOperator::activation, {{}, activAlpha, activBeta, activGamma}});
  });
}

miopenStatus_t miopenSetOpArgsActivBackward(miopenOperatorArgs_t args, miopenFusionOpDescriptor_t activBwdOp,
                                            const void* /*alpha*/, const void* /*beta*/, const void* y,
                                            const void* /*reserved*/, double activAlpha, double activBeta,
                                            double activGamma) {
  return guarded([&] {
    set_arguments(args, activBwdOp,
                  {.kind = FusedOperator::activation_backward,
                   .activation = {{}, activAlpha, activBeta, activGamma},
                   .saved = y});
  });
}

miopenStatus_t miopenSetOpArgsBatchNormInference(miopenOperatorArgs_t args, miopenFusionOpDescriptor_t bnOp,
                                                 const void* /*alpha*/, const void* /*beta*/, const void* bnScale,
                                                 const void* bnBias, const void* estimatedMean,
                                                 const void* estimatedVariance, double epsilon) {
  return guarded([&] {
    set_arguments(args, bnOp,
                  {.kind = FusedOperator::norm_inference,
                   .weights = bnScale,
                   .bias = bnBias,
                   .mean = estimatedMean,
                   .variance = estimatedVariance,
                   .epsilon = epsilon});
  });
}

miopenStatus_t miopenSetOpArgsBatchNormForward(miopenOperatorArgs_t args, miopenFusionOpDescriptor_t bnOp,
                                               const void* /*alpha*/, const void* /*beta*/, const void* bnScale,
                                               const void* bnBias, void* savedMean, void* savedInvVariance,
                                               void* runningMean, void* runningVariance, double expAvgFactor,
                                               double epsilon) {
  return guarded([&] {
    set_arguments(args, bnOp,
                  {.kind = FusedOperator::norm_training,
                   .weights = bnScale,
                   .bias = bnBias,
                   .mean = savedMean,
                   .variance = savedInvVariance,
                   .epsilon = epsilon,
                   .running_mean = runningMean,
                   .running_variance = runningVariance,
                   .factor = expAvgFactor});
  });
}

miopenStatus_t miopenSetOpArgsBatchNormBackward(miopenOperatorArgs_t args, miopenFusionOpDescriptor_t bnOp,
                                                const void* /*alpha*/, const void* /*beta*/, const void* x,
                                                const void* bnScale, const void* bnBias, void* resultBnScaleDiff,
                                                void* resultBnBiasDiff, const void* savedMean,
                                                const void* savedInvVariance) {
  return guarded([&] {
    set_arguments(args, bnOp,
                  {.kind = FusedOperator::norm_backward,
                   .weights = bnScale,
                   .bias = bnBias,
                   .saved = x,
                   .mean = savedMean,
                   .variance = savedInvVariance,
                   .diff_scale = resultBnScaleDiff,
                   .diff_bias = resultBnBiasDiff});
  });
}

miopenStatus_t miopenExecuteFusionPlan(miopenHandle_t handle, miopenFusionPlanDescriptor_t fusePlanDesc,
                                       miopenTensorDescriptor_t inputDesc, const void* input,
                                       miopenTensorDescriptor_t outputDesc, void* output, miopenOperatorArgs_t args) {
  return guarded([&] {
    execute(required(handle, "handle"), required(fusePlanDesc, "fusePlanDesc"), {inputDesc, input, "input"},
            {outputDesc, output, "output"}, required(args, "args"));
  });
}

miopenStatus_t miopenExecuteFusionPlan_v2(miopenHandle_t handle, miopenFusionPlanDescriptor_t fusePlanDesc,
                                          miopenTensorDescriptor_t inputDesc, const void* input,
                                          miopenTensorDescriptor_t outputDesc, void* output, miopenOperatorArgs_t args,
                                          void* /*workspace*/, size_t /*workspaceSize*/) {
  return guarded([&] {
    execute(required(handle, "handle"), required(fusePlanDesc, "fusePlanDesc"), {inputDesc, input, "input"},
            {outputDesc, output, "output"}, required(args, "args"));
  });
}

miopenStatus_t miopenConvolutionBiasActivationForward(
    miopenHandle_t handle, const void* alpha1, miopenTensorDescriptor_t xDesc, const void* x,
    miopenTensorDescriptor_t wDesc, const void* w, miopenConvolutionDescriptor_t convDesc,
    miopenConvFwdAlgorithm_t algo, void* /*workspace*/, size_t /*workspaceSizeInBytes*/, const void* alpha2,
    miopenTensorDescriptor_t zDesc, const void* z, miopenTensorDescriptor_t biasDesc, const void* bias,
    miopenActivationDescriptor_t activationDesc, miopenTensorDescriptor_t yDesc, void* y) {
  return guarded([&] {
    const View input = required(handle, "handle").view(xDesc, x, "x");
    const View weights = handle->view(wDesc, w, "w");
    const View output = handle->view(yDesc, y, "y");
    const Convolution problem(required(convDesc, "convDesc"), Convolution::Direction::forward, input, weights, output);
    handle->run([&](const Context& context) {
      Staging staging(handle->device, context);
      ConvolutionOptions options = {.context = context, .algorithm = method_of(algo)};
      if (const float weight = scalar_or_one(alpha1); weight != 1)
        options.epilogue = {Activation{Activation::linear, weight}};
      if (bias != nullptr) {
        const View shift = handle->view(biasDesc, bias, "bias");
        require_broadcast(shift, "bias", output, "y");
        require_numeric(shift.type(), "bias");
        add_bias(shift, output.shape(), options);
      }
      if (const float weight = scalar_or_one(alpha2); z != nullptr && weight != 0) {
        options.epilogue.push_back(
            weighted_addition(weight, view_like(*handle, output, "y", zDesc, z, "z"), output, staging));
      }
      append_activation(required(activationDesc, "activationDesc"), output.type(), options.epilogue);
      problem.run(std::move(options));
    });
  });
}
