#pragma once

/*
 * Tenon's stand-in for the host calls of HIP: one device, which is the CPU and its memory. Every call has finished when
 * it returns, so streams and events only keep time. Valid as C99 and C++11.
 */

#include <stddef.h>

/* Each symbol starts with tenon_, so none can take the place of a real HIP's in a process that has both. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define TENON_HIP(result, name, parameters) \
  __attribute__((visibility("default"))) result name parameters __asm__("tenon_" #name)

#ifdef __cplusplus
#define TENON_HIP_DEFAULT(value) = value
extern "C" {
#else
#define TENON_HIP_DEFAULT(value)
#endif

typedef enum hipError_t {
  hipSuccess = 0,
  hipErrorInvalidValue = 1,
  hipErrorOutOfMemory = 2,
  hipErrorMemoryAllocation = hipErrorOutOfMemory,
  hipErrorNotInitialized = 3,
  hipErrorInvalidPitchValue = 12,
  hipErrorInvalidDevicePointer = 17,
  hipErrorInvalidMemcpyDirection = 21,
  hipErrorNoDevice = 100,
  hipErrorInvalidDevice = 101,
  hipErrorInvalidHandle = 400,
  hipErrorInvalidResourceHandle = hipErrorInvalidHandle,
  hipErrorNotReady = 600,
  hipErrorNotSupported = 801,
  hipErrorUnknown = 999
} hipError_t;

TENON_HIP(const char*, hipGetErrorName, (hipError_t error));
TENON_HIP(const char*, hipGetErrorString, (hipError_t error));
/** This thread's latest failure. The first also forgets it. */
TENON_HIP(hipError_t, hipGetLastError, (void));
TENON_HIP(hipError_t, hipPeekAtLastError, (void));

typedef int hipDevice_t;

/** Those of HIP's fields that mean something for a CPU. */
typedef struct hipDeviceProp_t {
  char name[256];
  char gcnArchName[256]; /**< The instruction set of Tenon's kernels. */
  size_t totalGlobalMem;
  int multiProcessorCount;
  int warpSize;
  int major;
  int minor;
  int integrated;
  int managedMemory;
  int canMapHostMemory;
} hipDeviceProp_t;

TENON_HIP(hipError_t, hipInit, (unsigned flags));
TENON_HIP(hipError_t, hipGetDeviceCount, (int* count));
TENON_HIP(hipError_t, hipGetDevice, (int* device));
TENON_HIP(hipError_t, hipSetDevice, (int device));
TENON_HIP(hipError_t, hipGetDeviceProperties, (hipDeviceProp_t * properties, int device));
TENON_HIP(hipError_t, hipDeviceGetName, (char* name, int length, hipDevice_t device));
TENON_HIP(hipError_t, hipMemGetInfo, (size_t * available, size_t* total));
TENON_HIP(hipError_t, hipDeviceSynchronize, (void));
/** Frees all memory that these calls allocated. */
TENON_HIP(hipError_t, hipDeviceReset, (void));

#define hipStreamDefault 0x0
#define hipStreamNonBlocking 0x1
#define hipEventDefault 0x0
#define hipEventBlockingSync 0x1
#define hipEventDisableTiming 0x2

typedef struct ihipStream_t* hipStream_t;
typedef struct ihipEvent_t* hipEvent_t;

TENON_HIP(hipError_t, hipStreamCreate, (hipStream_t * stream));
TENON_HIP(hipError_t, hipStreamCreateWithFlags, (hipStream_t * stream, unsigned flags));
TENON_HIP(hipError_t, hipStreamDestroy, (hipStream_t stream));
TENON_HIP(hipError_t, hipStreamSynchronize, (hipStream_t stream));
TENON_HIP(hipError_t, hipStreamQuery, (hipStream_t stream));
TENON_HIP(hipError_t, hipStreamWaitEvent, (hipStream_t stream, hipEvent_t event, unsigned flags TENON_HIP_DEFAULT(0)));

TENON_HIP(hipError_t, hipEventCreate, (hipEvent_t * event));
TENON_HIP(hipError_t, hipEventCreateWithFlags, (hipEvent_t * event, unsigned flags));
TENON_HIP(hipError_t, hipEventDestroy, (hipEvent_t event));
TENON_HIP(hipError_t, hipEventRecord, (hipEvent_t event, hipStream_t stream TENON_HIP_DEFAULT(nullptr)));
TENON_HIP(hipError_t, hipEventSynchronize, (hipEvent_t event));
TENON_HIP(hipError_t, hipEventQuery, (hipEvent_t event));
TENON_HIP(hipError_t, hipEventElapsedTime, (float* milliseconds, hipEvent_t start, hipEvent_t stop));

#define hipHostMallocDefault 0x0
#define hipMemAttachGlobal 0x1

typedef void* hipDeviceptr_t;

typedef enum hipMemcpyKind {
  hipMemcpyHostToHost = 0,
  hipMemcpyHostToDevice = 1,
  hipMemcpyDeviceToHost = 2,
  hipMemcpyDeviceToDevice = 3,
  hipMemcpyDefault = 4
} hipMemcpyKind;

/** Aligned to 256 bytes, or null for a size of 0. Under TENON_DEVICE=cuda they refuse: MIOpen then needs GPU memory. */
TENON_HIP(hipError_t, hipMalloc, (void** pointer, size_t size));
TENON_HIP(hipError_t, hipMallocAsync, (void** pointer, size_t size, hipStream_t stream));
TENON_HIP(hipError_t, hipMallocManaged,
          (void** pointer, size_t size, unsigned flags TENON_HIP_DEFAULT(hipMemAttachGlobal)));
TENON_HIP(hipError_t, hipHostMalloc,
          (void** pointer, size_t size, unsigned flags TENON_HIP_DEFAULT(hipHostMallocDefault)));
TENON_HIP(hipError_t, hipFree, (void* pointer));
TENON_HIP(hipError_t, hipFreeAsync, (void* pointer, hipStream_t stream));
TENON_HIP(hipError_t, hipHostFree, (void* pointer));

TENON_HIP(hipError_t, hipMemcpy, (void* dst, const void* src, size_t size, hipMemcpyKind kind));
TENON_HIP(hipError_t, hipMemcpyAsync,
          (void* dst, const void* src, size_t size, hipMemcpyKind kind, hipStream_t stream TENON_HIP_DEFAULT(nullptr)));
TENON_HIP(hipError_t, hipMemcpyWithStream,
          (void* dst, const void* src, size_t size, hipMemcpyKind kind, hipStream_t stream));
TENON_HIP(hipError_t, hipMemcpyHtoD, (hipDeviceptr_t dst, const void* src, size_t size));
TENON_HIP(hipError_t, hipMemcpyDtoH, (void* dst, hipDeviceptr_t src, size_t size));
TENON_HIP(hipError_t, hipMemcpyDtoD, (hipDeviceptr_t dst, hipDeviceptr_t src, size_t size));
TENON_HIP(hipError_t, hipMemcpy2D,
          (void* dst, size_t dst_pitch, const void* src, size_t src_pitch, size_t width, size_t height,
           hipMemcpyKind kind));
TENON_HIP(hipError_t, hipMemset, (void* dst, int value, size_t size));
TENON_HIP(hipError_t, hipMemsetAsync,
          (void* dst, int value, size_t size, hipStream_t stream TENON_HIP_DEFAULT(nullptr)));
TENON_HIP(hipError_t, hipMemsetD32, (hipDeviceptr_t dst, int value, size_t count));

#ifdef __cplusplus
}

template <class T>
hipError_t hipMalloc(T** pointer, size_t size) {
  return hipMalloc(reinterpret_cast<void**>(pointer), size);
}
template <class T>
hipError_t hipMallocAsync(T** pointer, size_t size, hipStream_t stream) {
  return hipMallocAsync(reinterpret_cast<void**>(pointer), size, stream);
}
template <class T>
hipError_t hipMallocManaged(T** pointer, size_t size, unsigned flags = hipMemAttachGlobal) {
  return hipMallocManaged(reinterpret_cast<void**>(pointer), size, flags);
}
template <class T>
hipError_t hipHostMalloc(T** pointer, size_t size, unsigned flags = hipHostMallocDefault) {
  return hipHostMalloc(reinterpret_cast<void**>(pointer), size, flags);
}
#endif
