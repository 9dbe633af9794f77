#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "../config.h"
#include "../export.h"

/* A HIP client gets HIP's declarations. Any other needs only the stream's type. */
#if defined(__HIP__) || defined(__HIP_PLATFORM_AMD__) || defined(__HIP_PLATFORM_NVIDIA__) || defined(TENON_HOST_HIP)
#if __has_include(<hip/hip_runtime_api.h>)
#include <hip/hip_runtime_api.h>
#define TENON_MIOPEN_HAS_HIP
#endif
#endif
#ifndef TENON_MIOPEN_HAS_HIP
typedef struct ihipStream_t* hipStream_t;
#endif

/* A default argument, which only C++ has. */
#ifdef __cplusplus
#define TENON_MIOPEN_DEFAULT(value) = value
#else
#define TENON_MIOPEN_DEFAULT(value)
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  miopenStatusSuccess = 0,
  miopenStatusNotInitialized = 1,
  miopenStatusInvalidValue = 2,
  miopenStatusBadParm = 3,
  miopenStatusAllocFailed = 4,
  miopenStatusInternalError = 5,
  miopenStatusNotImplemented = 6,
  miopenStatusUnknownError = 7,
  miopenStatusUnsupportedOp = 8,
  miopenStatusGpuOperationsSkipped = 9,
  miopenStatusVersionMismatch = 10
} miopenStatus_t;

/** The enumerator's name. */
MIOPEN_EXPORT const char* miopenGetErrorString(miopenStatus_t error);

/** Tenon's addition: why this thread's latest failed call failed. Valid until the thread's next failure. */
MIOPEN_EXPORT const char* tenon_last_error(void);

/** Null outputs are skipped. */
MIOPEN_EXPORT miopenStatus_t miopenGetVersion(size_t* major, size_t* minor, size_t* patch);

/** A handle serves one thread at a time. It never owns its stream. */
typedef struct miopenHandle* miopenHandle_t;
typedef hipStream_t miopenAcceleratorQueue_t;

MIOPEN_EXPORT miopenStatus_t miopenCreate(miopenHandle_t* handle);
MIOPEN_EXPORT miopenStatus_t miopenCreateWithStream(miopenHandle_t* handle, miopenAcceleratorQueue_t stream);
MIOPEN_EXPORT miopenStatus_t miopenDestroy(miopenHandle_t handle);
MIOPEN_EXPORT miopenStatus_t miopenSetStream(miopenHandle_t handle, miopenAcceleratorQueue_t streamID);
MIOPEN_EXPORT miopenStatus_t miopenGetStream(miopenHandle_t handle, miopenAcceleratorQueue_t* streamID);

typedef void* (*miopenAllocatorFunction)(void* context, size_t sizeBytes);
typedef void (*miopenDeallocatorFunction)(void* context, void* memory);

/** Accepted and never called: scratch belongs to the calling thread. */
MIOPEN_EXPORT miopenStatus_t miopenSetAllocator(miopenHandle_t handle, miopenAllocatorFunction allocator,
                                                miopenDeallocatorFunction deallocator, void* allocatorContext);

/** While profiling is on, the kernel time is that of the handle's latest operator, in milliseconds. */
MIOPEN_EXPORT miopenStatus_t miopenEnableProfiling(miopenHandle_t handle, bool enable);
MIOPEN_EXPORT miopenStatus_t miopenGetKernelTime(miopenHandle_t handle, float* time);

typedef enum {
  miopenTuningPolicyNone = 1,
  miopenTuningPolicyDbUpdate = 2,
  miopenTuningPolicySearch = 3,
  miopenTuningPolicySearchDbUpdate = 4,
  miopenTuningPolicyDbClean = 5
} miopenTuningPolicy_t;

/** Stored and returned. Nothing is tuned at run time. */
MIOPEN_EXPORT miopenStatus_t miopenSetTuningPolicy(miopenHandle_t handle, miopenTuningPolicy_t newValue);
MIOPEN_EXPORT miopenStatus_t miopenGetTuningPolicy(miopenHandle_t handle, miopenTuningPolicy_t* value);

typedef enum {
  miopenDebugLoggingQuiet = 0,
  miopenDebugFindEnforceDisable = 1,
  miopenDebugIsWarmupOngoing = 2,
  miopenDebugAlwaysEnableConvDirectNaive = 3
} miopenDebugFlag_t;

/** Stored for the whole process and returned, with no other effect. */
MIOPEN_EXPORT miopenStatus_t miopenSetDebugFlag(miopenDebugFlag_t flag, bool value);
MIOPEN_EXPORT miopenStatus_t miopenGetDebugFlag(miopenDebugFlag_t flag, bool* value);

#ifdef __cplusplus
}
#endif
