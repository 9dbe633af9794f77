#include "batch_norm.hpp"

#include "activation.hpp"
#include "alike.hpp"
#include "staging.hpp"
#include "tenon/copy.hpp"
#include "tenon/detail/norm.hpp"

namespace tenon::miopen {
namespace {

using detail::Norm;

/// Shows the engine data as [batch, channels, spatial...] and parameters as vectors. Per activation, every position is
/// a channel, and they come in the order of the memory of x.
class Features {
 public:
  Features(const BatchNorm& norm, const ConstView& x)
      : staging(x.device(), norm.context),
        norm_(norm),
        layout_(batch_norm_layout(x, norm.mode)),
        vector_{layout_.count()},
        order_(is_spatial() ? Dims() : batch_then_memory_order(x)),
        shape_(is_spatial() ? x.shape() : Dims{x.shape()[0], layout_.count()}),
        x_(data(x)),
        scale_(parameter(norm.scale, "bnScale")),
        shift_(parameter(norm.bias, "bnBias")) {
    require_real(x.type(), "x");
  }

  View data(const ConstView& tensor) {
    return is_spatial() ? seen_as(tensor, tensor) : staging.input(permuted(tensor, order_), shape_);
  }
  View result(const View& tensor) { return is_spatial() ? tensor : staging.output(permuted(tensor, order_), shape_); }

  template <class AnyView>
  std::optional<View> parameter(const std::optional<AnyView>& tensor, const char* name, std::optional<Type> type = {}) {
    if (!tensor) return std::nullopt;
    return staging.input(ordered(*tensor, name), vector_, type);
  }
  std::optional<View> written(const std::optional<View>& tensor, const char* name, std::optional<Type> type = {}) {
    if (!tensor) return std::nullopt;
    return staging.output(ordered(*tensor, name), vector_, type);
  }
  View temporary() { return staging.temporary({Type::f32, vector_}); }

  /// A forward call, but for its result and statistics.
  Norm call() const {
    return {.kind = Norm::batch,
            .context = norm_.context,
            .epsilon = static_cast<float>(norm_.epsilon),
            .x = &x_,
            .scale = or_null(scale_),
            .shift = or_null(shift_)};
  }

  miopenActivationMode_t activation_mode() const {
    return norm_.activation != nullptr ? norm_.activation->mode : miopenActivationPASTHRU;
  }

  /// y = activation(what `forward` gives), rounded once. It finishes the outputs.
  void write(Norm forward, const View& y) {
    const miopenActivationMode_t mode = activation_mode();
    forward.relu = mode == miopenActivationRELU || mode == miopenActivationLEAKYRELU;
    if (mode == miopenActivationLEAKYRELU) forward.relu_slope = static_cast<float>(norm_.activation->alpha);
    const bool activates_later = !forward.relu && mode != miopenActivationPASTHRU;
    const View output = result(y);
    const View normal =
        activates_later && size_of(y.type()) < size_of(Type::f32) ? staging.temporary_like(output, Type::f32) : output;
    forward.result = &normal;
    detail::normalize(forward);
    if (activates_later) activate(*norm_.activation, normal, output, norm_.context);
    staging.finish();
  }

  Staging staging;

 private:
  bool is_spatial() const { return norm_.mode == miopenBNSpatial; }

  View ordered(const ConstView& tensor, const char* name) const {
    require_real(tensor.type(), name);
    require_support(tensor.type() != Type::f64, name, "batch norm takes no doubles");
    const Layout shaped = layout_in_shape(tensor, layout_.shape(), name);
    if (is_spatial()) return seen_as(tensor, {tensor.type(), vector_, {shaped.strides()[1]}});
    return permuted(seen_as(tensor, shaped), order_);
  }

  const BatchNorm& norm_;
  Layout layout_;
  Dims vector_;
  Dims order_;
  Dims shape_;
  View x_;
  std::optional<View> scale_;
  std::optional<View> shift_;
};

}  // namespace

Layout batch_norm_layout(const Layout& x, const miopenBatchNormMode_t& mode) {
  checked(mode, miopenBNPerActivation, miopenBNSpatial, "bn_mode");
  require(x.rank() >= 3, "x", "it is ", x.shape(), " but must have at least 3 axes");
  Dims shape = x.shape();
  shape[0] = 1;
  if (mode == miopenBNSpatial) std::fill(shape.begin() + 2, shape.end(), 1);
  return {Type::f32, shape};
}

void run_inference(const BatchNorm& norm, const ConstView& x, const View& y, const Statistics& estimated) {
  Features features(norm, x);
  const std::optional<View> mean = features.parameter(estimated.mean, "estimatedMean", Type::f32);
  const std::optional<View> variance = features.parameter(estimated.variance, "estimatedVariance", Type::f32);
  Norm forward = features.call();
  forward.fixed_statistics = mean.has_value();
  forward.inverse = estimated.inverse;
  forward.mean = or_null(mean);
  forward.variance = or_null(variance);
  features.write(forward, y);
}

void run_training(const BatchNorm& norm, const ConstView& x, const View& y, const Statistics& saved,
                  const Statistics& previous, const Statistics& next, double factor) {
  Features features(norm, x);
  const std::optional<View> mean = features.written(saved.mean, "resultSaveMean", Type::f32);
  const std::optional<View> inverse = features.written(saved.variance, "resultSaveInvVariance", Type::f32);
  Norm forward = features.call();
  forward.inverse = true;
  forward.mean = or_null(mean);
  forward.variance = or_null(inverse);
  if (!previous || !next) return features.write(forward, y);

  const std::optional<View> old_mean = features.parameter(previous.mean, "resultRunningMean");
  const std::optional<View> old_variance = features.parameter(previous.variance, "resultRunningVariance");
  const std::optional<View> new_mean = features.written(next.mean, "resultRunningMean");
  const std::optional<View> new_variance = features.written(next.variance, "resultRunningVariance");
  forward.running_mean = {or_null(old_mean), or_null(new_mean)};
  forward.running_variance = {or_null(old_variance), or_null(new_variance)};
  forward.factor = factor;
  features.write(forward, y);
}

void run_backward(const BatchNorm& norm, const ConstView& x, const ConstView& dy, const View& dx,
                  const std::optional<View>& dscale, const std::optional<View>& dbias, const Statistics& saved) {
  Features features(norm, x);
  const View diff_output = features.data(dy);
  const View diff_input = features.result(dx);
  const std::optional<View> diff_scale = features.written(dscale, "resultBnScaleDiff");
  const std::optional<View> diff_bias = features.written(dbias, "resultBnBiasDiff");
  const View mean = saved ? *features.parameter(saved.mean, "savedMean", Type::f32) : features.temporary();
  const View variance =
      saved ? *features.parameter(saved.variance, "savedInvVariance", Type::f32) : features.temporary();
  Norm call = features.call();
  call.mean = &mean;
  call.variance = &variance;
  call.inverse = static_cast<bool>(saved);
  if (saved) call.epsilon = 0;

  // The forward pass runs again for what was not kept: the statistics, or the input of the activation.
  const bool activated = features.activation_mode() != miopenActivationPASTHRU;
  std::optional<View> normal;
  if (activated || !saved) {
    Norm forward = call;
    forward.fixed_statistics = static_cast<bool>(saved);
    forward.result = &normal.emplace(features.staging.temporary_like(*call.x, activated ? Type::f32 : x.type()));
    detail::normalize(forward);
  }
  if (activated) activate_backward(*norm.activation, *normal, {}, diff_output, *normal, norm.context);

  const bool rounds_later = activated && dx.type() != Type::f32;
  call.shift = nullptr;
  call.dy = activated ? &*normal : &diff_output;
  call.result = rounds_later ? &*normal : &diff_input;
  call.dscale = or_null(diff_scale);
  call.dshift = or_null(diff_bias);
  detail::normalize(call);
  if (rounds_later) copy(*normal, diff_input, {norm.context});
  features.staging.finish();
}

}  // namespace tenon::miopen
