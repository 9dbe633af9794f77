#pragma once

#include <chrono>

#include "descriptor.hpp"
#include "tenon/runtime.hpp"

struct miopenHandle {
  /// The one place where a client's pointer becomes a view, and so is given a device.
  tenon::View view(const tenon::Layout& layout, const void* data, const char* name) const {
    tenon::miopen::require(data != nullptr, name, "it is null");
    return {const_cast<void*>(data), layout, device};
  }
  tenon::View view(miopenTensorDescriptor_t descriptor, const void* data, const char* name) const {
    return view(tenon::miopen::layout_of(descriptor, name), data, name);
  }

  /// The same for a tensor of a floating-point type.
  tenon::View reals(miopenTensorDescriptor_t descriptor, const void* data, const char* name) const {
    const tenon::View tensor = view(descriptor, data, name);
    tenon::miopen::require_real(tensor.type(), name);
    return tensor;
  }

  /// For a call that reads some of the client's memory itself, or writes before the engine could refuse.
  void require_cpu(const char* what) const {
    tenon::miopen::require_support(device == tenon::Device::cpu(), "handle", "there is no driver for ", what, " on ",
                                   device);
  }

  /// Calls `compute(context)`, and while profiling is on waits for it and times it.
  template <class Compute>
  void run(Compute compute) {
    const tenon::Context context{.stream = stream};
    if (!profiling) return compute(context);
    tenon::synchronize(device, context);
    const auto start = std::chrono::steady_clock::now();
    compute(context);
    tenon::synchronize(device, context);
    kernel_time = std::chrono::steady_clock::now() - start;
  }

  miopenAcceleratorQueue_t stream = nullptr;
  tenon::Device device = tenon::Device::cpu();
  miopenTuningPolicy_t tuning_policy = miopenTuningPolicyNone;
  bool profiling = false;
  std::chrono::duration<float, std::milli> kernel_time = {};
};
