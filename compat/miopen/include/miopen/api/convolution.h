#pragma once

#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/** GroupConv and Depthwise mean Convolution: only `miopenSetConvolutionGroupCount` makes groups. */
typedef enum {
  miopenConvolution = 0,
  miopenTranspose = 1,
  miopenGroupConv = 2,
  miopenDepthwise = 3
} miopenConvolutionMode_t;

/** No call sets any but Default, which pads both sides as the descriptor says. */
typedef enum { miopenPaddingDefault = 0, miopenPaddingSame = 1, miopenPaddingValid = 2 } miopenPaddingMode_t;

typedef enum {
  MIOPEN_CONVOLUTION_ATTRIB_FP16_ALT_IMPL = 0,     /* -1, 0 or 1. Only stored. */
  MIOPEN_CONVOLUTION_ATTRIB_DETERMINISTIC = 1,     /* 0 or 1. Results are repeatable under either. */
  MIOPEN_CONVOLUTION_ATTRIB_FP8_ROUNDING_MODE = 2, /* A miopenF8RoundingMode_t. Only stored. */
  MIOPEN_CONVOLUTION_ATTRIB_MATH_TYPE = 3          /* A miopenMathType_t. */
} miopenConvolutionAttrib_t;

typedef enum { miopenF8RoundingModeStandard = 0, miopenF8RoundingModeStochastic = 1 } miopenF8RoundingMode_t;

/** Default permits rounding floats to TF32. A descriptor starts as Pedantic. */
typedef enum { miopenMathDefault = 0, miopenMathPedantic = 1 } miopenMathType_t;

/** Only stored: Find never searches. */
typedef enum {
  miopenConvolutionFindModeNormal = 1,
  miopenConvolutionFindModeFast = 2,
  miopenConvolutionFindModeHybrid = 3,
  miopenConvolutionFindModeDynamicHybrid = 5,
  miopenConvolutionFindModeTrustVerify = 6,
  miopenConvolutionFindModeTrustVerifyFull = 7,
  miopenConvolutionFindModeDefault = miopenConvolutionFindModeDynamicHybrid
} miopenConvolutionFindMode_t;

/** No call takes it. */
typedef enum { DEFAULT = 0, SCALE = 1, BILINEAR = 2, ERROR_STATE = 3 } miopenAlphaBetaCase_t;

/* Any algorithm runs any problem. Winograd uses that method where it applies, and all others sum directly. */

typedef enum {
  miopenConvolutionAlgoGEMM = 0,
  miopenConvolutionAlgoDirect = 1,
  miopenConvolutionAlgoFFT = 2,
  miopenConvolutionAlgoWinograd = 3,
  miopenConvolutionAlgoImplicitGEMM = 5
} miopenConvAlgorithm_t;

typedef enum {
  miopenConvolutionFwdAlgoGEMM = 0,
  miopenConvolutionFwdAlgoDirect = 1,
  miopenConvolutionFwdAlgoFFT = 2,
  miopenConvolutionFwdAlgoWinograd = 3,
  miopenConvolutionFwdAlgoImplicitGEMM = 5
} miopenConvFwdAlgorithm_t;

typedef enum {
  miopenConvolutionBwdDataAlgoGEMM = 0,
  miopenConvolutionBwdDataAlgoDirect = 1,
  miopenConvolutionBwdDataAlgoFFT = 2,
  miopenConvolutionBwdDataAlgoWinograd = 3,
  miopenTransposeBwdDataAlgoGEMM = 4,
  miopenConvolutionBwdDataAlgoImplicitGEMM = 5
} miopenConvBwdDataAlgorithm_t;

typedef enum {
  miopenConvolutionBwdWeightsAlgoGEMM = 0,
  miopenConvolutionBwdWeightsAlgoDirect = 1,
  miopenConvolutionBwdWeightsAlgoWinograd = 3,
  miopenConvolutionBwdWeightsAlgoImplicitGEMM = 5
} miopenConvBwdWeightsAlgorithm_t;

/** In both of these, `time` is an estimate in milliseconds, and the workspace is 0 bytes. */
typedef struct {
  __extension__ union {
    miopenConvFwdAlgorithm_t fwd_algo;
    miopenConvBwdWeightsAlgorithm_t bwd_weights_algo;
    miopenConvBwdDataAlgorithm_t bwd_data_algo;
  };
  float time;
  size_t memory;
} miopenConvAlgoPerf_t;

typedef struct {
  float time;
  size_t workspace_size;
  uint64_t solution_id;
  miopenConvAlgorithm_t algorithm;
} miopenConvSolution_t;

/**
 * A cross-correlation over 2 or 3 spatial axes. With span = dilation * (taps - 1) + 1, and each result at least 1:
 *
 *   Convolution: w is [outputs, inputs / groups, taps...] and out = (in + 2 * pad - span) / stride + 1
 *   Transpose:   w is [inputs, outputs / groups, taps...] and out = stride * (in - 1) - 2 * pad + span + adj
 */
typedef struct miopenConvolutionDescriptor* miopenConvolutionDescriptor_t;

MIOPEN_EXPORT miopenStatus_t miopenCreateConvolutionDescriptor(miopenConvolutionDescriptor_t* convDesc);
MIOPEN_EXPORT miopenStatus_t miopenDestroyConvolutionDescriptor(miopenConvolutionDescriptor_t convDesc);

/** These two reset everything else in the descriptor. */
MIOPEN_EXPORT miopenStatus_t miopenInitConvolutionDescriptor(miopenConvolutionDescriptor_t convDesc,
                                                             miopenConvolutionMode_t c_mode, int pad_h, int pad_w,
                                                             int stride_h, int stride_w, int dilation_h,
                                                             int dilation_w);
MIOPEN_EXPORT miopenStatus_t miopenInitConvolutionNdDescriptor(miopenConvolutionDescriptor_t convDesc, int spatialDim,
                                                               const int* padA, const int* strideA,
                                                               const int* dilationA, miopenConvolutionMode_t c_mode);

MIOPEN_EXPORT miopenStatus_t miopenGetConvolutionDescriptor(miopenConvolutionDescriptor_t convDesc,
                                                            miopenConvolutionMode_t* c_mode, int* pad_h, int* pad_w,
                                                            int* stride_h, int* stride_w, int* dilation_h,
                                                            int* dilation_w);
/** Gives the first `requestedSpatialDim` values of each list, which may be none. `spatialDim` and `c_mode` may be null.
 */
MIOPEN_EXPORT miopenStatus_t miopenGetConvolutionNdDescriptor(miopenConvolutionDescriptor_t convDesc,
                                                              int requestedSpatialDim, int* spatialDim, int* padA,
                                                              int* strideA, int* dilationA,
                                                              miopenConvolutionMode_t* c_mode);
MIOPEN_EXPORT miopenStatus_t miopenGetConvolutionSpatialDim(miopenConvolutionDescriptor_t convDesc, int* spatialDim);
MIOPEN_EXPORT miopenStatus_t miopenGetConvolutionPaddingMode(miopenConvolutionDescriptor_t convDesc,
                                                             miopenPaddingMode_t* paddingMode);

MIOPEN_EXPORT miopenStatus_t miopenSetConvolutionGroupCount(miopenConvolutionDescriptor_t convDesc, int groupCount);
MIOPEN_EXPORT miopenStatus_t miopenGetConvolutionGroupCount(miopenConvolutionDescriptor_t convDesc, int* groupCount);

/** `adj` lengthens the output of a transposed convolution, and is less than the stride. */
MIOPEN_EXPORT miopenStatus_t miopenSetTransposeConvOutputPadding(miopenConvolutionDescriptor_t convDesc, int adj_h,
                                                                 int adj_w);
MIOPEN_EXPORT miopenStatus_t miopenSetTransposeConvNdOutputPadding(miopenConvolutionDescriptor_t convDesc,
                                                                   int spatialDim, const int* adjA);

MIOPEN_EXPORT miopenStatus_t miopenSetConvolutionAttribute(miopenConvolutionDescriptor_t convDesc,
                                                           miopenConvolutionAttrib_t attr, int value);
MIOPEN_EXPORT miopenStatus_t miopenGetConvolutionAttribute(miopenConvolutionDescriptor_t convDesc,
                                                           miopenConvolutionAttrib_t attr, int* value);
MIOPEN_EXPORT miopenStatus_t miopenSetConvolutionFindMode(miopenConvolutionDescriptor_t convDesc,
                                                          miopenConvolutionFindMode_t findMode);
MIOPEN_EXPORT miopenStatus_t miopenGetConvolutionFindMode(miopenConvolutionDescriptor_t convDesc,
                                                          miopenConvolutionFindMode_t* findMode);

MIOPEN_EXPORT miopenStatus_t miopenGetConvolutionForwardOutputDim(miopenConvolutionDescriptor_t convDesc,
                                                                  miopenTensorDescriptor_t inputTensorDesc,
                                                                  miopenTensorDescriptor_t filterDesc, int* n, int* c,
                                                                  int* h, int* w);
MIOPEN_EXPORT miopenStatus_t miopenGetConvolutionNdForwardOutputDim(miopenConvolutionDescriptor_t convDesc,
                                                                    miopenTensorDescriptor_t inputTensorDesc,
                                                                    miopenTensorDescriptor_t filterDesc, int* nDim,
                                                                    int* outputTensorDimA);

/*
 * The Find flow, for each direction: the workspace's size (always 0), the algorithms from the fastest on, and the run.
 * Find answers at once and touches no tensor, and a run does not need it.
 *
 * A run writes alpha * result + beta * the old output. With 2 spatial axes alpha must be 1 and beta 0.
 * The three tensors share a type, except that int8 may give int32 or float. int8 has no weight gradient.
 */

MIOPEN_EXPORT miopenStatus_t miopenConvolutionForwardGetWorkSpaceSize(
    miopenHandle_t handle, miopenTensorDescriptor_t wDesc, miopenTensorDescriptor_t xDesc,
    miopenConvolutionDescriptor_t convDesc, miopenTensorDescriptor_t yDesc, size_t* workSpaceSize);
MIOPEN_EXPORT miopenStatus_t miopenFindConvolutionForwardAlgorithm(
    miopenHandle_t handle, miopenTensorDescriptor_t xDesc, const void* x, miopenTensorDescriptor_t wDesc, const void* w,
    miopenConvolutionDescriptor_t convDesc, miopenTensorDescriptor_t yDesc, void* y, int requestAlgoCount,
    int* returnedAlgoCount, miopenConvAlgoPerf_t* perfResults, void* workSpace, size_t workSpaceSize,
    bool exhaustiveSearch);
MIOPEN_EXPORT miopenStatus_t miopenConvolutionForward(miopenHandle_t handle, const void* alpha,
                                                      miopenTensorDescriptor_t xDesc, const void* x,
                                                      miopenTensorDescriptor_t wDesc, const void* w,
                                                      miopenConvolutionDescriptor_t convDesc,
                                                      miopenConvFwdAlgorithm_t algo, const void* beta,
                                                      miopenTensorDescriptor_t yDesc, void* y, void* workSpace,
                                                      size_t workSpaceSize);

MIOPEN_EXPORT miopenStatus_t miopenConvolutionBackwardDataGetWorkSpaceSize(
    miopenHandle_t handle, miopenTensorDescriptor_t dyDesc, miopenTensorDescriptor_t wDesc,
    miopenConvolutionDescriptor_t convDesc, miopenTensorDescriptor_t dxDesc, size_t* workSpaceSize);
MIOPEN_EXPORT miopenStatus_t miopenFindConvolutionBackwardDataAlgorithm(
    miopenHandle_t handle, miopenTensorDescriptor_t dyDesc, const void* dy, miopenTensorDescriptor_t wDesc,
    const void* w, miopenConvolutionDescriptor_t convDesc, miopenTensorDescriptor_t dxDesc, void* dx,
    int requestAlgoCount, int* returnedAlgoCount, miopenConvAlgoPerf_t* perfResults, void* workSpace,
    size_t workSpaceSize, bool exhaustiveSearch);
MIOPEN_EXPORT miopenStatus_t miopenConvolutionBackwardData(miopenHandle_t handle, const void* alpha,
                                                           miopenTensorDescriptor_t dyDesc, const void* dy,
                                                           miopenTensorDescriptor_t wDesc, const void* w,
                                                           miopenConvolutionDescriptor_t convDesc,
                                                           miopenConvBwdDataAlgorithm_t algo, const void* beta,
                                                           miopenTensorDescriptor_t dxDesc, void* dx, void* workSpace,
                                                           size_t workSpaceSize);

MIOPEN_EXPORT miopenStatus_t miopenConvolutionBackwardWeightsGetWorkSpaceSize(
    miopenHandle_t handle, miopenTensorDescriptor_t dyDesc, miopenTensorDescriptor_t xDesc,
    miopenConvolutionDescriptor_t convDesc, miopenTensorDescriptor_t dwDesc, size_t* workSpaceSize);
MIOPEN_EXPORT miopenStatus_t miopenFindConvolutionBackwardWeightsAlgorithm(
    miopenHandle_t handle, miopenTensorDescriptor_t dyDesc, const void* dy, miopenTensorDescriptor_t xDesc,
    const void* x, miopenConvolutionDescriptor_t convDesc, miopenTensorDescriptor_t dwDesc, void* dw,
    int requestAlgoCount, int* returnedAlgoCount, miopenConvAlgoPerf_t* perfResults, void* workSpace,
    size_t workSpaceSize, bool exhaustiveSearch);
MIOPEN_EXPORT miopenStatus_t miopenConvolutionBackwardWeights(miopenHandle_t handle, const void* alpha,
                                                              miopenTensorDescriptor_t dyDesc, const void* dy,
                                                              miopenTensorDescriptor_t xDesc, const void* x,
                                                              miopenConvolutionDescriptor_t convDesc,
                                                              miopenConvBwdWeightsAlgorithm_t algo, const void* beta,
                                                              miopenTensorDescriptor_t dwDesc, void* dw,
                                                              void* workSpace, size_t workSpaceSize);

/*
 * The Immediate flow, for each direction: the solutions from the best on, and a run by id. Compiling only checks.
 * The ids are 1 (direct) and 2 (Winograd) in every release, and either runs any problem.
 */

MIOPEN_EXPORT miopenStatus_t miopenConvolutionForwardGetSolutionCount(
    miopenHandle_t handle, miopenTensorDescriptor_t wDesc, miopenTensorDescriptor_t xDesc,
    miopenConvolutionDescriptor_t convDesc, miopenTensorDescriptor_t yDesc, size_t* solutionCount);
MIOPEN_EXPORT miopenStatus_t miopenConvolutionForwardGetSolution(miopenHandle_t handle, miopenTensorDescriptor_t wDesc,
                                                                 miopenTensorDescriptor_t xDesc,
                                                                 miopenConvolutionDescriptor_t convDesc,
                                                                 miopenTensorDescriptor_t yDesc,
                                                                 size_t maxSolutionCount, size_t* solutionCount,
                                                                 miopenConvSolution_t* solutions);
MIOPEN_EXPORT miopenStatus_t miopenConvolutionForwardGetSolutionWorkspaceSize(
    miopenHandle_t handle, miopenTensorDescriptor_t wDesc, miopenTensorDescriptor_t xDesc,
    miopenConvolutionDescriptor_t convDesc, miopenTensorDescriptor_t yDesc, uint64_t solution_id,
    size_t* workSpaceSize);
MIOPEN_EXPORT miopenStatus_t miopenConvolutionForwardCompileSolution(
    miopenHandle_t handle, miopenTensorDescriptor_t wDesc, miopenTensorDescriptor_t xDesc,
    miopenConvolutionDescriptor_t convDesc, miopenTensorDescriptor_t yDesc, uint64_t solution_id);
MIOPEN_EXPORT miopenStatus_t miopenConvolutionForwardImmediate(miopenHandle_t handle, miopenTensorDescriptor_t wDesc,
                                                               const void* w, miopenTensorDescriptor_t xDesc,
                                                               const void* x, miopenConvolutionDescriptor_t convDesc,
                                                               miopenTensorDescriptor_t yDesc, void* y, void* workSpace,
                                                               size_t workSpaceSize, uint64_t solution_id);

MIOPEN_EXPORT miopenStatus_t miopenConvolutionBackwardDataGetSolutionCount(
    miopenHandle_t handle, miopenTensorDescriptor_t dyDesc, miopenTensorDescriptor_t wDesc,
    miopenConvolutionDescriptor_t convDesc, miopenTensorDescriptor_t dxDesc, size_t* solutionCount);
MIOPEN_EXPORT miopenStatus_t miopenConvolutionBackwardDataGetSolution(
    miopenHandle_t handle, miopenTensorDescriptor_t dyDesc, miopenTensorDescriptor_t wDesc,
    miopenConvolutionDescriptor_t convDesc, miopenTensorDescriptor_t dxDesc, size_t maxSolutionCount,
    size_t* solutionCount, miopenConvSolution_t* solutions);
MIOPEN_EXPORT miopenStatus_t miopenConvolutionBackwardDataGetSolutionWorkspaceSize(
    miopenHandle_t handle, miopenTensorDescriptor_t dyDesc, miopenTensorDescriptor_t wDesc,
    miopenConvolutionDescriptor_t convDesc, miopenTensorDescriptor_t dxDesc, uint64_t solution_id,
    size_t* workSpaceSize);
MIOPEN_EXPORT miopenStatus_t miopenConvolutionBackwardDataCompileSolution(
    miopenHandle_t handle, miopenTensorDescriptor_t dyDesc, miopenTensorDescriptor_t wDesc,
    miopenConvolutionDescriptor_t convDesc, miopenTensorDescriptor_t dxDesc, uint64_t solution_id);
MIOPEN_EXPORT miopenStatus_t miopenConvolutionBackwardDataImmediate(
    miopenHandle_t handle, miopenTensorDescriptor_t dyDesc, const void* dy, miopenTensorDescriptor_t wDesc,
    const void* w, miopenConvolutionDescriptor_t convDesc, miopenTensorDescriptor_t dxDesc, void* dx, void* workSpace,
    size_t workSpaceSize, uint64_t solution_id);

MIOPEN_EXPORT miopenStatus_t miopenConvolutionBackwardWeightsGetSolutionCount(
    miopenHandle_t handle, miopenTensorDescriptor_t dyDesc, miopenTensorDescriptor_t xDesc,
    miopenConvolutionDescriptor_t convDesc, miopenTensorDescriptor_t dwDesc, size_t* solutionCount);
MIOPEN_EXPORT miopenStatus_t miopenConvolutionBackwardWeightsGetSolution(
    miopenHandle_t handle, miopenTensorDescriptor_t dyDesc, miopenTensorDescriptor_t xDesc,
    miopenConvolutionDescriptor_t convDesc, miopenTensorDescriptor_t dwDesc, size_t maxSolutionCount,
    size_t* solutionCount, miopenConvSolution_t* solutions);
MIOPEN_EXPORT miopenStatus_t miopenConvolutionBackwardWeightsGetSolutionWorkspaceSize(
    miopenHandle_t handle, miopenTensorDescriptor_t dyDesc, miopenTensorDescriptor_t xDesc,
    miopenConvolutionDescriptor_t convDesc, miopenTensorDescriptor_t dwDesc, uint64_t solution_id,
    size_t* workSpaceSize);
MIOPEN_EXPORT miopenStatus_t miopenConvolutionBackwardWeightsCompileSolution(
    miopenHandle_t handle, miopenTensorDescriptor_t dyDesc, miopenTensorDescriptor_t xDesc,
    miopenConvolutionDescriptor_t convDesc, miopenTensorDescriptor_t dwDesc, uint64_t solution_id);
MIOPEN_EXPORT miopenStatus_t miopenConvolutionBackwardWeightsImmediate(
    miopenHandle_t handle, miopenTensorDescriptor_t dyDesc, const void* dy, miopenTensorDescriptor_t xDesc,
    const void* x, miopenConvolutionDescriptor_t convDesc, miopenTensorDescriptor_t dwDesc, void* dw, void* workSpace,
    size_t workSpaceSize, uint64_t solution_id);

/** y = alpha * (y + b) + beta * y, so 1 and 0 add the bias in place. `b` is [1, channels, 1...]. */
MIOPEN_EXPORT miopenStatus_t miopenConvolutionForwardBias(miopenHandle_t handle, const void* alpha,
                                                          miopenTensorDescriptor_t bDesc, const void* b,
                                                          const void* beta, miopenTensorDescriptor_t yDesc, void* y);

/** db = the sum of dy over all axes but the channels. alpha must be 1 and beta 0. */
MIOPEN_EXPORT miopenStatus_t miopenConvolutionBackwardBias(miopenHandle_t handle, const void* alpha,
                                                           miopenTensorDescriptor_t dyDesc, const void* dy,
                                                           const void* beta, miopenTensorDescriptor_t dbDesc, void* db);

#ifdef __cplusplus
}
#endif
