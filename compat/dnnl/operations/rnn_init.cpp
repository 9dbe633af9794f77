// The functions that fill in a recurrent network's descriptor. They name tensors by the letters of the formulas: x and
// y are the sequences, h and c the states, a the attention, w, r and b the weights of layer and iter and the bias.

#include "dnnl/operations/rnn_tensors.hpp"

namespace tenon::onednn {
namespace {

using In = const Desc*;
/// In the order of `rnn_tensor::all`.
using Tensors = std::array<In, std::size(rnn_tensor::all)>;

Tensors of_lstm(In x, In h0, In c0, In w, In r, In peephole, In projection, In b, In y, In h, In c) {
  return {x, h0, c0, nullptr, w, r, peephole, projection, b, y, h, c};
}

Tensors of_others(In x, In h0, In a, In w, In r, In b, In y, In h) {
  return {x, h0, nullptr, a, w, r, nullptr, nullptr, b, y, h, nullptr};
}

struct Settings {
  dnnl_alg_kind_t cell;
  dnnl_prop_kind_t kind;
  dnnl_rnn_direction_t direction;
  unsigned flags;
  dnnl_alg_kind_t activation = dnnl_alg_kind_undef;
  float alpha = 0;
  float beta = 0;
};

dnnl_status_t initialise(RnnDesc* result, const Settings& settings, const Tensors& values,
                         const std::optional<Tensors>& gradients = {}, const char* function = __builtin_FUNCTION()) {
  const auto body = [&] {
    require(!gradients || settings.kind == dnnl_backward, "prop_kind", "it is ",
            Named{dnnl_prop_kind2str, settings.kind}, ", not backward");
    RnnDesc desc{.primitive_kind = dnnl_rnn,
                 .prop_kind = gradients ? settings.kind : checked_forward(settings.kind),
                 .cell_kind = settings.cell,
                 .direction = settings.direction,
                 .flags = settings.flags,
                 .activation_kind = settings.activation,
                 .alpha = settings.alpha,
                 .beta = settings.beta};
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i] != nullptr) desc.*rnn_tensor::all[i]->value = *values[i];
      if (gradients && (*gradients)[i] != nullptr) desc.*rnn_tensor::all[i]->gradient = *(*gradients)[i];
    }
    check(desc);
    required(result, "desc") = desc;
  };
  return guarded(body, function);
}

}  // namespace

extern "C" {

dnnl_status_t dnnl_vanilla_rnn_forward_desc_init(RnnDesc* desc, dnnl_prop_kind_t kind, dnnl_alg_kind_t activation,
                                                 dnnl_rnn_direction_t direction, In x, In h0, In w, In r, In b, In y,
                                                 In h, unsigned flags, float alpha, float beta) {
  return initialise(desc, {dnnl_vanilla_rnn, kind, direction, flags, activation, alpha, beta},
                    of_others(x, h0, nullptr, w, r, b, y, h));
}

dnnl_status_t dnnl_vanilla_rnn_backward_desc_init(RnnDesc* desc, dnnl_prop_kind_t kind, dnnl_alg_kind_t activation,
                                                  dnnl_rnn_direction_t direction, In x, In h0, In w, In r, In b, In y,
                                                  In h, In dx, In dh0, In dw, In dr, In db, In dy, In dh,
                                                  unsigned flags, float alpha, float beta) {
  return initialise(desc, {dnnl_vanilla_rnn, kind, direction, flags, activation, alpha, beta},
                    of_others(x, h0, nullptr, w, r, b, y, h), of_others(dx, dh0, nullptr, dw, dr, db, dy, dh));
}

dnnl_status_t dnnl_lstm_forward_desc_init(RnnDesc* desc, dnnl_prop_kind_t kind, dnnl_rnn_direction_t direction, In x,
                                          In h0, In c0, In w, In r, In b, In y, In h, In c, unsigned flags) {
  return initialise(desc, {dnnl_vanilla_lstm, kind, direction, flags},
                    of_lstm(x, h0, c0, w, r, nullptr, nullptr, b, y, h, c));
}

dnnl_status_t dnnl_lstm_backward_desc_init(RnnDesc* desc, dnnl_prop_kind_t kind, dnnl_rnn_direction_t direction, In x,
                                           In h0, In c0, In w, In r, In b, In y, In h, In c, In dx, In dh0, In dc0,
                                           In dw, In dr, In db, In dy, In dh, In dc, unsigned flags) {
  return initialise(desc, {dnnl_vanilla_lstm, kind, direction, flags},
                    of_lstm(x, h0, c0, w, r, nullptr, nullptr, b, y, h, c),
                    of_lstm(dx, dh0, dc0, dw, dr, nullptr, nullptr, db, dy, dh, dc));
}

dnnl_status_t dnnl_lstm_forward_desc_init_v2(RnnDesc* desc, dnnl_prop_kind_t kind, dnnl_rnn_direction_t direction, In x,
                                             In h0, In c0, In w, In r, In peephole, In b, In y, In h, In c,
                                             unsigned flags) {
  return initialise(desc, {dnnl_vanilla_lstm, kind, direction, flags},
                    of_lstm(x, h0, c0, w, r, peephole, nullptr, b, y, h, c));
}

dnnl_status_t dnnl_lstm_backward_desc_init_v2(RnnDesc* desc, dnnl_prop_kind_t kind, dnnl_rnn_direction_t direction,
                                              In x, In h0, In c0, In w, In r, In peephole, In b, In y, In h, In c,
                                              In dx, In dh0, In dc0, In dw, In dr, In diff_peephole, In db, In dy,
                                              In dh, In dc, unsigned flags) {
  return initialise(desc, {dnnl_vanilla_lstm, kind, direction, flags},
                    of_lstm(x, h0, c0, w, r, peephole, nullptr, b, y, h, c),
                    of_lstm(dx, dh0, dc0, dw, dr, diff_peephole, nullptr, db, dy, dh, dc));
}

dnnl_status_t dnnl_lstm_forward_desc_init_v3(RnnDesc* desc, dnnl_prop_kind_t kind, dnnl_rnn_direction_t direction, In x,
                                             In h0, In c0, In w, In r, In peephole, In projection, In b, In y, In h,
                                             In c, unsigned flags) {
  return initialise(desc, {dnnl_vanilla_lstm, kind, direction, flags},
                    of_lstm(x, h0, c0, w, r, peephole, projection, b, y, h, c));
}

dnnl_status_t dnnl_lstm_backward_desc_init_v3(RnnDesc* desc, dnnl_prop_kind_t kind, dnnl_rnn_direction_t direction,
                                              In x, In h0, In c0, In w, In r, In peephole, In projection, In b, In y,
                                              In h, In c, In dx, In dh0, In dc0, In dw, In dr, In diff_peephole,
                                              In diff_projection, In db, In dy, In dh, In dc, unsigned flags) {
  return initialise(desc, {dnnl_vanilla_lstm, kind, direction, flags},
                    of_lstm(x, h0, c0, w, r, peephole, projection, b, y, h, c),
                    of_lstm(dx, dh0, dc0, dw, dr, diff_peephole, diff_projection, db, dy, dh, dc));
}

dnnl_status_t dnnl_gru_forward_desc_init(RnnDesc* desc, dnnl_prop_kind_t kind, dnnl_rnn_direction_t direction, In x,
                                         In h0, In w, In r, In b, In y, In h, unsigned flags) {
  return initialise(desc, {dnnl_vanilla_gru, kind, direction, flags}, of_others(x, h0, nullptr, w, r, b, y, h));
}

dnnl_status_t dnnl_gru_backward_desc_init(RnnDesc* desc, dnnl_prop_kind_t kind, dnnl_rnn_direction_t direction, In x,
                                          In h0, In w, In r, In b, In y, In h, In dx, In dh0, In dw, In dr, In db,
                                          In dy, In dh, unsigned flags) {
  return initialise(desc, {dnnl_vanilla_gru, kind, direction, flags}, of_others(x, h0, nullptr, w, r, b, y, h),
                    of_others(dx, dh0, nullptr, dw, dr, db, dy, dh));
}

dnnl_status_t dnnl_lbr_gru_forward_desc_init(RnnDesc* desc, dnnl_prop_kind_t kind, dnnl_rnn_direction_t direction, In x,
                                             In h0, In w, In r, In b, In y, In h, unsigned flags) {
  return initialise(desc, {dnnl_lbr_gru, kind, direction, flags}, of_others(x, h0, nullptr, w, r, b, y, h));
}

dnnl_status_t dnnl_lbr_gru_backward_desc_init(RnnDesc* desc, dnnl_prop_kind_t kind, dnnl_rnn_direction_t direction,
                                              In x, In h0, In w, In r, In b, In y, In h, In dx, In dh0, In dw, In dr,
                                              In db, In dy, In dh, unsigned flags) {
  return initialise(desc, {dnnl_lbr_gru, kind, direction, flags}, of_others(x, h0, nullptr, w, r, b, y, h),
                    of_others(dx, dh0, nullptr, dw, dr, db, dy, dh));
}

dnnl_status_t dnnl_augru_forward_desc_init(RnnDesc* desc, dnnl_prop_kind_t kind, dnnl_rnn_direction_t direction, In x,
                                           In h0, In a, In w, In r, In b, In y, In h, unsigned flags) {
  return initialise(desc, {dnnl_vanilla_augru, kind, direction, flags}, of_others(x, h0, a, w, r, b, y, h));
}

dnnl_status_t dnnl_augru_backward_desc_init(RnnDesc* desc, dnnl_prop_kind_t kind, dnnl_rnn_direction_t direction, In x,
                                            In h0, In a, In w, In r, In b, In y, In h, In dx, In dh0, In da, In dw,
                                            In dr, In db, In dy, In dh, unsigned flags) {
  return initialise(desc, {dnnl_vanilla_augru, kind, direction, flags}, of_others(x, h0, a, w, r, b, y, h),
                    of_others(dx, dh0, da, dw, dr, db, dy, dh));
}

dnnl_status_t dnnl_lbr_augru_forward_desc_init(RnnDesc* desc, dnnl_prop_kind_t kind, dnnl_rnn_direction_t direction,
                                               In x, In h0, In a, In w, In r, In b, In y, In h, unsigned flags) {
  return initialise(desc, {dnnl_lbr_augru, kind, direction, flags}, of_others(x, h0, a, w, r, b, y, h));
}

dnnl_status_t dnnl_lbr_augru_backward_desc_init(RnnDesc* desc, dnnl_prop_kind_t kind, dnnl_rnn_direction_t direction,
                                                In x, In h0, In a, In w, In r, In b, In y, In h, In dx, In dh0, In da,
                                                In dw, In dr, In db, In dy, In dh, unsigned flags) {
  return initialise(desc, {dnnl_lbr_augru, kind, direction, flags}, of_others(x, h0, a, w, r, b, y, h),
                    of_others(dx, dh0, da, dw, dr, db, dy, dh));
}

}  // extern "C"
}  // namespace tenon::onednn
