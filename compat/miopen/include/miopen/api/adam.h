#pragma once

#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * The step is `state_step`, from 1. If there is a step tensor, which is one int32, it is its value plus 1 instead, and
 * is stored back. The gradient is divided by `gradScale`, one int32. A nonzero byte in `foundInf` skips the whole step.
 * All three may be null, and so may `paramOutFloat16`, which receives a copy of the parameters.
 */

/** PyTorch's Adam, or its AdamW. */
MIOPEN_EXPORT miopenStatus_t miopenFusedAdam(
    miopenHandle_t handle, miopenTensorDescriptor_t paramDesc, void* param, miopenTensorDescriptor_t gradDesc,
    const void* grad, miopenTensorDescriptor_t expAvgDesc, void* expAvg, miopenTensorDescriptor_t expAvgSqDesc,
    void* expAvgSq, miopenTensorDescriptor_t maxExpAvgSqDesc, void* maxExpAvgSq, miopenTensorDescriptor_t stateStepDesc,
    void* stateStep, unsigned int state_step, float lr, float beta1, float beta2, float weight_decay, float eps,
    bool amsgrad, bool maximize, bool adamw, miopenTensorDescriptor_t gradScaleDesc, const void* gradScale,
    miopenTensorDescriptor_t foundInfDesc, const void* foundInf);
MIOPEN_EXPORT miopenStatus_t miopenFusedAdamWithOutput(
    miopenHandle_t handle, miopenTensorDescriptor_t paramInDesc, void* paramIn, miopenTensorDescriptor_t paramOutDesc,
    void* paramOut, miopenTensorDescriptor_t paramOutFloat16Desc, void* paramOutFloat16,
    miopenTensorDescriptor_t gradInDesc, const void* gradIn, miopenTensorDescriptor_t expAvgInDesc, void* expAvgIn,
    miopenTensorDescriptor_t expAvgOutDesc, void* expAvgOut, miopenTensorDescriptor_t expAvgSqInDesc, void* expAvgSqIn,
    miopenTensorDescriptor_t expAvgSqOutDesc, void* expAvgSqOut, miopenTensorDescriptor_t maxExpAvgSqInDesc,
    void* maxExpAvgSqIn, miopenTensorDescriptor_t maxExpAvgSqOutDesc, void* maxExpAvgSqOut,
    miopenTensorDescriptor_t stateStepInDesc, void* stateStepIn, miopenTensorDescriptor_t stateStepOutDesc,
    void* stateStepOut, unsigned int state_step, float lr, float beta1, float beta2, float weight_decay, float eps,
    bool amsgrad, bool maximize, bool adamw, miopenTensorDescriptor_t gradScaleDesc, const void* gradScale,
    miopenTensorDescriptor_t foundInfDesc, const void* foundInf);

/**
 * param -= h * m / (sqrt(v) + eps), and then param -= lr * weight_decay * param
 *
 * h is lr, or with `correct_bias` lr * sqrt(1 - beta2^step) / (1 - beta1^step).
 */
MIOPEN_EXPORT miopenStatus_t miopenTransformersAdamW(
    miopenHandle_t handle, miopenTensorDescriptor_t paramDesc, void* param, miopenTensorDescriptor_t gradDesc,
    const void* grad, miopenTensorDescriptor_t expAvgDesc, void* expAvg, miopenTensorDescriptor_t expAvgSqDesc,
    void* expAvgSq, miopenTensorDescriptor_t stateStepDesc, void* stateStep, unsigned int state_step, float lr,
    float beta1, float beta2, float weight_decay, float eps, bool correct_bias, miopenTensorDescriptor_t gradScaleDesc,
    const void* gradScale, miopenTensorDescriptor_t foundInfDesc, const void* foundInf);

/** A `step_size` that is not negative is h. */
MIOPEN_EXPORT miopenStatus_t miopenTransformersAdamWWithOutput(
    miopenHandle_t handle, miopenTensorDescriptor_t paramInDesc, void* paramIn, miopenTensorDescriptor_t paramOutDesc,
    void* paramOut, miopenTensorDescriptor_t paramOutFloat16Desc, void* paramOutFloat16,
    miopenTensorDescriptor_t gradInDesc, const void* gradIn, miopenTensorDescriptor_t expAvgInDesc, void* expAvgIn,
    miopenTensorDescriptor_t expAvgOutDesc, void* expAvgOut, miopenTensorDescriptor_t expAvgSqInDesc, void* expAvgSqIn,
    miopenTensorDescriptor_t expAvgSqOutDesc, void* expAvgSqOut, miopenTensorDescriptor_t stateStepInDesc,
    void* stateStepIn, miopenTensorDescriptor_t stateStepOutDesc, void* stateStepOut, unsigned int state_step, float lr,
    float beta1, float beta2, float weight_decay, float eps, float step_size, bool correct_bias,
    miopenTensorDescriptor_t gradScaleDesc, const void* gradScale, miopenTensorDescriptor_t foundInfDesc,
    const void* foundInf);

#ifdef __cplusplus
}
#endif
