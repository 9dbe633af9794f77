// The entry points of batch norm. They differ only in which arguments they leave out.

#include "alike.hpp"
#include "batch_norm.hpp"
#include "blend.hpp"

namespace tenon::miopen {
namespace {

/// The descriptors of the parameters and the statistics.
struct Descriptors {
  miopenTensorDescriptor_t scale;
  miopenTensorDescriptor_t bias = scale;
  miopenTensorDescriptor_t mean = scale;
  miopenTensorDescriptor_t variance = scale;
};

struct Pair {
  const void* first;
  const void* second;
};

/// What all the calls have.
class NormCall {
 public:
  NormCall(miopenHandle_t handle, const miopenBatchNormMode_t& mode, miopenTensorDescriptor_t x_desc, const void* x,
           const Descriptors& descriptors, const void* scale, double epsilon)
      : handle_(required(handle, "handle")),
        descriptors_(descriptors),
        x_(handle_.view(x_desc, x, "x")),
        norm_{.mode = checked(mode, miopenBNPerActivation, miopenBNSpatial, "bn_mode"),
              .epsilon = epsilon,
              .scale = handle_.view(descriptors.scale, scale, "bnScale")} {}

  NormCall& with_bias(const void* bias) {
    norm_.bias = handle_.view(descriptors_.bias, bias, "bnBias");
    return *this;
  }

  NormCall& with_activation(miopenActivationDescriptor_t activation) {
    norm_.activation = &required(activation, "activDesc");
    return *this;
  }

  void train(Pair scalars, miopenTensorDescriptor_t y_desc, void* y, double factor, Pair previous, Pair next,
             Pair saved) {
    require_plain(blend_of(scalars.first, scalars.second), miopenStatusUnknownError);
    const View output = view_like(handle_, x_, "x", y_desc, y, "y");
    run([&] { run_training(norm_, x_, output, statistics(saved), statistics(previous), statistics(next), factor); });
  }

  void infer(Pair scalars, miopenTensorDescriptor_t y_desc, void* y, Pair estimated, bool inverse = false) {
    require_plain(blend_of(scalars.first, scalars.second), miopenStatusBadParm);
    const View output = view_like(handle_, x_, "x", y_desc, y, "y");
    Statistics given = statistics(estimated);
    given.inverse = inverse;
    require(!inverse || static_cast<bool>(given), "estimatedMean and estimatedInvVariance", "one is null");
    run([&] { run_inference(norm_, x_, output, given); });
  }

  void backward(Pair data_scalars, Pair parameter_scalars, miopenTensorDescriptor_t dy_desc, const void* dy,
                miopenTensorDescriptor_t dx_desc, void* dx, Pair gradients, Pair saved) {
    for (const Pair scalars : {data_scalars, parameter_scalars})
      require_plain(blend_of(scalars.first, scalars.second), miopenStatusBadParm);
    const View diff_output = view_like(handle_, x_, "x", dy_desc, dy, "dy");
    const View diff_input = view_like(handle_, x_, "x", dx_desc, dx, "dx");
    const View diff_scale = handle_.view(descriptors_.bias, gradients.first, "resultBnScaleDiff");
    const View diff_bias = handle_.view(diff_scale, gradients.second, "resultBnBiasDiff");
    run([&] { run_backward(norm_, x_, diff_output, diff_input, diff_scale, diff_bias, statistics(saved)); });
  }

 private:
  Statistics statistics(Pair data) const {
    if (data.first == nullptr || data.second == nullptr) return {};
    return {handle_.view(descriptors_.mean, data.first, "the mean"),
            handle_.view(descriptors_.variance, data.second, "the variance")};
  }

  template <class Compute>
  void run(Compute compute) {
    handle_.run([&](const Context& context) {
      norm_.context = context;
      compute();
    });
  }

  miopenHandle& handle_;
  Descriptors descriptors_;
  View x_;
  BatchNorm norm_;
};

}  // namespace
}  // namespace tenon::miopen

using namespace tenon;
using namespace tenon::miopen;

miopenStatus_t miopenDeriveBNTensorDescriptor(miopenTensorDescriptor_t derivedBnDesc, miopenTensorDescriptor_t xDesc,
                                              miopenBatchNormMode_t bn_mode) {
  return guarded(
      [&] { describe(derivedBnDesc, miopenFloat, batch_norm_layout(layout_of(xDesc, "x"), bn_mode).shape()); });
}

miopenStatus_t miopenBatchNormalizationForwardTraining(miopenHandle_t handle, miopenBatchNormMode_t bn_mode,
                                                       void* alpha, void* beta, miopenTensorDescriptor_t xDesc,
                                                       const void* x, miopenTensorDescriptor_t yDesc, void* y,
                                                       miopenTensorDescriptor_t bnScaleBiasMeanVarDesc, void* bnScale,
                                                       void* bnBias, double expAvgFactor, void* resultRunningMean,
                                                       void* resultRunningVariance, double epsilon,
                                                       void* resultSaveMean, void* resultSaveInvVariance) {
  return guarded([&] {
    const Pair running = {resultRunningMean, resultRunningVariance};
    NormCall(handle, bn_mode, xDesc, x, {bnScaleBiasMeanVarDesc}, bnScale, epsilon)
        .with_bias(bnBias)
        .train({alpha, beta}, yDesc, y, expAvgFactor, running, running, {resultSaveMean, resultSaveInvVariance});
  });
}

miopenStatus_t miopenBatchNormalizationForwardTraining_V2(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, void* alpha, void* beta, miopenTensorDescriptor_t xDesc,
    const void* x, miopenTensorDescriptor_t yDesc, void* y, miopenTensorDescriptor_t scaleDesc,
    miopenTensorDescriptor_t biasVarDesc, miopenTensorDescriptor_t savedMeanDesc, miopenTensorDescriptor_t savedVarDesc,
    void* bnScale, void* bnBias, double expAvgFactor, void* resultRunningMean, void* resultRunningVariance,
    double epsilon, void* resultSaveMean, void* resultSaveInvVariance) {
  return guarded([&] {
    const Pair running = {resultRunningMean, resultRunningVariance};
    NormCall(handle, bn_mode, xDesc, x, {scaleDesc, biasVarDesc, savedMeanDesc, savedVarDesc}, bnScale, epsilon)
        .with_bias(bnBias)
        .train({alpha, beta}, yDesc, y, expAvgFactor, running, running, {resultSaveMean, resultSaveInvVariance});
  });
}

miopenStatus_t miopenBatchNormalizationForwardTraining_V3(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, void* alpha, void* beta, miopenTensorDescriptor_t xDesc,
    const void* x, miopenTensorDescriptor_t yDesc, void* y, miopenTensorDescriptor_t scaleDesc,
    miopenTensorDescriptor_t biasVarDesc, miopenTensorDescriptor_t savedMeanDesc, miopenTensorDescriptor_t savedVarDesc,
    void* bnScale, void* bnBias, double expAvgFactor, const void* prevResultRunningMean,
    const void* prevResultRunningVariance, void* nextResultRunningMean, void* nextResultRunningVariance, double epsilon,
    void* resultSaveMean, void* resultSaveInvVariance) {
  return guarded([&] {
    NormCall(handle, bn_mode, xDesc, x, {scaleDesc, biasVarDesc, savedMeanDesc, savedVarDesc}, bnScale, epsilon)
        .with_bias(bnBias)
        .train({alpha, beta}, yDesc, y, expAvgFactor, {prevResultRunningMean, prevResultRunningVariance},
               {nextResultRunningMean, nextResultRunningVariance}, {resultSaveMean, resultSaveInvVariance});
  });
}

miopenStatus_t miopenBatchNormForwardTrainingActivation(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, void* alpha, void* beta, miopenTensorDescriptor_t xDesc,
    const void* x, miopenTensorDescriptor_t yDesc, void* y, miopenTensorDescriptor_t scaleDesc,
    miopenTensorDescriptor_t biasVarDesc, miopenTensorDescriptor_t savedMeanDesc, miopenTensorDescriptor_t savedVarDesc,
    void* bnScale, void* bnBias, double expAvgFactor, void* resultRunningMean, void* resultRunningVariance,
    double epsilon, void* resultSaveMean, void* resultSaveInvVariance, miopenActivationDescriptor_t activDesc) {
  return guarded([&] {
    const Pair running = {resultRunningMean, resultRunningVariance};
    NormCall(handle, bn_mode, xDesc, x, {scaleDesc, biasVarDesc, savedMeanDesc, savedVarDesc}, bnScale, epsilon)
        .with_bias(bnBias)
        .with_activation(activDesc)
        .train({alpha, beta}, yDesc, y, expAvgFactor, running, running, {resultSaveMean, resultSaveInvVariance});
  });
}

miopenStatus_t miopenBatchNormForwardTrainingActivation_V2(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, void* alpha, void* beta, miopenTensorDescriptor_t xDesc,
    const void* x, miopenTensorDescriptor_t yDesc, void* y, miopenTensorDescriptor_t scaleDesc,
    miopenTensorDescriptor_t biasVarDesc, miopenTensorDescriptor_t savedMeanDesc, miopenTensorDescriptor_t savedVarDesc,
    void* bnScale, void* bnBias, double expAvgFactor, const void* prevResultRunningMean,
    const void* prevResultRunningVariance, void* nextResultRunningMean, void* nextResultRunningVariance, double epsilon,
    void* resultSaveMean, void* resultSaveInvVariance, miopenActivationDescriptor_t activDesc) {
  return guarded([&] {
    NormCall(handle, bn_mode, xDesc, x, {scaleDesc, biasVarDesc, savedMeanDesc, savedVarDesc}, bnScale, epsilon)
        .with_bias(bnBias)
        .with_activation(activDesc)
        .train({alpha, beta}, yDesc, y, expAvgFactor, {prevResultRunningMean, prevResultRunningVariance},
               {nextResultRunningMean, nextResultRunningVariance}, {resultSaveMean, resultSaveInvVariance});
  });
}

miopenStatus_t miopenBatchNormalizationForwardInference(miopenHandle_t handle, miopenBatchNormMode_t bn_mode,
                                                        void* alpha, void* beta, miopenTensorDescriptor_t xDesc,
                                                        const void* x, miopenTensorDescriptor_t yDesc, void* y,
                                                        miopenTensorDescriptor_t bnScaleBiasMeanVarDesc, void* bnScale,
                                                        void* bnBias, void* estimatedMean, void* estimatedVariance,
                                                        double epsilon) {
  return guarded([&] {
    NormCall(handle, bn_mode, xDesc, x, {bnScaleBiasMeanVarDesc}, bnScale, epsilon)
        .with_bias(bnBias)
        .infer({alpha, beta}, yDesc, y, {estimatedMean, estimatedVariance});
  });
}

miopenStatus_t miopenBatchNormalizationForwardInference_V2(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, void* alpha, void* beta, miopenTensorDescriptor_t xDesc,
    const void* x, miopenTensorDescriptor_t yDesc, void* y, miopenTensorDescriptor_t scaleDesc,
    miopenTensorDescriptor_t biasDesc, miopenTensorDescriptor_t estMeanDesc, miopenTensorDescriptor_t estVarianceDesc,
    void* bnScale, void* bnBias, void* estimatedMean, void* estimatedVariance, double epsilon) {
  return guarded([&] {
    NormCall(handle, bn_mode, xDesc, x, {scaleDesc, biasDesc, estMeanDesc, estVarianceDesc}, bnScale, epsilon)
        .with_bias(bnBias)
        .infer({alpha, beta}, yDesc, y, {estimatedMean, estimatedVariance});
  });
}

miopenStatus_t miopenBatchNormalizationForwardInferenceInvVariance(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, void* alpha, void* beta, miopenTensorDescriptor_t xDesc,
    const void* x, miopenTensorDescriptor_t yDesc, void* y, miopenTensorDescriptor_t scaleDesc,
    miopenTensorDescriptor_t biasDesc, miopenTensorDescriptor_t estMeanDesc,
    miopenTensorDescriptor_t estInvVarianceDesc, void* bnScale, void* bnBias, void* estimatedMean,
    void* estimatedInvVariance) {
  return guarded([&] {
    NormCall(handle, bn_mode, xDesc, x, {scaleDesc, biasDesc, estMeanDesc, estInvVarianceDesc}, bnScale, 0)
        .with_bias(bnBias)
        .infer({alpha, beta}, yDesc, y, {estimatedMean, estimatedInvVariance}, true);
  });
}

miopenStatus_t miopenBatchNormForwardInferenceActivation(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, void* alpha, void* beta, miopenTensorDescriptor_t xDesc,
    const void* x, miopenTensorDescriptor_t yDesc, void* y, miopenTensorDescriptor_t scaleDesc,
    miopenTensorDescriptor_t biasDesc, miopenTensorDescriptor_t estMeanDesc, miopenTensorDescriptor_t estVarianceDesc,
    void* bnScale, void* bnBias, void* estimatedMean, void* estimatedVariance, double epsilon,
    miopenActivationDescriptor_t activDesc) {
  return guarded([&] {
    NormCall(handle, bn_mode, xDesc, x, {scaleDesc, biasDesc, estMeanDesc, estVarianceDesc}, bnScale, epsilon)
        .with_bias(bnBias)
        .with_activation(activDesc)
        .infer({alpha, beta}, yDesc, y, {estimatedMean, estimatedVariance});
  });
}

miopenStatus_t miopenBatchNormForwardInferenceActivationInvVariance(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, void* alpha, void* beta, miopenTensorDescriptor_t xDesc,
    const void* x, miopenTensorDescriptor_t yDesc, void* y, miopenTensorDescriptor_t scaleDesc,
    miopenTensorDescriptor_t biasDesc, miopenTensorDescriptor_t estMeanDesc,
    miopenTensorDescriptor_t estInvVarianceDesc, void* bnScale, void* bnBias, void* estimatedMean,
    void* estimatedInvVariance, miopenActivationDescriptor_t activDesc) {
  return guarded([&] {
    NormCall(handle, bn_mode, xDesc, x, {scaleDesc, biasDesc, estMeanDesc, estInvVarianceDesc}, bnScale, 0)
        .with_bias(bnBias)
        .with_activation(activDesc)
        .infer({alpha, beta}, yDesc, y, {estimatedMean, estimatedInvVariance}, true);
  });
}

miopenStatus_t miopenBatchNormalizationBackward(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, const void* alphaDataDiff, const void* betaDataDiff,
    const void* alphaParamDiff, const void* betaParamDiff, miopenTensorDescriptor_t xDesc, const void* x,
    miopenTensorDescriptor_t dyDesc, const void* dy, miopenTensorDescriptor_t dxDesc, void* dx,
    miopenTensorDescriptor_t bnScaleBiasDiffDesc, const void* bnScale, void* resultBnScaleDiff, void* resultBnBiasDiff,
    double epsilon, const void* savedMean, const void* savedInvVariance) {
  return guarded([&] {
    NormCall(handle, bn_mode, xDesc, x, {bnScaleBiasDiffDesc}, bnScale, epsilon)
        .backward({alphaDataDiff, betaDataDiff}, {alphaParamDiff, betaParamDiff}, dyDesc, dy, dxDesc, dx,
                  {resultBnScaleDiff, resultBnBiasDiff}, {savedMean, savedInvVariance});
  });
}

miopenStatus_t miopenBatchNormalizationBackward_V2(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, const void* alphaDataDiff, const void* betaDataDiff,
    const void* alphaParamDiff, const void* betaParamDiff, miopenTensorDescriptor_t xDesc, const void* x,
    miopenTensorDescriptor_t dyDesc, const void* dy, miopenTensorDescriptor_t dxDesc, void* dx,
    miopenTensorDescriptor_t scaleDesc, miopenTensorDescriptor_t biasDesc, miopenTensorDescriptor_t savedMeanDesc,
    miopenTensorDescriptor_t savedVarDesc, const void* bnScale, void* resultBnScaleDiff, void* resultBnBiasDiff,
    double epsilon, const void* savedMean, const void* savedInvVariance) {
  return guarded([&] {
    NormCall(handle, bn_mode, xDesc, x, {scaleDesc, biasDesc, savedMeanDesc, savedVarDesc}, bnScale, epsilon)
        .backward({alphaDataDiff, betaDataDiff}, {alphaParamDiff, betaParamDiff}, dyDesc, dy, dxDesc, dx,
                  {resultBnScaleDiff, resultBnBiasDiff}, {savedMean, savedInvVariance});
  });
}

miopenStatus_t miopenBatchNormBackwardActivation(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, const void* alphaDataDiff, const void* betaDataDiff,
    const void* alphaParamDiff, const void* betaParamDiff, miopenTensorDescriptor_t xDesc, const void* x,
    miopenTensorDescriptor_t dyDesc, const void* dy, miopenTensorDescriptor_t dxDesc, void* dx,
    miopenTensorDescriptor_t scaleDesc, miopenTensorDescriptor_t biasDesc, miopenTensorDescriptor_t savedMeanDesc,
    miopenTensorDescriptor_t savedVarianceDesc, const void* bnScale, const void* bnBias, void* resultBnScaleDiff,
    void* resultBnBiasDiff, double epsilon, const void* savedMean, const void* savedInvVariance,
    miopenActivationDescriptor_t activDesc) {
  return guarded([&] {
    NormCall(handle, bn_mode, xDesc, x, {scaleDesc, biasDesc, savedMeanDesc, savedVarianceDesc}, bnScale, epsilon)
        .with_bias(bnBias)
        .with_activation(activDesc)
        .backward({alphaDataDiff, betaDataDiff}, {alphaParamDiff, betaParamDiff}, dyDesc, dy, dxDesc, dx,
                  {resultBnScaleDiff, resultBnBiasDiff}, {savedMean, savedInvVariance});
  });
}
