#pragma once

#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/** SUM and MEAN give one value. No loss needs a workspace. */
typedef enum {
  MIOPEN_LOSS_REDUCTION_NONE = 0,
  MIOPEN_LOSS_REDUCTION_SUM = 1,
  MIOPEN_LOSS_REDUCTION_MEAN = 2
} miopenLossReductionMode_t;

MIOPEN_EXPORT miopenStatus_t miopenGetSoftMarginLossForwardWorkspaceSize(
    miopenHandle_t handle, miopenTensorDescriptor_t inputDesc, miopenTensorDescriptor_t targetDesc,
    miopenTensorDescriptor_t outputDesc, miopenLossReductionMode_t reduction, size_t* sizeInBytes);

/** output = log(1 + exp(-input * target)) */
MIOPEN_EXPORT miopenStatus_t miopenSoftMarginLossForward(miopenHandle_t handle, miopenTensorDescriptor_t inputDesc,
                                                         const void* input, miopenTensorDescriptor_t targetDesc,
                                                         const void* target, miopenTensorDescriptor_t outputDesc,
                                                         void* output, miopenLossReductionMode_t reduction,
                                                         void* workspace TENON_MIOPEN_DEFAULT(nullptr),
                                                         size_t workspaceSizeInBytes TENON_MIOPEN_DEFAULT(0));

/** `doutput` has the shape of the input under every reduction. */
MIOPEN_EXPORT miopenStatus_t miopenSoftMarginLossBackward(miopenHandle_t handle, miopenTensorDescriptor_t inputDesc,
                                                          const void* input, miopenTensorDescriptor_t targetDesc,
                                                          const void* target, miopenTensorDescriptor_t doutputDesc,
                                                          const void* doutput, miopenTensorDescriptor_t dinputDesc,
                                                          void* dinput, miopenLossReductionMode_t reduction);

MIOPEN_EXPORT miopenStatus_t miopenGetMultiMarginLossForwardWorkspaceSize(
    miopenHandle_t handle, miopenTensorDescriptor_t inputDesc, miopenTensorDescriptor_t targetDesc,
    miopenTensorDescriptor_t weightDesc, miopenTensorDescriptor_t outputDesc, long p, float margin,
    miopenLossReductionMode_t reduction, size_t* sizeInBytes);

/**
 * output[n] = weight[t] / C * the sum over c != t of max(0, margin - input[n, t] + input[n, c])^p, where t = target[n]
 *
 * The input is [N, C], the targets are int64, and p is 1 or 2. A row whose target names no class is skipped.
 */
MIOPEN_EXPORT miopenStatus_t miopenMultiMarginLossForward(miopenHandle_t handle, miopenTensorDescriptor_t inputDesc,
                                                          const void* input, miopenTensorDescriptor_t targetDesc,
                                                          const void* target, miopenTensorDescriptor_t weightDesc,
                                                          const void* weight, miopenTensorDescriptor_t outputDesc,
                                                          void* output, long p, float margin,
                                                          miopenLossReductionMode_t reduction, void* workspace,
                                                          size_t workspaceSizeInBytes);

#ifdef __cplusplus
}
#endif
