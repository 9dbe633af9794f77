#pragma once

/*
 * y = scale * (x - mean) * r + bias, where r = 1 / sqrt(variance + epsilon)
 *
 * What these functions call an inverse variance is r. Every alpha must be 1 and every beta 0. A mean and its variance
 * are left out together if either is null.
 */

#include "activation.h"
#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  miopenBNPerActivation = 0, /**< Statistics over the batch, for each of the other positions. */
  miopenBNSpatial = 1        /**< Statistics for each channel. */
} miopenBatchNormMode_t;

/** Describes the parameters of `xDesc`, as floats: [1, C, 1, ...], or [1, C, H, W] per activation. */
MIOPEN_EXPORT miopenStatus_t miopenDeriveBNTensorDescriptor(miopenTensorDescriptor_t derivedBnDesc,
                                                            miopenTensorDescriptor_t xDesc,
                                                            miopenBatchNormMode_t bn_mode);

/**
 * Uses the batch's statistics, and saves its mean and r. The running ones become
 * (1 - expAvgFactor) * old + expAvgFactor * the batch's, with a variance that divides by one less than the count.
 */
MIOPEN_EXPORT miopenStatus_t miopenBatchNormalizationForwardTraining(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, void* alpha, void* beta, miopenTensorDescriptor_t xDesc,
    const void* x, miopenTensorDescriptor_t yDesc, void* y, miopenTensorDescriptor_t bnScaleBiasMeanVarDesc,
    void* bnScale, void* bnBias, double expAvgFactor, void* resultRunningMean, void* resultRunningVariance,
    double epsilon, void* resultSaveMean, void* resultSaveInvVariance);

/** The same with a descriptor for each parameter. The running statistics share those of the saved ones. */
MIOPEN_EXPORT miopenStatus_t miopenBatchNormalizationForwardTraining_V2(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, void* alpha, void* beta, miopenTensorDescriptor_t xDesc,
    const void* x, miopenTensorDescriptor_t yDesc, void* y, miopenTensorDescriptor_t scaleDesc,
    miopenTensorDescriptor_t biasVarDesc, miopenTensorDescriptor_t savedMeanDesc, miopenTensorDescriptor_t savedVarDesc,
    void* bnScale, void* bnBias, double expAvgFactor, void* resultRunningMean, void* resultRunningVariance,
    double epsilon, void* resultSaveMean, void* resultSaveInvVariance);

/** As `_V2`, but it reads the running statistics from one pair of buffers and writes them to another. */
MIOPEN_EXPORT miopenStatus_t miopenBatchNormalizationForwardTraining_V3(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, void* alpha, void* beta, miopenTensorDescriptor_t xDesc,
    const void* x, miopenTensorDescriptor_t yDesc, void* y, miopenTensorDescriptor_t scaleDesc,
    miopenTensorDescriptor_t biasVarDesc, miopenTensorDescriptor_t savedMeanDesc, miopenTensorDescriptor_t savedVarDesc,
    void* bnScale, void* bnBias, double expAvgFactor, const void* prevResultRunningMean,
    const void* prevResultRunningVariance, void* nextResultRunningMean, void* nextResultRunningVariance, double epsilon,
    void* resultSaveMean, void* resultSaveInvVariance);

/** `miopenBatchNormalizationForwardTraining_V2`, then an activation. */
MIOPEN_EXPORT miopenStatus_t miopenBatchNormForwardTrainingActivation(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, void* alpha, void* beta, miopenTensorDescriptor_t xDesc,
    const void* x, miopenTensorDescriptor_t yDesc, void* y, miopenTensorDescriptor_t scaleDesc,
    miopenTensorDescriptor_t biasVarDesc, miopenTensorDescriptor_t savedMeanDesc, miopenTensorDescriptor_t savedVarDesc,
    void* bnScale, void* bnBias, double expAvgFactor, void* resultRunningMean, void* resultRunningVariance,
    double epsilon, void* resultSaveMean, void* resultSaveInvVariance, miopenActivationDescriptor_t activDesc);

/** `miopenBatchNormalizationForwardTraining_V3`, then an activation. */
MIOPEN_EXPORT miopenStatus_t miopenBatchNormForwardTrainingActivation_V2(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, void* alpha, void* beta, miopenTensorDescriptor_t xDesc,
    const void* x, miopenTensorDescriptor_t yDesc, void* y, miopenTensorDescriptor_t scaleDesc,
    miopenTensorDescriptor_t biasVarDesc, miopenTensorDescriptor_t savedMeanDesc, miopenTensorDescriptor_t savedVarDesc,
    void* bnScale, void* bnBias, double expAvgFactor, const void* prevResultRunningMean,
    const void* prevResultRunningVariance, void* nextResultRunningMean, void* nextResultRunningVariance, double epsilon,
    void* resultSaveMean, void* resultSaveInvVariance, miopenActivationDescriptor_t activDesc);

/** Uses the estimated statistics, or without them the batch's own. */
MIOPEN_EXPORT miopenStatus_t miopenBatchNormalizationForwardInference(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, void* alpha, void* beta, miopenTensorDescriptor_t xDesc,
    const void* x, miopenTensorDescriptor_t yDesc, void* y, miopenTensorDescriptor_t bnScaleBiasMeanVarDesc,
    void* bnScale, void* bnBias, void* estimatedMean, void* estimatedVariance, double epsilon);

/** The same with a descriptor for each parameter. */
MIOPEN_EXPORT miopenStatus_t miopenBatchNormalizationForwardInference_V2(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, void* alpha, void* beta, miopenTensorDescriptor_t xDesc,
    const void* x, miopenTensorDescriptor_t yDesc, void* y, miopenTensorDescriptor_t scaleDesc,
    miopenTensorDescriptor_t biasDesc, miopenTensorDescriptor_t estMeanDesc, miopenTensorDescriptor_t estVarianceDesc,
    void* bnScale, void* bnBias, void* estimatedMean, void* estimatedVariance, double epsilon);

/** As `_V2`, with r in place of the variance and epsilon. It needs both statistics. */
MIOPEN_EXPORT miopenStatus_t miopenBatchNormalizationForwardInferenceInvVariance(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, void* alpha, void* beta, miopenTensorDescriptor_t xDesc,
    const void* x, miopenTensorDescriptor_t yDesc, void* y, miopenTensorDescriptor_t scaleDesc,
    miopenTensorDescriptor_t biasDesc, miopenTensorDescriptor_t estMeanDesc,
    miopenTensorDescriptor_t estInvVarianceDesc, void* bnScale, void* bnBias, void* estimatedMean,
    void* estimatedInvVariance);

/** `miopenBatchNormalizationForwardInference_V2`, then an activation. */
MIOPEN_EXPORT miopenStatus_t miopenBatchNormForwardInferenceActivation(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, void* alpha, void* beta, miopenTensorDescriptor_t xDesc,
    const void* x, miopenTensorDescriptor_t yDesc, void* y, miopenTensorDescriptor_t scaleDesc,
    miopenTensorDescriptor_t biasDesc, miopenTensorDescriptor_t estMeanDesc, miopenTensorDescriptor_t estVarianceDesc,
    void* bnScale, void* bnBias, void* estimatedMean, void* estimatedVariance, double epsilon,
    miopenActivationDescriptor_t activDesc);

/** `miopenBatchNormalizationForwardInferenceInvVariance`, then an activation. */
MIOPEN_EXPORT miopenStatus_t miopenBatchNormForwardInferenceActivationInvVariance(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, void* alpha, void* beta, miopenTensorDescriptor_t xDesc,
    const void* x, miopenTensorDescriptor_t yDesc, void* y, miopenTensorDescriptor_t scaleDesc,
    miopenTensorDescriptor_t biasDesc, miopenTensorDescriptor_t estMeanDesc,
    miopenTensorDescriptor_t estInvVarianceDesc, void* bnScale, void* bnBias, void* estimatedMean,
    void* estimatedInvVariance, miopenActivationDescriptor_t activDesc);

/** Overwrites the gradients of training. Without the saved statistics, it computes them again. */
MIOPEN_EXPORT miopenStatus_t miopenBatchNormalizationBackward(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, const void* alphaDataDiff, const void* betaDataDiff,
    const void* alphaParamDiff, const void* betaParamDiff, miopenTensorDescriptor_t xDesc, const void* x,
    miopenTensorDescriptor_t dyDesc, const void* dy, miopenTensorDescriptor_t dxDesc, void* dx,
    miopenTensorDescriptor_t bnScaleBiasDiffDesc, const void* bnScale, void* resultBnScaleDiff, void* resultBnBiasDiff,
    double epsilon, const void* savedMean, const void* savedInvVariance);

/** The same with a descriptor for each parameter. `biasDesc` describes both gradients. */
MIOPEN_EXPORT miopenStatus_t miopenBatchNormalizationBackward_V2(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, const void* alphaDataDiff, const void* betaDataDiff,
    const void* alphaParamDiff, const void* betaParamDiff, miopenTensorDescriptor_t xDesc, const void* x,
    miopenTensorDescriptor_t dyDesc, const void* dy, miopenTensorDescriptor_t dxDesc, void* dx,
    miopenTensorDescriptor_t scaleDesc, miopenTensorDescriptor_t biasDesc, miopenTensorDescriptor_t savedMeanDesc,
    miopenTensorDescriptor_t savedVarDesc, const void* bnScale, void* resultBnScaleDiff, void* resultBnBiasDiff,
    double epsilon, const void* savedMean, const void* savedInvVariance);

/** As `_V2`, where `dy` is the gradient of the activation's output. */
MIOPEN_EXPORT miopenStatus_t miopenBatchNormBackwardActivation(
    miopenHandle_t handle, miopenBatchNormMode_t bn_mode, const void* alphaDataDiff, const void* betaDataDiff,
    const void* alphaParamDiff, const void* betaParamDiff, miopenTensorDescriptor_t xDesc, const void* x,
    miopenTensorDescriptor_t dyDesc, const void* dy, miopenTensorDescriptor_t dxDesc, void* dx,
    miopenTensorDescriptor_t scaleDesc, miopenTensorDescriptor_t biasDesc, miopenTensorDescriptor_t savedMeanDesc,
    miopenTensorDescriptor_t savedVarianceDesc, const void* bnScale, const void* bnBias, void* resultBnScaleDiff,
    void* resultBnBiasDiff, double epsilon, const void* savedMean, const void* savedInvVariance,
    miopenActivationDescriptor_t activDesc);

#ifdef __cplusplus
}
#endif
