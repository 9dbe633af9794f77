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

/* The build has everything. The switches that would pick out single primitives or instruction sets stay undefined. */
#define BUILD_TRAINING 1
#define BUILD_PRIMITIVE_ALL 1
#define BUILD_PRIMITIVE_CPU_ISA_ALL 1
