#include "dnnl/runtime.hpp"

#include <atomic>

#include "dnnl/guard.hpp"

namespace tenon::onednn {
namespace {

constinit dnnl_engine cpu_engine{Device::cpu()};
constinit std::atomic<dnnl_fpmath_mode_t> fpmath_mode = dnnl_fpmath_mode_strict;
constinit std::atomic<int> cache_capacity = 1024;

}  // namespace

dnnl_fpmath_mode_t default_fpmath_mode() { return fpmath_mode; }

dnnl_fpmath_mode_t checked(dnnl_fpmath_mode_t mode) {
  require(static_cast<unsigned>(mode) <= dnnl_fpmath_mode_any, "mode", mode, " is no fpmath mode");
  return mode;
}

extern "C" {

const dnnl_version_t* dnnl_version() {
  static constexpr dnnl_version_t version = {DNNL_VERSION_MAJOR, DNNL_VERSION_MINOR, DNNL_VERSION_PATCH,
                                             DNNL_VERSION_HASH,  DNNL_CPU_RUNTIME,   DNNL_GPU_RUNTIME};
  return &version;
}

size_t dnnl_engine_get_count(dnnl_engine_kind_t kind) { return kind == dnnl_cpu ? 1 : 0; }

dnnl_status_t dnnl_engine_create(dnnl_engine_t* engine, dnnl_engine_kind_t kind, size_t index) {
  return guarded([&] {
    const size_t count = dnnl_engine_get_count(kind);
    require(index < count, "index", "it is ", index, " but there are ", count, " engines of kind ",
            Named{dnnl_engine_kind2str, kind});
    required(engine, "engine") = &cpu_engine;
  });
}

dnnl_status_t dnnl_engine_get_kind(dnnl_engine_t engine, dnnl_engine_kind_t* kind) {
  return guarded(
      [&] { required(kind, "kind") = required(engine, "engine").device == Device::cpu() ? dnnl_cpu : dnnl_gpu; });
}

dnnl_status_t dnnl_engine_destroy(dnnl_engine_t /*engine*/) { return dnnl_success; }

dnnl_status_t dnnl_stream_create(dnnl_stream_t* stream, dnnl_engine_t engine, unsigned /*flags*/) {
  return guarded([&] { give_new(stream, &required(engine, "engine")); });
}

dnnl_status_t dnnl_stream_get_engine(const_dnnl_stream_t stream, dnnl_engine_t* engine) {
  return guarded([&] { required(engine, "engine") = required(stream, "stream").engine; });
}

dnnl_status_t dnnl_stream_wait(dnnl_stream_t stream) {
  return guarded([&] { required(stream, "stream"); });
}

dnnl_status_t dnnl_stream_destroy(dnnl_stream_t stream) { return destroy(stream); }

dnnl_status_t dnnl_get_default_fpmath_mode(dnnl_fpmath_mode_t* mode) {
  return guarded([&] { required(mode, "mode") = fpmath_mode; });
}

dnnl_status_t dnnl_set_default_fpmath_mode(dnnl_fpmath_mode_t mode) {
  return guarded([&] { fpmath_mode = checked(mode); });
}

dnnl_status_t dnnl_get_primitive_cache_capacity(int* capacity) {
  return guarded([&] { required(capacity, "capacity") = cache_capacity; });
}

dnnl_status_t dnnl_set_primitive_cache_capacity(int capacity) {
  return guarded([&] {
    require(capacity >= 0, "capacity", capacity, " is negative");
    cache_capacity = capacity;
  });
}

dnnl_status_t dnnl_set_jit_dump(int /*enable*/) { return dnnl_success; }
dnnl_status_t dnnl_set_jit_profiling_flags(unsigned /*flags*/) { return dnnl_success; }
dnnl_status_t dnnl_set_jit_profiling_jitdumpdir(const char* /*directory*/) { return dnnl_success; }

}  // extern "C"
}  // namespace tenon::onednn
