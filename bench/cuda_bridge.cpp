// The native API as C functions, so that bench/cuda.py can call it on PyTorch's tensors and stream.

#include <cstdint>
#include <cstdio>
#include <tenon/tenon.hpp>

namespace {

using tenon::View;

struct Argument {
  void* data;
  std::int64_t type;    // A tenon::Type.
  std::int64_t device;  // A GPU's index, or -1 for the CPU.
  std::int64_t rank;
  std::int64_t shape[4];
  std::int64_t strides[4];

  View view() const {
    const tenon::Layout layout(static_cast<tenon::Type>(type), {shape, shape + rank}, {strides, strides + rank});
    return {data, layout, device < 0 ? tenon::Device::cpu() : tenon::Device::cuda(static_cast<int>(device))};
  }
};

enum Operator { prelu, prelu_backward, getitem_backward, forward, backward_data, backward_weights, matmul };

void run(Operator which, const Argument* arguments, const tenon::Context& context) {
  const auto at = [&](int i) { return arguments[i].view(); };
  switch (which) {
    case prelu:
      return tenon::prelu(at(0), at(1), at(2), {context, 1});
    case prelu_backward:
      return tenon::prelu_backward(at(0), at(1), at(2), at(3), at(4), {context, 1});
    case getitem_backward:
      return tenon::getitem_backward(at(0), {at(1)}, at(2), {context, true});
    case forward:
      return tenon::inner_product(at(0), at(1), at(3), {context, at(2)});
    case backward_data:
      return tenon::inner_product_backward_data(at(0), at(1), at(2), {context});
    case backward_weights:
      return tenon::inner_product_backward_weights(at(0), at(1), at(2), {context, at(3)});
    case matmul:
      return tenon::matmul(at(0), at(1), at(2), {context});
  }
}

}  // namespace

/// `tensors` are the operator's inputs, then its outputs. Returns whether it succeeded.
extern "C" TENON_API bool tenon_bench_run(int which, const void* tensors, void* stream) try {
  run(static_cast<Operator>(which), static_cast<const Argument*>(tensors), {.stream = stream});
  return true;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return false;
}
