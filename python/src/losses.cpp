#include "module.hpp"
#include "tenon/ctc.hpp"
#include "tenon/margin_loss.hpp"

namespace tenon::python {
namespace {

void call_soft_margin_loss(Call& call, Object x_object, Object target, bool sum, float scale, Object dtype) {
  const ConstView x = call.input(x_object, "x");
  const Type type = call.type(dtype, computed_type(x.type()));
  const View loss = call.result(sum ? Layout(type, {}) : layout_like(x, type));
  call.run(soft_margin_loss, x, call.input(target, "target"), loss, {call.context(), scale});
}

void call_soft_margin_loss_backward(Call& call, Object x_object, Object target, Object dloss, float scale) {
  const ConstView x = call.input(x_object, "x");
  const View dx = call.result(layout_like(x, computed_type(x.type())));
  call.run(soft_margin_loss_backward, x, call.input(target, "target"), call.input(dloss, "dloss"), dx,
           {call.context(), scale});
}

void call_multi_margin_loss(Call& call, Object x_object, Object labels_object, int power, float margin, Object weights,
                            Object errors, Object dtype) {
  const ConstView x = call.input(x_object, "x"), labels = call.input(labels_object, "labels");
  const View loss = call.result({call.type(dtype, computed_type(x.type())), labels.shape()});
  call.reads_results(!errors.is_none(), "errors");
  call.run(multi_margin_loss, x, labels, loss,
           {call.context(), power, margin, call.optional_input(weights, "weights"),
            call.optional_updated(errors, "errors")});
}

void call_multi_margin_loss_backward(Call& call, Object x_object, Object labels, Object dloss, int power, float margin,
                                     Object weights, Object errors) {
  const ConstView x = call.input(x_object, "x");
  const View dx = call.result(layout_like(x, computed_type(x.type())));
  call.reads_results(!errors.is_none(), "errors");
  call.run(multi_margin_loss_backward, x, call.input(labels, "labels"), call.input(dloss, "dloss"), dx,
           {call.context(), power, margin, call.optional_input(weights, "weights"),
            call.optional_updated(errors, "errors")});
}

void call_ctc_loss(Call& call, Object x_object, Object labels, Object label_lengths_object, Object input_lengths,
                   std::int64_t blank, Object scores_object) {
  static constexpr std::string_view names[] = {"logits", "log_probabilities", "logged_probabilities"};
  const auto scores = enum_from<CtcScores>(scores_object, call.argument("scores"), names);
  const ConstView x = call.input(x_object, "x"), label_lengths = call.input(label_lengths_object, "label_lengths");
  call.expect_results(2);
  const View loss = call.result({computed_type(x.type()), label_lengths.shape()});
  const auto dx = call.optional_result(layout_like(x, computed_type(x.type())));
  call.run(ctc_loss, x, call.input(labels, "labels"), label_lengths, call.input(input_lengths, "input_lengths"), loss,
           dx, {call.context(), blank, scores});
}

}  // namespace

void define_losses(nb::module_& module) {
  const auto power = "power"_a = 1;
  const auto margin = "margin"_a = 1.0;

  define(module, "soft_margin_loss", call_soft_margin_loss,
         "loss = scale * log(1 + exp(-x * target)), or with `sum` the sum of those", "x"_a, "target"_a, keywords,
         "sum"_a = false, "scale"_a = 1.0, optional("dtype"));
  define(module, "soft_margin_loss_backward", call_soft_margin_loss_backward,
         "dx = -scale * dloss * target * sigmoid(-x * target), where `dloss` broadcasts to `x`", "x"_a, "target"_a,
         "dloss"_a, keywords, "scale"_a = 1.0);
  define(
      module, "multi_margin_loss", call_multi_margin_loss,
      "loss = weights[label] / classes * the sum over the other classes c of max(0, margin - x[label] + x[c])^power\n\n"
      "`x` is [examples, classes], and `power` is 1 or 2. A label that names no class raises IndexError. With\n"
      "`errors`, one int32, it sets that to -1 instead, and leaves its example's entry of `out` as it was.",
      "x"_a, "labels"_a, keywords, power, margin, optional("weights"), optional("errors"), optional("dtype"));
  define(module, "multi_margin_loss_backward", call_multi_margin_loss_backward,
         "The gradient of `x`, with the options of the forward call. `dloss` broadcasts to `labels`.", "x"_a,
         "labels"_a, "dloss"_a, keywords, power, margin, optional("weights"), optional("errors"));
  define(
      module, "ctc_loss", call_ctc_loss,
      "Gives (loss, dx): each sample's CTC loss, and its gradient, which False in `out` leaves out.\n\n"
      "`x` is [steps, batch, classes]. `labels` is [batch, longest], or holds them end to end. `scores` says what x\n"
      "is: 'logits', 'log_probabilities', or 'logged_probabilities' for the same with the gradient taken by exp(x).",
      "x"_a, "labels"_a, "label_lengths"_a, "input_lengths"_a, keywords, "blank"_a = 0, "scores"_a = "logits");
}

}  // namespace tenon::python
