#pragma once
#pragma GCC system_header

/* A real HIP anywhere on the include path comes first. */
#if __has_include_next(<hip/hip_runtime.h>)
#include_next <hip/hip_runtime.h>
#else
#include "tenon_host_hip.h"
#endif
