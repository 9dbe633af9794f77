// Layer, group and T5 norm.

#include "miopen/api/layer_norm.h"

#include "alike.hpp"
#include "staging.hpp"
#include "tenon/binary.hpp"
#include "tenon/detail/norm.hpp"

namespace tenon::miopen {
namespace {

using detail::Norm;

/// Whether `mode`, which is one of the pair that starts at `plain`, has parameters.
bool is_affine(const miopenNormMode_t& mode, miopenNormMode_t plain) {
  checked(mode, MIOPEN_ELEMENTWISE_AFFINE, MIOPEN_WEIGHT_BIAS_T5, "mode");
  require(mode == plain || mode == plain + 1, "mode", "it is ", mode, " but this call takes ", plain, " or ",
          plain + 1);
  return mode != plain;
}

/// One call of a norm. `cut` is the first normalised axis, or the number of groups.
class Normalization {
 public:
  Normalization(const miopenHandle& handle, Norm::Kind kind, bool affine, const ConstView& x, std::int64_t cut,
                const Context& context)
      : handle_(handle),
        affine_(affine),
        staging_(handle.device, context),
        norm_{.kind = kind, .context = context, .inverse = true, .x = &x} {
    const Dims& shape = x.shape();
    if (kind == Norm::group) {
      require(x.rank() >= 3, "x", "it is ", shape, " but must have at least 3 axes");
      require(cut > 0 && shape[1] % cut == 0, "num_groups", "it is ", cut, " but must divide the ", shape[1],
              " channels");
      norm_.groups = cut;
      statistics_ = {shape[0], cut};
      parameters_ = {shape[1]};
    } else {
      require_axis(cut, "normalized_dim", x, "x");
      norm_.axis = static_cast<int>(cut);
      statistics_ = {shape.begin(), shape.begin() + cut};
      parameters_ = {shape.begin() + cut, shape.end()};
    }
  }

  /// With an `addend`, it normalises the sum of that and x.
  void forward(const Operand& weight, const std::optional<Operand>& bias, float epsilon, const View& y,
               const Operand& mean, const Operand& rstd, const ConstView* addend = nullptr) {
    const std::optional<View> scale = parameter(weight);
    const std::optional<View> shift = bias ? parameter(*bias) : std::nullopt;
    const std::optional<View> means = result(mean, statistics_, Type::f32);
    const std::optional<View> inverses = result(rstd, statistics_, Type::f32);
    norm_.epsilon = epsilon;
    norm_.result = &y;
    norm_.scale = or_null(scale);
    norm_.shift = or_null(shift);
    norm_.mean = or_null(means);
    norm_.variance = or_null(inverses);
    std::optional<View> sum;
    if (addend != nullptr) {
      detail::check_norm(norm_);
      sum = y.type() == Type::f32 ? y : staging_.temporary_like(y, Type::f32);
      binary(Binary::add, *norm_.x, *addend, *sum, {norm_.context});
      norm_.x = &*sum;
    }
    detail::normalize(norm_);
    staging_.finish();
  }

  void backward(const ConstView& dy, const Operand& weight, const std::optional<Operand>& mean, const Operand& rstd,
                const View& dx, const Operand& dw, const Operand& db) {
    const std::optional<View> scale = parameter(weight);
    const std::optional<View> means =
        mean ? std::optional(staging_.input(counted(*mean, statistics_), statistics_, Type::f32)) : std::nullopt;
    const View inverses = staging_.input(counted(rstd, statistics_), statistics_, Type::f32);
    const std::optional<View> diff_scale = result(dw, parameters_);
    const std::optional<View> diff_shift = result(db, parameters_);
    norm_.dy = &dy;
    norm_.result = &dx;
    norm_.scale = or_null(scale);
    norm_.dscale = or_null(diff_scale);
    norm_.dshift = or_null(diff_shift);
    norm_.mean = or_null(means);
    norm_.variance = &inverses;
    detail::normalize(norm_);
    staging_.finish();
  }

 private:
  View counted(const Operand& operand, const Dims& shape) const {
    const View tensor = handle_.reals(operand.descriptor, operand.data, operand.name);
    require(tensor.count() == Layout(Type::u8, shape).count(), operand.name, "it is ", tensor.shape(), " but x is ",
            norm_.x->shape(), "; it must have the elements of ", shape);
    return tensor;
  }

  std::optional<View> parameter(const Operand& operand) {
    if (!affine_) return std::nullopt;
    return staging_.input(counted(operand, parameters_), parameters_);
  }

  std::optional<View> result(const Operand& operand, const Dims& shape, std::optional<Type> type = {}) {
    if (operand.data == nullptr) return std::nullopt;
    return staging_.output(counted(operand, shape), shape, type);
  }

  const miopenHandle& handle_;
  bool affine_;
  Staging staging_;
  Norm norm_;
  Dims statistics_;
  Dims parameters_;
};

/// The layout of x, which both gradients must match.
Layout checked_input(miopenHandle_t handle, miopenTensorDescriptor_t x_desc, miopenTensorDescriptor_t dy_desc,
                     miopenTensorDescriptor_t dx_desc) {
  required(handle, "handle");
  const Layout x = layout_of(x_desc, "x");
  require_alike(x, "x", layout_of(dy_desc, "dy"), "dy");
  require_alike(x, "x", layout_of(dx_desc, "dx"), "dx");
  return x;
}

}  // namespace
}  // namespace tenon::miopen

using namespace tenon;
using namespace tenon::miopen;

miopenStatus_t miopenLayerNormForward(miopenHandle_t handle, miopenNormMode_t mode, miopenTensorDescriptor_t xDesc,
                                      const void* x, miopenTensorDescriptor_t weightDesc, const void* weight,
                                      miopenTensorDescriptor_t biasDesc, const void* bias, float epsilon,
                                      int32_t normalized_dim, miopenTensorDescriptor_t yDesc, void* y,
                                      miopenTensorDescriptor_t meanDesc, void* mean, miopenTensorDescriptor_t rstdDesc,
                                      void* rstd) {
  return guarded([&] {
    const View input = required(handle, "handle").reals(xDesc, x, "x");
    const View output = view_like(*handle, input, "x", yDesc, y, "y");
    handle->run([&](const Context& context) {
      Normalization(*handle, Norm::layer, is_affine(mode, MIOPEN_ELEMENTWISE_AFFINE), input, normalized_dim, context)
          .forward({weightDesc, weight, "weight"}, Operand{biasDesc, bias, "bias"}, epsilon, output,
                   {meanDesc, mean, "mean"}, {rstdDesc, rstd, "rstd"});
    });
  });
}

miopenStatus_t miopenAddLayerNormForward(miopenHandle_t handle, miopenNormMode_t mode, miopenTensorDescriptor_t xDesc,
                                         const void* x, miopenTensorDescriptor_t x2Desc, const void* x2,
                                         miopenTensorDescriptor_t weightDesc, const void* weight,
                                         miopenTensorDescriptor_t biasDesc, const void* bias, float epsilon,
                                         int32_t normalized_dim, miopenTensorDescriptor_t yDesc, void* y,
                                         miopenTensorDescriptor_t meanDesc, void* mean,
                                         miopenTensorDescriptor_t rstdDesc, void* rstd) {
  return guarded([&] {
    const View input = required(handle, "handle").reals(xDesc, x, "x");
    const View addend = view_like(*handle, input, "x", x2Desc, x2, "x2");
    const View output = view_like(*handle, input, "x", yDesc, y, "y");
    handle->run([&](const Context& context) {
      Normalization(*handle, Norm::layer, is_affine(mode, MIOPEN_ELEMENTWISE_AFFINE_FUSED_ADD), input, normalized_dim,
                    context)
          .forward({weightDesc, weight, "weight"}, Operand{biasDesc, bias, "bias"}, epsilon, output,
                   {meanDesc, mean, "mean"}, {rstdDesc, rstd, "rstd"}, &addend);
    });
  });
}

miopenStatus_t miopenGroupNormForward(miopenHandle_t handle, miopenNormMode_t mode, miopenTensorDescriptor_t xDesc,
                                      const void* x, miopenTensorDescriptor_t weightDesc, const void* weight,
                                      miopenTensorDescriptor_t biasDesc, const void* bias, uint64_t num_groups,
                                      float epsilon, miopenTensorDescriptor_t yDesc, void* y,
                                      miopenTensorDescriptor_t meanDesc, void* mean, miopenTensorDescriptor_t rstdDesc,
                                      void* rstd) {
  return guarded([&] {
    const View input = required(handle, "handle").reals(xDesc, x, "x");
    const View output = view_like(*handle, input, "x", yDesc, y, "y");
    handle->run([&](const Context& context) {
      Normalization(*handle, Norm::group, is_affine(mode, MIOPEN_ELEMENTWISE_AFFINE), input,
                    static_cast<std::int64_t>(num_groups), context)
          .forward({weightDesc, weight, "weight"}, Operand{biasDesc, bias, "bias"}, epsilon, output,
                   {meanDesc, mean, "mean"}, {rstdDesc, rstd, "rstd"});
    });
  });
}

miopenStatus_t miopenT5LayerNormForward(miopenHandle_t handle, miopenNormMode_t mode, miopenTensorDescriptor_t xDesc,
                                        const void* x, miopenTensorDescriptor_t weightDesc, const void* weight,
                                        float epsilon, miopenTensorDescriptor_t yDesc, void* y,
                                        miopenTensorDescriptor_t rstdDesc, void* rstd) {
  return guarded([&] {
    const View input = required(handle, "handle").reals(xDesc, x, "x");
    const View output = view_like(*handle, input, "x", yDesc, y, "y");
    handle->run([&](const Context& context) {
      Normalization(*handle, Norm::rms, is_affine(mode, MIOPEN_ELEMENTWISE_AFFINE_T5), input, input.rank() - 1, context)
          .forward({weightDesc, weight, "weight"}, {}, epsilon, output, {}, {rstdDesc, rstd, "rstd"});
    });
  });
}

miopenStatus_t miopenGetLayerNormBackwardWorkspaceSize(
    miopenHandle_t handle, miopenNormMode_t mode, miopenTensorDescriptor_t dyDesc, miopenTensorDescriptor_t xDesc,
    miopenTensorDescriptor_t /*weightDesc*/, miopenTensorDescriptor_t /*meanDesc*/,
    miopenTensorDescriptor_t /*rstdDesc*/, int32_t normalized_dim, miopenTensorDescriptor_t dxDesc,
    miopenTensorDescriptor_t /*dwDesc*/, miopenTensorDescriptor_t /*dbDesc*/, size_t* sizeInBytes) {
  return guarded([&] {
    is_affine(mode, MIOPEN_ELEMENTWISE_AFFINE);
    require_axis(normalized_dim, "normalized_dim", checked_input(handle, xDesc, dyDesc, dxDesc), "x");
    required(sizeInBytes, "sizeInBytes") = 0;
  });
}

miopenStatus_t miopenLayerNormBackward(miopenHandle_t handle, miopenNormMode_t mode, void* /*workspace*/,
                                       size_t /*workspaceSizeInBytes*/, miopenTensorDescriptor_t dyDesc, const void* dy,
                                       miopenTensorDescriptor_t xDesc, const void* x,
                                       miopenTensorDescriptor_t weightDesc, const void* weight,
                                       miopenTensorDescriptor_t meanDesc, const void* mean,
                                       miopenTensorDescriptor_t rstdDesc, const void* rstd, int32_t normalized_dim,
                                       miopenTensorDescriptor_t dxDesc, void* dx, miopenTensorDescriptor_t dwDesc,
                                       void* dw, miopenTensorDescriptor_t dbDesc, void* db) {
  return guarded([&] {
    const View input = required(handle, "handle").reals(xDesc, x, "x");
    const View diff_output = view_like(*handle, input, "x", dyDesc, dy, "dy");
    const View diff_input = view_like(*handle, input, "x", dxDesc, dx, "dx");
    handle->run([&](const Context& context) {
      Normalization(*handle, Norm::layer, is_affine(mode, MIOPEN_ELEMENTWISE_AFFINE), input, normalized_dim, context)
          .backward(diff_output, {weightDesc, weight, "weight"}, Operand{meanDesc, mean, "mean"},
                    {rstdDesc, rstd, "rstd"}, diff_input, {dwDesc, dw, "dw"}, {dbDesc, db, "db"});
    });
  });
}

miopenStatus_t miopenGetT5LayerNormBackwardWorkspaceSize(
    miopenHandle_t handle, miopenNormMode_t mode, miopenTensorDescriptor_t dyDesc, miopenTensorDescriptor_t xDesc,
    miopenTensorDescriptor_t /*weightDesc*/, miopenTensorDescriptor_t /*rstdDesc*/, miopenTensorDescriptor_t dxDesc,
    miopenTensorDescriptor_t /*dwDesc*/, size_t* sizeInBytes) {
  return guarded([&] {
    is_affine(mode, MIOPEN_ELEMENTWISE_AFFINE_T5);
    checked_input(handle, xDesc, dyDesc, dxDesc);
    required(sizeInBytes, "sizeInBytes") = 0;
  });
}

miopenStatus_t miopenT5LayerNormBackward(miopenHandle_t handle, miopenNormMode_t mode, void* /*workspace*/,
                                         size_t /*workspaceSizeInBytes*/, miopenTensorDescriptor_t dyDesc,
                                         const void* dy, miopenTensorDescriptor_t xDesc, const void* x,
                                         miopenTensorDescriptor_t weightDesc, const void* weight,
                                         miopenTensorDescriptor_t rstdDesc, const void* rstd,
                                         miopenTensorDescriptor_t dxDesc, void* dx, miopenTensorDescriptor_t dwDesc,
                                         void* dw) {
  return guarded([&] {
    const View input = required(handle, "handle").reals(xDesc, x, "x");
    const View diff_output = view_like(*handle, input, "x", dyDesc, dy, "dy");
    const View diff_input = view_like(*handle, input, "x", dxDesc, dx, "dx");
    handle->run([&](const Context& context) {
      Normalization(*handle, Norm::rms, is_affine(mode, MIOPEN_ELEMENTWISE_AFFINE_T5), input, input.rank() - 1, context)
          .backward(diff_output, {weightDesc, weight, "weight"}, {}, {rstdDesc, rstd, "rstd"}, diff_input,
                    {dwDesc, dw, "dw"}, {});
    });
  });
}
