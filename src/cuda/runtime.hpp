#pragma once

#include <cuda_runtime.h>

#include <cstddef>

#include "tenon/context.hpp"
#include "tenon/device.hpp"

namespace tenon::cuda {

/// Throws unless `status` is success. `doing` is the subject of "... failed".
void check(cudaError_t status, const char* doing);

inline cudaStream_t stream_of(const Context& context) { return static_cast<cudaStream_t>(context.stream); }

/// Allows this thread the set-up and allocation calls that CUDA refuses while any thread captures a graph.
class OutsideCapture {
 public:
  OutsideCapture();
  ~OutsideCapture();

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

int device_count();
int current_device();
void select_device(int index);

void* allocate(std::size_t bytes);
void free(void* memory);
void* take_scratch(std::size_t bytes, void* stream);
void return_scratch(void* memory, void* stream);
void release_scratch();
void move_bytes(const void* src, void* dst, std::size_t bytes, void* stream);

void* create_stream();
void destroy_stream(void* stream);
void wait(void* stream);

}  // namespace tenon::cuda
