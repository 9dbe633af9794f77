#pragma once

#include "tenon/ctc.hpp"

namespace tenon::cpu {

/// All is checked but the values of the labels and lengths. `dx` may be null.
void ctc_loss(const ConstView& x, const ConstView& labels, const ConstView& label_lengths,
              const ConstView& input_lengths, const View& loss, const View* dx, const CtcLossOptions& options);

}  // namespace tenon::cpu
