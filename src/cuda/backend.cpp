#include "cuda/operators.hpp"
#include "cuda/runtime.hpp"

extern "C" TENON_API constinit const tenon::CudaBackend tenon_cuda_backend = [] {
  using namespace tenon::cuda;
  return tenon::CudaBackend{
      .driver = {copy, fill, prelu, prelu_backward, getitem, getitem_backward, multiply_layer, sum_rows, matmul},
      .device_count = device_count,
      .current_device = current_device,
      .select_device = select_device,
      .allocate = allocate,
      .free = tenon::cuda::free,
      .take_scratch = take_scratch,
      .return_scratch = return_scratch,
      .release_scratch = release_scratch,
      .move_bytes = move_bytes,
      .create_stream = create_stream,
      .destroy_stream = destroy_stream,
      .wait = tenon::cuda::wait,
  };
}();
