/* The opaque objects, and the library's own description. */
#pragma once

#include <stddef.h>

#define TENON_DNNL_HANDLE(name)                \
  typedef struct dnnl_##name* dnnl_##name##_t; \
  typedef const struct dnnl_##name* const_dnnl_##name##_t;

TENON_DNNL_HANDLE(stream)
TENON_DNNL_HANDLE(memory)
TENON_DNNL_HANDLE(post_ops)
TENON_DNNL_HANDLE(primitive_attr)
TENON_DNNL_HANDLE(primitive_desc_iterator)
TENON_DNNL_HANDLE(primitive_desc)
TENON_DNNL_HANDLE(primitive)

#undef TENON_DNNL_HANDLE

typedef struct dnnl_engine* dnnl_engine_t;

/* Data handles that ask for no buffer, and for one that the memory object owns. */
#define DNNL_MEMORY_NONE (NULL)
#define DNNL_MEMORY_ALLOCATE ((void*)(size_t)-1)

typedef struct {
  int arg; /* A DNNL_ARG_ value. */
  dnnl_memory_t memory;
} dnnl_exec_arg_t;

#define DNNL_RUNTIME_NONE 0u
#define DNNL_RUNTIME_SEQ 1u
#define DNNL_RUNTIME_OMP 2u
#define DNNL_RUNTIME_TBB 4u
#define DNNL_RUNTIME_THREADPOOL 8u
#define DNNL_RUNTIME_OCL 256u
#define DNNL_RUNTIME_SYCL 512u
#define DNNL_RUNTIME_DPCPP DNNL_RUNTIME_SYCL

typedef struct {
  int major, minor, patch;
  const char* hash;
  unsigned cpu_runtime, gpu_runtime;
} dnnl_version_t;

#define DNNL_JIT_PROFILE_NONE 0u
#define DNNL_JIT_PROFILE_VTUNE 1u
#define DNNL_JIT_PROFILE_LINUX_PERFMAP 2u
#define DNNL_JIT_PROFILE_LINUX_JITDUMP 4u
#define DNNL_JIT_PROFILE_LINUX_JITDUMP_USE_TSC 8u
#define DNNL_JIT_PROFILE_LINUX_PERF (DNNL_JIT_PROFILE_LINUX_PERFMAP | DNNL_JIT_PROFILE_LINUX_JITDUMP)
