#include <tuple>

#include "fuzz/dnnl/trial.hpp"

namespace tenon::fuzz {
namespace {

/// The letters are those of the formulas: x and y are the sequences, h and c the states, and a the attention.
struct Tensors {
  const Desc *x, *h0, *c0, *a, *w, *r, *peephole, *projection, *b, *y, *h, *c;

  auto of_lstm() const { return std::tuple(x, h0, c0, w, r, peephole, projection, b, y, h, c); }
  auto of_augru() const { return std::tuple(x, h0, a, w, r, b, y, h); }
  auto of_others() const { return std::tuple(x, h0, w, r, b, y, h); }
};

struct Network {
  explicit Network(Draw& draw)
      : cell(draw.one_of({dnnl_vanilla_rnn, dnnl_vanilla_lstm, dnnl_vanilla_lstm, dnnl_vanilla_gru, dnnl_lbr_gru,
                          dnnl_vanilla_augru, dnnl_lbr_augru})),
        direction(static_cast<dnnl_rnn_direction_t>(draw.spoilt(draw.integer(0, 3)))),
        optional(draw.byte()),
        steps(draw.size(5)),
        batch(draw.size(17)),
        layers(draw.one_in(2) ? 1 : draw.size(3)),
        hidden(draw.size(layers == 1 ? 65 : 17)),
        outputs(projects() ? draw.size(33) : hidden),
        inputs(layers == 1 ? draw.size(33) : outputs) {}

  bool has(int bit) const { return (optional >> bit & 1) != 0; }
  bool projects() const { return cell == dnnl_vanilla_lstm && has(0); }

  Tensors tensors(Draw& draw, DataType data) const {
    const bool quantized = data >= dnnl_s8;
    const int64_t directions = direction >= dnnl_bidirectional_concat ? 2 : 1;
    const int64_t gates = cell == dnnl_vanilla_rnn ? 1 : cell == dnnl_vanilla_lstm ? 4 : 3;
    const int64_t biases = gates + (cell == dnnl_lbr_gru || cell == dnnl_lbr_augru ? 1 : 0);
    const auto joined = static_cast<int64_t>(__int128{outputs} * (direction == dnnl_bidirectional_concat ? 2 : 1));
    const DataType weights = quantized ? dnnl_s8 : data;
    const DataType real = quantized || draw.one_in(2) ? dnnl_f32 : data;
    const DataType state = draw.one_in(4) ? dnnl_f32 : data;
    const auto per_cell = [&](bool given, Shape shape, DataType type) -> const Desc* {
      shape.insert(shape.begin(), {layers, directions});
      return given ? draw.tensor(shape, draw.rarely() ? draw.any_type() : type) : nullptr;
    };
    return {draw.tensor({steps, batch, inputs}, data),
            per_cell(has(1), {batch, outputs}, state),
            per_cell(has(1), {batch, hidden}, real),
            draw.tensor({steps, batch, 1}, real),
            per_cell(true, {inputs, gates, hidden}, weights),
            per_cell(true, {draw.one_in(32) ? draw.size(9) : outputs, gates, hidden}, weights),
            per_cell(has(2), {3, hidden}, real),
            per_cell(projects(), {hidden, outputs}, weights),
            per_cell(has(3), {biases, hidden}, real),
            draw.tensor({steps, batch, joined}, draw.one_in(4) ? dnnl_f32 : data),
            per_cell(has(4), {batch, outputs}, state),
            per_cell(has(4), {batch, hidden}, real)};
  }

  dnnl_alg_kind_t cell;
  dnnl_rnn_direction_t direction;
  int optional;  ///< A bit for each kind of tensor that may be left out.
  int64_t steps, batch, layers, hidden, outputs, inputs;
};

}  // namespace

void try_rnn(Trial& trial) {
  const Network network(trial);
  const DataType type = trial.one_in(4) ? trial.one_of({dnnl_u8, dnnl_s8}) : trial.float_type();
  const Tensors values = network.tensors(trial, type);
  const auto flags = static_cast<unsigned>(trial.spoilt(0));

  const auto run = [&](auto forward, auto backward, auto tensors_of, auto head, auto tail) {
    const auto pass = [&](auto init, dnnl_prop_kind_t kind, auto... tensors) {
      std::apply(
          [&](auto... arguments) { trial.run(init, kind, arguments...); },
          std::tuple_cat(head, std::tuple(network.direction), (tensors.*tensors_of)()..., std::tuple(flags), tail));
    };
    const bool quantized = type >= dnnl_s8;
    pass(forward, quantized && !trial.rarely() ? dnnl_forward_inference : trial.forward(), values);
    if (quantized || trial.one_in(2)) return;
    pass(backward, dnnl_backward, values, network.tensors(trial, trial.one_of({type, dnnl_f32})));
  };
  const std::tuple<> none;
  switch (network.cell) {
    case dnnl_vanilla_rnn:
      return run(dnnl_vanilla_rnn_forward_desc_init, dnnl_vanilla_rnn_backward_desc_init, &Tensors::of_others,
                 std::tuple(trial.algorithm({dnnl_eltwise_relu, dnnl_eltwise_tanh, dnnl_eltwise_logistic})),
                 std::tuple(trial.real(0), 0.0F));
    case dnnl_vanilla_lstm:
      return run(dnnl_lstm_forward_desc_init_v3, dnnl_lstm_backward_desc_init_v3, &Tensors::of_lstm, none, none);
    case dnnl_vanilla_gru:
      return run(dnnl_gru_forward_desc_init, dnnl_gru_backward_desc_init, &Tensors::of_others, none, none);
    case dnnl_lbr_gru:
      return run(dnnl_lbr_gru_forward_desc_init, dnnl_lbr_gru_backward_desc_init, &Tensors::of_others, none, none);
    case dnnl_vanilla_augru:
      return run(dnnl_augru_forward_desc_init, dnnl_augru_backward_desc_init, &Tensors::of_augru, none, none);
    default:
      return run(dnnl_lbr_augru_forward_desc_init, dnnl_lbr_augru_backward_desc_init, &Tensors::of_augru, none, none);
  }
}

}  // namespace tenon::fuzz
