#include <algorithm>
#include <array>

#include "trial.hpp"

namespace differential {
namespace {

enum Slot { x, h0, c0, attention, w, r, peephole, projection, b, y, h, c, slots };

constexpr std::pair<const char*, int> roles[slots] = {{"src_layer", DNNL_ARG_SRC_LAYER},
                                                      {"src_iter", DNNL_ARG_SRC_ITER},
                                                      {"src_iter_c", DNNL_ARG_SRC_ITER_C},
                                                      {"attention", DNNL_ARG_AUGRU_ATTENTION},
                                                      {"weights_layer", DNNL_ARG_WEIGHTS_LAYER},
                                                      {"weights_iter", DNNL_ARG_WEIGHTS_ITER},
                                                      {"peephole", DNNL_ARG_WEIGHTS_PEEPHOLE},
                                                      {"projection", DNNL_ARG_WEIGHTS_PROJECTION},
                                                      {"bias", DNNL_ARG_BIAS},
                                                      {"dst_layer", DNNL_ARG_DST_LAYER},
                                                      {"dst_iter", DNNL_ARG_DST_ITER},
                                                      {"dst_iter_c", DNNL_ARG_DST_ITER_C}};
constexpr int gradient = DNNL_ARG_DIFF_SRC - DNNL_ARG_SRC;

constexpr Known deep_augru{Known::refused, "An AUGRU"};
constexpr Known augru_gradients{Known::wrong, "The gradients of an AUGRU"};
constexpr Known wide_projection{Known::wrong, "The gradients of an LSTM whose projection"};
constexpr Known absent_state{Known::wrong, "`diff_weights_iter` without `src_iter`"};
constexpr Known signed_data{Known::wrong, "An LSTM on s8 data"};
constexpr Known quantized_sum{Known::wrong, "The sum of two quantised directions"};

template <class T>
using BySlot = std::array<T, slots>;

bool is_matrix(int slot) { return slot == w || slot == r || slot == projection; }
bool attends(dnnl_alg_kind_t cell) { return cell == dnnl_vanilla_augru || cell == dnnl_lbr_augru; }

struct Network {
  Network(Trial& trial, dnnl_alg_kind_t kind, Type data);

  dnnl_alg_kind_t cell;
  dnnl_rnn_direction_t direction;
  dnnl_alg_kind_t activation = dnnl_alg_kind_undef;
  float slope = 0;
  /// Empty for a tensor that it lacks.
  BySlot<Dims> shapes;
  BySlot<Type> types;
};

Network::Network(Trial& trial, dnnl_alg_kind_t kind, Type data) : cell(kind) {
  trial.say("cell", DNNL(alg_kind2str)(cell));
  const bool is_lstm = cell == dnnl_vanilla_lstm;
  const bool is_simple = attends(cell) && !trial.one_in(10);
  direction = static_cast<dnnl_rnn_direction_t>(trial.say("direction", is_simple ? 0 : trial.integer(0, 3)));
  const int layers = is_simple ? 1 : trial.one_of({1, 1, 2, 3});
  trial.allow(deep_augru, attends(cell) && (layers > 1 || direction != dnnl_unidirectional));
  if (cell == dnnl_vanilla_rnn) {
    // Rounding to 16 bits would move a ReLU's kink.
    activation = trial.algorithm(trial.one_of(
        {dnnl_eltwise_tanh, dnnl_eltwise_logistic, data == dnnl_f32 ? dnnl_eltwise_relu : dnnl_eltwise_tanh}));
    slope = trial.say("alpha", trial.one_of({0.0F, 0.25F}));
  }
  const int ways = direction >= dnnl_bidirectional_concat ? 2 : 1;
  const int gates = is_lstm ? 4 : cell == dnnl_vanilla_rnn ? 1 : 3;
  const int steps = trial.one_of({1, 2, 3, 7});
  const int batch = trial.size(14);
  const int hidden = trial.size(50);
  const bool projects = is_lstm && trial.one_in(3);
  const int outputs = projects ? trial.size(50) : hidden;
  const int inputs = layers > 1 && !trial.errs() ? outputs : trial.size(50);
  const bool has_own_state_width = (steps == 1 && gates != 3 && trial.one_in(3)) || trial.errs();
  const int state = has_own_state_width ? trial.size(50) : outputs;
  const auto sometimes = [&](bool present, Dims shape) {
    shape.insert(shape.begin(), {layers, ways});
    return present != trial.errs() ? shape : Dims();
  };
  const bool starts = !trial.one_in(3);
  const bool ends = !trial.one_in(3);
  shapes[x] = {steps, batch, inputs};
  shapes[y] = {steps, batch, direction == dnnl_bidirectional_concat ? 2 * outputs : outputs};
  shapes[h0] = sometimes(starts, {batch, state});
  shapes[h] = sometimes(ends, {batch, outputs});
  shapes[w] = {layers, ways, inputs, gates, hidden};
  shapes[r] = {layers, ways, state, gates, hidden};
  shapes[b] = sometimes(true, {cell == dnnl_lbr_gru || cell == dnnl_lbr_augru ? 4 : gates, hidden});
  if (attends(cell)) shapes[attention] = {steps, batch, 1};
  if (projects) shapes[projection] = {layers, ways, hidden, outputs};
  if (is_lstm) {
    shapes[c0] = sometimes(starts, {batch, hidden});
    shapes[c] = sometimes(ends, {batch, hidden});
    if ((data == dnnl_f32 || data == dnnl_bf16) && trial.one_in(3)) shapes[peephole] = {layers, ways, 3, hidden};
  }

  types.fill(data);
  types[c0] = types[c] = types[peephole] = dnnl_f32;
  if (data != dnnl_f16) types[b] = dnnl_f32;
  if (!is_integer(data)) return;
  types[w] = types[r] = types[projection] = dnnl_s8;
  types[h0] = types[h] = trial.one_of({data, dnnl_f32});
  types[y] = trial.one_of({data, dnnl_f32});
}

/// oneDNN has few layouts for matrices, and others in each pass, so they are mostly `any`.
BySlot<Desc> draw_tensors(Trial& trial, const Network& network, bool gradients) {
  const int any_in = trial.one_of({1, 2, 25});
  BySlot<Desc> descs = {};
  for (int slot = 0; slot < slots; ++slot) {
    if (network.shapes[slot].empty()) continue;
    const Type type = gradients ? dnnl_f32 : network.types[slot];
    Desc& desc = descs[slot] =
        trial.tensor(roles[slot].first, network.shapes[slot], type, is_matrix(slot) ? std::min(any_in, 2) : any_in);
    if (is_matrix(slot) && trial.opinion().plain) desc = tagged(shape_of(desc), desc.data_type, dnnl_format_tag_any);
  }
  return descs;
}

#define PLAIN(t) &(t)[x], &(t)[h0], &(t)[w], &(t)[r], &(t)[b], &(t)[y], &(t)[h]
#define AUGRU(t) &(t)[x], &(t)[h0], &(t)[attention], &(t)[w], &(t)[r], &(t)[b], &(t)[y], &(t)[h]
#define LSTM(t, ...) &(t)[x], &(t)[h0], &(t)[c0], &(t)[w], &(t)[r], __VA_ARGS__, &(t)[y], &(t)[h], &(t)[c]
#define LSTM_V1(t) LSTM(t, &(t)[b])
#define LSTM_V2(t) LSTM(t, &(t)[peephole], &(t)[b])
#define LSTM_V3(t) LSTM(t, &(t)[peephole], &(t)[projection], &(t)[b])
#define INIT(cell, version, TENSORS)                                                                             \
  (backward ? CALL(cell##_backward_desc_init##version, &desc, kind, way, TENSORS(values), TENSORS(gradients), 0) \
            : CALL(cell##_forward_desc_init##version, &desc, kind, way, TENSORS(values), 0))

dnnl_rnn_desc_t describe(const Network& network, dnnl_prop_kind_t kind, const BySlot<Desc>& values,
                         const BySlot<Desc>& gradients = {}) {
  const bool backward = kind == dnnl_backward;
  const dnnl_rnn_direction_t way = network.direction;
  dnnl_rnn_desc_t desc;
  if (network.cell == dnnl_vanilla_rnn) {
    backward
        ? CALL(vanilla_rnn_backward_desc_init, &desc, kind, network.activation, way, PLAIN(values), PLAIN(gradients), 0,
               network.slope, 0)
        : CALL(vanilla_rnn_forward_desc_init, &desc, kind, network.activation, way, PLAIN(values), 0, network.slope, 0);
  } else if (network.cell == dnnl_vanilla_lstm) {
    values[projection].ndims > 0 ? INIT(lstm, _v3, LSTM_V3)
    : values[peephole].ndims > 0 ? INIT(lstm, _v2, LSTM_V2)
                                 : INIT(lstm, , LSTM_V1);
  } else if (attends(network.cell)) {
    network.cell == dnnl_lbr_augru ? INIT(lbr_augru, , AUGRU) : INIT(augru, , AUGRU);
  } else {
    network.cell == dnnl_lbr_gru ? INIT(lbr_gru, , PLAIN) : INIT(gru, , PLAIN);
  }
  return desc;
}

/// Small weights keep the gates off their plateaus, and pairs of 8-bit products within 16 bits.
Values range_of(int slot, Type type) {
  if (is_integer(type)) return is_matrix(slot) ? Values{-8, 8} : Values{-127, 127};
  return slot == attention ? Values{0, 1, 0.125}
         : is_matrix(slot) ? Values{-0.25, 0.25, 1.0 / 32}
                           : Values{-1, 1, 0.125};
}

BySlot<std::vector<double>> run_forward(Trial& trial, const BySlot<Desc>& descs, const Pd& pd,
                                        bool ignores_attention = false) {
  BySlot<std::vector<double>> data;
  for (int slot = 0; slot < y; ++slot) {
    data[slot] = trial.values(descs[slot], range_of(slot, descs[slot].data_type));
    if (slot == attention && ignores_attention) std::ranges::fill(data[slot], 0);
    trial.input_values(roles[slot].second, descs[slot], data[slot]);
  }
  for (int slot = y; slot < slots; ++slot) trial.output(roles[slot].second, descs[slot]);
  trial.run(pd);
  for (int slot = y; slot < slots; ++slot) {
    if (descs[slot].ndims > 0) data[slot] = trial.result(roles[slot].second);
  }
  return data;
}

void real(Trial& trial) {
  const bool backward = trial.one_in(2);
  const dnnl_alg_kind_t cell = trial.one_of({dnnl_vanilla_rnn, dnnl_vanilla_lstm, dnnl_vanilla_lstm, dnnl_vanilla_gru,
                                             dnnl_lbr_gru, dnnl_vanilla_augru, dnnl_lbr_augru});
  Type type = trial.float_type();
  if (type == dnnl_f16 && (backward || attends(cell))) type = dnnl_bf16;  // oneDNN would not even check the shapes.
  trial.rounds(type == dnnl_f32 ? 1e-4 : 4e-2);
  const Network network(trial, cell, type);
  const BySlot<Desc> descs = draw_tensors(trial, network, false);
  const bool trains = trial.say("trains", backward || trial.one_in(2));
  const dnnl_rnn_desc_t forward_desc =
      describe(network, trains ? dnnl_forward_training : dnnl_forward_inference, descs);
  if (!backward) return void(run_forward(trial, descs, trial.create(&forward_desc)));

  const BySlot<Desc> gradients = draw_tensors(trial, network, true);
  const dnnl_rnn_desc_t backward_desc = describe(network, dnnl_backward, descs, gradients);
  const Pd forward = trial.create(&forward_desc);
  // With an attention of 0, oneDNN gets all gradients right but the attention's, which is then not compared.
  const bool ignores_attention = trial.say("ignores_attention", !trial.one_in(4));
  const Dims& projected = network.shapes[projection];
  trial.allow(augru_gradients, attends(network.cell) && !ignores_attention);
  trial.allow(wide_projection, !projected.empty() && projected[3] > 4 * projected[2]);
  trial.allow(absent_state, network.shapes[h0].empty() && network.direction == dnnl_unidirectional);
  const BySlot<std::vector<double>> data = run_forward(trial, descs, forward, ignores_attention);
  for (int slot = 0; slot < slots; ++slot) {
    const int arg = roles[slot].second;
    trial.input_values(arg, descs[slot], data[slot]);
    const bool compared = slot < y && (slot != attention || !ignores_attention);
    compared ? trial.output(arg + gradient, gradients[slot])
             : trial.input(arg + gradient, gradients[slot], {-0.5, 0.5, 0.125});
  }
  trial.run(trial.create(&backward_desc, nullptr, forward));
}

void quantized(Trial& trial) {
  constexpr float data_scale = 64;
  trial.rounds(1.5 / data_scale);
  const Type type = trial.one_in(20) ? dnnl_s8 : dnnl_u8;
  const Network network(
      trial, type == dnnl_s8 ? dnnl_vanilla_lstm : trial.one_of({dnnl_vanilla_lstm, dnnl_vanilla_gru}), type);
  const BySlot<Desc> descs = draw_tensors(trial, network, false);
  const dnnl_rnn_desc_t desc = describe(network, dnnl_forward_inference, descs);

  dnnl_primitive_attr_t attr = nullptr;
  CALL(primitive_attr_create, &attr);
  const std::shared_ptr<dnnl_primitive_attr> owner(attr, DNNL(primitive_attr_destroy));
  const float shift = type == dnnl_s8 ? 0 : trial.say("shift", trial.one_of({0.0F, 64.0F, 100.0F}));
  CALL(primitive_attr_set_rnn_data_qparams, attr, data_scale, shift);
  trial.allow(signed_data, type == dnnl_s8);
  trial.allow(quantized_sum, network.direction == dnnl_bidirectional_sum && shift != 0);
  for (const Slot slot : {w, projection}) {
    if (descs[slot].ndims == 0) continue;
    const Dims outputs(descs[slot].dims + 3, descs[slot].dims + descs[slot].ndims);
    const int mask = trial.say("mask", trial.one_in(2) ? 0 : (1 << descs[slot].ndims) - (1 << 3));
    std::vector<float> scales(mask == 0 ? 1 : count_of(outputs));
    for (float& scale : scales) scale = trial.one_of({32.0F, 64.0F});
    slot == w ? CALL(primitive_attr_set_rnn_weights_qparams, attr, std::ssize(scales), mask, scales.data())
              : CALL(primitive_attr_set_rnn_weights_projection_qparams, attr, std::ssize(scales), mask, scales.data());
  }
  run_forward(trial, descs, trial.create(&desc, attr));
}

const Family families[] = {{"rnn", 600, real}, {"rnn_int8", 300, quantized}};

}  // namespace
}  // namespace differential
