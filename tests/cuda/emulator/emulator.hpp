#pragma once

// A test-only CUDA for the host. Work waits in its stream until something synchronises with it, so a result that is
// read too early, or queued on the wrong stream, is seen to be missing.

#include <cuda_runtime.h>

#include <functional>

extern uint3 threadIdx;
extern uint3 blockIdx;

void __syncthreads();
float __shfl_down_sync(unsigned mask, float value, unsigned distance);

namespace emulator {

/// Queues `work`, or records it if the stream is being captured.
cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);

/// Runs `thread` as each thread of each block. A thread runs until it waits for others, and the order of threads and of
/// blocks changes from launch to launch, so a missing barrier or an order-dependent sum changes the result.
void run_grid(unsigned blocks, unsigned threads, const std::function<void()>& thread);

/// Stops the program: a GPU would have hung or faulted here.
[[noreturn]] void fault(const char* why);

}  // namespace emulator
