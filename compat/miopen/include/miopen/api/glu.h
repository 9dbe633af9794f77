#pragma once

#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/** output = a * sigmoid(b), where a and b are the halves of the input along `dim` */
MIOPEN_EXPORT miopenStatus_t miopenGLUForward(miopenHandle_t handle, miopenTensorDescriptor_t inputDesc,
                                              const void* input, miopenTensorDescriptor_t outputDesc, void* output,
                                              uint32_t dim);
MIOPEN_EXPORT miopenStatus_t miopenGLUBackward(miopenHandle_t handle, miopenTensorDescriptor_t inputDesc,
                                               const void* input, miopenTensorDescriptor_t outputGradDesc,
                                               const void* outputGrad, miopenTensorDescriptor_t inputGradDesc,
                                               void* inputGrad, uint32_t dim);

#ifdef __cplusplus
}
#endif
