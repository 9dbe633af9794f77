#pragma once

#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { MIOPEN_CTC_LOSS_ALGO_DETERMINISTIC = 0 } miopenCTCLossAlgo_t;

typedef struct miopenCTCLossDescriptor* miopenCTCLossDescriptor_t;

MIOPEN_EXPORT miopenStatus_t miopenCreateCTCLossDescriptor(miopenCTCLossDescriptor_t* ctcLossDesc);
MIOPEN_EXPORT miopenStatus_t miopenDestroyCTCLossDescriptor(miopenCTCLossDescriptor_t ctcLossDesc);

/** The blank is clamped to the classes. Without the softmax, the input holds the logarithms of probabilities. */
MIOPEN_EXPORT miopenStatus_t miopenSetCTCLossDescriptor(miopenCTCLossDescriptor_t ctcLossDesc,
                                                        miopenDataType_t dataType, int blank_label_id,
                                                        bool apply_softmax_layer);
/** Skips null outputs. */
MIOPEN_EXPORT miopenStatus_t miopenGetCTCLossDescriptor(miopenCTCLossDescriptor_t ctcLossDesc,
                                                        miopenDataType_t* dataType, int* blank_label_id,
                                                        bool* apply_softmax_layer);

/** Checks the labels and the lengths, and gives 0. */
MIOPEN_EXPORT miopenStatus_t miopenGetCTCLossWorkspaceSize(miopenHandle_t handle, miopenTensorDescriptor_t probsDesc,
                                                           miopenTensorDescriptor_t gradientsDesc, const int* labels,
                                                           const int* labelLengths, const int* inputLengths,
                                                           miopenCTCLossAlgo_t algo,
                                                           miopenCTCLossDescriptor_t ctcLossDesc,
                                                           size_t* workSpaceSize);

/**
 * losses[n] = -log(the probability of sample n's labels), which lie end to end in `labels`
 *
 * `probs` and `gradients` are [steps, batch, classes]. The gradient is that of the logits, or without the softmax that
 * of the probabilities themselves. It is 0 past each input length, and may be null.
 */
MIOPEN_EXPORT miopenStatus_t miopenCTCLoss(miopenHandle_t handle, miopenTensorDescriptor_t probsDesc, const void* probs,
                                           const int* labels, const int* labelLengths, const int* inputLengths,
                                           void* losses, miopenTensorDescriptor_t gradientsDesc, void* gradients,
                                           miopenCTCLossAlgo_t algo, miopenCTCLossDescriptor_t ctcLossDesc,
                                           void* workSpace, size_t workSpaceSize);

#ifdef __cplusplus
}
#endif
