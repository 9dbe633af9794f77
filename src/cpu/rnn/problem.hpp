#pragma once

#include "core/math.hpp"
#include "tenon/detail/rnn.hpp"

namespace tenon::cpu {

/// A checked network, with the sizes that its tensors give.
struct RnnProblem {
  Rnn network;
  std::span<const RnnWeights> weights;
  Type type;  ///< Of the matrices.
  int64_t layers;
  int directions;
  int gates;
  int64_t inputs;  ///< Of the first layer.
  int64_t hidden;
  int64_t outputs;
  int64_t state;  ///< The width of the h that enters a step. Only with a single step can it differ from `outputs`.
  int64_t rows;   ///< Of a sequence, with any padding.
  bool has_peephole;
  bool has_projection;

  bool is_gru() const { return network.cell == Rnn::gru || network.cell == Rnn::gru_linear_before_reset; }

  /// The place of a layer's direction among the weights and the states.
  int64_t index(int64_t layer, int direction) const { return layer * directions + direction; }
  bool reversed(int direction) const { return direction == 1 || network.direction == Rnn::reverse; }

  /// Whether the two directions of this layer add their outputs. Otherwise they lie side by side.
  bool adds(int64_t layer) const {
    return network.direction == Rnn::both_sum && (layer == layers - 1 || !network.separate_stacks);
  }
  /// The columns that a layer writes, and the first of those for one direction.
  int64_t output_width(int64_t layer) const { return adds(layer) ? outputs : directions * outputs; }
  int64_t first_output(int64_t layer, int direction) const { return adds(layer) ? 0 : direction * outputs; }
  /// The columns that one direction of a layer reads, and the first of those.
  int64_t input_width(int64_t layer) const {
    return layer == 0 ? inputs : network.separate_stacks ? outputs : output_width(layer - 1);
  }
  int64_t first_input(int64_t layer, int direction) const {
    return layer > 0 && network.separate_stacks ? direction * outputs : 0;
  }
};

}  // namespace tenon::cpu
