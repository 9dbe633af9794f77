#pragma once

// What nvcc would provide. The build includes it before each source of the back end.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <bit>
#include <cmath>

#include "emulator.hpp"

#undef __shared__
#undef __launch_bounds__
#undef __grid_constant__
#define __shared__ static  // One block runs at a time.
#define __launch_bounds__(threads)
#define __grid_constant__

inline unsigned __float_as_uint(float x) { return std::bit_cast<unsigned>(x); }
inline float __uint_as_float(unsigned x) { return std::bit_cast<float>(x); }
inline long long __double_as_longlong(double x) { return std::bit_cast<long long>(x); }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return __uint128_t{a} * b >> 64; }

namespace emulator {

template <class Job>
cudaError_t launch(const cudaLaunchConfig_t* config, void (*kernel)(Job), const Job& job) {
  static_assert(sizeof(Job) <= 4096, "every GPU takes this much as a kernel's parameters");
  const unsigned blocks = config->gridDim.x;
  const unsigned threads = config->blockDim.x;
  if (blocks == 0 || threads == 0 || threads > 1024) return cudaErrorInvalidConfiguration;
  return enqueue(config->stream, [=] { run_grid(blocks, threads, [&] { kernel(job); }); });
}

}  // namespace emulator

#define cudaLaunchKernelEx emulator::launch
