#include "dnnl/runtime.hpp"

#include <strings.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdlib>
#include <vector>

#include "dnnl/guard.hpp"
#include "tenon/runtime.hpp"

namespace tenon::onednn {
namespace {

constinit dnnl_engine cpu_engine{Device::cpu()};
constinit std::atomic<int> cache_capacity = 1024;

// As in oneDNN, a value that names no mode is ignored.
dnnl_fpmath_mode_t fpmath_mode_from_environment() {
  const char* setting = std::getenv("ONEDNN_DEFAULT_FPMATH_MODE");
  if (setting == nullptr) setting = std::getenv("DNNL_DEFAULT_FPMATH_MODE");
  constexpr std::pair<const char*, dnnl_fpmath_mode_t> modes[] = {
      {"bf16", dnnl_fpmath_mode_bf16}, {"f16", dnnl_fpmath_mode_f16}, {"any", dnnl_fpmath_mode_any}};
  for (const auto& [name, mode] : modes) {
    if (setting != nullptr && strcasecmp(setting, name) == 0) return mode;
  }
  return dnnl_fpmath_mode_strict;
}

std::atomic<dnnl_fpmath_mode_t>& fpmath_mode() {
  static std::atomic<dnnl_fpmath_mode_t> mode = fpmath_mode_from_environment();
  return mode;
}

dnnl_engine& find_engine(dnnl_engine_kind_t kind, size_t index) {
  require(kind == dnnl_cpu || kind == dnnl_gpu, "kind", "it is ", Named{dnnl_engine_kind2str, kind},
          ", not cpu or gpu");
  if (kind == dnnl_cpu) {
    require(index == 0, "index", "it is ", index, " but there is one CPU engine");
    return cpu_engine;
  }
  require(detail::front_doors_offer_cuda(), "kind", "GPU engines are offered only under TENON_DEVICE=cuda");
  try {
    detail::require_device(Device::cuda(static_cast<int>(std::min<size_t>(index, INT_MAX))));
  } catch (const Error& absence) {
    throw Error(ErrorKind::invalid_argument, absence.what());  // oneDNN's status for an engine that does not exist.
  }
  static auto& gpu_engines = *[] {
    auto* engines = new std::vector<dnnl_engine>;
    for (int i = 0; i < cuda_device_count(); ++i) engines->push_back({Device::cuda(i)});
    return engines;
  }();
  return gpu_engines[index];
}

}  // namespace

dnnl_fpmath_mode_t default_fpmath_mode() { return fpmath_mode(); }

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

size_t dnnl_engine_get_count(dnnl_engine_kind_t kind) {
  size_t count = kind == dnnl_cpu ? 1 : 0;
  if (kind == dnnl_gpu) guarded([&] { count = detail::front_doors_offer_cuda() ? cuda_device_count() : 0; });
  return count;
}

dnnl_status_t dnnl_engine_create(dnnl_engine_t* engine, dnnl_engine_kind_t kind, size_t index) {
  return guarded([&] { required(engine, "engine") = &find_engine(kind, index); });
}

dnnl_status_t dnnl_engine_get_kind(dnnl_engine_t engine, dnnl_engine_kind_t* kind) {
  return guarded(
      [&] { required(kind, "kind") = required(engine, "engine").device == Device::cpu() ? dnnl_cpu : dnnl_gpu; });
}

dnnl_status_t dnnl_engine_destroy(dnnl_engine_t /*engine*/) { return dnnl_success; }

dnnl_status_t dnnl_stream_create(dnnl_stream_t* stream, dnnl_engine_t engine, unsigned /*flags*/) {
  return guarded([&] { give_new(stream, engine, detail::create_stream(required(engine, "engine").device)); });
}

dnnl_status_t dnnl_stream_get_engine(const_dnnl_stream_t stream, dnnl_engine_t* engine) {
  return guarded([&] { required(engine, "engine") = required(stream, "stream").engine; });
}

dnnl_status_t dnnl_stream_wait(dnnl_stream_t stream) {
  return guarded([&] {
    const Device device = required(stream, "stream").engine->device;
    synchronize(device, {.stream = stream->queue.get()});
  });
}

dnnl_status_t dnnl_stream_destroy(dnnl_stream_t stream) { return destroy(stream); }

dnnl_status_t dnnl_get_default_fpmath_mode(dnnl_fpmath_mode_t* mode) {
  return guarded([&] { required(mode, "mode") = fpmath_mode(); });
}

dnnl_status_t dnnl_set_default_fpmath_mode(dnnl_fpmath_mode_t mode) {
  return guarded([&] { fpmath_mode() = checked(mode); });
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
