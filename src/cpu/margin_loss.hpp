#pragma once

#include "tenon/margin_loss.hpp"

namespace tenon::cpu {

void soft_margin_loss(const ConstView& x, const ConstView& target, const View& loss,
                      const SoftMarginLossOptions& options);
void soft_margin_loss_backward(const ConstView& x, const ConstView& target, const ConstView& dloss, const View& dx,
                               const SoftMarginLossOptions& options);

/// Writes `loss`, or with a `dx` reads it as its gradient. All is checked but the values of the labels.
void multi_margin_loss(const char* who, const ConstView& x, const ConstView& labels, const ConstView& loss,
                       const View* dx, const MultiMarginLossOptions& options);

}  // namespace tenon::cpu
