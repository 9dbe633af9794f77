// The device, its streams and its events.

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <new>
#include <optional>

#include "status.hpp"
#include "tenon/detail/threads.hpp"
#include "tenon/error.hpp"
#include "tenon/runtime.hpp"

using tenon::hip::failure;
using tenon::hip::give;

struct ihipStream_t {};

struct ihipEvent_t {
  bool keeps_time;
  std::optional<std::chrono::steady_clock::time_point> time = {};
};

namespace {

constexpr const char* device_name = "Tenon on the CPU";

size_t bytes_of_pages(int which) { return sysconf(which) * sysconf(_SC_PAGESIZE); }

hipError_t check_event(hipEvent_t event) { return event != nullptr ? hipSuccess : failure(hipErrorInvalidHandle); }

template <class Object>
hipError_t create(Object** object, const Object& value) {
  if (object == nullptr) return failure(hipErrorInvalidValue);
  *object = new (std::nothrow) Object(value);
  return *object != nullptr ? hipSuccess : failure(hipErrorOutOfMemory);
}

template <class Object>
hipError_t destroy(Object* object) {
  if (object == nullptr) return failure(hipErrorInvalidHandle);
  delete object;
  return hipSuccess;
}

}  // namespace

hipError_t hipInit(unsigned flags) { return flags == 0 ? hipSuccess : failure(hipErrorInvalidValue); }
hipError_t hipGetDeviceCount(int* count) { return give(count, 1); }
hipError_t hipGetDevice(int* device) { return give(device, 0); }
hipError_t hipSetDevice(int device) { return device == 0 ? hipSuccess : failure(hipErrorInvalidDevice); }
hipError_t hipDeviceSynchronize() { return hipSuccess; }

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) try {
  if (device != 0) return failure(hipErrorInvalidDevice);
  hipDeviceProp_t found = {.totalGlobalMem = bytes_of_pages(_SC_PHYS_PAGES),
                           .multiProcessorCount = tenon::detail::max_threads(),
                           .warpSize = 1,
                           .integrated = 1,
                           .managedMemory = 1,
                           .canMapHostMemory = 1};
  std::snprintf(found.name, sizeof found.name, "%s", device_name);
  std::snprintf(found.gcnArchName, sizeof found.gcnArchName, "%s", tenon::instruction_set());
  return give(properties, found);
} catch (const tenon::Error&) {  // TENON_ISA names no instruction set.
  return failure(hipErrorNotInitialized);
}

hipError_t hipDeviceGetName(char* name, int length, hipDevice_t device) {
  if (device != 0) return failure(hipErrorInvalidDevice);
  if (name == nullptr || length <= 0) return failure(hipErrorInvalidValue);
  std::snprintf(name, length, "%s", device_name);
  return hipSuccess;
}

hipError_t hipMemGetInfo(size_t* available, size_t* total) {
  if (available != nullptr) *available = bytes_of_pages(_SC_AVPHYS_PAGES);
  if (total != nullptr) *total = bytes_of_pages(_SC_PHYS_PAGES);
  return hipSuccess;
}

hipError_t hipStreamCreate(hipStream_t* stream) { return create(stream, {}); }
hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned /*flags*/) { return create(stream, {}); }
hipError_t hipStreamDestroy(hipStream_t stream) { return destroy(stream); }
hipError_t hipStreamSynchronize(hipStream_t /*stream*/) { return hipSuccess; }
hipError_t hipStreamQuery(hipStream_t /*stream*/) { return hipSuccess; }
hipError_t hipStreamWaitEvent(hipStream_t /*stream*/, hipEvent_t event, unsigned /*flags*/) {
  return check_event(event);
}

hipError_t hipEventCreate(hipEvent_t* event) { return create(event, {true}); }
hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) {
  return create(event, {(flags & hipEventDisableTiming) == 0});
}
hipError_t hipEventDestroy(hipEvent_t event) { return destroy(event); }
hipError_t hipEventSynchronize(hipEvent_t event) { return check_event(event); }
hipError_t hipEventQuery(hipEvent_t event) { return check_event(event); }

hipError_t hipEventRecord(hipEvent_t event, hipStream_t /*stream*/) {
  if (event != nullptr && event->keeps_time) event->time = std::chrono::steady_clock::now();
  return check_event(event);
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  if (start == nullptr || stop == nullptr || !start->time || !stop->time) return failure(hipErrorInvalidHandle);
  return give(milliseconds, std::chrono::duration<float, std::milli>(*stop->time - *start->time).count());
}
