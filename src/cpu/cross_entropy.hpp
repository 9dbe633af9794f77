#pragma once

#include <optional>

#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon::cpu {

/// The inputs that both directions share. All is checked but the values of the labels.
struct Classification {
  const char* who;
  const ConstView& logits;
  const ConstView& labels;
  int axis;
  std::optional<std::int64_t> ignored_label;
};

void cross_entropy(const Classification& problem, const View& loss, const Context& context);
void cross_entropy_backward(const Classification& problem, const ConstView& dloss, const View& dlogits,
                            const Context& context);

}  // namespace tenon::cpu
