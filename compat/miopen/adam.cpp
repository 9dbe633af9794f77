#include "miopen/api/adam.h"

#include <cmath>

#include "alike.hpp"
#include "tenon/copy.hpp"
#include "tenon/detail/adam.hpp"

namespace tenon::miopen {
namespace {

/// A tensor that a step changes. Where the two differ, the step works on a copy in `out`.
struct State {
  State(const miopenHandle& handle, const Operand& both) : State(handle, both, both) {}
  State(const miopenHandle& handle, const Operand& from, const Operand& to)
      : in(handle.reals(from.descriptor, from.data, from.name)),
        out(view_like(handle, in, from.name, to.descriptor, to.data, to.name)) {}

  void carry_over(const Context& context) const {
    if (in.data() != out.data() || !lie_alike(in, out)) copy(in, out, {context});
  }

  View in;
  View out;
};

/// The single values that steer a step. Each may be absent.
struct Controls {
  unsigned given_step;
  Operand step_in;
  Operand step_out;
  Operand gradient_scale;
  const void* found_inf;
};

std::int32_t* single_int(const miopenHandle& handle, const Operand& operand) {
  if (operand.data == nullptr) return nullptr;
  const View value = handle.view(operand.descriptor, operand.data, operand.name);
  require(value.type() == Type::i32 && value.count() == 1, operand.name, "it is ", value.type(), ' ', value.shape(),
          " but must be one i32");
  return value.data<std::int32_t>();
}

class Update {
 public:
  Update(miopenHandle& handle, const Operand& gradient, const State& weights, const State& mean,
         const State& mean_square, const Controls& controls)
      : handle_(handle),
        gradient_(handle.reals(gradient.descriptor, gradient.data, gradient.name)),
        weights_(weights),
        mean_(mean),
        mean_square_(mean_square),
        step_in_(single_int(handle, controls.step_in)),
        step_out_(single_int(handle, controls.step_out)) {
    handle.require_cpu("Adam");
    skips_ = controls.found_inf != nullptr && *static_cast<const std::uint8_t*>(controls.found_inf) != 0;
    step_ = step_in_ != nullptr ? std::int64_t{*step_in_} + 1 : controls.given_step;
    require(step_in_ == nullptr || step_ <= INT32_MAX, controls.step_in.name, "it cannot count further");
    if (const std::int32_t* scale = single_int(handle, controls.gradient_scale); scale != nullptr && !skips_) {
      require(*scale != 0, "gradScale", "it is 0");
      gradient_scale_ = 1.0 / *scale;
    }
  }

  Update& with_half_copy(miopenTensorDescriptor_t descriptor, void* data) {
    if (data == nullptr) return *this;
    half_copy_ =
        view_like(handle_, {Type::f16, weights_.out.shape()}, "a half copy", descriptor, data, "paramOutFloat16");
    return *this;
  }

  void run_fused(AdamOptions options, const std::optional<State>& greatest, bool maximize, bool decoupled) const {
    options.gradient_scale = maximize ? -1 : 1;
    if (greatest) options.max_mean_square = greatest->out;
    run(decoupled ? adamw : adam, options, greatest, step_);
  }

  // Shrinking the weights after the step is shrinking them before, and the step too.
  void run_transformers(AdamOptions options, double step_size, bool correct_bias) const {
    const bool counts = step_size < 0 && correct_bias;
    if (step_size < 0) step_size = options.rate;
    if (counts && step_ > 0)
      step_size *= std::sqrt(1 - std::pow(options.beta2, step_)) / (1 - std::pow(options.beta1, step_));
    options.step_size = step_size * (1 - options.rate * options.weight_decay);
    run(adamw, options, {}, counts ? step_ : 1);
  }

 private:
  void run(decltype(adam) function, AdamOptions options, const std::optional<State>& greatest,
           std::int64_t step) const {
    options.gradient_scale *= gradient_scale_;
    detail::check_adam("adam", gradient_, skips_ ? 1 : step, weights_.out, mean_.out, mean_square_.out, options);
    handle_.run([&](const Context& context) {
      options.context = context;
      for (const State* state : {&weights_, &mean_, &mean_square_}) state->carry_over(context);
      if (greatest) greatest->carry_over(context);
      if (!skips_) function(gradient_, step, weights_.out, mean_.out, mean_square_.out, options);
      if (half_copy_) copy(weights_.out, *half_copy_, {context});
    });
    if (step_in_ != nullptr && step_out_ != nullptr) *step_out_ = skips_ ? *step_in_ : static_cast<std::int32_t>(step_);
  }

  miopenHandle& handle_;
  View gradient_;
  State weights_;
  State mean_;
  State mean_square_;
  std::optional<View> half_copy_;
  const std::int32_t* step_in_;
  std::int32_t* step_out_;
  std::int64_t step_;
  double gradient_scale_ = 1;
  bool skips_;
};

}  // namespace
}  // namespace tenon::miopen

using namespace tenon;
using namespace tenon::miopen;

miopenStatus_t miopenFusedAdam(miopenHandle_t handle, miopenTensorDescriptor_t paramDesc, void* param,
                               miopenTensorDescriptor_t gradDesc, const void* grad, miopenTensorDescriptor_t expAvgDesc,
                               void* expAvg, miopenTensorDescriptor_t expAvgSqDesc, void* expAvgSq,
                               miopenTensorDescriptor_t maxExpAvgSqDesc, void* maxExpAvgSq,
                               miopenTensorDescriptor_t stateStepDesc, void* stateStep, unsigned int state_step,
                               float lr, float beta1, float beta2, float weight_decay, float eps, bool amsgrad,
                               bool maximize, bool adamw, miopenTensorDescriptor_t gradScaleDesc, const void* gradScale,
                               miopenTensorDescriptor_t /*foundInfDesc*/, const void* foundInf) {
  return guarded([&] {
    miopenHandle& on = required(handle, "handle");
    const Operand step = {stateStepDesc, stateStep, "stateStep"};
    std::optional<State> greatest;
    if (amsgrad) greatest.emplace(on, Operand{maxExpAvgSqDesc, maxExpAvgSq, "maxExpAvgSq"});
    Update(on, {gradDesc, grad, "grad"}, {on, {paramDesc, param, "param"}}, {on, {expAvgDesc, expAvg, "expAvg"}},
           {on, {expAvgSqDesc, expAvgSq, "expAvgSq"}},
           {state_step, step, step, {gradScaleDesc, gradScale, "gradScale"}, foundInf})
        .run_fused({{}, lr, beta1, beta2, eps, weight_decay}, greatest, maximize, adamw);
  });
}

miopenStatus_t miopenFusedAdamWithOutput(
    miopenHandle_t handle, miopenTensorDescriptor_t paramInDesc, void* paramIn, miopenTensorDescriptor_t paramOutDesc,
    void* paramOut, miopenTensorDescriptor_t paramOutFloat16Desc, void* paramOutFloat16,
    miopenTensorDescriptor_t gradInDesc, const void* gradIn, miopenTensorDescriptor_t expAvgInDesc, void* expAvgIn,
    miopenTensorDescriptor_t expAvgOutDesc, void* expAvgOut, miopenTensorDescriptor_t expAvgSqInDesc, void* expAvgSqIn,
    miopenTensorDescriptor_t expAvgSqOutDesc, void* expAvgSqOut, miopenTensorDescriptor_t maxExpAvgSqInDesc,
    void* maxExpAvgSqIn, miopenTensorDescriptor_t maxExpAvgSqOutDesc, void* maxExpAvgSqOut,
    miopenTensorDescriptor_t stateStepInDesc, void* stateStepIn, miopenTensorDescriptor_t stateStepOutDesc,
    void* stateStepOut, unsigned int state_step, float lr, float beta1, float beta2, float weight_decay, float eps,
    bool amsgrad, bool maximize, bool adamw, miopenTensorDescriptor_t gradScaleDesc, const void* gradScale,
    miopenTensorDescriptor_t /*foundInfDesc*/, const void* foundInf) {
  return guarded([&] {
    miopenHandle& on = required(handle, "handle");
    std::optional<State> greatest;
    if (amsgrad) {
      greatest.emplace(on, Operand{maxExpAvgSqInDesc, maxExpAvgSqIn, "maxExpAvgSqIn"},
                       Operand{maxExpAvgSqOutDesc, maxExpAvgSqOut, "maxExpAvgSqOut"});
    }
    Update(on, {gradInDesc, gradIn, "gradIn"},
           {on, {paramInDesc, paramIn, "paramIn"}, {paramOutDesc, paramOut, "paramOut"}},
           {on, {expAvgInDesc, expAvgIn, "expAvgIn"}, {expAvgOutDesc, expAvgOut, "expAvgOut"}},
           {on, {expAvgSqInDesc, expAvgSqIn, "expAvgSqIn"}, {expAvgSqOutDesc, expAvgSqOut, "expAvgSqOut"}},
           {state_step,
            {stateStepInDesc, stateStepIn, "stateStepIn"},
            {stateStepOutDesc, stateStepOut, "stateStepOut"},
            {gradScaleDesc, gradScale, "gradScale"},
            foundInf})
        .with_half_copy(paramOutFloat16Desc, paramOutFloat16)
        .run_fused({{}, lr, beta1, beta2, eps, weight_decay}, greatest, maximize, adamw);
  });
}

miopenStatus_t miopenTransformersAdamW(miopenHandle_t handle, miopenTensorDescriptor_t paramDesc, void* param,
                                       miopenTensorDescriptor_t gradDesc, const void* grad,
                                       miopenTensorDescriptor_t expAvgDesc, void* expAvg,
                                       miopenTensorDescriptor_t expAvgSqDesc, void* expAvgSq,
                                       miopenTensorDescriptor_t stateStepDesc, void* stateStep, unsigned int state_step,
                                       float lr, float beta1, float beta2, float weight_decay, float eps,
                                       bool correct_bias, miopenTensorDescriptor_t gradScaleDesc, const void* gradScale,
                                       miopenTensorDescriptor_t /*foundInfDesc*/, const void* foundInf) {
  return guarded([&] {
    miopenHandle& on = required(handle, "handle");
    const Operand step = {stateStepDesc, stateStep, "stateStep"};
    Update(on, {gradDesc, grad, "grad"}, {on, {paramDesc, param, "param"}}, {on, {expAvgDesc, expAvg, "expAvg"}},
           {on, {expAvgSqDesc, expAvgSq, "expAvgSq"}},
           {state_step, step, step, {gradScaleDesc, gradScale, "gradScale"}, foundInf})
        .run_transformers({{}, lr, beta1, beta2, eps, weight_decay}, -1, correct_bias);
  });
}

miopenStatus_t miopenTransformersAdamWWithOutput(
    miopenHandle_t handle, miopenTensorDescriptor_t paramInDesc, void* paramIn, miopenTensorDescriptor_t paramOutDesc,
    void* paramOut, miopenTensorDescriptor_t paramOutFloat16Desc, void* paramOutFloat16,
    miopenTensorDescriptor_t gradInDesc, const void* gradIn, miopenTensorDescriptor_t expAvgInDesc, void* expAvgIn,
    miopenTensorDescriptor_t expAvgOutDesc, void* expAvgOut, miopenTensorDescriptor_t expAvgSqInDesc, void* expAvgSqIn,
    miopenTensorDescriptor_t expAvgSqOutDesc, void* expAvgSqOut, miopenTensorDescriptor_t stateStepInDesc,
    void* stateStepIn, miopenTensorDescriptor_t stateStepOutDesc, void* stateStepOut, unsigned int state_step, float lr,
    float beta1, float beta2, float weight_decay, float eps, float step_size, bool correct_bias,
    miopenTensorDescriptor_t gradScaleDesc, const void* gradScale, miopenTensorDescriptor_t /*foundInfDesc*/,
    const void* foundInf) {
  return guarded([&] {
    miopenHandle& on = required(handle, "handle");
    Update(on, {gradInDesc, gradIn, "gradIn"},
           {on, {paramInDesc, paramIn, "paramIn"}, {paramOutDesc, paramOut, "paramOut"}},
           {on, {expAvgInDesc, expAvgIn, "expAvgIn"}, {expAvgOutDesc, expAvgOut, "expAvgOut"}},
           {on, {expAvgSqInDesc, expAvgSqIn, "expAvgSqIn"}, {expAvgSqOutDesc, expAvgSqOut, "expAvgSqOut"}},
           {state_step,
            {stateStepInDesc, stateStepIn, "stateStepIn"},
            {stateStepOutDesc, stateStepOut, "stateStepOut"},
            {gradScaleDesc, gradScale, "gradScale"},
            foundInf})
        .with_half_copy(paramOutFloat16Desc, paramOutFloat16)
        .run_transformers({{}, lr, beta1, beta2, eps, weight_decay}, step_size, correct_bias);
  });
}
