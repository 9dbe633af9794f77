#include "module.hpp"
#include "tenon/cross_entropy.hpp"
#include "tenon/kth_value.hpp"
#include "tenon/reduce.hpp"
#include "tenon/softmax.hpp"

namespace tenon::python {
namespace {

/// The next result, which is `x` reduced along `axes`. The view has those axes, whether or not the array keeps them.
View reduced_result(Call& call, const Layout& x, const std::vector<int>& axes, bool keepdims, Type type) {
  const Dims kept = reduce_shape(x.shape(), axes);
  if (keepdims) return call.result(layout_like(x, type, kept));

  const auto stays = [&](int axis) {
    return std::ranges::count(axes, axis) + std::ranges::count(axes, axis - x.rank()) == 0;
  };
  Dims shape, strides;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (stays(axis)) shape.push_back(kept[axis]);
  }
  const View y = call.result({type, shape});
  for (int axis = 0, place = 0; axis < x.rank(); ++axis) strides.push_back(stays(axis) ? y.strides()[place++] : 0);
  return {y.data(), Layout(y.type(), kept, strides), y.device()};
}

void call_reduce(Call& call, Object kind_object, Object x_object, Object axis, bool keepdims, float p, float epsilon,
                 float floor, bool magnitudes, std::optional<float> nan_as, Object epilogue, Object dtype) {
  static constexpr std::string_view names[] = {"sum", "mean", "product", "minimum", "maximum", "power_sum", "norm"};
  const auto kind = enum_from<Reduction>(kind_object, call.argument("kind"), names);
  const ConstView x = call.input(x_object, "x");
  std::vector<int> axes;
  for (const std::int64_t given : dims_from(axis, call.argument("axis"), 1))
    axes.push_back(static_cast<int>(std::clamp<std::int64_t>(given, INT_MIN, INT_MAX)));
  for (int every = 0; axis.is_none() && every < x.rank(); ++every) axes.push_back(every);
  const View y = reduced_result(call, x, axes, keepdims,
                                call.type(dtype, x.type() == Type::f64 ? Type::f64 : computed_type(x.type())));
  call.run(reduce, x, y, {call.context(), kind, p, epsilon, floor, call.epilogue(epilogue), magnitudes, nan_as});
}

template <auto native>
void call_arg(Call& call, Object x_object, int axis, bool keepdims, bool magnitudes, std::optional<float> nan_as) {
  const ConstView x = call.input(x_object, "x");
  const View indices = reduced_result(call, x, {axis}, keepdims, Type::i64);
  call.run(native, x, indices, {call.context(), axis, magnitudes, nan_as});
}

void call_kth_value(Call& call, Object x_object, std::int64_t k, int axis, bool keepdims) {
  const ConstView x = call.input(x_object, "x");
  call.expect_results(2);
  const View values = reduced_result(call, x, {axis}, keepdims, computed_type(x.type()));
  call.run(kth_value, x, k, values, reduced_result(call, x, {axis}, keepdims, Type::i64), {call.context(), axis});
}

template <auto native>
void call_softmax(Call& call, Object x_object, int axis, float scale, Object dtype) {
  const ConstView x = call.input(x_object, "x");
  const View y = call.result(layout_like(x, call.type(dtype, computed_type(x.type()))));
  call.run(native, x, y, {call.context(), axis, scale});
}

template <auto native>
void call_softmax_backward(Call& call, Object y_object, Object dy_object, int axis) {
  const ConstView y = call.input(y_object, "y"), dy = call.input(dy_object, "dy");
  const View dx = call.result(layout_like(y, computed_type(dy.type())));
  call.run(native, y, dy, dx, {call.context(), axis});
}

void call_cross_entropy(Call& call, Object logits_object, Object labels_object, int axis,
                        std::optional<std::int64_t> ignored_label, Object dtype) {
  const ConstView logits = call.input(logits_object, "logits"), labels = call.input(labels_object, "labels");
  const View loss = call.result(layout_like(labels, call.type(dtype, computed_type(logits.type()))));
  call.run(softmax_cross_entropy, logits, labels, loss, {call.context(), axis, ignored_label});
}

void call_cross_entropy_backward(Call& call, Object logits_object, Object labels, Object dloss, int axis,
                                 std::optional<std::int64_t> ignored_label) {
  const ConstView logits = call.input(logits_object, "logits");
  const View dlogits = call.result(layout_like(logits, computed_type(logits.type())));
  call.run(softmax_cross_entropy_backward, logits, call.input(labels, "labels"), call.input(dloss, "dloss"), dlogits,
           {call.context(), axis, ignored_label});
}

}  // namespace

void define_reductions(nb::module_& module) {
  const auto axis = "axis"_a = -1;
  const auto keepdims = "keepdims"_a = false;
  const auto magnitudes = "magnitudes"_a = false;
  const auto nan_as = optional("nan_as");
  const auto dtype = optional("dtype");

  define(module, "reduce", call_reduce,
         "y = epilogue(the reduction of x along `axis`), which is one axis, several, or None for all\n\n"
         "`kind` is 'sum', 'mean', 'product', 'minimum', 'maximum', 'power_sum' or 'norm', where\n"
         "power_sum = max(epsilon + the sum of |x|^p, floor) and norm = power_sum^(1 / p).\n"
         "`magnitudes` takes |x| in place of x, and `nan_as` stands in for each NaN.",
         "kind"_a, "x"_a, keywords, optional("axis"), keepdims, "p"_a = 2.0, "epsilon"_a = 0.0, "floor"_a = 0.0,
         magnitudes, nan_as, steps(), dtype);
  define(module, "arg_max", call_arg<arg_max>, "The first position along `axis` at which x is greatest, or NaN.", "x"_a,
         keywords, axis, keepdims, magnitudes, nan_as);
  define(module, "arg_min", call_arg<arg_min>, "The first position along `axis` at which x is least, or NaN.", "x"_a,
         keywords, axis, keepdims, magnitudes, nan_as);
  define(
      module, "kth_value", call_kth_value,
      "Gives (values, indices): the k-th least x along `axis`, counting from 1, and the first position that holds it.",
      "x"_a, "k"_a, keywords, axis, keepdims);
  define(module, "softmax", call_softmax<softmax>, "y = scale * exp(x) / sum(exp(x)), along `axis`", "x"_a, keywords,
         axis, "scale"_a = 1.0, dtype);
  define(module, "log_softmax", call_softmax<log_softmax>, "y = scale * (x - log(sum(exp(x)))), along `axis`", "x"_a,
         keywords, axis, "scale"_a = 1.0, dtype);
  define(module, "softmax_backward", call_softmax_backward<softmax_backward>,
         "dx = y * (dy - sum(y * dy)), where `y` is what `softmax` gave with a scale of 1", "y"_a, "dy"_a, keywords,
         axis);
  define(module, "log_softmax_backward", call_softmax_backward<log_softmax_backward>,
         "dx = dy - exp(y) * sum(dy), where `y` is what `log_softmax` gave with a scale of 1", "y"_a, "dy"_a, keywords,
         axis);
  define(module, "softmax_cross_entropy", call_cross_entropy,
         "loss = -log_softmax(logits)[label], and 0 for `ignored_label`\n\n"
         "`labels` has the shape of `logits` without `axis`. One that names no class raises IndexError.",
         "logits"_a, "labels"_a, keywords, axis, optional("ignored_label"), dtype);
  define(module, "softmax_cross_entropy_backward", call_cross_entropy_backward,
         "dlogits = dloss * (softmax(logits) - (class == label))\n\n"
         "`dloss` broadcasts to `labels`: the number 1 / n gives the gradient of the mean of n losses.",
         "logits"_a, "labels"_a, "dloss"_a, keywords, axis, optional("ignored_label"));
}

}  // namespace tenon::python
