#pragma once

#include "cpu/rnn/problem.hpp"

namespace tenon::cpu {

void rnn(const RnnProblem& problem, const ConstView& x, const View& y, const RnnOptions& options,
         detail::RnnPacked packed, const detail::RnnQuantization& quantization);

void rnn_backward_data(const RnnProblem& problem, const ConstView& dy, const View& workspace, const View& dx,
                       const RnnBackwardDataOptions& options, detail::RnnPacked packed);

void rnn_backward_weights(const RnnProblem& problem, const ConstView& x, const ConstView& workspace,
                          std::span<const RnnDiffWeights> diff_weights, const RnnBackwardWeightsOptions& options);

}  // namespace tenon::cpu
