#include "tenon/glu.hpp"

#include "alike.hpp"
#include "miopen/api/glu.h"

using namespace tenon;
using namespace tenon::miopen;

miopenStatus_t miopenGLUForward(miopenHandle_t handle, miopenTensorDescriptor_t inputDesc, const void* input,
                                miopenTensorDescriptor_t outputDesc, void* output, uint32_t dim) {
  return guarded([&] {
    const View x = required(handle, "handle").reals(inputDesc, input, "input");
    const View y = handle->view(outputDesc, output, "output");
    require_type_of(x, "input", y, "output");
    require_axis(dim, "dim", x, "input");
    handle->run([&](const Context& context) { glu(x, y, {context, static_cast<int>(dim)}); });
  });
}

miopenStatus_t miopenGLUBackward(miopenHandle_t handle, miopenTensorDescriptor_t inputDesc, const void* input,
                                 miopenTensorDescriptor_t outputGradDesc, const void* outputGrad,
                                 miopenTensorDescriptor_t inputGradDesc, void* inputGrad, uint32_t dim) {
  return guarded([&] {
    const View x = required(handle, "handle").reals(inputDesc, input, "input");
    const View dy = handle->view(outputGradDesc, outputGrad, "outputGrad");
    const View dx = view_like(*handle, x, "input", inputGradDesc, inputGrad, "inputGrad");
    require_type_of(x, "input", dy, "outputGrad");
    require_axis(dim, "dim", x, "input");
    handle->run([&](const Context& context) { glu_backward(x, dy, dx, {context, static_cast<int>(dim)}); });
  });
}
