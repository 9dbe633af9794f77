#pragma once

#include "convolution.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  miopenPoolingMax = 0,             /**< The first greatest element. Padding never wins. */
  miopenPoolingAverage = 1,         /**< Divides by the number of taps inside the input. */
  miopenPoolingAverageInclusive = 2 /**< Divides by the whole window. */
} miopenPoolingMode_t;

typedef enum {
  miopenIndexUint8 = 0,
  miopenIndexUint16 = 1,
  miopenIndexUint32 = 2,
  miopenIndexUint64 = 3
} miopenIndexType_t;

/** What an index counts through, in row-major order. The greatest value of its type must exceed that count. A window
 *  that lies wholly in the padding gets an index in range, which passes no gradient. */
typedef enum {
  miopenPoolingWorkspaceIndexMask = 0, /**< The window, with its padding. */
  miopenPoolingWorkspaceIndexImage = 1 /**< One channel of the input. */
} miopenPoolingWorkspaceIndexMode_t;

/** Along each of 2 or 3 spatial axes, out = max(1, (in + 2 * pad - window) / stride + 1). */
typedef struct miopenPoolingDescriptor* miopenPoolingDescriptor_t;

MIOPEN_EXPORT miopenStatus_t miopenCreatePoolingDescriptor(miopenPoolingDescriptor_t* poolDesc);
MIOPEN_EXPORT miopenStatus_t miopenDestroyPoolingDescriptor(miopenPoolingDescriptor_t poolDesc);

/** These two reset the indices to uint8, and their mode to Mask for 2 axes and to Image for 3. */
MIOPEN_EXPORT miopenStatus_t miopenSet2dPoolingDescriptor(miopenPoolingDescriptor_t poolDesc, miopenPoolingMode_t mode,
                                                          int windowHeight, int windowWidth, int pad_h, int pad_w,
                                                          int stride_h, int stride_w);
MIOPEN_EXPORT miopenStatus_t miopenSetNdPoolingDescriptor(miopenPoolingDescriptor_t poolDesc, miopenPoolingMode_t mode,
                                                          int nbDims, const int* windowDimA, const int* padA,
                                                          const int* stridesA);

MIOPEN_EXPORT miopenStatus_t miopenGet2dPoolingDescriptor(miopenPoolingDescriptor_t poolDesc, miopenPoolingMode_t* mode,
                                                          int* windowHeight, int* windowWidth, int* pad_h, int* pad_w,
                                                          int* stride_h, int* stride_w);
/** Gives the first `nbDimsRequested` values of each list. `mode` and `nbDims` may be null. */
MIOPEN_EXPORT miopenStatus_t miopenGetNdPoolingDescriptor(miopenPoolingDescriptor_t poolDesc, int nbDimsRequested,
                                                          miopenPoolingMode_t* mode, int* nbDims, int* windowDimA,
                                                          int* padA, int* stridesA);
MIOPEN_EXPORT miopenStatus_t miopenGetPoolingPaddingMode(miopenPoolingDescriptor_t poolDesc,
                                                         miopenPaddingMode_t* paddingMode);

MIOPEN_EXPORT miopenStatus_t miopenSetPoolingIndexType(miopenPoolingDescriptor_t poolDesc,
                                                       miopenIndexType_t index_type);
MIOPEN_EXPORT miopenStatus_t miopenGetPoolingIndexType(miopenPoolingDescriptor_t poolDesc,
                                                       miopenIndexType_t* index_type);
MIOPEN_EXPORT miopenStatus_t miopenSetPoolingWorkSpaceIndexMode(miopenPoolingDescriptor_t poolDesc,
                                                                miopenPoolingWorkspaceIndexMode_t workspace_index);
MIOPEN_EXPORT miopenStatus_t miopenGetPoolingWorkSpaceIndexMode(miopenPoolingDescriptor_t poolDesc,
                                                                miopenPoolingWorkspaceIndexMode_t* workspace_index);

MIOPEN_EXPORT miopenStatus_t miopenGetPoolingForwardOutputDim(miopenPoolingDescriptor_t poolDesc,
                                                              miopenTensorDescriptor_t tensorDesc, int* n, int* c,
                                                              int* h, int* w);
/** `dims` is the rank of the tensor. */
MIOPEN_EXPORT miopenStatus_t miopenGetPoolingNdForwardOutputDim(miopenPoolingDescriptor_t poolDesc,
                                                                miopenTensorDescriptor_t tensorDesc, int dims,
                                                                int* tensorDimArr);

/** The room for an index for each element of y. The first takes them for uint8; the second gives 0 for an average. */
MIOPEN_EXPORT miopenStatus_t miopenPoolingGetWorkSpaceSize(miopenTensorDescriptor_t yDesc, size_t* workSpaceSize);
MIOPEN_EXPORT miopenStatus_t miopenPoolingGetWorkSpaceSizeV2(miopenPoolingDescriptor_t poolDesc,
                                                             miopenTensorDescriptor_t yDesc, size_t* workSpaceSize);

/** With `do_backward`, Max writes its indices to the workspace, in the row-major order of y. alpha must be 1 and beta
 * 0. */
MIOPEN_EXPORT miopenStatus_t miopenPoolingForward(miopenHandle_t handle, miopenPoolingDescriptor_t poolDesc,
                                                  const void* alpha, miopenTensorDescriptor_t xDesc, const void* x,
                                                  const void* beta, miopenTensorDescriptor_t yDesc, void* y,
                                                  bool do_backward, void* workSpace, size_t workSpaceSize);

/** Overwrites dx. Max takes its indices from the workspace. `x` and `y` are not read. */
MIOPEN_EXPORT miopenStatus_t miopenPoolingBackward(miopenHandle_t handle, miopenPoolingDescriptor_t poolDesc,
                                                   const void* alpha, miopenTensorDescriptor_t yDesc, const void* y,
                                                   miopenTensorDescriptor_t dyDesc, const void* dy,
                                                   miopenTensorDescriptor_t xDesc, const void* x, const void* beta,
                                                   miopenTensorDescriptor_t dxDesc, void* dx, void* workSpace);

#ifdef __cplusplus
}
#endif
