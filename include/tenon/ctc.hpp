#pragma once

#include <cstdint>
#include <optional>

#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon {

/// What the scores of a CTC loss are, and what its gradient is taken by.
enum class CtcScores {
  logits,             ///< A softmax comes first. dx = softmax(x) - posterior
  log_probabilities,  ///< dx = -posterior
  /// `x` holds their logarithms, but `dx` is the gradient of the probabilities themselves: -posterior / exp(x)
  logged_probabilities,
};

struct CtcLossOptions {
  Context context = {};
  /// The class that stands for no label.
  std::int64_t blank = 0;
  CtcScores scores = CtcScores::logits;
};

/// Connectionist temporal classification: loss = -log(the probability of all paths that spell a sample's labels)
///
/// `x` is [steps, batch, classes], and `loss` and both lengths are [batch]. `labels` is [batch, longest], or a vector
/// that holds them end to end. One that is the blank, or names no class, throws `index_out_of_range`. Labels and
/// lengths are i32 or i64, and the others are each f32, bf16 or f16.
///
/// `dx` has the shape of `x`, and receives the gradient of each sample's loss. It is 0 past a sample's input length,
/// and where the loss is infinite.
TENON_API void ctc_loss(ConstView x, ConstView labels, ConstView label_lengths, ConstView input_lengths, View loss,
                        std::optional<View> dx = {}, const CtcLossOptions& options = {});

}  // namespace tenon
