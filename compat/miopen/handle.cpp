#include "handle.hpp"

#include <atomic>
#include <iterator>

#include "miopen/version.h"
#include "tenon/detail/devices.hpp"

using namespace tenon::miopen;

namespace {

// In the order of their values.
constexpr const char* status_names[] = {
    "miopenStatusSuccess",         "miopenStatusNotInitialized",
    "miopenStatusInvalidValue",    "miopenStatusBadParm",
    "miopenStatusAllocFailed",     "miopenStatusInternalError",
    "miopenStatusNotImplemented",  "miopenStatusUnknownError",
    "miopenStatusUnsupportedOp",   "miopenStatusGpuOperationsSkipped",
    "miopenStatusVersionMismatch",
};

std::atomic<bool>& debug_flag(unsigned flag) {
  static std::atomic<bool> flags[miopenDebugAlwaysEnableConvDirectNaive + 1];
  require(flag < std::size(flags), "flag", flag, " is no debug flag");
  return flags[flag];
}

void create(miopenHandle_t* handle, miopenAcceleratorQueue_t stream) {
  miopenHandle_t& created = required(handle, "handle");
  const bool on_gpu = tenon::detail::front_doors_offer_cuda();
  const tenon::Device device = on_gpu ? tenon::detail::current_cuda_device() : tenon::Device::cpu();
  created = new miopenHandle{.stream = stream, .device = device};
}

}  // namespace

const char* miopenGetErrorString(miopenStatus_t error) {
  const auto value = static_cast<unsigned>(error);
  return value < std::size(status_names) ? status_names[value] : "Unknown error status";
}

miopenStatus_t miopenGetVersion(size_t* major, size_t* minor, size_t* patch) {
  if (major != nullptr) *major = MIOPEN_VERSION_MAJOR;
  if (minor != nullptr) *minor = MIOPEN_VERSION_MINOR;
  if (patch != nullptr) *patch = MIOPEN_VERSION_PATCH;
  return miopenStatusSuccess;
}

miopenStatus_t miopenCreate(miopenHandle_t* handle) {
  return guarded([&] { create(handle, nullptr); });
}

miopenStatus_t miopenCreateWithStream(miopenHandle_t* handle, miopenAcceleratorQueue_t stream) {
  return guarded([&] { create(handle, stream); });
}

miopenStatus_t miopenDestroy(miopenHandle_t handle) {
  return guarded([&] { delete handle; });
}

miopenStatus_t miopenSetStream(miopenHandle_t handle, miopenAcceleratorQueue_t streamID) {
  return guarded([&] { required(handle, "handle").stream = streamID; });
}

miopenStatus_t miopenGetStream(miopenHandle_t handle, miopenAcceleratorQueue_t* streamID) {
  return guarded([&] { required(streamID, "streamID") = required(handle, "handle").stream; });
}

miopenStatus_t miopenSetAllocator(miopenHandle_t handle, miopenAllocatorFunction /*allocator*/,
                                  miopenDeallocatorFunction /*deallocator*/, void* /*allocatorContext*/) {
  return guarded([&] { required(handle, "handle"); });
}

miopenStatus_t miopenEnableProfiling(miopenHandle_t handle, bool enable) {
  return guarded([&] { required(handle, "handle").profiling = enable; });
}

miopenStatus_t miopenGetKernelTime(miopenHandle_t handle, float* time) {
  return guarded([&] { required(time, "time") = required(handle, "handle").kernel_time.count(); });
}

miopenStatus_t miopenSetTuningPolicy(miopenHandle_t handle, miopenTuningPolicy_t newValue) {
  return guarded([&] {
    const int value = newValue;
    require(miopenTuningPolicyNone <= value && value <= miopenTuningPolicyDbClean, "newValue", value,
            " is no tuning policy");
    required(handle, "handle").tuning_policy = newValue;
  });
}

miopenStatus_t miopenGetTuningPolicy(miopenHandle_t handle, miopenTuningPolicy_t* value) {
  return guarded([&] { required(value, "value") = required(handle, "handle").tuning_policy; });
}

miopenStatus_t miopenSetDebugFlag(miopenDebugFlag_t flag, bool value) {
  return guarded([&] { debug_flag(flag) = value; });
}

miopenStatus_t miopenGetDebugFlag(miopenDebugFlag_t flag, bool* value) {
  return guarded([&] { required(value, "value") = debug_flag(flag); });
}
