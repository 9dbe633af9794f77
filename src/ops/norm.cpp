#include "tenon/norm.hpp"

#include "core/call.hpp"
#include "cpu/norm.hpp"
#include "ops/parameter.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/detail/norm.hpp"

namespace tenon {
namespace {

using detail::Norm;
using detail::require;

const char* name_of(const Norm& norm) {
  constexpr const char* names[][2] = {{"batch_norm", "batch_norm_backward"},
                                      {"group_norm", "group_norm_backward"},
                                      {"layer_norm", "layer_norm_backward"},
                                      {"rms_norm", "rms_norm_backward"}};
  if (norm.kind == Norm::batch && norm.fixed_statistics && !norm.is_backward()) return "batch_norm_inference";
  return names[norm.kind][norm.is_backward() ? 1 : 0];
}

const char* result_name(const Norm& norm) { return norm.is_backward() ? "dx" : "y"; }
const char* variance_name(const Norm& norm) { return norm.kind == Norm::rms ? "mean_square" : "variance"; }

struct Shapes {
  Dims statistics;
  Dims parameters;
};

Shapes checked_shapes(const char* who, const Norm& norm) {
  const Dims& x = norm.x->shape();
  if (norm.by_rows()) {
    const int axis = from_start(norm.axis, x.size());
    require(0 <= axis && axis < x.size(), who, "axis is ", norm.axis, " but x is ", x, ", which has no such axis");
    return {{x.begin(), x.begin() + axis}, {x.begin() + axis, x.end()}};
  }
  require(x.size() >= 2, who, "x is ", x, "; it must be [batch, channels, spatial...]");
  if (norm.kind == Norm::batch) return {{x[1]}, {x[1]}};
  require(norm.groups > 0 && x[1] % norm.groups == 0, who, "groups is ", norm.groups, " but x is ", x,
          "; it must be positive and divide the ", x[1], " channels");
  return {{x[0], norm.groups}, {x[1]}};
}

/// The types that a tensor may have.
struct Types {
  unsigned bits;
  const char* words;
};

constexpr unsigned bit(Type type) { return 1U << static_cast<unsigned>(type); }

constexpr Types floats{bit(Type::f32) | bit(Type::bf16) | bit(Type::f16), "f32, bf16 or f16"};
constexpr Types floats_or_i8{floats.bits | bit(Type::i8), "f32, bf16, f16 or i8"};
constexpr Types only_f32{bit(Type::f32), "f32"};
constexpr Types only_u8{bit(Type::u8), "u8"};

Argument argument(const char* name, const ConstView* view, Argument::Role role) {
  return view != nullptr ? Argument(name, *view, role) : Argument();
}

template <class Options>
Norm forward(Norm::Kind kind, const ConstView& x, const View& y, const ConstView* mean, const ConstView* variance,
             const Options& options) {
  Norm norm{.kind = kind,
            .context = options.context,
            .epsilon = options.epsilon,
            .x = &x,
            .result = &y,
            .scale = or_null(options.scale),
            .shift = or_null(options.shift),
            .mean = mean,
            .variance = variance};
  if constexpr (std::is_same_v<Options, LayerNormOptions>) norm.axis = options.axis;
  if constexpr (std::is_same_v<Options, BatchNormOptions>) {
    norm.relu = options.relu;
    norm.relu_slope = options.relu_slope;
    norm.relu_mask = or_null(options.relu_mask);
  }
  return norm;
}

template <class Options>
Norm backward(Norm::Kind kind, const ConstView& x, const ConstView* mean, const ConstView& variance,
              const ConstView& dy, const View& dx, const std::optional<View>& dscale, const std::optional<View>& dshift,
              const Options& options) {
  Norm norm{.kind = kind,
            .context = options.context,
            .epsilon = options.epsilon,
            .accumulate = options.accumulate,
            .x = &x,
            .dy = &dy,
            .result = &dx,
            .scale = or_null(options.scale),
            .dscale = or_null(dscale),
            .dshift = or_null(dshift),
            .mean = mean,
            .variance = &variance};
  if constexpr (std::is_same_v<Options, LayerNormBackwardOptions>) norm.axis = options.axis;
  if constexpr (std::is_same_v<Options, BatchNormBackwardOptions>) {
    norm.fixed_statistics = options.fixed_statistics;
    norm.relu_mask = or_null(options.relu_mask);
  }
  return norm;
}

}  // namespace

void detail::check_norm(const Norm& norm) {
  const char* who = name_of(norm);
  const Dims& shape = norm.x->shape();
  const Shapes shapes = checked_shapes(who, norm);
  const auto check = [&](const char* name, const Layout* tensor, const Dims& wanted, const Types& types) {
    if (tensor == nullptr) return;
    require(tensor->shape() == wanted, who, name, " is ", tensor->shape(), " but x is ", shape, "; it must be ",
            wanted);
    require_support((types.bits & bit(tensor->type())) != 0, who, name, " is ", tensor->type(), "; it must be ",
                    types.words);
  };
  const Types& data = norm.kind == Norm::batch && norm.fixed_statistics && !norm.is_backward() ? floats_or_i8 : floats;
  check("x", norm.x, shape, data);
  check("dy", norm.dy, shape, data);
  check(result_name(norm), norm.result, shape, data);
  check("scale", norm.scale, shapes.parameters, floats);
  check("shift", norm.shift, shapes.parameters, floats);
  check("dscale", norm.dscale, shapes.parameters, floats);
  check("dshift", norm.dshift, shapes.parameters, floats);
  check("mean", norm.mean, shapes.statistics, only_f32);
  check(variance_name(norm), norm.variance, shapes.statistics, only_f32);
  for (const Norm::Average& average : {norm.running_mean, norm.running_variance}) {
    check("a running statistic", average.previous, shapes.statistics, floats);
    check("a running statistic", average.next, shapes.statistics, floats);
  }
  check("relu_mask", norm.relu_mask, shape, only_u8);
  require(norm.epsilon >= 0, who, "epsilon is ", norm.epsilon, "; it must be 0 or more");
  if (norm.is_backward()) {
    require_support(norm.result->type() == norm.dy->type(), who, "dx is ", norm.result->type(), " but dy is ",
                    norm.dy->type(), "; their types must match");
  } else {
    require(norm.relu || norm.relu_slope == 0, who, "relu_slope is ", norm.relu_slope, " but relu is off");
    require(norm.relu_mask == nullptr || (norm.relu && norm.relu_slope == 0), who,
            "a relu_mask needs relu, with a slope of 0");
  }
}

void detail::normalize(const Norm& norm) {
  check_norm(norm);
  const Argument::Role statistic = norm.computes_statistics() ? Argument::output : Argument::input;
  const Call call(
      name_of(norm), norm.context,
      {argument("x", norm.x, norm.is_backward() ? Argument::input : Argument::input_in_place),
       argument("dy", norm.dy, Argument::input_in_place), argument("scale", norm.scale, Argument::input),
       argument("shift", norm.shift, Argument::input), argument(result_name(norm), norm.result, Argument::output),
       argument("mean", norm.mean, statistic), argument(variance_name(norm), norm.variance, statistic),
       argument("dscale", norm.dscale, Argument::output), argument("dshift", norm.dshift, Argument::output),
       argument("relu_mask", norm.relu_mask, norm.is_backward() ? Argument::input : Argument::output),
       argument("previous.mean", norm.running_mean.previous, Argument::input_in_place),
       argument("previous.variance", norm.running_variance.previous, Argument::input_in_place),
       argument("next.mean", norm.running_mean.next, Argument::output),
       argument("next.variance", norm.running_variance.next, Argument::output)});
  call.require_cpu("normalisation");
  cpu::normalize(norm);
}

void batch_norm(ConstView x, View y, std::optional<View> mean, std::optional<View> variance,
                const BatchNormOptions& options) {
  detail::normalize(forward(Norm::batch, x, y, or_null(mean), or_null(variance), options));
}

void batch_norm_inference(ConstView x, ConstView mean, ConstView variance, View y, const BatchNormOptions& options) {
  Norm norm = forward(Norm::batch, x, y, &mean, &variance, options);
  norm.fixed_statistics = true;
  detail::normalize(norm);
}

void batch_norm_backward(ConstView x, ConstView mean, ConstView variance, ConstView dy, View dx,
                         std::optional<View> dscale, std::optional<View> dshift,
                         const BatchNormBackwardOptions& options) {
  detail::normalize(backward(Norm::batch, x, &mean, variance, dy, dx, dscale, dshift, options));
}

void group_norm(ConstView x, std::int64_t groups, View y, std::optional<View> mean, std::optional<View> variance,
                const GroupNormOptions& options) {
  Norm norm = forward(Norm::group, x, y, or_null(mean), or_null(variance), options);
  norm.groups = groups;
  detail::normalize(norm);
}

void group_norm_backward(ConstView x, std::int64_t groups, ConstView mean, ConstView variance, ConstView dy, View dx,
                         std::optional<View> dscale, std::optional<View> dshift,
                         const GroupNormBackwardOptions& options) {
  Norm norm = backward(Norm::group, x, &mean, variance, dy, dx, dscale, dshift, options);
  norm.groups = groups;
  detail::normalize(norm);
}

void layer_norm(ConstView x, View y, std::optional<View> mean, std::optional<View> variance,
                const LayerNormOptions& options) {
  detail::normalize(forward(Norm::layer, x, y, or_null(mean), or_null(variance), options));
}

void layer_norm_backward(ConstView x, ConstView mean, ConstView variance, ConstView dy, View dx,
                         std::optional<View> dscale, std::optional<View> dshift,
                         const LayerNormBackwardOptions& options) {
  detail::normalize(backward(Norm::layer, x, &mean, variance, dy, dx, dscale, dshift, options));
}

void rms_norm(ConstView x, View y, std::optional<View> mean_square, const LayerNormOptions& options) {
  detail::normalize(forward(Norm::rms, x, y, nullptr, or_null(mean_square), options));
}

void rms_norm_backward(ConstView x, ConstView mean_square, ConstView dy, View dx, std::optional<View> dscale,
                       std::optional<View> dshift, const LayerNormBackwardOptions& options) {
  detail::normalize(backward(Norm::rms, x, nullptr, mean_square, dy, dx, dscale, dshift, options));
}

}  // namespace tenon
