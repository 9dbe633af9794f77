#include "cuda/runtime.hpp"

#include <cstdint>
#include <map>
#include <mutex>

#include "tenon/detail/fail.hpp"

namespace tenon::cuda {
namespace {

// What a pool may keep when the host synchronises, so that the next call need not ask the driver again.
constexpr std::uint64_t kept_scratch_bytes = 256 << 20;

/// One pool a device. They are Tenon's own, so that the settings of the client's default pools stay untouched.
class Pools {
 public:
  static Pools& instance() {
    static auto* const pools = new Pools;  // Never destroyed: CUDA may shut down first.
    return *pools;
  }

  cudaMemPool_t on(int device) {
    const std::lock_guard lock(mutex_);
    if (const auto found = pools_.find(device); found != pools_.end()) return found->second;

    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, device};
    cudaMemPool_t pool = nullptr;
    check(cudaMemPoolCreate(&pool, &properties), "creating a memory pool");
    pools_[device] = pool;
    std::uint64_t threshold = kept_scratch_bytes;
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold), "creating a memory pool");
    return pool;
  }

  void trim() {
    const std::lock_guard lock(mutex_);
    for (const auto& [device, pool] : pools_) check(cudaMemPoolTrimTo(pool, 0), "releasing scratch");
  }

 private:
  std::mutex mutex_;
  std::map<int, cudaMemPool_t> pools_;
};

void check_allocation(cudaError_t status, std::size_t bytes) {
  if (status != cudaSuccess) check(status, detail::text("allocating ", bytes, " bytes").c_str());
}

}  // namespace

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());  // Clears it, or CUB would report it as its own.
  detail::fail(status == cudaErrorMemoryAllocation ? ErrorKind::out_of_memory : ErrorKind::device, "cuda", doing,
               " failed: ", cudaGetErrorString(status));
}

OutsideCapture::OutsideCapture() { check(cudaThreadExchangeStreamCaptureMode(&mode_), "relaxing graph capture"); }

// The same call has just succeeded, and a destructor has nobody to tell.
OutsideCapture::~OutsideCapture() { static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode_)); }

int device_count() {
  int count = 0;
  check(cudaGetDeviceCount(&count), "looking for a GPU");
  return count;
}

int current_device() {
  int index = 0;
  check(cudaGetDevice(&index), "asking for the current device");
  return index;
}

void select_device(int index) { check(cudaSetDevice(index), "selecting a device"); }

void* allocate(std::size_t bytes) {
  void* memory = nullptr;
  check_allocation(cudaMalloc(&memory, bytes), bytes);
  return memory;
}

void free(void* memory) { check(cudaFree(memory), "freeing memory"); }

void* take_scratch(std::size_t bytes, void* stream) {
  const OutsideCapture scope;
  void* memory = nullptr;
  cudaMemPool_t pool = Pools::instance().on(current_device());
  check_allocation(cudaMallocFromPoolAsync(&memory, bytes, pool, static_cast<cudaStream_t>(stream)), bytes);
  return memory;
}

void return_scratch(void* memory, void* stream) {
  const OutsideCapture scope;
  check(cudaFreeAsync(memory, static_cast<cudaStream_t>(stream)), "returning scratch");
}

void release_scratch() { Pools::instance().trim(); }

void move_bytes(const void* src, void* dst, std::size_t bytes, void* stream) {
  check(cudaMemcpyAsync(dst, src, bytes, cudaMemcpyDefault, static_cast<cudaStream_t>(stream)), "copying memory");
}

void* create_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream), "creating a stream");
  return stream;
}

void destroy_stream(void* stream) {
  check(cudaStreamDestroy(static_cast<cudaStream_t>(stream)), "destroying a stream");
}

void wait(void* stream) { check(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)), "waiting for a stream"); }

}  // namespace tenon::cuda
