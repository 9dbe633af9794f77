#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <new>
#include <set>
#include <utility>

#include "status.hpp"
#include "tenon/detail/devices.hpp"
#include "tenon/error.hpp"

using tenon::hip::failure;
using tenon::hip::give;

namespace {

constexpr size_t alignment = 256;

/// What is live, so that freeing anything else is an error and no crash.
struct Allocations {
  std::mutex mutex;
  std::set<void*> blocks;
};

Allocations& allocations() {
  static auto& all = *new Allocations;  // Never destroyed, since a client may free while the program ends.
  return all;
}

}  // namespace

hipError_t hipMalloc(void** pointer, size_t size) {
  if (const hipError_t status = give<void*>(pointer, nullptr); status != hipSuccess || size == 0) return status;
  void* block = nullptr;
  try {
    if (tenon::detail::front_doors_offer_cuda()) return failure(hipErrorNotSupported);
    if (posix_memalign(&block, alignment, size) != 0) return failure(hipErrorOutOfMemory);
    const std::scoped_lock lock(allocations().mutex);
    allocations().blocks.insert(block);
  } catch (const tenon::Error&) {  // TENON_DEVICE names no device.
    return failure(hipErrorNotSupported);
  } catch (const std::bad_alloc&) {
    std::free(block);
    return failure(hipErrorOutOfMemory);
  }
  return give(pointer, block);
}

hipError_t hipFree(void* pointer) {
  if (pointer == nullptr) return hipSuccess;
  const std::scoped_lock lock(allocations().mutex);
  if (allocations().blocks.erase(pointer) == 0) return failure(hipErrorInvalidValue);
  std::free(pointer);
  return hipSuccess;
}

hipError_t hipDeviceReset() {
  const std::scoped_lock lock(allocations().mutex);
  for (void* block : std::exchange(allocations().blocks, {})) std::free(block);
  return hipSuccess;
}

hipError_t hipMallocAsync(void** pointer, size_t size, hipStream_t /*stream*/) { return hipMalloc(pointer, size); }
hipError_t hipMallocManaged(void** pointer, size_t size, unsigned /*flags*/) { return hipMalloc(pointer, size); }
hipError_t hipHostMalloc(void** pointer, size_t size, unsigned /*flags*/) { return hipMalloc(pointer, size); }
hipError_t hipFreeAsync(void* pointer, hipStream_t /*stream*/) { return hipFree(pointer); }
hipError_t hipHostFree(void* pointer) { return hipFree(pointer); }

hipError_t hipMemcpy2D(void* dst, size_t dst_pitch, const void* src, size_t src_pitch, size_t width, size_t height,
                       hipMemcpyKind kind) {
  if (static_cast<unsigned>(kind) > hipMemcpyDefault) return failure(hipErrorInvalidMemcpyDirection);
  if (width == 0 || height == 0) return hipSuccess;
  if (dst == nullptr || src == nullptr) return failure(hipErrorInvalidValue);
  if (std::min(dst_pitch, src_pitch) < width) return failure(hipErrorInvalidPitchValue);
  for (size_t row = 0; row < height; ++row) {
    std::memmove(static_cast<char*>(dst) + row * dst_pitch, static_cast<const char*>(src) + row * src_pitch, width);
  }
  return hipSuccess;
}

hipError_t hipMemcpy(void* dst, const void* src, size_t size, hipMemcpyKind kind) {
  return hipMemcpy2D(dst, size, src, size, size, 1, kind);
}
hipError_t hipMemcpyAsync(void* dst, const void* src, size_t size, hipMemcpyKind kind, hipStream_t /*stream*/) {
  return hipMemcpy(dst, src, size, kind);
}
hipError_t hipMemcpyWithStream(void* dst, const void* src, size_t size, hipMemcpyKind kind, hipStream_t /*stream*/) {
  return hipMemcpy(dst, src, size, kind);
}
hipError_t hipMemcpyHtoD(hipDeviceptr_t dst, const void* src, size_t size) {
  return hipMemcpy(dst, src, size, hipMemcpyDefault);
}
hipError_t hipMemcpyDtoH(void* dst, hipDeviceptr_t src, size_t size) {
  return hipMemcpy(dst, src, size, hipMemcpyDefault);
}
hipError_t hipMemcpyDtoD(hipDeviceptr_t dst, hipDeviceptr_t src, size_t size) {
  return hipMemcpy(dst, src, size, hipMemcpyDefault);
}

hipError_t hipMemset(void* dst, int value, size_t size) {
  if (dst == nullptr && size > 0) return failure(hipErrorInvalidValue);
  std::fill_n(static_cast<char*>(dst), size, static_cast<char>(value));
  return hipSuccess;
}

hipError_t hipMemsetAsync(void* dst, int value, size_t size, hipStream_t /*stream*/) {
  return hipMemset(dst, value, size);
}

hipError_t hipMemsetD32(hipDeviceptr_t dst, int value, size_t count) {
  if (dst == nullptr && count > 0) return failure(hipErrorInvalidValue);
  std::fill_n(static_cast<int*>(dst), count, value);
  return hipSuccess;
}
