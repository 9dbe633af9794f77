#pragma once

#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The formulas use the descriptor's alpha, beta and gamma. Epsilon is 1e-4 for half, and otherwise 1e-6. */
typedef enum {
  miopenActivationPASTHRU = 0,     /**< x */
  miopenActivationLOGISTIC = 1,    /**< 1 / (1 + exp(-x)) */
  miopenActivationTANH = 2,        /**< beta * tanh(alpha * x) */
  miopenActivationRELU = 3,        /**< max(x, 0) */
  miopenActivationSOFTRELU = 4,    /**< log(1 + exp(x)) */
  miopenActivationABS = 5,         /**< |x| */
  miopenActivationPOWER = 6,       /**< v > epsilon ? v^gamma : 0, where v = alpha + beta * x */
  miopenActivationCLIPPEDRELU = 7, /**< min(alpha, max(x, 0)) */
  miopenActivationLEAKYRELU = 8,   /**< x > 0 ? x : alpha * x */
  miopenActivationELU = 9,         /**< x > 0 ? x : alpha * (exp(x) - 1) */
  miopenActivationCLAMP = 10       /**< max(alpha, min(beta, x)) */
} miopenActivationMode_t;

typedef struct miopenActivationDescriptor* miopenActivationDescriptor_t;

MIOPEN_EXPORT miopenStatus_t miopenCreateActivationDescriptor(miopenActivationDescriptor_t* activDesc);
MIOPEN_EXPORT miopenStatus_t miopenDestroyActivationDescriptor(miopenActivationDescriptor_t activDesc);

MIOPEN_EXPORT miopenStatus_t miopenSetActivationDescriptor(miopenActivationDescriptor_t activDesc,
                                                           miopenActivationMode_t mode, double activAlpha,
                                                           double activBeta, double activGamma);
MIOPEN_EXPORT miopenStatus_t miopenGetActivationDescriptor(miopenActivationDescriptor_t activDesc,
                                                           miopenActivationMode_t* mode, double* activAlpha,
                                                           double* activBeta, double* activGamma);

/** y = f(x). The two have one type and shape, and may be one tensor. `alpha` and `beta` must be 1 and 0. */
MIOPEN_EXPORT miopenStatus_t miopenActivationForward(miopenHandle_t handle, miopenActivationDescriptor_t activDesc,
                                                     const void* alpha, miopenTensorDescriptor_t xDesc, const void* x,
                                                     const void* beta, miopenTensorDescriptor_t yDesc, void* y);

/**
 * dx = dy * f'(x), where a kink has the slope of its left side. `dx` may be any of the inputs.
 *
 * LOGISTIC, TANH and ELU take their slope from `y`, so their forward pass may have overwritten `x`.
 */
MIOPEN_EXPORT miopenStatus_t miopenActivationBackward(miopenHandle_t handle, miopenActivationDescriptor_t activDesc,
                                                      const void* alpha, miopenTensorDescriptor_t yDesc, const void* y,
                                                      miopenTensorDescriptor_t dyDesc, const void* dy,
                                                      miopenTensorDescriptor_t xDesc, const void* x, const void* beta,
                                                      miopenTensorDescriptor_t dxDesc, void* dx);

#ifdef __cplusplus
}
#endif
