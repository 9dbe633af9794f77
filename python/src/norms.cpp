#include "module.hpp"
#include "tenon/norm.hpp"

namespace tenon::python {
namespace {

/// The shapes of a normalisation's statistics, and of its scale and shift. The operator refuses what makes no sense.
struct NormShapes {
  Dims statistics;
  Dims parameters;
};

NormShapes batch_shapes(const Layout& x) { return {{x.shape()[1]}, {x.shape()[1]}}; }

NormShapes group_shapes(const Layout& x, std::int64_t groups) {
  return {{x.shape()[0], std::clamp<std::int64_t>(groups, 0, x.shape()[1])}, {x.shape()[1]}};
}

NormShapes layer_shapes(const Layout& x, int axis) {
  const std::int64_t* cut = x.shape().begin() + std::clamp(axis < 0 ? axis + x.rank() : axis, 0, x.rank());
  return {{x.shape().begin(), cut}, {cut, x.shape().end()}};
}

struct NormResults {
  View y;
  std::array<std::optional<View>, 2> statistics = {};
};

NormResults norm_results(Call& call, const Layout& x, Object dtype, const NormShapes& shapes, int statistics) {
  call.expect_results(1 + statistics);
  NormResults results{call.result(layout_like(x, call.type(dtype, computed_type(x.type()))))};
  for (int i = 0; i < statistics; ++i) results.statistics[i] = call.optional_result({Type::f32, shapes.statistics});
  return results;
}

struct NormGradients {
  std::optional<ConstView> scale;
  View dx;
  std::optional<View> dscale;
  std::optional<View> dshift;
  bool accumulate;
};

NormGradients norm_gradients(Call& call, const Layout& x, const Layout& dy, Object scale_object,
                             const NormShapes& shapes, bool accumulate) {
  const auto scale = call.optional_input(scale_object, "scale");
  const Layout parameter(computed_type(scale ? scale->type() : dy.type()), shapes.parameters);
  call.expect_results(3);
  return {scale, call.result(layout_like(x, dy.type())), call.optional_result(parameter),
          call.optional_result(parameter), call.reads_results(accumulate, "accumulate", 1)};
}

void call_batch_norm(Call& call, Object x_object, Object scale, Object shift, float epsilon, bool relu,
                     float relu_slope, Object relu_mask, bool return_statistics, Object dtype) {
  const ConstView x = call.input(x_object, "x");
  const auto [y, statistics] = norm_results(call, x, dtype, batch_shapes(x), return_statistics ? 2 : 0);
  call.run(batch_norm, x, y, statistics[0], statistics[1],
           {call.context(), call.optional_input(scale, "scale"), call.optional_input(shift, "shift"), epsilon, relu,
            relu_slope, call.optional_updated(relu_mask, "relu_mask")});
}

void call_batch_norm_inference(Call& call, Object x_object, Object mean, Object variance, Object scale, Object shift,
                               float epsilon, bool relu, float relu_slope, Object relu_mask, Object dtype) {
  const ConstView x = call.input(x_object, "x");
  const View y = norm_results(call, x, dtype, {}, 0).y;
  call.run(batch_norm_inference, x, call.input(mean, "mean"), call.input(variance, "variance"), y,
           {call.context(), call.optional_input(scale, "scale"), call.optional_input(shift, "shift"), epsilon, relu,
            relu_slope, call.optional_updated(relu_mask, "relu_mask")});
}

void call_batch_norm_backward(Call& call, Object x_object, Object mean, Object variance, Object dy_object, Object scale,
                              float epsilon, bool fixed_statistics, Object relu_mask, bool accumulate) {
  const ConstView x = call.input(x_object, "x"), dy = call.input(dy_object, "dy");
  const NormGradients to = norm_gradients(call, x, dy, scale, batch_shapes(x), accumulate);
  call.run(batch_norm_backward, x, call.input(mean, "mean"), call.input(variance, "variance"), dy, to.dx, to.dscale,
           to.dshift,
           {call.context(), to.scale, epsilon, to.accumulate, fixed_statistics,
            call.optional_input(relu_mask, "relu_mask")});
}

void call_group_norm(Call& call, Object x_object, std::int64_t groups, Object scale, Object shift, float epsilon,
                     bool return_statistics, Object dtype) {
  const ConstView x = call.input(x_object, "x");
  const auto [y, statistics] = norm_results(call, x, dtype, group_shapes(x, groups), return_statistics ? 2 : 0);
  call.run(group_norm, x, groups, y, statistics[0], statistics[1],
           {call.context(), call.optional_input(scale, "scale"), call.optional_input(shift, "shift"), epsilon});
}

void call_group_norm_backward(Call& call, Object x_object, std::int64_t groups, Object mean, Object variance,
                              Object dy_object, Object scale, float epsilon, bool accumulate) {
  const ConstView x = call.input(x_object, "x"), dy = call.input(dy_object, "dy");
  const NormGradients to = norm_gradients(call, x, dy, scale, group_shapes(x, groups), accumulate);
  call.run(group_norm_backward, x, groups, call.input(mean, "mean"), call.input(variance, "variance"), dy, to.dx,
           to.dscale, to.dshift, {call.context(), to.scale, epsilon, to.accumulate});
}

void call_layer_norm(Call& call, Object x_object, Object scale, Object shift, float epsilon, int axis,
                     bool return_statistics, Object dtype) {
  const ConstView x = call.input(x_object, "x");
  const auto [y, statistics] = norm_results(call, x, dtype, layer_shapes(x, axis), return_statistics ? 2 : 0);
  call.run(layer_norm, x, y, statistics[0], statistics[1],
           {call.context(), call.optional_input(scale, "scale"), call.optional_input(shift, "shift"), epsilon, axis});
}

void call_layer_norm_backward(Call& call, Object x_object, Object mean, Object variance, Object dy_object, Object scale,
                              float epsilon, int axis, bool accumulate) {
  const ConstView x = call.input(x_object, "x"), dy = call.input(dy_object, "dy");
  const NormGradients to = norm_gradients(call, x, dy, scale, layer_shapes(x, axis), accumulate);
  call.run(layer_norm_backward, x, call.input(mean, "mean"), call.input(variance, "variance"), dy, to.dx, to.dscale,
           to.dshift, {call.context(), to.scale, epsilon, axis, to.accumulate});
}

void call_rms_norm(Call& call, Object x_object, Object scale, Object shift, float epsilon, int axis,
                   bool return_statistics, Object dtype) {
  const ConstView x = call.input(x_object, "x");
  const auto [y, statistics] = norm_results(call, x, dtype, layer_shapes(x, axis), return_statistics ? 1 : 0);
  call.run(rms_norm, x, y, statistics[0],
           {call.context(), call.optional_input(scale, "scale"), call.optional_input(shift, "shift"), epsilon, axis});
}

void call_rms_norm_backward(Call& call, Object x_object, Object mean_square, Object dy_object, Object scale,
                            float epsilon, int axis, bool accumulate) {
  const ConstView x = call.input(x_object, "x"), dy = call.input(dy_object, "dy");
  const NormGradients to = norm_gradients(call, x, dy, scale, layer_shapes(x, axis), accumulate);
  call.run(rms_norm_backward, x, call.input(mean_square, "mean_square"), dy, to.dx, to.dscale, to.dshift,
           {call.context(), to.scale, epsilon, axis, to.accumulate});
}

}  // namespace

void define_norms(nb::module_& module) {
  const auto scale = optional("scale");
  const auto shift = optional("shift");
  const auto dtype = optional("dtype");
  const auto epsilon = "epsilon"_a = 1e-5;
  const auto axis = "axis"_a = -1;
  const auto return_statistics = "return_statistics"_a = false;
  const auto accumulate = "accumulate"_a = false;

  define(module, "batch_norm", call_batch_norm,
         "y = (x - mean) / sqrt(variance + epsilon) * scale + shift, for each channel of [batch, channels, ...]\n\n"
         "`return_statistics` gives (y, mean, variance). `relu` ends with y = y > 0 ? y : relu_slope * y, and then a\n"
         "uint8 `relu_mask` receives y > 0 for the backward pass.",
         "x"_a, scale, shift, keywords, epsilon, "relu"_a = false, "relu_slope"_a = 0.0, optional("relu_mask"),
         return_statistics, dtype);
  define(module, "batch_norm_inference", call_batch_norm_inference, "`batch_norm` with given statistics.", "x"_a,
         "mean"_a, "variance"_a, scale, shift, keywords, epsilon, "relu"_a = false, "relu_slope"_a = 0.0,
         optional("relu_mask"), dtype);
  define(module, "group_norm", call_group_norm,
         "y = (x - mean) / sqrt(variance + epsilon) * scale + shift, for each image and group of channels\n\n"
         "`scale` and `shift` are [channels]. `return_statistics` gives (y, mean, variance), as [batch, groups].",
         "x"_a, "groups"_a, scale, shift, keywords, epsilon, return_statistics, dtype);
  define(module, "layer_norm", call_layer_norm,
         "y = (x - mean) / sqrt(variance + epsilon) * scale + shift, over the axes from `axis` on\n\n"
         "`scale` and `shift` have those axes. `return_statistics` gives (y, mean, variance), which have the others.",
         "x"_a, scale, shift, keywords, epsilon, axis, return_statistics, dtype);
  define(module, "rms_norm", call_rms_norm,
         "`layer_norm` about zero: y = x / sqrt(mean_square + epsilon) * scale + shift\n\n"
         "`return_statistics` gives (y, mean_square).",
         "x"_a, scale, shift, keywords, epsilon, axis, return_statistics, dtype);

  const char* gradients =
      "Gives (dx, dscale, dshift), from the statistics and the options of the forward call.\n\n"
      "False in `out` can leave out either of the last two, and `accumulate` adds to them.";
  define(module, "batch_norm_backward", call_batch_norm_backward, gradients, "x"_a, "mean"_a, "variance"_a, "dy"_a,
         scale, keywords, epsilon, "fixed_statistics"_a = false, optional("relu_mask"), accumulate);
  define(module, "group_norm_backward", call_group_norm_backward, gradients, "x"_a, "groups"_a, "mean"_a, "variance"_a,
         "dy"_a, scale, keywords, epsilon, accumulate);
  define(module, "layer_norm_backward", call_layer_norm_backward, gradients, "x"_a, "mean"_a, "variance"_a, "dy"_a,
         scale, keywords, epsilon, axis, accumulate);
  define(module, "rms_norm_backward", call_rms_norm_backward, gradients, "x"_a, "mean_square"_a, "dy"_a, scale,
         keywords, epsilon, axis, accumulate);
}

}  // namespace tenon::python
