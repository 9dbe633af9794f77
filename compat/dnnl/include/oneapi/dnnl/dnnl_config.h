#pragma once

#include "oneapi/dnnl/dnnl_types.h"

#define DNNL_HELPER_DLL_EXPORT __attribute__((visibility("default")))
#define DNNL_HELPER_DLL_IMPORT DNNL_HELPER_DLL_EXPORT
#define DNNL_API DNNL_HELPER_DLL_EXPORT
#define DNNL_DEPRECATED __attribute__((deprecated))

#define DNNL_CPU_THREADING_RUNTIME DNNL_RUNTIME_OMP
#define DNNL_CPU_RUNTIME DNNL_RUNTIME_OMP
/* No OpenCL or SYCL interoperation. */
#define DNNL_GPU_RUNTIME DNNL_RUNTIME_NONE

/* What the build holds: everything. The switches at 0 would pick out a part. */
#define BUILD_TRAINING 1
#define BUILD_PRIMITIVE_ALL 1
#define BUILD_PRIMITIVE_CPU_ISA_ALL 1
#define BUILD_PRIMITIVE_GPU_ISA_ALL 1
#define BUILD_INFERENCE 0
#define BUILD_BATCH_NORMALIZATION 0
#define BUILD_BINARY 0
#define BUILD_CONCAT 0
#define BUILD_CONVOLUTION 0
#define BUILD_DECONVOLUTION 0
#define BUILD_ELTWISE 0
#define BUILD_INNER_PRODUCT 0
#define BUILD_LAYER_NORMALIZATION 0
#define BUILD_LRN 0
#define BUILD_MATMUL 0
#define BUILD_POOLING 0
#define BUILD_PRELU 0
#define BUILD_REDUCTION 0
#define BUILD_REORDER 0
#define BUILD_RESAMPLING 0
#define BUILD_RNN 0
#define BUILD_SHUFFLE 0
#define BUILD_SOFTMAX 0
#define BUILD_SUM 0
#define BUILD_SSE41 0
#define BUILD_AVX2 0
#define BUILD_AVX512 0
#define BUILD_AMX 0
#define BUILD_GEN9 0
#define BUILD_GEN11 0
#define BUILD_XELP 0
#define BUILD_XEHP 0
#define BUILD_XEHPG 0
#define BUILD_XEHPC 0
