#include "tenon/margin_loss.hpp"

#include "alike.hpp"
#include "miopen/api/loss.h"
#include "staging.hpp"
#include "tenon/copy.hpp"
#include "tenon/reduce.hpp"

namespace tenon::miopen {
namespace {

miopenLossReductionMode_t checked_reduction(const miopenLossReductionMode_t& reduction) {
  return checked(reduction, MIOPEN_LOSS_REDUCTION_NONE, MIOPEN_LOSS_REDUCTION_MEAN, "reduction");
}

/// The output, in the shape of the `losses` or as a scalar.
Layout output_layout(const Layout& input, const Dims& losses, miopenTensorDescriptor_t descriptor,
                     const miopenLossReductionMode_t& reduction) {
  const Layout output = layout_of(descriptor, "output");
  require_real(input.type(), "input");
  require_type_of(input, "input", output, "output");
  return layout_in_shape(output, checked_reduction(reduction) == MIOPEN_LOSS_REDUCTION_NONE ? losses : Dims(),
                         "output");
}

float soft_scale(const Layout& input, const miopenLossReductionMode_t& reduction) {
  return checked_reduction(reduction) == MIOPEN_LOSS_REDUCTION_MEAN ? 1 / static_cast<float>(input.count()) : 1;
}

void check_multi(const Layout& input, const Layout& target, const Layout& weight, long power) {
  require(input.rank() == 2, "input", "it is ", input.shape(), " but must have 2 axes");
  require(target.type() == Type::i64 && target.shape() == Dims{input.shape()[0]}, "target", "it is ", target.type(),
          ' ', target.shape(), " but must be i64 ", input.shape()[0]);
  require_type_of(input, "input", weight, "weight");
  require(weight.shape() == Dims{input.shape()[1]}, "weight", "it is ", weight.shape(), " but must be ",
          input.shape()[1]);
  require(power == 1 || power == 2, "p", "it is ", power, " but must be 1 or 2");
}

}  // namespace
}  // namespace tenon::miopen

using namespace tenon;
using namespace tenon::miopen;

miopenStatus_t miopenGetSoftMarginLossForwardWorkspaceSize(miopenHandle_t handle, miopenTensorDescriptor_t inputDesc,
                                                           miopenTensorDescriptor_t targetDesc,
                                                           miopenTensorDescriptor_t outputDesc,
                                                           miopenLossReductionMode_t reduction, size_t* sizeInBytes) {
  return guarded([&] {
    required(handle, "handle");
    const Layout x = layout_of(inputDesc, "input");
    require_alike(x, "input", layout_of(targetDesc, "target"), "target");
    output_layout(x, x.shape(), outputDesc, reduction);
    required(sizeInBytes, "sizeInBytes") = 0;
  });
}

miopenStatus_t miopenSoftMarginLossForward(miopenHandle_t handle, miopenTensorDescriptor_t inputDesc, const void* input,
                                           miopenTensorDescriptor_t targetDesc, const void* target,
                                           miopenTensorDescriptor_t outputDesc, void* output,
                                           miopenLossReductionMode_t reduction, void* /*workspace*/,
                                           size_t /*workspaceSizeInBytes*/) {
  return guarded([&] {
    const View x = required(handle, "handle").view(inputDesc, input, "input");
    const View targets = view_like(*handle, x, "input", targetDesc, target, "target");
    const View loss = handle->view(output_layout(x, x.shape(), outputDesc, reduction), output, "output");
    handle->run([&](const Context& context) {
      soft_margin_loss(x, targets, loss, {context, soft_scale(x, reduction)});
    });
  });
}

miopenStatus_t miopenSoftMarginLossBackward(miopenHandle_t handle, miopenTensorDescriptor_t inputDesc,
                                            const void* input, miopenTensorDescriptor_t targetDesc, const void* target,
                                            miopenTensorDescriptor_t doutputDesc, const void* doutput,
                                            miopenTensorDescriptor_t dinputDesc, void* dinput,
                                            miopenLossReductionMode_t reduction) {
  return guarded([&] {
    const View x = required(handle, "handle").reals(inputDesc, input, "input");
    const View targets = view_like(*handle, x, "input", targetDesc, target, "target");
    const View dloss = view_like(*handle, x, "input", doutputDesc, doutput, "doutput");
    const View dx = view_like(*handle, x, "input", dinputDesc, dinput, "dinput");
    handle->run([&](const Context& context) {
      soft_margin_loss_backward(x, targets, dloss, dx, {context, soft_scale(x, reduction)});
    });
  });
}

miopenStatus_t miopenGetMultiMarginLossForwardWorkspaceSize(miopenHandle_t handle, miopenTensorDescriptor_t inputDesc,
                                                            miopenTensorDescriptor_t targetDesc,
                                                            miopenTensorDescriptor_t weightDesc,
                                                            miopenTensorDescriptor_t outputDesc, long p,
                                                            float /*margin*/, miopenLossReductionMode_t reduction,
                                                            size_t* sizeInBytes) {
  return guarded([&] {
    required(handle, "handle");
    const Layout x = layout_of(inputDesc, "input");
    check_multi(x, layout_of(targetDesc, "target"), layout_of(weightDesc, "weight"), p);
    output_layout(x, {x.shape()[0]}, outputDesc, reduction);
    required(sizeInBytes, "sizeInBytes") = 0;
  });
}

miopenStatus_t miopenMultiMarginLossForward(miopenHandle_t handle, miopenTensorDescriptor_t inputDesc,
                                            const void* input, miopenTensorDescriptor_t targetDesc, const void* target,
                                            miopenTensorDescriptor_t weightDesc, const void* weight,
                                            miopenTensorDescriptor_t outputDesc, void* output, long p, float margin,
                                            miopenLossReductionMode_t reduction, void* /*workspace*/,
                                            size_t /*workspaceSizeInBytes*/) {
  return guarded([&] {
    const View x = required(handle, "handle").view(inputDesc, input, "input");
    const View labels = handle->view(targetDesc, target, "target");
    const View weights = handle->view(weightDesc, weight, "weight");
    check_multi(x, labels, weights, p);
    const View loss = handle->view(output_layout(x, labels.shape(), outputDesc, reduction), output, "output");
    handle->run([&](const Context& context) {
      Staging staging(handle->device, context);
      const MultiMarginLossOptions options = {context, static_cast<int>(p), margin, weights,
                                              staging.temporary({Type::i32, {}})};
      if (reduction == MIOPEN_LOSS_REDUCTION_NONE) return multi_margin_loss(x, labels, loss, options);
      const View losses = staging.temporary({Type::f32, labels.shape()});
      fill(losses, 0, {context});
      multi_margin_loss(x, labels, losses, options);
      reduce(losses, loss, {context, reduction == MIOPEN_LOSS_REDUCTION_MEAN ? Reduction::mean : Reduction::sum});
    });
  });
}
