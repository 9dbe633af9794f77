#include "module.hpp"
#include "tenon/lrn.hpp"
#include "tenon/pool.hpp"
#include "tenon/resample.hpp"

namespace tenon::python {
namespace {

PoolWindow window_from(const Call& call, const Layout& image, Object size, Object stride, Object dilation,
                       Object padding, Object padding_after) {
  const auto per_axis = [&](Object value, const char* name) {
    return dims_from(value, call.argument(name), image.rank() - 2);
  };
  return {per_axis(size, "size"), per_axis(stride, "stride"), per_axis(dilation, "dilation"),
          per_axis(padding, "padding"), per_axis(padding_after, "padding_after")};
}

/// The next result: an image of `shape`, ordered like `x`.
View image_result(Call& call, const Layout& x, Type type, Object shape) {
  return call.result(layout_like(x, type, dims_from(shape, call.argument("shape"), 1)));
}

void call_max_pool(Call& call, Object x_object, Object size, Object stride, Object dilation, Object padding,
                   Object padding_after, bool return_indices, Object epilogue, Object dtype) {
  const ConstView x = call.input(x_object, "x");
  const PoolWindow window = window_from(call, x, size, stride, dilation, padding, padding_after);
  const Dims shape = pool_shape(x.shape(), window);
  call.expect_results(return_indices ? 2 : 1);
  const View y = call.result(layout_like(x, call.type(dtype, x.type()), shape));
  const auto indices = return_indices ? call.optional_result(layout_like(x, Type::i32, shape)) : std::nullopt;
  call.run(max_pool, x, window, y, indices, {call.context(), call.epilogue(epilogue)});
}

void call_max_pool_backward(Call& call, Object dy_object, Object indices, Object shape, Object size, Object stride,
                            Object dilation, Object padding, Object padding_after) {
  const ConstView dy = call.input(dy_object, "dy");
  const View dx = image_result(call, dy, computed_type(dy.type()), shape);
  call.run(max_pool_backward, dy, call.input(indices, "indices"),
           window_from(call, dy, size, stride, dilation, padding, padding_after), dx, {call.context()});
}

void call_average_pool(Call& call, Object x_object, Object size, Object stride, Object dilation, Object padding,
                       Object padding_after, bool count_padding, Object epilogue, Object dtype) {
  const ConstView x = call.input(x_object, "x");
  const PoolWindow window = window_from(call, x, size, stride, dilation, padding, padding_after);
  const View y = call.result(layout_like(x, call.type(dtype, computed_type(x.type())), pool_shape(x.shape(), window)));
  call.run(average_pool, x, window, y, {call.context(), count_padding, call.epilogue(epilogue)});
}

void call_average_pool_backward(Call& call, Object dy_object, Object shape, Object size, Object stride, Object dilation,
                                Object padding, Object padding_after, bool count_padding) {
  const ConstView dy = call.input(dy_object, "dy");
  const View dx = image_result(call, dy, computed_type(dy.type()), shape);
  call.run(average_pool_backward, dy, window_from(call, dy, size, stride, dilation, padding, padding_after), dx,
           {call.context(), count_padding});
}

Interpolation interpolation_from(const Call& call, Object interpolation) {
  static constexpr std::string_view names[] = {"nearest", "linear"};
  return enum_from<Interpolation>(interpolation, call.argument("interpolation"), names);
}

void call_resample(Call& call, Object x_object, Object shape, Object interpolation, Object epilogue, Object dtype) {
  const ConstView x = call.input(x_object, "x");
  const View y = image_result(call, x, call.type(dtype, computed_type(x.type())), shape);
  call.run(resample, x, y, {call.context(), interpolation_from(call, interpolation), call.epilogue(epilogue)});
}

void call_resample_backward(Call& call, Object dy_object, Object shape, Object interpolation) {
  const ConstView dy = call.input(dy_object, "dy");
  const View dx = image_result(call, dy, computed_type(dy.type()), shape);
  call.run(resample_backward, dy, dx, {call.context(), interpolation_from(call, interpolation)});
}

void call_lrn(Call& call, Object x_object, std::int64_t size, float alpha, float beta, float k, bool within_channel,
              bool longer_ahead, Object normalizer, Object dtype) {
  const ConstView x = call.input(x_object, "x");
  const View y = call.result(layout_like(x, call.type(dtype, computed_type(x.type()))));
  call.run(lrn, x, y,
           {call.context(), size, alpha, beta, k, within_channel, longer_ahead,
            call.optional_updated(normalizer, "normalizer")});
}

void call_lrn_backward(Call& call, Object x_object, Object dy_object, std::int64_t size, float alpha, float beta,
                       float k, bool within_channel, bool longer_ahead) {
  const ConstView x = call.input(x_object, "x"), dy = call.input(dy_object, "dy");
  const View dx = call.result(layout_like(x, computed_type(dy.type())));
  call.run(lrn_backward, x, dy, dx, {call.context(), size, alpha, beta, k, within_channel, longer_ahead});
}

}  // namespace

void define_windows(nb::module_& module) {
  const auto stride = optional("stride");
  const auto padding_after = optional("padding_after");
  const auto dtype = optional("dtype");
  const auto dilation = "dilation"_a = 1;
  const auto padding = "padding"_a = 0;
  const auto count_padding = "count_padding"_a = false;
  const char* gradient = "The gradient of `x`, which had `shape`. The options are those of the forward call.";

  define(module, "max_pool", call_max_pool,
         "y = epilogue(the greatest x in each window of `size`), where `x` is [batch, channels, spatial...]\n\n"
         "`stride` defaults to `size`, and `padding_after` to `padding`. `return_indices` gives (y, indices), which\n"
         "number the winning taps within their windows.",
         "x"_a, "size"_a, keywords, stride, dilation, padding, padding_after, "return_indices"_a = false, steps(),
         dtype);
  define(module, "max_pool_backward", call_max_pool_backward, gradient, "dy"_a, "indices"_a, "shape"_a, "size"_a,
         keywords, stride, dilation, padding, padding_after);
  define(module, "average_pool", call_average_pool,
         "y = epilogue(the mean of x in each window), with the windows of `max_pool`\n\n"
         "`count_padding` divides by the window's whole size, instead of by the number of its taps inside `x`.",
         "x"_a, "size"_a, keywords, stride, dilation, padding, padding_after, count_padding, steps(), dtype);
  define(module, "average_pool_backward", call_average_pool_backward, gradient, "dy"_a, "shape"_a, "size"_a, keywords,
         stride, dilation, padding, padding_after, count_padding);

  define(module, "resample", call_resample,
         "y[o] = epilogue(x[(o + 0.5) * size of x / size of y - 0.5]) along each spatial axis\n\n"
         "`x` and the result's `shape` are [batch, channels, spatial...]. `interpolation` is 'linear' or 'nearest'.",
         "x"_a, "shape"_a, keywords, "interpolation"_a = "linear", steps(), dtype);
  define(module, "resample_backward", call_resample_backward, gradient, "dy"_a, "shape"_a, keywords,
         "interpolation"_a = "linear");

  const auto size = "size"_a = 5;
  const auto alpha = "alpha"_a = 1e-4;
  const auto beta = "beta"_a = 0.75;
  const auto k = "k"_a = 1.0;
  const auto within_channel = "within_channel"_a = false;
  define(module, "lrn", call_lrn,
         "Local response normalisation: y = x * (k + alpha / n * the sum of x^2 over a window of n)^-beta\n\n"
         "A window spans `size` channels, or with `within_channel` that many positions on every spatial axis.\n"
         "An even size needs `longer_ahead` to be whole. `normalizer` receives what is raised to -beta.",
         "x"_a, keywords, size, alpha, beta, k, within_channel, "longer_ahead"_a = false, optional("normalizer"),
         dtype);
  define(module, "lrn_backward", call_lrn_backward, "The gradient of `x`, with the options of the forward call.", "x"_a,
         "dy"_a, keywords, size, alpha, beta, k, within_channel, "longer_ahead"_a = false);
}

}  // namespace tenon::python
