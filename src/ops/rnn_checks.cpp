#include "ops/rnn_checks.hpp"

#include <algorithm>
#include <cmath>

#include "core/call.hpp"
#include "cpu/rnn/workspace.hpp"
#include "tenon/detail/fail.hpp"

namespace tenon {
namespace {

using detail::require;
using detail::require_support;

// Sizes past these are refused before anything is multiplied by them.
constexpr int64_t most_width = int64_t{1} << 28;
// Longer sums of bytes could overflow i32.
constexpr int64_t most_byte_width = int64_t{1} << 16;
constexpr double most_elements = 0x1p56;

/// Names a parameter, as in "weights.bias of layer 1, direction 0".
struct Named {
  const char* name;
  int64_t index;
  int directions;

  friend std::ostream& operator<<(std::ostream& out, const Named& named) {
    out << named.name << " of layer " << named.index / named.directions;
    return named.directions == 1 ? out : out << ", direction " << named.index % named.directions;
  }
};

}  // namespace

CheckedRnn::CheckedRnn(const char* who, const Rnn& kind, const Dims& x, std::span<const RnnWeights> parameters)
    : RnnProblem{kind, parameters}, who_(who), x_(x) {
  directions = network.direction == Rnn::both_concat || network.direction == Rnn::both_sum ? 2 : 1;
  gates = network.cell == Rnn::plain ? 1 : network.cell == Rnn::lstm ? 4 : 3;
  layers = std::ssize(weights) / directions;
  check_network();
  require(x.size() == 2 || x.size() == 3, who, "the input is ", x,
          "; it must be [steps, batch, width], or [rows, width] if it is packed");
  require(layers > 0 && layers * directions == std::ssize(weights), who, "the number of weights is ", weights.size(),
          "; it must be a positive multiple of the directions, ", directions);
  const std::optional<ConstView>& first = weights[0].recurrent;
  require(first && first->rank() == 3, who, "weights.recurrent must be given, as [gates, hidden, outputs]");

  type = first->type();
  require_support(type == Type::f32 || type == Type::bf16 || type == Type::f16 || type == Type::i8, who,
                  "weights.recurrent is ", type, "; it must be f32, bf16 or f16");
  inputs = x[x.size() - 1];
  hidden = first->shape()[1];
  has_peephole = weights[0].peephole.has_value();
  has_projection = weights[0].projection.has_value();
  const bool projects = has_projection && weights[0].projection->rank() == 2;
  outputs = projects ? weights[0].projection->shape()[0] : hidden;
  state = !is_gru() && x.size() == 3 && x[0] == 1 ? first->shape()[2] : outputs;
  rows = Layout(Type::u8, sequence_shape(1)).count();
  require(network.cell == Rnn::lstm || !(has_peephole || has_projection), who,
          "only an LSTM has a peephole or a projection");
  require(hidden > 0 && outputs > 0 && state > 0, who, "weights.recurrent is ", first->shape(),
          "; it and any projection must not be empty");
  require(0 <= inputs && std::max({inputs, hidden, outputs, state}) <= most_width, who, "the input is ", x,
          " and weights.recurrent is ", first->shape(), "; widths are from 0 to ", most_width);
  require(static_cast<double>(rows) * (cpu::Workspace(*this).row_size() + static_cast<double>(inputs)) < most_elements,
          who, "the input is ", x, ", which is too long for a network of this size");
  for (int64_t place = 0; place < std::ssize(weights); ++place) check_parameters(place);
}

void CheckedRnn::check_network() const {
  require(Rnn::plain <= network.cell && network.cell <= Rnn::gru_linear_before_reset, who_, "cell is ",
          static_cast<int>(network.cell), ", which names no cell");
  require(Rnn::forward <= network.direction && network.direction <= Rnn::both_sum, who_, "direction is ",
          static_cast<int>(network.direction), ", which names no direction");
  if (network.cell == Rnn::plain) {
    const Activation::Kind kind = network.activation.kind;
    return require_support(kind == Activation::tanh || kind == Activation::sigmoid || kind == Activation::relu, who_,
                           "the activation of a plain cell must be tanh, sigmoid or relu");
  }
  constexpr int in_order[] = {0, 1, 2, 3};
  require(std::is_permutation(in_order, in_order + gates, network.gate_positions.begin()), who_, "the first ", gates,
          " of gate_positions must hold each of 0 to ", gates - 1);
}

void CheckedRnn::check_parameters(int64_t place) const {
  const RnnWeights& given = weights[place];
  const int64_t width = input_width(place / directions);
  require(given.recurrent.has_value(), who_, Named{"weights.recurrent", place, directions}, " is absent");
  require(given.input || width == hidden, who_, Named{"weights.input", place, directions},
          " is absent, so that layer's input must be ", hidden, " wide, but it is ", width);
  require(given.peephole.has_value() == has_peephole && given.projection.has_value() == has_projection, who_,
          "all layers or none must have a peephole, and likewise a projection");

  const bool of_n_alone =
      network.cell == Rnn::gru_linear_before_reset && given.recurrent_bias && given.recurrent_bias->rank() == 1;
  const Dims shapes[] = {{gates, hidden, width},
                         {gates, hidden, state},
                         {gates, hidden},
                         of_n_alone ? Dims{hidden} : Dims{gates, hidden},
                         {3, hidden},
                         {outputs, hidden}};
  for (std::size_t i = 0; i < std::size(shapes); ++i) {
    const auto& kind = rnn_parameter_kinds<ConstView>[i];
    const std::optional<ConstView>& tensor = given.*kind.member;
    if (!tensor) continue;
    const Named name = {kind.name, place, directions};
    require(tensor->shape() == shapes[i], who_, name, " is ", tensor->shape(), "; it must be ", shapes[i]);
    const Type actual = tensor->type();
    require_support(kind.is_matrix ? actual == type : actual == Type::f32 || actual == narrow(), who_, name, " is ",
                    actual, " but the first weights.recurrent is ", type, "; it must be ",
                    kind.is_matrix ? type : narrow(), kind.is_matrix || narrow() == Type::f32 ? "" : " or f32");
  }
}

Dims CheckedRnn::sequence_shape(int64_t width) const {
  Dims shape = x_;
  shape[shape.size() - 1] = width;
  return shape;
}

int64_t CheckedRnn::workspace_size() const { return rows * static_cast<int64_t>(cpu::Workspace(*this).row_size()); }

int64_t CheckedRnn::matrix_elements() const {
  int64_t count = 0;
  for (const RnnWeights& given : weights) {
    for (const auto& kind : rnn_parameter_kinds<ConstView>) {
      if (kind.is_matrix && given.*kind.member) count += (given.*kind.member)->count();
    }
  }
  return count;
}

void CheckedRnn::check_tensor(const char* name, const Layout* tensor, const Dims& shape, Type other) const {
  if (tensor == nullptr) return;
  require(tensor->shape() == shape, who_, name, " is ", tensor->shape(), "; with these weights, and ", x_,
          " as the shape of x and dx, it must be ", shape);
  require_support(tensor->type() == Type::f32 || tensor->type() == other, who_, name, " is ", tensor->type(),
                  "; it must be ", other, other == Type::f32 ? "" : " or f32");
}

void CheckedRnn::check_states(const char* h_name, const Layout* h, const char* c_name, const Layout* c, int64_t batch,
                              int64_t width, Type data) const {
  require(c == nullptr || network.cell == Rnn::lstm, who_, c_name, " is given, but only an LSTM has a cell state");
  check_tensor(h_name, h, {layers, directions, batch, width}, data);
  check_tensor(c_name, c, {layers, directions, batch, hidden}, narrow());
}

void CheckedRnn::check_attention(const char* name, const Layout* attention) const {
  require(attention == nullptr || is_gru(), who_, name, " is given, but only a GRU has attention");
  check_tensor(name, attention, sequence_shape(1), narrow());
}

int64_t CheckedRnn::check_lengths(const std::optional<ConstView>& lengths) const {
  require(lengths || x_.size() == 3, who_, "the input is ", x_, ", which is packed, so it needs lengths");
  if (lengths) {
    require(state == outputs, who_, "with lengths, weights.recurrent must read a state of width ", outputs, ", not ",
            state);
    require(lengths->rank() == 1 && (x_.size() == 2 || lengths->count() == x_[1]), who_, "lengths is ",
            lengths->shape(), " but the input is ", x_, "; it must have one element for each sample");
    require_support(lengths->type() == Type::i32, who_, "lengths is ", lengths->type(), "; it must be i32");
  }
  const int64_t batch = lengths ? lengths->count() : x_[1];
  require(static_cast<double>(batch) * cpu::Workspace(*this).row_size() < most_elements, who_, "the batch is ", batch,
          ", which is too large for a network of this size");
  return batch;
}

void CheckedRnn::check_length_values(const std::optional<ConstView>& lengths) const {
  if (!lengths) return;
  const bool packed = x_.size() == 2;
  int64_t total = 0;
  int64_t most = x_[0];
  for (int64_t i = 0; i < lengths->count(); ++i) {
    const int64_t length = lengths->data<std::int32_t>()[i * lengths->strides()[0]];
    require(0 <= length && length <= most, who_, "lengths[", i, "] is ", length, "; it must be from 0 to ", most,
            packed && i > 0 ? ", since packed lengths never grow" : "");
    if (packed) most = length;
    total += length;
  }
  require(!packed || total == rows, who_, "lengths add up to ", total, " but the packed input has ", rows, " rows");
}

void CheckedRnn::check_workspace(const Layout& workspace) const {
  require(workspace.type() == Type::f32 && workspace.rank() == 1 &&
              (workspace.count() <= 1 || workspace.strides()[0] == 1) && workspace.count() >= workspace_size(),
          who_, "workspace is ", workspace.type(), ' ', workspace.shape(), " with strides ",
          detail::Listed{workspace.strides()}, "; it must be a dense f32 vector of at least ", workspace_size());
}

void CheckedRnn::check_dropout(const RnnDropout& dropout) const {
  require(0 <= dropout.probability && dropout.probability <= 1, who_, "the probability of dropout is ",
          dropout.probability, "; it must be from 0 to 1");
}

void CheckedRnn::require_floats() const {
  require_support(type != Type::i8, who_, "the weights are i8; training needs f32, bf16 or f16");
}

void CheckedRnn::check_quantization(const detail::RnnQuantization& quantization) const {
  require_support(std::max({inputs, hidden, state, input_width(layers - 1)}) <= most_byte_width, who_,
                  "with i8 weights no width may exceed ", most_byte_width);
  require(
      std::isfinite(quantization.data_scale) && quantization.data_scale != 0 && std::isfinite(quantization.data_shift),
      who_, "the data's scale and shift are ", quantization.data_scale, " and ", quantization.data_shift,
      "; they must be finite, and the scale must not be 0");
  const auto check_scale = [&](const char* name, const std::optional<ConstView>& scale, const Dims& shape) {
    if (scale) check_tensor(name, &*scale, scale->count() == 1 ? scale->shape() : shape, Type::f32);
  };
  check_scale("weights_scale", quantization.weights_scale, {gates, hidden});
  check_scale("projection_scale", quantization.projection_scale, {outputs});
}

void CheckedRnn::check_forward(const Layout& x, const Layout& y, const RnnOptions& options,
                               const detail::RnnQuantization& quantization) const {
  const Type data = x.type();
  require_support(type == Type::i8 ? data == Type::u8 || data == Type::i8 : data == type, who_, "x is ", data,
                  " but the weights are ", type, "; their types must match");
  if (type == Type::i8) check_quantization(quantization);
  const int64_t batch = check_lengths(options.lengths);
  check_tensor("y", &y, output_shape(), data);
  check_attention("attention", or_null(options.attention));
  check_states("initial_h", or_null(options.initial_h), "initial_c", or_null(options.initial_c), batch, state, data);
  check_states("final_h", or_null(options.final_h), "final_c", or_null(options.final_c), batch, outputs, data);
  check_dropout(options.dropout);
  require(options.workspace || options.dropout.probability == 0, who_,
          "dropout is for training, and needs a workspace");
  if (!options.workspace) return;
  require_floats();
  check_workspace(*options.workspace);
}

void CheckedRnn::check_backward_data(const Layout& dy, const Layout& dx, const RnnBackwardDataOptions& options) const {
  require_floats();
  const int64_t batch = check_lengths(options.lengths);
  check_dropout(options.dropout);
  check_tensor("dx", &dx, x_, type);
  check_tensor("dy", &dy, output_shape(), type);
  require(options.attention || !options.diff_attention, who_, "diff_attention is given, but attention is not");
  check_attention("attention", or_null(options.attention));
  check_attention("diff_attention", or_null(options.diff_attention));
  check_states("diff_final_h", or_null(options.diff_final_h), "diff_final_c", or_null(options.diff_final_c), batch,
               outputs, type);
  check_states("diff_initial_h", or_null(options.diff_initial_h), "diff_initial_c", or_null(options.diff_initial_c),
               batch, state, type);
}

void CheckedRnn::check_backward_weights(const Layout& x, std::span<const RnnDiffWeights> diff_weights,
                                        const RnnBackwardWeightsOptions& options) const {
  require_floats();
  require_support(x.type() == type, who_, "x is ", x.type(), " but the weights are ", type, "; their types must match");
  check_lengths(options.lengths);
  require(diff_weights.size() == weights.size(), who_, "there are ", diff_weights.size(), " diff_weights but ",
          weights.size(), " weights");
  for (int64_t place = 0; place < std::ssize(weights); ++place) {
    for (std::size_t i = 0; i < std::size(rnn_parameter_kinds<View>); ++i) {
      const auto& kind = rnn_parameter_kinds<View>[i];
      const std::optional<View>& gradient = diff_weights[place].*kind.member;
      const std::optional<ConstView>& parameter = weights[place].*rnn_parameter_kinds<ConstView>[i].member;
      if (!gradient) continue;
      require(parameter.has_value(), who_, Named{kind.diff_name, place, directions}, " is given, but ", kind.name,
              " is not");
      check_tensor(kind.diff_name, &*gradient, parameter->shape(), type);
    }
  }
}

}  // namespace tenon
