#include "tenon/prelu.hpp"

#include "handle.hpp"
#include "miopen/api/prelu.h"
#include "tenon/detail/prelu.hpp"

namespace tenon::miopen {
namespace {

/// The axis that the weights run along, unless there is only one.
std::optional<int> weight_axis(const Layout& input, const Layout& weight) {
  require_numeric(input.type(), "input");
  require(weight.rank() == 1, "weight", "it is ", weight.shape(), " but must be a vector");
  require_type_of(input, "input", weight, "weight");
  return weight.count() == 1 ? std::nullopt : std::optional(1);
}

}  // namespace
}  // namespace tenon::miopen

using namespace tenon;
using namespace tenon::miopen;

miopenStatus_t miopenGetPReLUBackwardWorkspaceSize(miopenHandle_t handle, miopenTensorDescriptor_t inputDesc,
                                                   miopenTensorDescriptor_t weightDesc, size_t* sizeInBytes) {
  return guarded([&] {
    required(handle, "handle");
    const Layout x = layout_of(inputDesc, "input");
    const Layout alpha = layout_of(weightDesc, "weight");
    detail::check_prelu_backward(x, alpha, x, nullptr, nullptr, weight_axis(x, alpha), handle->device);
    required(sizeInBytes, "sizeInBytes") = 0;
  });
}

miopenStatus_t miopenPReLUBackward(miopenHandle_t handle, void* /*workspace*/, size_t /*workspaceSizeInBytes*/,
                                   miopenTensorDescriptor_t inputDesc, const void* input,
                                   miopenTensorDescriptor_t weightDesc, const void* weight,
                                   miopenTensorDescriptor_t doutputDesc, const void* doutput,
                                   miopenTensorDescriptor_t dinputDesc, void* dinput,
                                   miopenTensorDescriptor_t dweightDesc, void* dweight) {
  return guarded([&] {
    const View x = required(handle, "handle").view(inputDesc, input, "input");
    const auto like_x = [&](miopenTensorDescriptor_t descriptor, const void* data, const char* name) {
      const View tensor = handle->view(descriptor, data, name);
      require_type_of(x, "input", tensor, name);
      return tensor;
    };
    const View alpha = handle->view(weightDesc, weight, "weight");
    const View dy = like_x(doutputDesc, doutput, "doutput");
    std::optional<View> dx;
    std::optional<View> dalpha;
    if (dinput != nullptr) dx = like_x(dinputDesc, dinput, "dinput");
    if (dweight != nullptr) dalpha = like_x(dweightDesc, dweight, "dweight");
    handle->run([&](const Context& context) {
      prelu_backward(x, alpha, dy, dx, dalpha, {.context = context, .axis = weight_axis(x, alpha)});
    });
  });
}
