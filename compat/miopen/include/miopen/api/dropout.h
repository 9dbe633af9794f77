#pragma once

#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct miopenDropoutDescriptor* miopenDropoutDescriptor_t;

/** The draws are Tenon's own, and are not those of XORWOW. */
typedef enum { MIOPEN_RNG_PSEUDO_XORWOW = 0 } miopenRNGType_t;

/** A new descriptor drops nothing. */
MIOPEN_EXPORT miopenStatus_t miopenCreateDropoutDescriptor(miopenDropoutDescriptor_t* dropoutDesc);
MIOPEN_EXPORT miopenStatus_t miopenDestroyDropoutDescriptor(miopenDropoutDescriptor_t dropoutDesc);

/** The reserve space is the mask: a byte for each element in row-major order, 1 where it is kept. */
MIOPEN_EXPORT miopenStatus_t miopenDropoutGetReserveSpaceSize(const miopenTensorDescriptor_t xDesc,
                                                              size_t* reserveSpaceSizeInBytes);
MIOPEN_EXPORT miopenStatus_t miopenDropoutGetStatesSize(miopenHandle_t handle, size_t* stateSizeInBytes);

/**
 * Seeds `states`, which must outlive the descriptor's use. No call advances them, whatever `state_evo` says, so the
 * mask repeats until they are seeded again. They may be null where nothing is drawn: if `dropout` is 0, or with
 * `use_mask`.
 */
MIOPEN_EXPORT miopenStatus_t miopenSetDropoutDescriptor(miopenDropoutDescriptor_t dropoutDesc, miopenHandle_t handle,
                                                        float dropout, void* states, size_t stateSizeInBytes,
                                                        unsigned long long seed, bool use_mask, bool state_evo,
                                                        miopenRNGType_t rng_mode);

/** The same, but `states` were seeded before, and stay as they are. */
MIOPEN_EXPORT miopenStatus_t miopenRestoreDropoutDescriptor(miopenDropoutDescriptor_t dropoutDesc,
                                                            miopenHandle_t handle, float dropout, void* states,
                                                            size_t stateSizeInBytes, unsigned long long seed,
                                                            bool use_mask, bool state_evo, miopenRNGType_t rng_mode);

/** Skips null outputs. */
MIOPEN_EXPORT miopenStatus_t miopenGetDropoutDescriptor(miopenDropoutDescriptor_t dropoutDesc, miopenHandle_t handle,
                                                        float* dropout, void** states, unsigned long long* seed,
                                                        bool* use_mask, bool* state_evo, miopenRNGType_t* rng_mode);

/**
 * y = kept ? x / (1 - dropout) : 0
 *
 * The mask is drawn, and saved unless `reserveSpace` is null; with `use_mask` it is read from there instead.
 * `noise_shape` has the rank and the element count of x.
 */
MIOPEN_EXPORT miopenStatus_t miopenDropoutForward(miopenHandle_t handle, const miopenDropoutDescriptor_t dropoutDesc,
                                                  const miopenTensorDescriptor_t noise_shape,
                                                  const miopenTensorDescriptor_t xDesc, const void* x,
                                                  const miopenTensorDescriptor_t yDesc, void* y, void* reserveSpace,
                                                  size_t reserveSpaceSizeInBytes);

/** dx = kept ? dy / (1 - dropout) : 0, by the saved mask. If `reserveSpace` is null, the mask is drawn again. */
MIOPEN_EXPORT miopenStatus_t miopenDropoutBackward(miopenHandle_t handle, const miopenDropoutDescriptor_t dropoutDesc,
                                                   const miopenTensorDescriptor_t noise_shape,
                                                   const miopenTensorDescriptor_t dyDesc, const void* dy,
                                                   const miopenTensorDescriptor_t dxDesc, void* dx, void* reserveSpace,
                                                   size_t reserveSpaceSizeInBytes);

#ifdef __cplusplus
}
#endif
