#include "module.hpp"
#include "tenon/activation.hpp"
#include "tenon/adam.hpp"
#include "tenon/binary.hpp"
#include "tenon/prelu.hpp"

namespace tenon::python {
namespace {

void call_activation(Call& call, Object function, Object x_object, Object epilogue, Object dtype) {
  const Activation native_function = activation_from(function, call.argument("function"));
  const ConstView x = call.input(x_object, "x");
  const View y = call.result(layout_like(x, call.type(dtype, computed_type(x.type()))));
  call.run(activation, native_function, x, y, {call.context(), call.epilogue(epilogue)});
}

void call_activation_backward(Call& call, Object function, Object saved_object, Object dy_object, bool from_output) {
  const Activation native_function = activation_from(function, call.argument("function"));
  const ConstView saved = call.input(saved_object, "saved"), dy = call.input(dy_object, "dy");
  const View dx = call.result(layout_like(saved, computed_type(dy.type())));
  call.run(activation_backward, native_function, saved, dy, dx, {call.context(), from_output});
}

void call_prelu(Call& call, Object x_object, Object alpha_object, std::optional<int> axis, Object dtype) {
  const ConstView x = call.input(x_object, "x"), alpha = call.input(alpha_object, "alpha");
  const View y = call.result(layout_like(x, call.type(dtype, computed_type(x.type()))));
  call.run(prelu, x, alpha, y, {call.context(), axis});
}

void call_prelu_backward(Call& call, Object x_object, Object alpha_object, Object dy_object, std::optional<int> axis,
                         bool accumulate) {
  const ConstView x = call.input(x_object, "x"), alpha = call.input(alpha_object, "alpha");
  const ConstView dy = call.input(dy_object, "dy");
  call.expect_results(2);
  const auto dx = call.optional_result(layout_like(x, computed_type(dy.type())));
  const auto dalpha = call.optional_result(layout_like(alpha, computed_type(alpha.type())));
  call.run(prelu_backward, x, alpha, dy, dx, dalpha,
           {call.context(), axis, call.reads_results(accumulate, "accumulate", 1)});
}

void call_binary(Call& call, Object kind, Object a_object, Object b_object, float a_scale, float b_scale,
                 Object epilogue, Object dtype) {
  const Binary::Kind native_kind = binary_kind_from(kind, call.argument("kind"));
  const ConstView a = call.input(a_object, "a"), b = call.input(b_object, "b");
  const View y = call.result(layout_like(a.count() >= b.count() ? a : b, call.type(dtype, computed_type(a, b)),
                                         broadcast_shape(a.shape(), b.shape())));
  call.run(binary, native_kind, a, b, y, {call.context(), a_scale, b_scale, call.epilogue(epilogue)});
}

void call_weighted_sum(Call& call, Object inputs, Object weights, Object dtype) {
  std::vector<Term> terms;
  for (const Object x : call.entries(inputs, "inputs")) terms.push_back({call.input(x, "an input")});
  if (terms.empty()) call.argument("inputs").refuse(PyExc_ValueError, "is empty");
  if (!weights.is_none()) {
    const nb::tuple factors = call.entries(weights, "weights");
    if (factors.size() != terms.size())
      call.argument("weights").refuse(PyExc_ValueError, "has ", factors.size(), " entries for ", terms.size(),
                                      " inputs");
    for (std::size_t i = 0; i < terms.size(); ++i)
      terms[i].weight = number_from<float>(factors[i], call.argument("a weight"));
  }

  Layout sum = terms[0].x;
  for (const Term& term : terms) sum = {computed_type(sum, term.x), broadcast_shape(sum.shape(), term.x.shape())};
  const View y = call.result(layout_like(terms[0].x, call.type(dtype, sum.type()), sum.shape()));
  call.run(weighted_sum, terms, y, {call.context()});
}

template <auto native>
void call_adam(Call& call, Object gradient_object, std::int64_t step, Object weights_object, Object mean_object,
               Object mean_square_object, double rate, double beta1, double beta2, double epsilon, double weight_decay,
               double gradient_scale, Object max_mean_square, std::optional<double> step_size) {
  const ConstView gradient = call.input(gradient_object, "gradient");
  const View weights = call.updated(weights_object, "weights"), mean = call.updated(mean_object, "mean");
  const View mean_square = call.updated(mean_square_object, "mean_square");
  call.run(native, gradient, step, weights, mean, mean_square,
           {call.context(), rate, beta1, beta2, epsilon, weight_decay, gradient_scale,
            call.optional_updated(max_mean_square, "max_mean_square"), step_size});
}

}  // namespace

void define_elementwise(nb::module_& module) {
  define(module, "activation", call_activation,
         "y = epilogue(function(x)), where `function` is an Activation or the name of one", "function"_a, "x"_a,
         keywords, steps(), optional("dtype"));
  define(module, "activation_backward", call_activation_backward,
         "dx = dy * function'(x)\n\n"
         "`saved` is x. With `from_output` it is y, for sigmoid, tanh, exp, sqrt, clip, relu and elu.",
         "function"_a, "saved"_a, "dy"_a, keywords, "from_output"_a = false);
  define(module, "prelu", call_prelu,
         "y = x > 0 ? x : alpha * x\n\n"
         "`alpha` is a single element, a vector along `axis`, or broadcasts at the rank of `x`.",
         "x"_a, "alpha"_a, keywords, optional("axis"), optional("dtype"));
  define(module, "prelu_backward", call_prelu_backward,
         "Gives (dx, dalpha), of which False in `out` can leave out either. `accumulate` adds to dalpha.\n\n"
         "dx = x > 0 ? dy : alpha * dy\n"
         "dalpha = the sum of (x > 0 ? 0 : x * dy) over the elements that share a slope",
         "x"_a, "alpha"_a, "dy"_a, keywords, optional("axis"), "accumulate"_a = false);
  define(module, "binary", call_binary,
         "y = epilogue((a_scale * a) `kind` (b_scale * b)), where `a` and `b` broadcast\n\n"
         "`kind` is 'add', 'subtract', 'multiply', 'divide', 'minimum', 'maximum', or a comparison, which gives 1 or\n"
         "0: 'equal', 'not_equal', 'less', 'less_equal', 'greater' or 'greater_equal'.",
         "kind"_a, "a"_a, "b"_a, keywords, "a_scale"_a = 1.0, "b_scale"_a = 1.0, steps(), optional("dtype"));
  define(module, "weighted_sum", call_weighted_sum,
         "y = the sum of weights[i] * inputs[i], in their order. The inputs broadcast, and the weights default to 1.",
         "inputs"_a, optional("weights"), keywords, optional("dtype"));

  const auto define_adam = [&](const char* name, auto body, const char* doc) {
    const AdamOptions usual;
    define_in_place(module, name, body, doc, "gradient"_a, "step"_a, "weights"_a, "mean"_a, "mean_square"_a, keywords,
                    "rate"_a = usual.rate, "beta1"_a = usual.beta1, "beta2"_a = usual.beta2,
                    "epsilon"_a = usual.epsilon, "weight_decay"_a = usual.weight_decay,
                    "gradient_scale"_a = usual.gradient_scale, optional("max_mean_square"), optional("step_size"));
  };
  define_adam("adam", call_adam<adam>,
              "Step number `step` of Adam, from 1. It updates the weights and both moments, which start as zeros.\n\n"
              "g = gradient_scale * gradient + weight_decay * weights\n"
              "mean = beta1 * mean + (1 - beta1) * g\n"
              "mean_square = beta2 * mean_square + (1 - beta2) * g^2\n"
              "weights -= rate * mean / (1 - beta1^step) / (sqrt(mean_square / (1 - beta2^step)) + epsilon)\n\n"
              "For AMSGrad, `max_mean_square` keeps the greatest mean_square, and takes its place in the last line.\n"
              "`step_size` makes that line weights -= step_size * mean / (sqrt(mean_square) + epsilon).");
  define_adam("adamw", call_adam<adamw>,
              "As `adam`, but g has no decay, and the weights are first multiplied by 1 - rate * weight_decay.");
}

}  // namespace tenon::python
