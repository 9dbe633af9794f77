#pragma once

#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/** A window runs from i - (n - 1) / 2 to i + n / 2, and stops at the edges. */
typedef enum {
  miopenLRNWithinChannel = 0, /**< Along H and W, with M = n * n. */
  miopenLRNCrossChannel = 1   /**< Along C, with M = n. */
} miopenLRNMode_t;

/** y = x * s^-beta, where s = K + alpha / M * the sum of x^2 over the window */
typedef struct miopenLRNDescriptor* miopenLRNDescriptor_t;

MIOPEN_EXPORT miopenStatus_t miopenCreateLRNDescriptor(miopenLRNDescriptor_t* lrnDesc);
MIOPEN_EXPORT miopenStatus_t miopenDestroyLRNDescriptor(miopenLRNDescriptor_t lrnDesc);
MIOPEN_EXPORT miopenStatus_t miopenSetLRNDescriptor(miopenLRNDescriptor_t lrnDesc, miopenLRNMode_t mode,
                                                    unsigned int lrnN, double lrnAlpha, double lrnBeta, double lrnK);
MIOPEN_EXPORT miopenStatus_t miopenGetLRNDescriptor(miopenLRNDescriptor_t lrnDesc, miopenLRNMode_t* mode,
                                                    unsigned int* lrnN, double* lrnAlpha, double* lrnBeta,
                                                    double* lrnK);

MIOPEN_EXPORT miopenStatus_t miopenLRNGetWorkSpaceSize(miopenTensorDescriptor_t yDesc, size_t* workSpaceSize);

/** With `do_backward`, s goes to the workspace, as floats with the strides of y. The call's alpha and beta are ignored.
 */
MIOPEN_EXPORT miopenStatus_t miopenLRNForward(miopenHandle_t handle, miopenLRNDescriptor_t lrnDesc, const void* alpha,
                                              miopenTensorDescriptor_t xDesc, const void* x, const void* beta,
                                              miopenTensorDescriptor_t yDesc, void* y, bool do_backward,
                                              void* workSpace);

/** Computes s again, and so reads neither `y` nor the workspace. */
MIOPEN_EXPORT miopenStatus_t miopenLRNBackward(miopenHandle_t handle, miopenLRNDescriptor_t lrnDesc, const void* alpha,
                                               miopenTensorDescriptor_t yDesc, const void* y,
                                               miopenTensorDescriptor_t dyDesc, const void* dy,
                                               miopenTensorDescriptor_t xDesc, const void* x, const void* beta,
                                               miopenTensorDescriptor_t dxDesc, void* dx, const void* workSpace);

#ifdef __cplusplus
}
#endif
