#include "cuda/cases.hpp"

#include <stdexcept>

namespace tenon::test {

void expect(bool holds, std::string_view what) {
  if (!holds) throw std::runtime_error("expected: " + std::string(what));
}

void expect_success(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void expect_refusal(const std::function<void()>& call, ErrorKind kind, std::string_view words) {
  try {
    call();
  } catch (const Error& error) {
    if (error.kind() == kind && std::string_view(error.what()).find(words) != std::string_view::npos) return;
    throw;
  }
  expect(false, words);
}

Tensor upload(const Array& values, Type type, Device device) {
  Tensor tensor(type, values.shape, device);
  transfer(ConstView(values.values.data(), values.shape), tensor);
  return tensor;
}

Array download(const ConstView& tensor, const Context& context) {
  Array values(tensor.shape(), 0.0);
  transfer(tensor, View(values.values.data(), values.shape), {context});
  return values;
}

}  // namespace tenon::test
