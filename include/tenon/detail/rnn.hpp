#pragma once

#include "tenon/detail/packing.hpp"
#include "tenon/rnn.hpp"

namespace tenon::detail {

/// Which matrices, in every layer, are packed. The view of one has its logical shape and dense strides, but its data
/// holds one packed `b` for each gate, one after another and with no gap. A projection counts as one gate.
///
/// With the matrix as [gates, rows, columns], `rnn` takes `packing_for(type, columns, rows)`: its depth is the last
/// axis. `rnn_backward_data` takes `packing_for(type, rows, columns)`. Where that has no block, the matrix stays plain.
struct RnnPacked {
  bool input = false;
  bool recurrent = false;
  bool projection = false;
};

/// For inference with i8 matrices. `x` is then u8 or i8, and `y` and the states h have its type or are f32. All else is
/// f32. h is quantised after each step, as is whatever else enters a product, so an f32 output holds quantised values.
struct RnnQuantization {
  /// stored data = saturate(round(real * data_scale + data_shift))
  float data_scale = 1;
  float data_shift = 0;
  /// stored weight = real * scale, in all layers. f32: absent for 1, one element, or [gates, hidden].
  std::optional<ConstView> weights_scale = {};
  /// f32: absent for 1, one element, or [outputs].
  std::optional<ConstView> projection_scale = {};
};

/// The public functions, with what only the front doors may ask for. `quantization` counts only for i8 matrices.
TENON_API void rnn(const Rnn& network, ConstView x, std::span<const RnnWeights> weights, View y,
                   const RnnOptions& options, RnnPacked packed, const RnnQuantization& quantization);
TENON_API void rnn_backward_data(const Rnn& network, ConstView dy, std::span<const RnnWeights> weights, View workspace,
                                 View dx, const RnnBackwardDataOptions& options, RnnPacked packed);

// Each check throws what its operator would for these shapes and types. No view needs data.

TENON_API void check_rnn(const Rnn& network, const Layout& x, std::span<const RnnWeights> weights, const Layout& y,
                         const RnnOptions& options, const RnnQuantization& quantization = {});
TENON_API void check_rnn_backward_data(const Rnn& network, const Layout& dy, std::span<const RnnWeights> weights,
                                       const Layout& dx, const RnnBackwardDataOptions& options);
TENON_API void check_rnn_backward_weights(const Rnn& network, const Layout& x, std::span<const RnnWeights> weights,
                                          std::span<const RnnDiffWeights> diff_weights,
                                          const RnnBackwardWeightsOptions& options);

}  // namespace tenon::detail
