#include "dnnl/runtime.hpp"

#include <algorithm>
#include <climits>
#include <vector>

#include "dnnl/guard.hpp"
#include "tenon/runtime.hpp"

namespace tenon::onednn {
namespace {

constinit dnnl_engine cpu_engine{Device::cpu()};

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

}  // extern "C"
}  // namespace tenon::onednn
