#pragma once

#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/** FAST is computed as ACCURATE is: neither overflows. LOG gives the logarithm. */
typedef enum { MIOPEN_SOFTMAX_FAST = 0, MIOPEN_SOFTMAX_ACCURATE = 1, MIOPEN_SOFTMAX_LOG = 2 } miopenSoftmaxAlgorithm_t;

typedef enum {
  MIOPEN_SOFTMAX_MODE_INSTANCE = 0, /**< Sums over C, H and W. */
  MIOPEN_SOFTMAX_MODE_CHANNEL = 1   /**< Sums over C. */
} miopenSoftmaxMode_t;

/** y = alpha * softmax(x) + beta * y. The two have one type and one shape, of rank 4, and may be one tensor. */
MIOPEN_EXPORT miopenStatus_t miopenSoftmaxForward_V2(miopenHandle_t handle, const void* alpha,
                                                     miopenTensorDescriptor_t xDesc, const void* x, const void* beta,
                                                     miopenTensorDescriptor_t yDesc, void* y,
                                                     miopenSoftmaxAlgorithm_t algorithm, miopenSoftmaxMode_t mode);

/**
 * dx = alpha * g + beta * dx, where g is y * (dy - sum(dy * y)), or for LOG dy - exp(y) * sum(dy)
 *
 * All have one type and shape, and `y` and `dy` have the same strides.
 */
MIOPEN_EXPORT miopenStatus_t miopenSoftmaxBackward_V2(miopenHandle_t handle, const void* alpha,
                                                      miopenTensorDescriptor_t yDesc, const void* y,
                                                      miopenTensorDescriptor_t dyDesc, const void* dy, const void* beta,
                                                      miopenTensorDescriptor_t dxDesc, void* dx,
                                                      miopenSoftmaxAlgorithm_t algorithm, miopenSoftmaxMode_t mode);

/** These two are ACCURATE, in the mode CHANNEL. */
MIOPEN_EXPORT miopenStatus_t miopenSoftmaxForward(miopenHandle_t handle, const void* alpha,
                                                  miopenTensorDescriptor_t xDesc, const void* x, const void* beta,
                                                  miopenTensorDescriptor_t yDesc, void* y);
MIOPEN_EXPORT miopenStatus_t miopenSoftmaxBackward(miopenHandle_t handle, const void* alpha,
                                                   miopenTensorDescriptor_t yDesc, const void* y,
                                                   miopenTensorDescriptor_t dyDesc, const void* dy, const void* beta,
                                                   miopenTensorDescriptor_t dxDesc, void* dx);

/** The parameters of a Find 2.0 problem. The API has no call that destroys one. */
typedef struct miopenSoftmaxDescriptor* miopenSoftmaxDescriptor_t;

MIOPEN_EXPORT miopenStatus_t miopenCreateSoftmaxDescriptor(miopenSoftmaxDescriptor_t* softmaxDesc);
MIOPEN_EXPORT miopenStatus_t miopenSetSoftmaxDescriptor(miopenSoftmaxDescriptor_t softmaxDesc, float alpha, float beta,
                                                        miopenSoftmaxAlgorithm_t algorithm, miopenSoftmaxMode_t mode);
MIOPEN_EXPORT miopenStatus_t miopenGetSoftmaxDescriptor(miopenSoftmaxDescriptor_t softmaxDesc, float* alpha,
                                                        float* beta, miopenSoftmaxAlgorithm_t* algorithm,
                                                        miopenSoftmaxMode_t* mode);

#ifdef __cplusplus
}
#endif
