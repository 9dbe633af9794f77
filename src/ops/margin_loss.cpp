#include "tenon/margin_loss.hpp"

#include "core/call.hpp"
#include "core/loop_plan.hpp"
#include "cpu/margin_loss.hpp"
#include "ops/float_checks.hpp"

namespace tenon {
namespace {

using detail::require;

void check_dloss(const char* who, const Layout& dloss, const char* model_name, const Layout& model) {
  require(broadcasts_to(dloss.shape(), model.shape()), who, "dloss is ", dloss.shape(), " but ", model_name, " is ",
          model.shape(), "; it must broadcast to that");
  require_float(who, "dloss", dloss);
}

void check_examples(const char* who, const Layout& x, const Layout& labels, const MultiMarginLossOptions& options) {
  require(x.rank() == 2, who, "x is ", x.shape(), "; it must be [examples, classes]");
  require_float(who, "x", x);
  const std::int64_t classes = x.shape()[1];
  detail::require_support(classes <= INT32_MAX, who, "x is ", x.shape(), "; it must have under 2^31 classes");
  require(labels.shape() == Dims{x.shape()[0]}, who, "labels is ", labels.shape(), " but x is ", x.shape(),
          "; there must be one for each example");
  require_integer(who, "labels", labels);
  require(options.power == 1 || options.power == 2, who, "power is ", options.power, "; it must be 1 or 2");
  if (options.weights) {
    require(options.weights->shape() == Dims{classes}, who, "weights is ", options.weights->shape(), " but x is ",
            x.shape(), "; there must be one for each class");
    require_float(who, "weights", *options.weights);
  }
  require(!options.errors || (options.errors->count() == 1 && options.errors->type() == Type::i32), who,
          "errors must be one i32");
}

}  // namespace

void soft_margin_loss(ConstView x, ConstView target, View loss, const SoftMarginLossOptions& options) {
  constexpr const char* who = "soft_margin_loss";
  require_float(who, "x", x);
  require_float_like(who, "target", target, "x", x);
  require(loss.rank() == 0 || loss.shape() == x.shape(), who, "loss is ", loss.shape(), " but x is ", x.shape(),
          "; it must have that shape, or be a scalar");
  require_float(who, "loss", loss);
  const Call call(who, options.context,
                  {{"x", x, Argument::input_in_place},
                   {"target", target, Argument::input_in_place},
                   {"loss", loss, Argument::output}});
  call.require_cpu("margin losses");
  cpu::soft_margin_loss(x, target, loss, options);
}

void soft_margin_loss_backward(ConstView x, ConstView target, ConstView dloss, View dx,
                               const SoftMarginLossOptions& options) {
  constexpr const char* who = "soft_margin_loss_backward";
  require_float(who, "x", x);
  require_float_like(who, "target", target, "x", x);
  check_dloss(who, dloss, "x", x);
  require_float_like(who, "dx", dx, "x", x);
  const Call call(who, options.context,
                  {{"x", x, Argument::input_in_place},
                   {"target", target, Argument::input_in_place},
                   {"dloss", dloss, Argument::input_in_place},
                   {"dx", dx, Argument::output}});
  call.require_cpu("margin losses");
  cpu::soft_margin_loss_backward(x, target, dloss, dx, options);
}

void multi_margin_loss(ConstView x, ConstView labels, View loss, const MultiMarginLossOptions& options) {
  constexpr const char* who = "multi_margin_loss";
  check_examples(who, x, labels, options);
  require_float_like(who, "loss", loss, "labels", labels);
  const Call call(who, options.context,
                  {{"x", x, Argument::input},
                   {"labels", labels, Argument::input},
                   {"weights", options.weights, Argument::input},
                   {"loss", loss, Argument::output},
                   {"errors", options.errors, Argument::output}});
  call.require_cpu("margin losses");
  cpu::multi_margin_loss(who, x, labels, loss, nullptr, options);
}

void multi_margin_loss_backward(ConstView x, ConstView labels, ConstView dloss, View dx,
                                const MultiMarginLossOptions& options) {
  constexpr const char* who = "multi_margin_loss_backward";
  check_examples(who, x, labels, options);
  check_dloss(who, dloss, "labels", labels);
  require_float_like(who, "dx", dx, "x", x);
  const Call call(who, options.context,
                  {{"x", x, Argument::input_in_place},
                   {"labels", labels, Argument::input},
                   {"dloss", dloss, Argument::input},
                   {"weights", options.weights, Argument::input},
                   {"dx", dx, Argument::output},
                   {"errors", options.errors, Argument::output}});
  call.require_cpu("margin losses");
  cpu::multi_margin_loss(who, x, labels, dloss, &dx, options);
}

}  // namespace tenon
