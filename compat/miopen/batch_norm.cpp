#include "batch_norm.hpp"

#include "activation.hpp"
#include "alike.hpp"
#include "deviation.hpp"
#include "tenon/binary.hpp"
#include "tenon/copy.hpp"
#include "tenon/norm.hpp"

namespace tenon::miopen {
namespace {

/// Shows the engine data as [batch, channels, spatial...] and parameters as vectors. Per activation, every position is
/// a channel, and they come in the order of the memory of x.
class Features {
 public:
  Features(const BatchNorm& norm, const ConstView& x)
      : staging(x.device(), norm.context),
        norm_(norm),
        layout_(batch_norm_layout(x, norm.mode)),
        vector_{layout_.count()},
        order_(norm.mode == miopenBNSpatial ? Dims() : batch_then_memory_order(x)),
        shape_(norm.mode == miopenBNSpatial ? x.shape() : Dims{x.shape()[0], layout_.count()}) {
    require_real(x.type(), "x");
  }

  View data(const ConstView& tensor) { return staging.input(ordered(tensor), shape_); }
  View result(const View& tensor) { return staging.output(ordered(tensor), shape_); }

  View parameter(const ConstView& tensor, const char* name, std::optional<Type> type = {}) {
    return staging.input(checked(tensor, name), vector_, type);
  }
  View written(const View& tensor, const char* name, std::optional<Type> type = {}) {
    return staging.output(checked(tensor, name), vector_, type);
  }
  View temporary() { return staging.temporary({Type::f32, vector_}); }

  BatchNormOptions options() {
    BatchNormOptions options = {.context = norm_.context, .epsilon = static_cast<float>(norm_.epsilon)};
    if (norm_.scale) options.scale = parameter(*norm_.scale, "bnScale");
    if (norm_.bias) options.shift = parameter(*norm_.bias, "bnBias");
    return options;
  }

  /// y = activation(what `normalize(options, result)` writes), rounded once
  template <class Normalize>
  void write(BatchNormOptions options, const View& y, Normalize normalize) {
    const miopenActivationMode_t mode = norm_.activation != nullptr ? norm_.activation->mode : miopenActivationPASTHRU;
    options.relu = mode == miopenActivationRELU || mode == miopenActivationLEAKYRELU;
    if (mode == miopenActivationLEAKYRELU) options.relu_slope = static_cast<float>(norm_.activation->alpha);
    const View output = result(y);
    if (options.relu || mode == miopenActivationPASTHRU) return normalize(options, output);
    const View normal =
        y.type() == Type::f16 || y.type() == Type::bf16 ? staging.temporary_like(output, Type::f32) : output;
    normalize(options, normal);
    activate(*norm_.activation, normal, output, norm_.context);
  }

  Staging staging;

 private:
  View ordered(const ConstView& tensor) const {
    return order_.empty() ? seen_as(tensor, tensor) : permuted(tensor, order_);
  }

  View checked(const ConstView& tensor, const char* name) const {
    require_real(tensor.type(), name);
    require_support(tensor.type() != Type::f64, name, "batch norm takes no doubles");
    return ordered(view_in_shape(tensor, layout_.shape(), name));
  }

  const BatchNorm& norm_;
  Layout layout_;
  Dims vector_;
  Dims order_;  // Empty where the axes stay as they are.
  Dims shape_;
};

/// next = (1 - factor) * previous + weight * current
struct Average {
  Average(Features& features, const View& from, const View& to, const char* name)
      : previous(features.parameter(from, name)), next(features.written(to, name)) {}

  void update(double factor, double weight, const ConstView& current, const Context& context) const {
    const Term terms[] = {{previous, static_cast<float>(1 - factor)}, {current, static_cast<float>(weight)}};
    weighted_sum(terms, next, {context});
  }

  View previous;
  View next;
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
  if (!estimated) return run_training(norm, x, y, {}, {});
  Features features(norm, x);
  const View input = features.data(x);
  const View mean = features.parameter(*estimated.mean, "estimatedMean", Type::f32);
  View variance = features.parameter(*estimated.variance, "estimatedVariance", Type::f32);
  if (estimated.inverse) variance = variance_for(variance, features.staging);
  features.write(features.options(), y, [&](const BatchNormOptions& options, const View& output) {
    batch_norm_inference(input, mean, variance, output, options);
  });
  features.staging.finish();
}

void run_training(const BatchNorm& norm, const ConstView& x, const View& y, const Statistics& saved,
                  const RunningStatistics& running) {
  Features features(norm, x);
  const View input = features.data(x);
  const View mean = saved ? features.written(*saved.mean, "resultSaveMean", Type::f32) : features.temporary();
  const View variance =
      saved ? features.written(*saved.variance, "resultSaveInvVariance", Type::f32) : features.temporary();
  std::optional<Average> means;
  std::optional<Average> variances;
  if (running.previous && running.next) {
    means.emplace(features, *running.previous.mean, *running.next.mean, "resultRunningMean");
    variances.emplace(features, *running.previous.variance, *running.next.variance, "resultRunningVariance");
  }

  features.write(features.options(), y, [&](const BatchNormOptions& options, const View& output) {
    batch_norm(input, output, mean, variance, options);
  });
  if (means) {
    const std::int64_t count = x.count() / mean.count();
    const double unbiasing = count > 1 ? static_cast<double>(count) / static_cast<double>(count - 1) : 1;
    means->update(running.factor, running.factor, mean, norm.context);
    variances->update(running.factor, running.factor * unbiasing, variance, norm.context);
  }
  if (saved) write_inverse_deviation(variance, static_cast<float>(norm.epsilon), variance, norm.context);
  features.staging.finish();
}

void run_backward(const BatchNorm& norm, const ConstView& x, const ConstView& dy, const View& dx,
                  const std::optional<View>& dscale, const std::optional<View>& dbias, const Statistics& saved) {
  Features features(norm, x);
  Staging& staging = features.staging;
  const View input = features.data(x);
  const View diff_output = features.data(dy);
  const View diff_input = features.result(dx);
  const std::optional<View> diff_scale =
      dscale ? std::optional(features.written(*dscale, "resultBnScaleDiff")) : std::nullopt;
  const std::optional<View> diff_bias =
      dbias ? std::optional(features.written(*dbias, "resultBnBiasDiff")) : std::nullopt;
  const View mean = saved ? features.parameter(*saved.mean, "savedMean", Type::f32) : features.temporary();
  const View variance =
      saved ? variance_for(features.parameter(*saved.variance, "savedInvVariance"), staging) : features.temporary();
  BatchNormOptions forward = features.options();
  if (saved) forward.epsilon = 0;

  // The forward pass runs again for what was not kept: the statistics, or the input of the activation.
  const bool activated = norm.activation != nullptr && norm.activation->mode != miopenActivationPASTHRU;
  std::optional<View> normal;
  if (activated || !saved) {
    normal = staging.temporary_like(input, activated ? Type::f32 : input.type());
    saved ? batch_norm_inference(input, mean, variance, *normal, forward)
          : batch_norm(input, *normal, mean, variance, forward);
  }
  if (activated) activate_backward(*norm.activation, *normal, {}, diff_output, *normal, norm.context);
  const bool rounds_later = activated && dx.type() != Type::f32;
  batch_norm_backward(input, mean, variance, activated ? *normal : diff_output, rounds_later ? *normal : diff_input,
                      diff_scale, diff_bias, {norm.context, forward.scale, forward.epsilon});
  if (rounds_later) copy(*normal, diff_input, {norm.context});
  staging.finish();
}

}  // namespace tenon::miopen
