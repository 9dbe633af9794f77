#pragma once

#include "dropout.h"

#ifdef __cplusplus
extern "C" {
#endif

/** An LSTM's gates are i, f, o, g. A GRU's are z, r, n, with n = tanh(W x + bW + r * (R h + bR)). */
typedef enum { miopenRNNRELU = 0, miopenRNNTANH = 1, miopenLSTM = 2, miopenGRU = 3 } miopenRNNMode_t;

/** With skip, the first layer has no W: its input is as wide as h, and is added to every gate. */
typedef enum { miopenRNNlinear = 0, miopenRNNskip = 1 } miopenRNNInputMode_t;

/** Only stored. */
typedef enum { miopenRNNdefault = 0, miopenRNNfundamental = 1, miopenRNNroundedDynamic = 2 } miopenRNNAlgo_t;

typedef enum { miopenRNNunidirection = 0, miopenRNNbidirection = 1 } miopenRNNDirectionMode_t;
typedef enum { miopenRNNNoBias = 0, miopenRNNwithBias = 1 } miopenRNNBiasMode_t;
typedef enum { miopenRNNAlgoGEMM = 0 } miopenRNNGEMMalgoMode_t;
typedef enum { miopenRNNTraining = 0, miopenRNNInference = 1 } miopenRNNFWDMode_t;

/** For the calls that take a descriptor for each step: whether every step has as many rows as the first. */
typedef enum { miopenRNNIONotPadded = 0, miopenRNNIOWithPadding = 1 } miopenRNNPaddingMode_t;

typedef enum {
  miopenRNNDataUnknownLayout = 0,
  miopenRNNDataSeqMajorNotPadded = 1, /**< Step after step, with a row for each sample that has not ended. */
  miopenRNNDataSeqMajorPadded = 2,    /**< [steps, batch, width] */
  miopenRNNDataBatchMajorPadded = 3   /**< [batch, steps, width] */
} miopenRNNBaseLayout_t;

typedef struct miopenRNNDescriptor* miopenRNNDescriptor_t;

MIOPEN_EXPORT miopenStatus_t miopenCreateRNNDescriptor(miopenRNNDescriptor_t* rnnDesc);
MIOPEN_EXPORT miopenStatus_t miopenDestroyRNNDescriptor(miopenRNNDescriptor_t rnnDesc);

MIOPEN_EXPORT miopenStatus_t miopenSetRNNDescriptor(miopenRNNDescriptor_t rnnDesc, int hsize, int nlayers,
                                                    miopenRNNInputMode_t inMode, miopenRNNDirectionMode_t direction,
                                                    miopenRNNMode_t rnnMode, miopenRNNBiasMode_t biasMode,
                                                    miopenRNNAlgo_t algo, miopenDataType_t dataType);
/** Adds dropout between the layers, in training. The dropout descriptor is not copied, and must outlive its use. */
MIOPEN_EXPORT miopenStatus_t miopenSetRNNDescriptor_V2(miopenRNNDescriptor_t rnnDesc, int hsize, int nlayers,
                                                       miopenDropoutDescriptor_t dropoutDesc,
                                                       miopenRNNInputMode_t inMode, miopenRNNDirectionMode_t direction,
                                                       miopenRNNMode_t rnnMode, miopenRNNBiasMode_t biasMode,
                                                       miopenRNNAlgo_t algo, miopenDataType_t dataType);

/** These two skip null outputs. */
MIOPEN_EXPORT miopenStatus_t miopenGetRNNDescriptor(miopenRNNDescriptor_t rnnDesc, miopenRNNMode_t* rnnMode,
                                                    miopenRNNAlgo_t* algoMode, miopenRNNInputMode_t* inputMode,
                                                    miopenRNNDirectionMode_t* dirMode, miopenRNNBiasMode_t* biasMode,
                                                    int* hiddenSize, int* layer);
MIOPEN_EXPORT miopenStatus_t miopenGetRNNDescriptor_V2(miopenRNNDescriptor_t rnnDesc, int* hiddenSize, int* layer,
                                                       miopenDropoutDescriptor_t* dropoutDesc,
                                                       miopenRNNInputMode_t* inputMode,
                                                       miopenRNNDirectionMode_t* dirMode, miopenRNNMode_t* rnnMode,
                                                       miopenRNNBiasMode_t* biasMode, miopenRNNAlgo_t* algoMode,
                                                       miopenDataType_t* dataType);

MIOPEN_EXPORT miopenStatus_t miopenSetRNNPaddingMode(miopenRNNDescriptor_t rnnDesc, miopenRNNPaddingMode_t paddingMode);
MIOPEN_EXPORT miopenStatus_t miopenGetRNNPaddingMode(miopenRNNDescriptor_t rnnDesc,
                                                     miopenRNNPaddingMode_t* paddingMode);

/** A batch of sequences, each with a length of its own. Without padding, the lengths must never grow. */
typedef struct miopenSeqTensorDescriptor* miopenSeqTensorDescriptor_t;

MIOPEN_EXPORT miopenStatus_t miopenCreateSeqTensorDescriptor(miopenSeqTensorDescriptor_t* tensorDesc);
MIOPEN_EXPORT miopenStatus_t miopenDestroySeqTensorDescriptor(miopenSeqTensorDescriptor_t tensorDesc);

/** The marker is not used: an output's padding is 0. The getter skips null outputs. */
MIOPEN_EXPORT miopenStatus_t miopenSetRNNDataSeqTensorDescriptor(miopenSeqTensorDescriptor_t seqTensorDesc,
                                                                 miopenDataType_t dataType,
                                                                 miopenRNNBaseLayout_t layout, int maxSequenceLen,
                                                                 int batchSize, int vectorSize,
                                                                 const int* sequenceLenArray, void* paddingMarker);
MIOPEN_EXPORT miopenStatus_t miopenGetRNNDataSeqTensorDescriptor(miopenSeqTensorDescriptor_t seqTensorDesc,
                                                                 miopenDataType_t* dataType,
                                                                 miopenRNNBaseLayout_t* layout, int* maxSequenceLen,
                                                                 int* batchSize, int* vectorSize,
                                                                 int sequenceLenArrayLimit, int* sequenceLenArray,
                                                                 void* paddingMarker);

/*
 * The weights are, for each layer, W forward, W reverse, R forward and R reverse, each a row-major matrix for each
 * gate. The biases follow all the matrices, in the same order. Sizes are in bytes, and offsets in elements.
 *
 * Here `layer` is directions * the real layer + the direction. With G gates, the ids from 0 name W or its bias, and
 * those from G name R or its bias. `xDesc` gives the width of the first layer's input.
 */

MIOPEN_EXPORT miopenStatus_t miopenGetRNNParamsSize(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc,
                                                    miopenTensorDescriptor_t xDesc, size_t* numBytes,
                                                    miopenDataType_t dtype);
MIOPEN_EXPORT miopenStatus_t miopenGetRNNParamsDescriptor(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc,
                                                          miopenTensorDescriptor_t xDesc,
                                                          miopenTensorDescriptor_t wDesc, miopenDataType_t dtype);
MIOPEN_EXPORT miopenStatus_t miopenGetRNNLayerParamSize(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, int layer,
                                                        miopenTensorDescriptor_t xDesc, int paramID, size_t* numBytes);
MIOPEN_EXPORT miopenStatus_t miopenGetRNNLayerBiasSize(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, int layer,
                                                       int biasID, size_t* numBytes);

/** These four describe the parameter, and skip a null output. Without biases, the calls on biases do nothing. */
MIOPEN_EXPORT miopenStatus_t miopenGetRNNLayerParamOffset(miopenRNNDescriptor_t rnnDesc, int layer,
                                                          miopenTensorDescriptor_t xDesc, int paramID,
                                                          miopenTensorDescriptor_t paramDesc, size_t* layerParamOffset);
MIOPEN_EXPORT miopenStatus_t miopenGetRNNLayerBiasOffset(miopenRNNDescriptor_t rnnDesc, int layer,
                                                         miopenTensorDescriptor_t xDesc, int biasID,
                                                         miopenTensorDescriptor_t biasDesc, size_t* layerBiasOffset);
MIOPEN_EXPORT miopenStatus_t miopenGetRNNLayerParam(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, int layer,
                                                    miopenTensorDescriptor_t xDesc, miopenTensorDescriptor_t wDesc,
                                                    const void* w, int paramID, miopenTensorDescriptor_t paramDesc,
                                                    void* layerParam);
MIOPEN_EXPORT miopenStatus_t miopenGetRNNLayerBias(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, int layer,
                                                   miopenTensorDescriptor_t xDesc, miopenTensorDescriptor_t wDesc,
                                                   const void* w, int biasID, miopenTensorDescriptor_t biasDesc,
                                                   void* layerBias);

MIOPEN_EXPORT miopenStatus_t miopenSetRNNLayerParam(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, int layer,
                                                    miopenTensorDescriptor_t xDesc, miopenTensorDescriptor_t wDesc,
                                                    void* w, int paramID, miopenTensorDescriptor_t paramDesc,
                                                    const void* layerParam);
MIOPEN_EXPORT miopenStatus_t miopenSetRNNLayerBias(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, int layer,
                                                   miopenTensorDescriptor_t xDesc, miopenTensorDescriptor_t wDesc,
                                                   void* w, int biasID, miopenTensorDescriptor_t biasDesc,
                                                   const void* layerBias);

/*
 * Training runs the forward call, then that on the data, then that on the weights, which overwrites `dw`. They share
 * the reserve space, and none needs a workspace. A state is [layers * directions, batch, hidden]. A null one is 0 if it
 * is an input, and is skipped if it is an output.
 *
 * The first group of calls takes a [batch, width] descriptor for each step. The batches never grow.
 */

MIOPEN_EXPORT miopenStatus_t miopenGetRNNWorkspaceSize(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc,
                                                       int sequenceLen, const miopenTensorDescriptor_t* xDesc,
                                                       size_t* numBytes);
MIOPEN_EXPORT miopenStatus_t miopenGetRNNTrainingReserveSize(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc,
                                                             int sequenceLen, const miopenTensorDescriptor_t* xDesc,
                                                             size_t* numBytes);
MIOPEN_EXPORT miopenStatus_t miopenGetRNNInputTensorSize(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc,
                                                         int seqLen, miopenTensorDescriptor_t* xDesc, size_t* numBytes);
MIOPEN_EXPORT miopenStatus_t miopenGetRNNHiddenTensorSize(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc,
                                                          int seqLen, miopenTensorDescriptor_t* xDesc,
                                                          size_t* numBytes);

MIOPEN_EXPORT miopenStatus_t miopenRNNForwardInference(
    miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, int sequenceLen, const miopenTensorDescriptor_t* xDesc,
    const void* x, miopenTensorDescriptor_t hxDesc, const void* hx, miopenTensorDescriptor_t cxDesc, const void* cx,
    miopenTensorDescriptor_t wDesc, const void* w, const miopenTensorDescriptor_t* yDesc, void* y,
    miopenTensorDescriptor_t hyDesc, void* hy, miopenTensorDescriptor_t cyDesc, void* cy, void* workSpace,
    size_t workSpaceNumBytes);
MIOPEN_EXPORT miopenStatus_t miopenRNNForwardTraining(
    miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, int sequenceLen, const miopenTensorDescriptor_t* xDesc,
    const void* x, miopenTensorDescriptor_t hxDesc, const void* hx, miopenTensorDescriptor_t cxDesc, const void* cx,
    miopenTensorDescriptor_t wDesc, const void* w, const miopenTensorDescriptor_t* yDesc, void* y,
    miopenTensorDescriptor_t hyDesc, void* hy, miopenTensorDescriptor_t cyDesc, void* cy, void* workSpace,
    size_t workSpaceNumBytes, void* reserveSpace, size_t reserveSpaceNumBytes);
MIOPEN_EXPORT miopenStatus_t miopenRNNBackwardData(
    miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, int sequenceLen, const miopenTensorDescriptor_t* yDesc,
    const void* y, const miopenTensorDescriptor_t* dyDesc, const void* dy, miopenTensorDescriptor_t dhyDesc,
    const void* dhy, miopenTensorDescriptor_t dcyDesc, const void* dcy, miopenTensorDescriptor_t wDesc, const void* w,
    miopenTensorDescriptor_t hxDesc, const void* hx, miopenTensorDescriptor_t cxDesc, const void* cx,
    const miopenTensorDescriptor_t* dxDesc, void* dx, miopenTensorDescriptor_t dhxDesc, void* dhx,
    miopenTensorDescriptor_t dcxDesc, void* dcx, void* workSpace, size_t workSpaceNumBytes, void* reserveSpace,
    size_t reserveSpaceNumBytes);
MIOPEN_EXPORT miopenStatus_t miopenRNNBackwardWeights(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc,
                                                      int sequenceLen, const miopenTensorDescriptor_t* xDesc,
                                                      const void* x, miopenTensorDescriptor_t hxDesc, const void* hx,
                                                      const miopenTensorDescriptor_t* yDesc, const void* y,
                                                      miopenTensorDescriptor_t dwDesc, void* dw, void* workSpace,
                                                      size_t workSpaceNumBytes, const void* reserveSpace,
                                                      size_t reserveSpaceNumBytes);

/** Skips null outputs. */
MIOPEN_EXPORT miopenStatus_t miopenGetRNNTempSpaceSizes(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc,
                                                        miopenSeqTensorDescriptor_t xDesc, miopenRNNFWDMode_t fwdMode,
                                                        size_t* workSpaceSize, size_t* reserveSpaceSize);

MIOPEN_EXPORT miopenStatus_t miopenRNNForward(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc,
                                              miopenRNNFWDMode_t fwdMode, miopenSeqTensorDescriptor_t xDesc,
                                              const void* x, miopenTensorDescriptor_t hDesc, const void* hx, void* hy,
                                              miopenTensorDescriptor_t cDesc, const void* cx, void* cy,
                                              miopenSeqTensorDescriptor_t yDesc, void* y, const void* w,
                                              size_t weightSpaceSize, void* workSpace, size_t workSpaceNumBytes,
                                              void* reserveSpace, size_t reserveSpaceNumBytes);
MIOPEN_EXPORT miopenStatus_t miopenRNNBackwardSeqData(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc,
                                                      miopenSeqTensorDescriptor_t yDesc, const void* y, const void* dy,
                                                      miopenTensorDescriptor_t hDesc, const void* hx, const void* dhy,
                                                      void* dhx, miopenTensorDescriptor_t cDesc, const void* cx,
                                                      const void* dcy, void* dcx, miopenSeqTensorDescriptor_t xDesc,
                                                      void* dx, const void* w, size_t weightSpaceSize, void* workSpace,
                                                      size_t workSpaceNumBytes, void* reserveSpace,
                                                      size_t reserveSpaceNumBytes);
MIOPEN_EXPORT miopenStatus_t miopenRNNBackwardWeightsSeqTensor(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc,
                                                               miopenSeqTensorDescriptor_t xDesc, const void* x,
                                                               miopenTensorDescriptor_t hDesc, const void* hx,
                                                               miopenSeqTensorDescriptor_t yDesc, const void* y,
                                                               void* dw, size_t weightSpaceSize, void* workSpace,
                                                               size_t workSpaceNumBytes, const void* reserveSpace,
                                                               size_t reserveSpaceNumBytes);

#ifdef __cplusplus
}
#endif
