#pragma once

#include <climits>

#include "core/math.hpp"
#include "cuda/runtime.hpp"
#include "tenon/detail/fail.hpp"

#define TENON_DEVICE_INLINE __device__ __forceinline__

/// Every kernel takes one job, which it reads where the launch put it.
#define TENON_KERNEL __global__ void __launch_bounds__(::tenon::cuda::block_threads)

namespace tenon::cuda {

inline constexpr int block_threads = 256;
inline constexpr int warp_threads = 32;

/// The widest access that one thread can make.
inline constexpr int widest_access = 16;

template <class Job>
void launch(void (*kernel)(Job), int64_t blocks, const Job& job, const Context& context) {
  if (blocks == 0) return;
  detail::require_support(blocks <= INT_MAX, "cuda", "the work needs ", blocks, " blocks; the limit is ", INT_MAX);
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(blocks));
  config.blockDim = dim3(block_threads);
  config.stream = stream_of(context);
  check(cudaLaunchKernelEx(&config, kernel, job), "launching a kernel");
}

/// Launches one thread for each of `items`, and a few more that must do nothing.
template <class Job>
void launch_for_each(void (*kernel)(Job), int64_t items, const Job& job, const Context& context) {
  launch(kernel, divide_up(items, block_threads), job, context);
}

TENON_DEVICE_INLINE int64_t item_index() { return int64_t{blockIdx.x} * block_threads + threadIdx.x; }

}  // namespace tenon::cuda
