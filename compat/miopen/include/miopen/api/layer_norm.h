#pragma once

#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * y = (x - mean) * rstd * weight + bias, where rstd = 1 / sqrt(variance + epsilon)
 *
 * Parameters and statistics need only the right number of elements. An output's pointer may be null, but for y and dx.
 * No call needs a workspace.
 */

/** Each call takes its own pair. Despite their names, the ELEMENTWISE_AFFINE modes have no weight or bias. */
typedef enum {
  MIOPEN_ELEMENTWISE_AFFINE = 0,
  MIOPEN_WEIGHT_BIAS = 1,
  MIOPEN_ELEMENTWISE_AFFINE_FUSED_ADD = 2,
  MIOPEN_WEIGHT_BIAS_FUSED_ADD = 3,
  MIOPEN_ELEMENTWISE_AFFINE_T5 = 4,
  MIOPEN_WEIGHT_BIAS_T5 = 5
} miopenNormMode_t;

/** Over the axes from `normalized_dim` on. */
MIOPEN_EXPORT miopenStatus_t miopenLayerNormForward(miopenHandle_t handle, miopenNormMode_t mode,
                                                    miopenTensorDescriptor_t xDesc, const void* x,
                                                    miopenTensorDescriptor_t weightDesc, const void* weight,
                                                    miopenTensorDescriptor_t biasDesc, const void* bias, float epsilon,
                                                    int32_t normalized_dim, miopenTensorDescriptor_t yDesc, void* y,
                                                    miopenTensorDescriptor_t meanDesc, void* mean,
                                                    miopenTensorDescriptor_t rstdDesc, void* rstd);

/** The same on x + x2. */
MIOPEN_EXPORT miopenStatus_t
miopenAddLayerNormForward(miopenHandle_t handle, miopenNormMode_t mode, miopenTensorDescriptor_t xDesc, const void* x,
                          miopenTensorDescriptor_t x2Desc, const void* x2, miopenTensorDescriptor_t weightDesc,
                          const void* weight, miopenTensorDescriptor_t biasDesc, const void* bias, float epsilon,
                          int32_t normalized_dim, miopenTensorDescriptor_t yDesc, void* y,
                          miopenTensorDescriptor_t meanDesc, void* mean, miopenTensorDescriptor_t rstdDesc, void* rstd);

MIOPEN_EXPORT miopenStatus_t miopenGetLayerNormBackwardWorkspaceSize(
    miopenHandle_t handle, miopenNormMode_t mode, miopenTensorDescriptor_t dyDesc, miopenTensorDescriptor_t xDesc,
    miopenTensorDescriptor_t weightDesc, miopenTensorDescriptor_t meanDesc, miopenTensorDescriptor_t rstdDesc,
    int32_t normalized_dim, miopenTensorDescriptor_t dxDesc, miopenTensorDescriptor_t dwDesc,
    miopenTensorDescriptor_t dbDesc, size_t* sizeInBytes);
MIOPEN_EXPORT miopenStatus_t miopenLayerNormBackward(
    miopenHandle_t handle, miopenNormMode_t mode, void* workspace, size_t workspaceSizeInBytes,
    miopenTensorDescriptor_t dyDesc, const void* dy, miopenTensorDescriptor_t xDesc, const void* x,
    miopenTensorDescriptor_t weightDesc, const void* weight, miopenTensorDescriptor_t meanDesc, const void* mean,
    miopenTensorDescriptor_t rstdDesc, const void* rstd, int32_t normalized_dim, miopenTensorDescriptor_t dxDesc,
    void* dx, miopenTensorDescriptor_t dwDesc, void* dw, miopenTensorDescriptor_t dbDesc, void* db);

/** Over each group of channels of each sample, with a weight and a bias for each channel. */
MIOPEN_EXPORT miopenStatus_t miopenGroupNormForward(miopenHandle_t handle, miopenNormMode_t mode,
                                                    miopenTensorDescriptor_t xDesc, const void* x,
                                                    miopenTensorDescriptor_t weightDesc, const void* weight,
                                                    miopenTensorDescriptor_t biasDesc, const void* bias,
                                                    uint64_t num_groups, float epsilon, miopenTensorDescriptor_t yDesc,
                                                    void* y, miopenTensorDescriptor_t meanDesc, void* mean,
                                                    miopenTensorDescriptor_t rstdDesc, void* rstd);

/** Over the last axis, with a mean of 0 and no bias. */
MIOPEN_EXPORT miopenStatus_t miopenT5LayerNormForward(miopenHandle_t handle, miopenNormMode_t mode,
                                                      miopenTensorDescriptor_t xDesc, const void* x,
                                                      miopenTensorDescriptor_t weightDesc, const void* weight,
                                                      float epsilon, miopenTensorDescriptor_t yDesc, void* y,
                                                      miopenTensorDescriptor_t rstdDesc, void* rstd);

MIOPEN_EXPORT miopenStatus_t miopenGetT5LayerNormBackwardWorkspaceSize(
    miopenHandle_t handle, miopenNormMode_t mode, miopenTensorDescriptor_t dyDesc, miopenTensorDescriptor_t xDesc,
    miopenTensorDescriptor_t weightDesc, miopenTensorDescriptor_t rstdDesc, miopenTensorDescriptor_t dxDesc,
    miopenTensorDescriptor_t dwDesc, size_t* sizeInBytes);
MIOPEN_EXPORT miopenStatus_t miopenT5LayerNormBackward(miopenHandle_t handle, miopenNormMode_t mode, void* workspace,
                                                       size_t workspaceSizeInBytes, miopenTensorDescriptor_t dyDesc,
                                                       const void* dy, miopenTensorDescriptor_t xDesc, const void* x,
                                                       miopenTensorDescriptor_t weightDesc, const void* weight,
                                                       miopenTensorDescriptor_t rstdDesc, const void* rstd,
                                                       miopenTensorDescriptor_t dxDesc, void* dx,
                                                       miopenTensorDescriptor_t dwDesc, void* dw);

#ifdef __cplusplus
}
#endif
