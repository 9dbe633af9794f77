#pragma once

// Recurrent networks, on the CPU. With W x + b written as X, and R h + recurrent_bias as H, a step computes
//
//   plain  h' = activation(X + H)
//   lstm   i, f, o = sigmoid(X + H), g = tanh(X + H), c' = f * c + i * g, h' = o * tanh(c')
//   gru    u, r = sigmoid(X + H), n = tanh(X + R (r * h) + recurrent_bias), h' = u * h + (1 - u) * n
//
// and `gru_linear_before_reset` has n = tanh(X + r * H) instead.
//
// A sequence is [steps, batch, width]. With `lengths` it may be packed instead: [rows, width], step after step, with a
// row for each sample that has not ended. A state is [layers, directions, batch, width]. A gradient has the shape of
// its tensor, and each may have any strides.
//
// The matrices and `x` have one type: f32, bf16 or f16. Every other tensor has that type or is f32. Sums and the cell
// state are f32, and h is rounded to the type of `x` after each step.

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "tenon/context.hpp"
#include "tenon/epilogue.hpp"
#include "tenon/view.hpp"

namespace tenon {

/// The kind of network. Its sizes come from its tensors.
struct Rnn {
  enum Cell { plain, lstm, gru, gru_linear_before_reset };
  /// The last two run both ways, forward first, and put the two outputs side by side or add them.
  enum Direction { forward, reverse, both_concat, both_sum };

  Cell cell;
  Direction direction = forward;
  /// Each direction is a stack of its own, and they meet only in `y`. Otherwise they meet after every layer.
  bool separate_stacks = false;
  /// Of a plain cell: `tanh`, `sigmoid`, or `relu` with any slope.
  Activation activation = {Activation::tanh};
  /// Where i, f, g and o, or u, r and n, lie along the axis of gates. PyTorch's GRU has {1, 0, 2}.
  std::array<int, 4> gate_positions = {0, 1, 2, 3};
};

/// The parameters of one layer in one direction. `outputs` is `hidden` unless there is a projection.
///
/// A network takes a list of them, layer by layer, with the forward direction first. All have the same `hidden` and
/// `outputs`, and all or none have a peephole or a projection.
template <class AnyView>
struct RnnParameters {
  /// W: [gates, hidden, inputs]. Without it the layer's input is `hidden` wide, and is added to every gate.
  std::optional<AnyView> input = {};
  /// R: [gates, hidden, outputs]. Only a gradient may be absent. For a single step of a plain cell or an LSTM, without
  /// `lengths`, its last axis may have any size, and the initial h is then as wide.
  std::optional<AnyView> recurrent = {};
  /// [gates, hidden]
  std::optional<AnyView> bias = {};
  /// [gates, hidden]. For `gru_linear_before_reset` it may be [hidden], which is that of n alone.
  std::optional<AnyView> recurrent_bias = {};
  /// For an LSTM: [3, hidden]. Its rows, times c, c and c', are added to i, f and o before their sigmoids.
  std::optional<AnyView> peephole = {};
  /// For an LSTM: [outputs, hidden]. h' = projection (o * tanh(c'))
  std::optional<AnyView> projection = {};
};
using RnnWeights = RnnParameters<ConstView>;
using RnnDiffWeights = RnnParameters<View>;

/// `dropout` on the output of each layer but the last.
struct RnnDropout {
  double probability = 0;
  /// As in `DropoutOptions`. Layer l of n draws with the offset n * offset + l.
  std::uint64_t seed = 0;
  std::uint64_t offset = 0;
};

struct RnnOptions {
  Context context = {};
  /// i32, [batch]: the steps of each sample. Past them `x` is not read and `y` is 0. If packed, they never grow.
  std::optional<ConstView> lengths = {};
  /// For a GRU: a sequence of width 1. Every layer uses (1 - attention) * u in place of u.
  std::optional<ConstView> attention = {};
  /// h is `outputs` wide, and the c of an LSTM is `hidden` wide. An absent initial state is 0.
  std::optional<ConstView> initial_h = {};
  std::optional<ConstView> initial_c = {};
  /// Each may be its initial state itself.
  std::optional<View> final_h = {};
  std::optional<View> final_c = {};
  /// For training: receives what the backward functions need. A dense f32 vector of at least `rnn_workspace_size`.
  std::optional<View> workspace = {};
  /// It needs a workspace.
  RnnDropout dropout = {};
};

struct RnnBackwardDataOptions {
  Context context = {};
  /// These two are those of the forward call. Past the lengths `dy` is not read, and the gradients are 0.
  std::optional<ConstView> lengths = {};
  std::optional<ConstView> attention = {};
  /// An absent one is 0.
  std::optional<ConstView> diff_final_h = {};
  std::optional<ConstView> diff_final_c = {};
  /// Each may be that of its final state itself.
  std::optional<View> diff_initial_h = {};
  std::optional<View> diff_initial_c = {};
  std::optional<View> diff_attention = {};
  /// That of the forward call.
  RnnDropout dropout = {};
};

struct RnnBackwardWeightsOptions {
  Context context = {};
  /// Those of the forward call.
  std::optional<ConstView> lengths = {};
  /// Adds to the gradients instead of overwriting them.
  bool accumulate = false;
};

/// The shape of `y`: that of `x`, with a width of `outputs`, or twice that for `both_concat`. The weights need no data.
TENON_API Dims rnn_shape(const Rnn& network, const Dims& x, std::span<const RnnWeights> weights);

/// The number of f32 elements in a workspace. The weights need no data.
TENON_API std::int64_t rnn_workspace_size(const Rnn& network, const Dims& x, std::span<const RnnWeights> weights);

/// y = the last layer's h at every step
TENON_API void rnn(const Rnn& network, ConstView x, std::span<const RnnWeights> weights, View y,
                   const RnnOptions& options = {});

/// The gradients of `x`, the initial states and the attention. It adds to `workspace` what `rnn_backward_weights`
/// needs, and spoils nothing there, so it may run again.
TENON_API void rnn_backward_data(const Rnn& network, ConstView dy, std::span<const RnnWeights> weights, View workspace,
                                 View dx, const RnnBackwardDataOptions& options = {});

/// The gradients that are present in `diff_weights`, after `rnn_backward_data`. `weights` gives only shapes and types,
/// and needs no data.
TENON_API void rnn_backward_weights(const Rnn& network, ConstView x, std::span<const RnnWeights> weights,
                                    ConstView workspace, std::span<const RnnDiffWeights> diff_weights,
                                    const RnnBackwardWeightsOptions& options = {});

}  // namespace tenon
