/* Engines, streams and process-wide settings. Part of dnnl.h. */
#pragma once

/* Tenon's addition: why this thread's latest failed call failed. Weak, so that a program built with these headers
 * also loads on oneDNN, where its address is null. */
__attribute__((weak)) const char* tenon_last_error(void); /* NOLINT(readability-redundant-declaration) */

const dnnl_version_t* dnnl_version(void);

/* All engines of one kind and index are the same object, so they cost nothing and mix freely. */
size_t dnnl_engine_get_count(dnnl_engine_kind_t kind);
dnnl_status_t dnnl_engine_create(dnnl_engine_t* engine, dnnl_engine_kind_t kind, size_t index);
dnnl_status_t dnnl_engine_get_kind(dnnl_engine_t engine, dnnl_engine_kind_t* kind);
dnnl_status_t dnnl_engine_destroy(dnnl_engine_t engine);

/* Work on the CPU is finished when its call returns, and any number of threads may share a stream. */
dnnl_status_t dnnl_stream_create(dnnl_stream_t* stream, dnnl_engine_t engine, unsigned flags);
dnnl_status_t dnnl_stream_get_engine(const_dnnl_stream_t stream, dnnl_engine_t* engine);
dnnl_status_t dnnl_stream_wait(dnnl_stream_t stream);
dnnl_status_t dnnl_stream_destroy(dnnl_stream_t stream);

/* The mode that new attributes start with. Until it is set, ONEDNN_DEFAULT_FPMATH_MODE gives it. */
dnnl_status_t dnnl_get_default_fpmath_mode(dnnl_fpmath_mode_t* mode);
dnnl_status_t dnnl_set_default_fpmath_mode(dnnl_fpmath_mode_t mode);

/* 1 writes a line to the standard output for each execution, and 2 for each creation too. It overrides ONEDNN_VERBOSE.
 */
dnnl_status_t dnnl_set_verbose(int level);

/* The cap overrides ONEDNN_MAX_CPU_ISA. It can be set once, before the first primitive or the call below. */
dnnl_status_t dnnl_set_max_cpu_isa(dnnl_cpu_isa_t isa);
dnnl_cpu_isa_t dnnl_get_effective_cpu_isa(void);

/* They can be set once, before they are read, and have no effect. */
dnnl_status_t dnnl_set_cpu_isa_hints(dnnl_cpu_isa_hints_t hints);
dnnl_cpu_isa_hints_t dnnl_get_cpu_isa_hints(void);

/* Tenon caches nothing and compiles nothing at run time, so these are accepted and have no effect. */
dnnl_status_t dnnl_get_primitive_cache_capacity(int* capacity);
dnnl_status_t dnnl_set_primitive_cache_capacity(int capacity);
dnnl_status_t dnnl_set_jit_dump(int enable);
dnnl_status_t dnnl_set_jit_profiling_flags(unsigned flags);
dnnl_status_t dnnl_set_jit_profiling_jitdumpdir(const char* directory);
