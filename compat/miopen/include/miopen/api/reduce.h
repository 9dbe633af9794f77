#pragma once

#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MIOPEN_API_VERSION_REDUCE_TENSOR 1

typedef enum {
  MIOPEN_REDUCE_TENSOR_ADD = 0,
  MIOPEN_REDUCE_TENSOR_MUL = 1,
  MIOPEN_REDUCE_TENSOR_MIN = 2,
  MIOPEN_REDUCE_TENSOR_MAX = 3,
  MIOPEN_REDUCE_TENSOR_AMAX = 4, /**< The greatest magnitude. */
  MIOPEN_REDUCE_TENSOR_AVG = 5,
  MIOPEN_REDUCE_TENSOR_NORM1 = 6,
  MIOPEN_REDUCE_TENSOR_NORM2 = 7
} miopenReduceTensorOp_t;

/** Whether a NaN wins MIN, MAX and AMAX, or is passed over. */
typedef enum { MIOPEN_NOT_PROPAGATE_NAN = 0, MIOPEN_PROPAGATE_NAN = 1 } miopenNanPropagation_t;

/** MIN, MAX and AMAX can give the first winner's row-major position within the reduced axes. */
typedef enum {
  MIOPEN_REDUCE_TENSOR_NO_INDICES = 0,
  MIOPEN_REDUCE_TENSOR_FLATTENED_INDICES = 1
} miopenReduceTensorIndices_t;

/** Only 32 bits can be used. */
typedef enum {
  MIOPEN_32BIT_INDICES = 0,
  MIOPEN_64BIT_INDICES = 1,
  MIOPEN_16BIT_INDICES = 2,
  MIOPEN_8BIT_INDICES = 3
} miopenIndicesType_t;

typedef struct miopenReduceTensorDescriptor* miopenReduceTensorDescriptor_t;

MIOPEN_EXPORT miopenStatus_t miopenCreateReduceTensorDescriptor(miopenReduceTensorDescriptor_t* reduceTensorDesc);
MIOPEN_EXPORT miopenStatus_t miopenDestroyReduceTensorDescriptor(miopenReduceTensorDescriptor_t reduceTensorDesc);
MIOPEN_EXPORT miopenStatus_t miopenSetReduceTensorDescriptor(miopenReduceTensorDescriptor_t reduceTensorDesc,
                                                             miopenReduceTensorOp_t reduceTensorOp,
                                                             miopenDataType_t reduceTensorCompType,
                                                             miopenNanPropagation_t reduceTensorNanOpt,
                                                             miopenReduceTensorIndices_t reduceTensorIndices,
                                                             miopenIndicesType_t reduceTensorIndicesType);
MIOPEN_EXPORT miopenStatus_t miopenGetReduceTensorDescriptor(miopenReduceTensorDescriptor_t reduceTensorDesc,
                                                             miopenReduceTensorOp_t* reduceTensorOp,
                                                             miopenDataType_t* reduceTensorCompType,
                                                             miopenNanPropagation_t* reduceTensorNanOpt,
                                                             miopenReduceTensorIndices_t* reduceTensorIndices,
                                                             miopenIndicesType_t* reduceTensorIndicesType);

MIOPEN_EXPORT miopenStatus_t miopenGetReductionIndicesSize(miopenHandle_t handle,
                                                           miopenReduceTensorDescriptor_t reduceTensorDesc,
                                                           miopenTensorDescriptor_t aDesc,
                                                           miopenTensorDescriptor_t cDesc, size_t* sizeInBytes);
/** Always 0. */
MIOPEN_EXPORT miopenStatus_t miopenGetReductionWorkspaceSize(miopenHandle_t handle,
                                                             miopenReduceTensorDescriptor_t reduceTensorDesc,
                                                             miopenTensorDescriptor_t aDesc,
                                                             miopenTensorDescriptor_t cDesc, size_t* sizeInBytes);

/**
 * C = alpha * (A, reduced over the axes on which C has length 1) + beta * C
 *
 * They have one rank, of at most 6. The scalars are floats, or doubles if A is.
 */
MIOPEN_EXPORT miopenStatus_t miopenReduceTensor(miopenHandle_t handle, miopenReduceTensorDescriptor_t reduceTensorDesc,
                                                void* indices, size_t indicesSizeInBytes, void* workspace,
                                                size_t workspaceSizeInBytes, const void* alpha,
                                                miopenTensorDescriptor_t aDesc, const void* A, const void* beta,
                                                miopenTensorDescriptor_t cDesc, void* C);

typedef enum { MIOPEN_REDUCE_CALCULATION_PROD = 1, MIOPEN_REDUCE_CALCULATION_SUM = 2 } miopenReduceCalculationOp_t;

/** Against its name, PROPAGATE_NAN takes each NaN for 0. */
typedef enum {
  MIOPEN_REDUCE_CALCULATION_NOT_PROPAGATE_NAN = 0,
  MIOPEN_REDUCE_CALCULATION_PROPAGATE_NAN = 1
} miopenReduceCalculationNanPropagation_t;

/** Always 0. */
MIOPEN_EXPORT miopenStatus_t miopenGetReduceCalculationWorkspaceSize(miopenHandle_t handle,
                                                                     miopenTensorDescriptor_t xDesc, int32_t dim,
                                                                     miopenReduceCalculationOp_t reduceCalculationOp,
                                                                     miopenTensorDescriptor_t reduceDesc,
                                                                     size_t* sizeInBytes);

/** Along `dim`, which y lacks. */
MIOPEN_EXPORT miopenStatus_t miopenReduceCalculationForward(miopenHandle_t handle,
                                                            miopenReduceCalculationNanPropagation_t nanPropagation,
                                                            void* workspace, size_t workspaceSizeInBytes,
                                                            miopenTensorDescriptor_t xDesc, const void* x, int32_t dim,
                                                            miopenReduceCalculationOp_t reduceCalculationOp,
                                                            miopenTensorDescriptor_t reduceDesc, void* y);

typedef enum {
  MIOPEN_REDUCE_EXTREME_ARGMIN = 1,
  MIOPEN_REDUCE_EXTREME_ARGMAX = 2,
  MIOPEN_REDUCE_EXTREME_MIN = 3,
  MIOPEN_REDUCE_EXTREME_MAX = 4
} miopenReduceExtremeOp_t;

/** Along `dim`, which the outputs lack. The first winner's index is an int32. ARGMIN and ARGMAX write no y. */
MIOPEN_EXPORT miopenStatus_t miopenReduceExtremeForward(miopenHandle_t handle, miopenTensorDescriptor_t xDesc,
                                                        const void* x, int32_t dim,
                                                        miopenReduceExtremeOp_t reduceExtremeOp,
                                                        miopenTensorDescriptor_t yDesc, void* y,
                                                        miopenTensorDescriptor_t indiceDesc, void* indice);

/** The k-th least along `dim`, counting from 1, and its first int64 index. A negative `dim` counts from the end. */
MIOPEN_EXPORT miopenStatus_t miopenKthvalueForward(miopenHandle_t handle, miopenTensorDescriptor_t inputDesc,
                                                   const void* input, miopenTensorDescriptor_t outputDesc, void* output,
                                                   miopenTensorDescriptor_t indicesDesc, size_t* indices, size_t k,
                                                   int32_t dim TENON_MIOPEN_DEFAULT(-1),
                                                   bool keepDim TENON_MIOPEN_DEFAULT(false));

#ifdef __cplusplus
}
#endif
