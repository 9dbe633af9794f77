#pragma once

// What a front door needs to offer a GPU.

#include <memory>

#include "tenon/device.hpp"
#include "tenon/export.hpp"

namespace tenon::detail {

/// Whether `TENON_DEVICE` is "cuda". Throws if it is anything but that, "cpu" or nothing.
TENON_API bool front_doors_offer_cuda();

/// The calling thread's current CUDA device. Throws, with the reason, if there is none.
TENON_API Device current_cuda_device();

/// Throws, with the reason, unless `device` exists.
TENON_API void require_device(Device device);

struct DestroyStream {
  Device device;
  TENON_API void operator()(void* stream) const noexcept;
};
using Stream = std::unique_ptr<void, DestroyStream>;

/// A stream for `Context::stream`, which keeps in step with the default one. Null for the CPU.
TENON_API Stream create_stream(Device device);

}  // namespace tenon::detail
