#pragma once

#include <stdint.h>

#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The size that MIOpen reports. The workspace is never used, so it may be short or null. */
MIOPEN_EXPORT miopenStatus_t miopenGetGetitemWorkspaceSize(miopenHandle_t handle, uint32_t indexCount,
                                                           const miopenTensorDescriptor_t* indexDescs,
                                                           size_t* sizeInBytes);

/**
 * dx[subscript] += dy
 *
 * Index tensor j addresses axis dims[j] of dx. `slices` holds records of (axis, start, end, step), and `offset` shifts
 * axis 0 after them. A value out of range in index tensor j is skipped and sets error[j] to -1, unless `error` is null.
 */
MIOPEN_EXPORT miopenStatus_t miopenGetitemBackward(miopenHandle_t handle, void* workspace, size_t workspaceSizeInBytes,
                                                   miopenTensorDescriptor_t dyDesc, const void* dy, uint32_t indexCount,
                                                   const miopenTensorDescriptor_t* indexDescs,
                                                   const void* const* indexs, miopenTensorDescriptor_t dxDesc, void* dx,
                                                   miopenTensorDescriptor_t errorDesc, void* error, uint32_t dimCount,
                                                   const int32_t* dims, uint32_t sliceCount, const int32_t* slices,
                                                   uint32_t offset);

#ifdef __cplusplus
}
#endif
