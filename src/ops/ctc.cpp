#include "tenon/ctc.hpp"

#include "core/call.hpp"
#include "cpu/ctc.hpp"
#include "ops/float_checks.hpp"

namespace tenon {

void ctc_loss(ConstView x, ConstView labels, ConstView label_lengths, ConstView input_lengths, View loss,
              std::optional<View> dx, const CtcLossOptions& options) {
  using detail::require;
  constexpr const char* who = "ctc_loss";
  require(x.rank() == 3, who, "x is ", x.shape(), "; it must be [steps, batch, classes]");
  require_float(who, "x", x);
  detail::require_support(x.shape()[0] < INT32_MAX / 2, who, "x is ", x.shape(), "; it must have under 2^30 - 1 steps");
  require(0 <= options.blank && options.blank < x.shape()[2], who, "blank is ", options.blank, " but there are ",
          x.shape()[2], " classes");
  require(CtcScores::logits <= options.scores && options.scores <= CtcScores::logged_probabilities, who, "scores is ",
          static_cast<int>(options.scores), ", which names no kind");
  const std::int64_t batch = x.shape()[1];
  require(labels.rank() == 1 || (labels.rank() == 2 && labels.shape()[0] == batch), who, "labels is ", labels.shape(),
          " but x is ", x.shape(), "; it must be a vector, or have a row for each sample");
  require(loss.shape() == Dims{batch}, who, "loss is ", loss.shape(), " but x is ", x.shape(), "; it must be ", batch);
  require_float(who, "loss", loss);
  require_shape_of(who, "label_lengths", label_lengths, "loss", loss);
  require_shape_of(who, "input_lengths", input_lengths, "loss", loss);
  require_integer(who, "labels", labels);
  require_integer(who, "label_lengths", label_lengths);
  require_integer(who, "input_lengths", input_lengths);
  if (dx) require_float_like(who, "dx", *dx, "x", x);
  const Call call(who, options.context,
                  {{"x", x, Argument::input},
                   {"labels", labels, Argument::input},
                   {"label_lengths", label_lengths, Argument::input},
                   {"input_lengths", input_lengths, Argument::input},
                   {"loss", loss, Argument::output},
                   {"dx", dx, Argument::output}});
  call.require_cpu("the CTC loss");
  cpu::ctc_loss(x, labels, label_lengths, input_lengths, loss, or_null(dx), options);
}

}  // namespace tenon
