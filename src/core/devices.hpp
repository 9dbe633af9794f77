#pragma once

#include "core/driver.hpp"
#include "core/function_ref.hpp"

namespace tenon {

extern const Driver cpu_driver;

/// The CUDA library, loaded by the first call. Throws `device` with the reason if it, or a GPU, is absent.
const CudaBackend& cuda_backend();

/// Null until the library has been loaded and has found a GPU.
const CudaBackend* loaded_cuda_backend();

/// Makes a CUDA device the thread's current one for a scope. For the CPU it does nothing.
class DeviceScope {
 public:
  explicit DeviceScope(Device device) {
    if (device.kind != Device::Kind::cpu) enter(device);
  }
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  void enter(Device device);

  int previous_ = -1;
};

/// Runs clean-up that has no caller to throw to. A failure is traced; the device reports it again at its next use.
void without_throwing(FunctionRef<void()> clean_up) noexcept;

}  // namespace tenon
