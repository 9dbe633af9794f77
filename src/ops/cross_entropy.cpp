#include "tenon/cross_entropy.hpp"

#include "core/call.hpp"
#include "core/loop_plan.hpp"
#include "cpu/cross_entropy.hpp"
#include "ops/float_checks.hpp"
#include "ops/parameter.hpp"

namespace tenon {
namespace {

using detail::require;

cpu::Classification checked(const char* who, const ConstView& logits, const ConstView& labels,
                            const CrossEntropyOptions& options) {
  require_axis_of(who, "logits", logits, options.axis);
  require_float(who, "logits", logits);
  const int axis = from_start(options.axis, logits.rank());
  Dims examples;
  for (int other = 0; other < logits.rank(); ++other) {
    if (other != axis) examples.push_back(logits.shape()[other]);
  }
  require(labels.shape() == examples, who, "labels is ", labels.shape(), " but must be ", examples,
          ", since logits is ", logits.shape(), " with its classes on axis ", axis);
  require(logits.shape()[axis] > 0 || labels.count() == 0, who, "logits is ", logits.shape(), ", with no classes");
  require_integer(who, "labels", labels);
  return {who, logits, labels, axis, options.ignored_label};
}

}  // namespace

void softmax_cross_entropy(ConstView logits, ConstView labels, View loss, const CrossEntropyOptions& options) {
  constexpr const char* who = "softmax_cross_entropy";
  const cpu::Classification problem = checked(who, logits, labels, options);
  require_float_like(who, "loss", loss, "labels", labels);
  const Call call(
      who, options.context,
      {{"logits", logits, Argument::input}, {"labels", labels, Argument::input}, {"loss", loss, Argument::output}});
  call.require_cpu("cross-entropy");
  cpu::cross_entropy(problem, loss, options.context);
}

void softmax_cross_entropy_backward(ConstView logits, ConstView labels, ConstView dloss, View dlogits,
                                    const CrossEntropyOptions& options) {
  constexpr const char* who = "softmax_cross_entropy_backward";
  const cpu::Classification problem = checked(who, logits, labels, options);
  require(broadcasts_to(dloss.shape(), labels.shape()), who, "dloss is ", dloss.shape(), " but labels is ",
          labels.shape(), "; it must broadcast to that");
  require_float(who, "dloss", dloss);
  require_float_like(who, "dlogits", dlogits, "logits", logits);
  const Call call(who, options.context,
                  {{"logits", logits, Argument::input_in_place},
                   {"labels", labels, Argument::input},
                   {"dloss", dloss, Argument::input},
                   {"dlogits", dlogits, Argument::output}});
  call.require_cpu("cross-entropy");
  cpu::cross_entropy_backward(problem, dloss, dlogits, options.context);
}

}  // namespace tenon
