#pragma once

#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * For even i: y[i] = x[i] * cos[i] - x[i + 1] * sin[i], and y[i + 1] = x[i + 1] * cos[i + 1] + x[i] * sin[i + 1]
 *
 * i counts through x in row-major order, and `cos` and `sin` repeat.
 */
MIOPEN_EXPORT miopenStatus_t miopenRoPEForward(miopenHandle_t handle, miopenTensorDescriptor_t xDesc, const void* x,
                                               miopenTensorDescriptor_t cosDesc, const void* cos,
                                               miopenTensorDescriptor_t sinDesc, const void* sin,
                                               miopenTensorDescriptor_t yDesc, void* y);
MIOPEN_EXPORT miopenStatus_t miopenRoPEBackward(miopenHandle_t handle, miopenTensorDescriptor_t dyDesc, const void* dy,
                                                miopenTensorDescriptor_t cosDesc, const void* cos,
                                                miopenTensorDescriptor_t sinDesc, const void* sin,
                                                miopenTensorDescriptor_t dxDesc, void* dx);

#ifdef __cplusplus
}
#endif
