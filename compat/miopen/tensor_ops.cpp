#include "miopen/api/tensor_ops.h"

#include "alike.hpp"
#include "staging.hpp"
#include "tenon/binary.hpp"
#include "tenon/copy.hpp"
#include "tenon/rearrange.hpp"

namespace tenon::miopen {
namespace {

constexpr int most_operation_axes = 5;
constexpr std::int64_t int8_channel_multiple = 4;

/// A scalar on the host, in the type of a tensor.
ConstView scalar_like(const Layout& tensor, const void* value) {
  require(value != nullptr, "alpha", "it is null");
  return {value, Layout(tensor.type(), {})};
}

View channels(const View& tensor, std::int64_t first, std::int64_t end) {
  Dims shape = tensor.shape();
  shape[1] = end - first;
  return seen_as(tensor, {tensor.type(), shape, tensor.strides()}, first * tensor.strides()[1]);
}

/// Copies int8 between a tensor and one whose channels are padded.
void repad(const View& x, const View& y, const Context& context) {
  const std::int64_t common = std::min(x.shape()[1], y.shape()[1]);
  const std::int64_t padded = (common + int8_channel_multiple - 1) / int8_channel_multiple * int8_channel_multiple;
  require(std::max(x.shape()[1], y.shape()[1]) == padded &&
              channels(x, 0, common).shape() == channels(y, 0, common).shape(),
          "y", "it is ", y.shape(), " but x is ", x.shape(),
          "; they may differ only in padding the channels to a multiple of 4");
  copy(channels(x, 0, common), channels(y, 0, common), {context});
  if (common < y.shape()[1]) fill(channels(y, common, padded), 0, {context});
}

}  // namespace
}  // namespace tenon::miopen

using namespace tenon;
using namespace tenon::miopen;

miopenStatus_t miopenOpTensor(miopenHandle_t handle, miopenTensorOp_t tensorOp, const void* alpha1,
                              miopenTensorDescriptor_t aDesc, const void* A, const void* alpha2,
                              miopenTensorDescriptor_t bDesc, const void* B, const void* beta,
                              miopenTensorDescriptor_t cDesc, void* C) {
  return guarded([&] {
    constexpr Binary::Kind kinds[] = {Binary::add, Binary::multiply, Binary::minimum, Binary::maximum};
    const View a = required(handle, "handle").view(aDesc, A, "A");
    const View b = handle->view(bDesc, B, "B");
    const View c = handle->view(cDesc, C, "C");
    const Binary::Kind kind = kinds[checked(tensorOp, miopenTensorOpAdd, miopenTensorOpMax, "tensorOp")];
    require_numeric(c.type(), "C");
    require_type_of(c, "C", a, "A");
    require_type_of(c, "C", b, "B");
    require(c.rank() <= most_operation_axes, "C", "it is ", c.shape(), " but may have at most ", most_operation_axes,
            " axes");
    require(a.count() == c.count(), "A", "it is ", a.shape(), " but C is ", c.shape(),
            "; their element counts must match");
    require_broadcast(b, "B", c, "C");
    BinaryOptions options{.a_scale = static_cast<float>(scalar(alpha1, "alpha1")),
                          .b_scale = static_cast<float>(scalar(alpha2, "alpha2"))};
    if (const auto kept = static_cast<float>(scalar(beta, "beta")); kept != 0) options.epilogue = {Accumulate{kept}};
    handle->run([&](const Context& context) {
      options.context = context;
      Staging staging(c.device(), context);
      binary(kind, staging.input(a, c.shape()), b, c, options);
    });
  });
}

miopenStatus_t miopenSetTensor(miopenHandle_t handle, miopenTensorDescriptor_t yDesc, void* y, const void* alpha) {
  return guarded([&] {
    const View output = required(handle, "handle").view(yDesc, y, "y");
    handle->run([&](const Context& context) { transfer(scalar_like(output, alpha), output, {context}); });
  });
}

miopenStatus_t miopenScaleTensor(miopenHandle_t handle, miopenTensorDescriptor_t yDesc, void* y, const void* alpha) {
  return guarded([&] {
    const View output = required(handle, "handle").view(yDesc, y, "y");
    Blend blend;
    copy(scalar_like(output, alpha), View(&blend.alpha, {}));
    handle->run([&](const Context& context) { scale_add(blend, output, output, context); });
  });
}

miopenStatus_t miopenTransformTensor(miopenHandle_t handle, const void* alpha, miopenTensorDescriptor_t xDesc,
                                     const void* x, const void* beta, miopenTensorDescriptor_t yDesc, void* y) {
  return guarded([&] {
    const View input = required(handle, "handle").view(xDesc, x, "x");
    const View output = handle->view(yDesc, y, "y");
    const Blend blend = blend_of(alpha, beta, input.type());
    const bool bytes = input.type() == Type::i8 && output.type() == Type::i8;
    if (bytes) require_plain(blend, miopenStatusBadParm);
    const bool pads = bytes && std::min(input.rank(), output.rank()) > 1 && input.shape()[1] != output.shape()[1];
    if (!pads) require_alike(input, "x", output, "y");
    handle->run([&](const Context& context) {
      pads ? repad(input, output, context) : scale_add(blend, input, output, context);
    });
  });
}

miopenStatus_t miopenCatForward(miopenHandle_t handle, int32_t xCount, const miopenTensorDescriptor_t* xDescs,
                                const void* const* xs, miopenTensorDescriptor_t yDesc, void* y, int32_t dim) {
  return guarded([&] {
    const View output = required(handle, "handle").view(yDesc, y, "y");
    require(xCount > 0, "xCount", "it is ", xCount, " but must be positive");
    require_axis(dim, "dim", output, "y");
    std::vector<ConstView> inputs;
    inputs.reserve(xCount);
    for (int i = 0; i < xCount; ++i) {
      inputs.push_back(handle->view((&required(xDescs, "xDescs"))[i], (&required(xs, "xs"))[i], "an input"));
      require_type_of(output, "y", inputs.back(), "an input");
    }
    handle->run([&](const Context& context) { concat(inputs, output, {context, dim}); });
  });
}
