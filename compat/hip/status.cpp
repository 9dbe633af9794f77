#include "status.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace {

thread_local hipError_t latest = hipSuccess;

struct Wording {
  hipError_t error;
  const char* name;
  const char* text;
};

// The last stands for any other value.
constexpr Wording wordings[] = {
    {hipSuccess, "hipSuccess", "no error"},
    {hipErrorInvalidValue, "hipErrorInvalidValue", "invalid argument"},
    {hipErrorOutOfMemory, "hipErrorOutOfMemory", "out of memory"},
    {hipErrorNotInitialized, "hipErrorNotInitialized", "not initialised"},
    {hipErrorInvalidPitchValue, "hipErrorInvalidPitchValue", "a pitch is less than the width"},
    {hipErrorInvalidDevicePointer, "hipErrorInvalidDevicePointer", "invalid device pointer"},
    {hipErrorInvalidMemcpyDirection, "hipErrorInvalidMemcpyDirection", "invalid direction of a copy"},
    {hipErrorNoDevice, "hipErrorNoDevice", "no device"},
    {hipErrorInvalidDevice, "hipErrorInvalidDevice", "the only device is number 0"},
    {hipErrorInvalidHandle, "hipErrorInvalidHandle", "a stream or an event is null, or an event has no time"},
    {hipErrorNotReady, "hipErrorNotReady", "not ready"},
    {hipErrorNotSupported, "hipErrorNotSupported", "Tenon's stand-in for HIP has only host memory; unset TENON_DEVICE"},
    {hipErrorUnknown, "hipErrorUnknown", "unknown error"},
};

const Wording& wording_of(hipError_t error) {
  return *std::ranges::find(wordings, std::end(wordings) - 1, error, &Wording::error);
}

}  // namespace

hipError_t tenon::hip::failure(hipError_t error) { return latest = error; }

const char* hipGetErrorName(hipError_t error) { return wording_of(error).name; }
const char* hipGetErrorString(hipError_t error) { return wording_of(error).text; }
hipError_t hipGetLastError() { return std::exchange(latest, hipSuccess); }
hipError_t hipPeekAtLastError() { return latest; }
