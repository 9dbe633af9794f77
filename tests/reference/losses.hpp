#pragma once

#include "support/array.hpp"
#include "tenon/ctc.hpp"
#include "tenon/margin_loss.hpp"

namespace tenon::reference {

struct Loss {
  test::Array loss;
  test::Array dx;
};

Loss soft_margin_loss(const test::Array& x, const test::Array& target, const test::Array& dloss, double scale);

/// The results are NaN where a label names no class.
Loss multi_margin_loss(const test::Array& x, const test::Array& labels, const test::Array& weights,
                       const test::Array& dloss, const MultiMarginLossOptions& options);

/// `labels` has a row for each sample.
Loss ctc_loss(const test::Array& x, const test::Array& labels, const test::Array& label_lengths,
              const test::Array& input_lengths, const CtcLossOptions& options);

}  // namespace tenon::reference
