#pragma once

#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Always 0. */
MIOPEN_EXPORT miopenStatus_t miopenGetPReLUBackwardWorkspaceSize(miopenHandle_t handle,
                                                                 miopenTensorDescriptor_t inputDesc,
                                                                 miopenTensorDescriptor_t weightDesc,
                                                                 size_t* sizeInBytes);

/**
 * dinput = input > 0 ? doutput : weight * doutput
 * dweight = the sum of (input > 0 ? 0 : input * doutput) over the elements that share a weight
 *
 * `weight` is a vector with one element, or with one for each channel (axis 1). Either gradient may be null.
 */
MIOPEN_EXPORT miopenStatus_t miopenPReLUBackward(miopenHandle_t handle, void* workspace, size_t workspaceSizeInBytes,
                                                 miopenTensorDescriptor_t inputDesc, const void* input,
                                                 miopenTensorDescriptor_t weightDesc, const void* weight,
                                                 miopenTensorDescriptor_t doutputDesc, const void* doutput,
                                                 miopenTensorDescriptor_t dinputDesc, void* dinput,
                                                 miopenTensorDescriptor_t dweightDesc, void* dweight);

#ifdef __cplusplus
}
#endif
