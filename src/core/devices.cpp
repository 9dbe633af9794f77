#include "core/devices.hpp"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "tenon/detail/devices.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/detail/trace.hpp"
#include "tenon/runtime.hpp"

namespace tenon {
namespace {

// The two libraries share C++ types, so only the one that was installed beside this one will do.
std::filesystem::path cuda_library() {
  Dl_info self{};
  dladdr(&cpu_driver, &self);
  return std::filesystem::path(self.dli_fname).replace_filename("libtenon-cuda.so." TENON_VERSION);
}

std::atomic<const CudaBackend*> loaded = nullptr;

struct Cuda {
  Cuda() {
    void* library = dlopen(cuda_library().c_str(), RTLD_NOW | RTLD_LOCAL);
    const void* symbol = library != nullptr ? dlsym(library, "tenon_cuda_backend") : nullptr;
    if (symbol == nullptr) {
      absence = detail::text("cuda: Tenon's CUDA library was not built, or does not load: ", dlerror());
      return;
    }
    try {
      const auto* backend = static_cast<const CudaBackend*>(symbol);
      devices = backend->device_count();
      if (devices > 0) loaded = backend;
    } catch (const Error& error) {
      absence = error.what();
    }
  }

  int devices = 0;
  std::string absence = "cuda: there is no GPU";
};

const Cuda& cuda() {
  static const Cuda* const only = new Cuda;  // Never destroyed: a static tensor may be freed later.
  return *only;
}

}  // namespace

const CudaBackend& cuda_backend() {
  if (cuda().devices == 0) throw Error(ErrorKind::device, cuda().absence);
  return *loaded;
}

const CudaBackend* loaded_cuda_backend() { return loaded; }

int cuda_device_count() { return cuda().devices; }

void synchronize(Device device, const Context& context) {
  const DeviceScope scope(device);
  if (device.kind == Device::Kind::cuda) cuda_backend().wait(context.stream);
}

void DeviceScope::enter(Device device) {
  detail::require_device(device);
  const int current = cuda_backend().current_device();
  if (current == device.index) return;
  cuda_backend().select_device(device.index);
  previous_ = current;
}

DeviceScope::~DeviceScope() {
  if (previous_ >= 0) without_throwing([&] { cuda_backend().select_device(previous_); });
}

void without_throwing(FunctionRef<void()> clean_up) noexcept {
  try {
    clean_up();
  } catch (const std::exception& error) {
    if (detail::tracing()) detail::trace(error.what());
  }
}

namespace detail {

bool front_doors_offer_cuda() {
  static const bool offered = [] {
    const char* variable = std::getenv("TENON_DEVICE");
    const std::string_view value = variable != nullptr ? variable : "";
    require(value.empty() || value == "cpu" || value == "cuda", "TENON_DEVICE", '"', value,
            "\" is neither cpu nor cuda");
    return value == "cuda";
  }();
  return offered;
}

Device current_cuda_device() { return Device::cuda(cuda_backend().current_device()); }

void require_device(Device device) {
  if (device.kind == Device::Kind::cpu) return;
  cuda_backend();
  if (device.index < 0 || device.index >= cuda().devices) {
    fail(ErrorKind::device, "cuda", "there is no ", device, "; the number of GPUs is ", cuda().devices);
  }
}

Stream create_stream(Device device) {
  const DeviceScope scope(device);
  return {device.kind == Device::Kind::cuda ? cuda_backend().create_stream() : nullptr, {device}};
}

void DestroyStream::operator()(void* stream) const noexcept {
  without_throwing([&] {
    const DeviceScope scope(device);
    cuda_backend().destroy_stream(stream);
  });
}

}  // namespace detail
}  // namespace tenon
