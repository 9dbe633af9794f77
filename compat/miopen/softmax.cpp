#include "softmax.hpp"

#include <tuple>

#include "alike.hpp"
#include "staging.hpp"
#include "tenon/detail/softmax.hpp"
#include "tenon/softmax.hpp"

namespace tenon::miopen {
namespace {

constexpr int summed_axis = 1;

/// Shows tensors to the engine with all that shares a sum on `summed_axis`.
class Lines {
 public:
  Lines(miopenSoftmaxMode_t mode, const View& output, const Context& context)
      : staging_(output.device(), context), output_(output), shape_(output.shape()), order_{0, 1, 2, 3} {
    if (mode != MIOPEN_SOFTMAX_MODE_INSTANCE) return;
    shape_ = {shape_[0], output.count() / shape_[0]};
    order_ = batch_then_memory_order(output);
  }

  View of(const ConstView& input) { return staging_.input(permuted(input, order_), shape_); }

  /// output = alpha * (what `compute(lines)` writes) + beta * output
  template <class Compute>
  void write(Blend blend, Compute compute) {
    staging_.blend_into(output_, blend,
                        [&](const View& result) { compute(staging_.output(permuted(result, order_), shape_)); });
  }

 private:
  Staging staging_;
  const View& output_;
  Dims shape_;
  Dims order_;
};

void require_four_axes(const Layout& tensor, const char* name) {
  require(tensor.rank() == 4, name, "it is ", tensor.shape(), " but must have 4 axes");
  require_real(tensor.type(), name);
}

miopenSoftmaxDescriptor from_arguments(const void* alpha, const void* beta,
                                       const miopenSoftmaxAlgorithm_t& algorithm = MIOPEN_SOFTMAX_ACCURATE,
                                       const miopenSoftmaxMode_t& mode = MIOPEN_SOFTMAX_MODE_CHANNEL) {
  const Blend blend = blend_of(alpha, beta);
  return checked_softmax(static_cast<float>(blend.alpha), static_cast<float>(blend.beta), algorithm, mode);
}

void forward(miopenHandle_t handle, const miopenSoftmaxDescriptor& how, miopenTensorDescriptor_t x_desc, const void* x,
             miopenTensorDescriptor_t y_desc, void* y) {
  const View input = required(handle, "handle").view(x_desc, x, "x");
  const View output = handle->view(y_desc, y, "y");
  handle->run([&](const Context& context) { softmax_forward(how, input, output, context); });
}

void backward(miopenHandle_t handle, const miopenSoftmaxDescriptor& how, miopenTensorDescriptor_t y_desc, const void* y,
              miopenTensorDescriptor_t dy_desc, const void* dy, miopenTensorDescriptor_t dx_desc, void* dx) {
  const View output = required(handle, "handle").view(y_desc, y, "y");
  const View diff_output = handle->view(dy_desc, dy, "dy");
  const View diff_input = handle->view(dx_desc, dx, "dx");
  handle->run([&](const Context& context) { softmax_backward(how, output, diff_output, diff_input, context); });
}

}  // namespace

miopenSoftmaxDescriptor checked_softmax(float alpha, float beta, const miopenSoftmaxAlgorithm_t& algorithm,
                                        const miopenSoftmaxMode_t& mode) {
  return {alpha, beta, checked(algorithm, MIOPEN_SOFTMAX_FAST, MIOPEN_SOFTMAX_LOG, "algorithm"),
          checked(mode, MIOPEN_SOFTMAX_MODE_INSTANCE, MIOPEN_SOFTMAX_MODE_CHANNEL, "mode")};
}

void check_softmax_forward(const Layout& x, const Layout& y) {
  require_four_axes(x, "x");
  require_alike(x, "x", y, "y");
  detail::check_softmax("softmax", x, y, summed_axis);
}

void check_softmax_backward(const Layout& y, const Layout& dy, const Layout& dx) {
  require_four_axes(y, "y");
  require_alike(y, "y", dy, "dy");
  require(lie_alike(y, dy), "dy", "its strides are ", dy.strides(), " but those of y are ", y.strides());
  require_alike(y, "y", dx, "dx");
  detail::check_softmax_backward("softmax_backward", y, dy, dx, summed_axis);
}

void softmax_forward(const miopenSoftmaxDescriptor& how, const ConstView& x, const View& y, const Context& context) {
  check_softmax_forward(x, y);
  const auto function = how.algorithm == MIOPEN_SOFTMAX_LOG ? log_softmax : softmax;
  Lines lines(how.mode, y, context);
  const View input = lines.of(x);
  lines.write({1, how.beta}, [&](const View& output) { function(input, output, {context, summed_axis, how.alpha}); });
}

void softmax_backward(const miopenSoftmaxDescriptor& how, const ConstView& y, const ConstView& dy, const View& dx,
                      const Context& context) {
  check_softmax_backward(y, dy, dx);
  const auto function = how.algorithm == MIOPEN_SOFTMAX_LOG ? log_softmax_backward : tenon::softmax_backward;
  Lines lines(how.mode, dx, context);
  const View output = lines.of(y);
  const View diff_output = lines.of(dy);
  lines.write({how.alpha, how.beta}, [&](const View& diff_input) {
    function(output, diff_output, diff_input, {context, summed_axis});
  });
}

}  // namespace tenon::miopen

using namespace tenon::miopen;

miopenStatus_t miopenSoftmaxForward_V2(miopenHandle_t handle, const void* alpha, miopenTensorDescriptor_t xDesc,
                                       const void* x, const void* beta, miopenTensorDescriptor_t yDesc, void* y,
                                       miopenSoftmaxAlgorithm_t algorithm, miopenSoftmaxMode_t mode) {
  return guarded([&] { forward(handle, from_arguments(alpha, beta, algorithm, mode), xDesc, x, yDesc, y); });
}

miopenStatus_t miopenSoftmaxBackward_V2(miopenHandle_t handle, const void* alpha, miopenTensorDescriptor_t yDesc,
                                        const void* y, miopenTensorDescriptor_t dyDesc, const void* dy,
                                        const void* beta, miopenTensorDescriptor_t dxDesc, void* dx,
                                        miopenSoftmaxAlgorithm_t algorithm, miopenSoftmaxMode_t mode) {
  return guarded(
      [&] { backward(handle, from_arguments(alpha, beta, algorithm, mode), yDesc, y, dyDesc, dy, dxDesc, dx); });
}

miopenStatus_t miopenSoftmaxForward(miopenHandle_t handle, const void* alpha, miopenTensorDescriptor_t xDesc,
                                    const void* x, const void* beta, miopenTensorDescriptor_t yDesc, void* y) {
  return guarded([&] { forward(handle, from_arguments(alpha, beta), xDesc, x, yDesc, y); });
}

miopenStatus_t miopenSoftmaxBackward(miopenHandle_t handle, const void* alpha, miopenTensorDescriptor_t yDesc,
                                     const void* y, miopenTensorDescriptor_t dyDesc, const void* dy, const void* beta,
                                     miopenTensorDescriptor_t dxDesc, void* dx) {
  return guarded([&] { backward(handle, from_arguments(alpha, beta), yDesc, y, dyDesc, dy, dxDesc, dx); });
}

miopenStatus_t miopenCreateSoftmaxDescriptor(miopenSoftmaxDescriptor_t* softmaxDesc) {
  return create(softmaxDesc, "softmaxDesc");
}

miopenStatus_t miopenSetSoftmaxDescriptor(miopenSoftmaxDescriptor_t softmaxDesc, float alpha, float beta,
                                          miopenSoftmaxAlgorithm_t algorithm, miopenSoftmaxMode_t mode) {
  return guarded([&] { required(softmaxDesc, "softmaxDesc") = checked_softmax(alpha, beta, algorithm, mode); });
}

miopenStatus_t miopenGetSoftmaxDescriptor(miopenSoftmaxDescriptor_t softmaxDesc, float* alpha, float* beta,
                                          miopenSoftmaxAlgorithm_t* algorithm, miopenSoftmaxMode_t* mode) {
  return guarded([&] {
    const miopenSoftmaxDescriptor& how = required(softmaxDesc, "softmaxDesc");
    std::tie(required(alpha, "alpha"), required(beta, "beta"), required(algorithm, "algorithm"),
             required(mode, "mode")) = std::tie(how.alpha, how.beta, how.algorithm, how.mode);
  });
}
