#pragma once

#include "oneapi/dnnl/dnnl_types.h"

#define DNNL_API __attribute__((visibility("default")))
#define DNNL_DEPRECATED __attribute__((deprecated))

#define DNNL_CPU_THREADING_RUNTIME DNNL_RUNTIME_OMP
#define DNNL_CPU_RUNTIME DNNL_RUNTIME_OMP
/* No OpenCL or SYCL interoperation. */
#define DNNL_GPU_RUNTIME DNNL_RUNTIME_NONE
