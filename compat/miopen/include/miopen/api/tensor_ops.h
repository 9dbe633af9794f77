#pragma once

#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  miopenTensorOpAdd = 0,
  miopenTensorOpMul = 1,
  miopenTensorOpMin = 2,
  miopenTensorOpMax = 3
} miopenTensorOp_t;

/**
 * C = op(alpha1 * A, alpha2 * B) + beta * C
 *
 * A has as many elements as C, and may be C. B has the rank of C, which is at most 5, and broadcasts to it.
 */
MIOPEN_EXPORT miopenStatus_t miopenOpTensor(miopenHandle_t handle, miopenTensorOp_t tensorOp, const void* alpha1,
                                            miopenTensorDescriptor_t aDesc, const void* A, const void* alpha2,
                                            miopenTensorDescriptor_t bDesc, const void* B, const void* beta,
                                            miopenTensorDescriptor_t cDesc, void* C);

/** y = alpha, and y *= alpha. In these two, `alpha` has the type of `y`. */
MIOPEN_EXPORT miopenStatus_t miopenSetTensor(miopenHandle_t handle, miopenTensorDescriptor_t yDesc, void* y,
                                             const void* alpha);
MIOPEN_EXPORT miopenStatus_t miopenScaleTensor(miopenHandle_t handle, miopenTensorDescriptor_t yDesc, void* y,
                                               const void* alpha);

/**
 * y = alpha * x + beta * y, between any two layouts. The scalars are floats, or doubles for double tensors.
 *
 * int8 is only copied, and either tensor may have its channels padded to a multiple of 4. In `y` the padding is 0.
 */
MIOPEN_EXPORT miopenStatus_t miopenTransformTensor(miopenHandle_t handle, const void* alpha,
                                                   miopenTensorDescriptor_t xDesc, const void* x, const void* beta,
                                                   miopenTensorDescriptor_t yDesc, void* y);

/** y = the inputs, end to end along `dim`. */
MIOPEN_EXPORT miopenStatus_t miopenCatForward(miopenHandle_t handle, int32_t xCount,
                                              const miopenTensorDescriptor_t* xDescs, const void* const* xs,
                                              miopenTensorDescriptor_t yDesc, void* y, int32_t dim);

#ifdef __cplusplus
}
#endif
