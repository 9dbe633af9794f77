#pragma once

#include "hip/tenon_host_hip.h"

namespace tenon::hip {

/// Makes `error` this thread's latest failure, and gives it back.
hipError_t failure(hipError_t error);

/// Stores to an output, which must not be null.
template <class T>
hipError_t give(T* output, T value) {
  if (output == nullptr) return failure(hipErrorInvalidValue);
  *output = value;
  return hipSuccess;
}

}  // namespace tenon::hip
