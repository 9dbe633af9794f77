#pragma once

#include "batch_norm.h"
#include "convolution.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Only vertical plans exist: each operator takes the result of the one before. */
typedef enum { miopenVerticalFusion = 0, miopenHorizontalFusion = 1 } miopenFusionDirection_t;

/** A plan owns its operators, and copies every descriptor that it is given. */
typedef struct miopenFusionPlanDescriptor* miopenFusionPlanDescriptor_t;
typedef struct miopenFusionOpDescriptor* miopenFusionOpDescriptor_t;
typedef struct miopenOperatorArgs* miopenOperatorArgs_t;
/** No call takes it. */
typedef struct miopenOperatorDescriptor* miopenOperatorDescriptor_t;

MIOPEN_EXPORT miopenStatus_t miopenCreateFusionPlan(miopenFusionPlanDescriptor_t* fusePlanDesc,
                                                    miopenFusionDirection_t fuseDirection,
                                                    miopenTensorDescriptor_t inputDesc);
MIOPEN_EXPORT miopenStatus_t miopenDestroyFusionPlan(miopenFusionPlanDescriptor_t fusePlanDesc);

/* Each of these appends an operator. */

MIOPEN_EXPORT miopenStatus_t miopenCreateOpConvForward(miopenFusionPlanDescriptor_t fusePlanDesc,
                                                       miopenFusionOpDescriptor_t* convOp,
                                                       miopenConvolutionDescriptor_t convDesc,
                                                       miopenTensorDescriptor_t wDesc);
MIOPEN_EXPORT miopenStatus_t miopenCreateOpBiasForward(miopenFusionPlanDescriptor_t fusePlanDesc,
                                                       miopenFusionOpDescriptor_t* biasOp,
                                                       miopenTensorDescriptor_t bDesc);
MIOPEN_EXPORT miopenStatus_t miopenCreateOpActivationForward(miopenFusionPlanDescriptor_t fusePlanDesc,
                                                             miopenFusionOpDescriptor_t* activFwdOp,
                                                             miopenActivationMode_t mode);
MIOPEN_EXPORT miopenStatus_t miopenCreateOpBatchNormInference(miopenFusionPlanDescriptor_t fusePlanDesc,
                                                              miopenFusionOpDescriptor_t* bnOp,
                                                              miopenBatchNormMode_t bn_mode,
                                                              miopenTensorDescriptor_t bnScaleBiasMeanVarDesc);
/** This and the next have float parameters. */
MIOPEN_EXPORT miopenStatus_t miopenCreateOpBatchNormForward(miopenFusionPlanDescriptor_t fusePlanDesc,
                                                            miopenFusionOpDescriptor_t* bnFwdOp,
                                                            miopenBatchNormMode_t bn_mode, bool runningMeanVariance);
MIOPEN_EXPORT miopenStatus_t miopenCreateOpBatchNormBackward(miopenFusionPlanDescriptor_t fusePlanDesc,
                                                             miopenFusionOpDescriptor_t* bnBwdOp,
                                                             miopenBatchNormMode_t bn_mode);
/** After the gradient of a batch norm, this is that of an activation which followed the norm, and so comes first. */
MIOPEN_EXPORT miopenStatus_t miopenCreateOpActivationBackward(miopenFusionPlanDescriptor_t fusePlanDesc,
                                                              miopenFusionOpDescriptor_t* activBwdOp,
                                                              miopenActivationMode_t mode);

MIOPEN_EXPORT miopenStatus_t miopenFusionPlanGetOp(miopenFusionPlanDescriptor_t fusePlanDesc, int op_idx,
                                                   miopenFusionOpDescriptor_t* op);

/** From the fastest on, which is what a plan uses until one is set. */
MIOPEN_EXPORT miopenStatus_t miopenFusionPlanConvolutionGetAlgo(miopenFusionPlanDescriptor_t fusePlanDesc,
                                                                int requestAlgoCount, int* returnedAlgoCount,
                                                                miopenConvFwdAlgorithm_t* returnedAlgos);
MIOPEN_EXPORT miopenStatus_t miopenFusionPlanConvolutionSetAlgo(miopenFusionPlanDescriptor_t fusePlanDesc,
                                                                miopenConvFwdAlgorithm_t algo);

/** Always 0. */
MIOPEN_EXPORT miopenStatus_t miopenFusionPlanGetWorkSpaceSize(miopenHandle_t handle,
                                                              miopenFusionPlanDescriptor_t fusePlanDesc,
                                                              size_t* workSpaceSize, miopenConvFwdAlgorithm_t algo);

/** Only checks the plan. */
MIOPEN_EXPORT miopenStatus_t miopenCompileFusionPlan(miopenHandle_t handle, miopenFusionPlanDescriptor_t fusePlanDesc);

/* The arguments hold pointers, and may be set again between runs. Every alpha and beta is ignored. */

MIOPEN_EXPORT miopenStatus_t miopenCreateOperatorArgs(miopenOperatorArgs_t* args);
MIOPEN_EXPORT miopenStatus_t miopenDestroyOperatorArgs(miopenOperatorArgs_t args);
MIOPEN_EXPORT miopenStatus_t miopenSetOpArgsConvForward(miopenOperatorArgs_t args, miopenFusionOpDescriptor_t convOp,
                                                        const void* alpha, const void* beta, const void* w);
MIOPEN_EXPORT miopenStatus_t miopenSetOpArgsBiasForward(miopenOperatorArgs_t args, miopenFusionOpDescriptor_t biasOp,
                                                        const void* alpha, const void* beta, const void* bias);
MIOPEN_EXPORT miopenStatus_t miopenSetOpArgsActivForward(miopenOperatorArgs_t args,
                                                         miopenFusionOpDescriptor_t activFwdOp, const void* alpha,
                                                         const void* beta, double activAlpha, double activBeta,
                                                         double activGamma);
MIOPEN_EXPORT miopenStatus_t miopenSetOpArgsActivBackward(miopenOperatorArgs_t args,
                                                          miopenFusionOpDescriptor_t activBwdOp, const void* alpha,
                                                          const void* beta, const void* y, const void* reserved,
                                                          double activAlpha, double activBeta, double activGamma);
MIOPEN_EXPORT miopenStatus_t miopenSetOpArgsBatchNormInference(miopenOperatorArgs_t args,
                                                               miopenFusionOpDescriptor_t bnOp, const void* alpha,
                                                               const void* beta, const void* bnScale,
                                                               const void* bnBias, const void* estimatedMean,
                                                               const void* estimatedVariance, double epsilon);
MIOPEN_EXPORT miopenStatus_t miopenSetOpArgsBatchNormForward(miopenOperatorArgs_t args, miopenFusionOpDescriptor_t bnOp,
                                                             const void* alpha, const void* beta, const void* bnScale,
                                                             const void* bnBias, void* savedMean,
                                                             void* savedInvVariance, void* runningMean,
                                                             void* runningVariance, double expAvgFactor,
                                                             double epsilon);
MIOPEN_EXPORT miopenStatus_t miopenSetOpArgsBatchNormBackward(miopenOperatorArgs_t args,
                                                              miopenFusionOpDescriptor_t bnOp, const void* alpha,
                                                              const void* beta, const void* x, const void* bnScale,
                                                              const void* bnBias, void* resultBnScaleDiff,
                                                              void* resultBnBiasDiff, const void* savedMean,
                                                              const void* savedInvVariance);

/** `inputDesc` is like the plan's. The output may have any strides. */
MIOPEN_EXPORT miopenStatus_t miopenExecuteFusionPlan(miopenHandle_t handle, miopenFusionPlanDescriptor_t fusePlanDesc,
                                                     miopenTensorDescriptor_t inputDesc, const void* input,
                                                     miopenTensorDescriptor_t outputDesc, void* output,
                                                     miopenOperatorArgs_t args);
MIOPEN_EXPORT miopenStatus_t miopenExecuteFusionPlan_v2(miopenHandle_t handle,
                                                        miopenFusionPlanDescriptor_t fusePlanDesc,
                                                        miopenTensorDescriptor_t inputDesc, const void* input,
                                                        miopenTensorDescriptor_t outputDesc, void* output,
                                                        miopenOperatorArgs_t args, void* workspace,
                                                        size_t workspaceSize);

/** y = activation(alpha1 * convolution(x, w) + alpha2 * z + bias). A null alpha is 1, and a null z or bias is 0. */
MIOPEN_EXPORT miopenStatus_t miopenConvolutionBiasActivationForward(
    miopenHandle_t handle, const void* alpha1, miopenTensorDescriptor_t xDesc, const void* x,
    miopenTensorDescriptor_t wDesc, const void* w, miopenConvolutionDescriptor_t convDesc,
    miopenConvFwdAlgorithm_t algo, void* workspace, size_t workspaceSizeInBytes, const void* alpha2,
    miopenTensorDescriptor_t zDesc, const void* z, miopenTensorDescriptor_t biasDesc, const void* bias,
    miopenActivationDescriptor_t activationDesc, miopenTensorDescriptor_t yDesc, void* y);

#ifdef __cplusplus
}
#endif
