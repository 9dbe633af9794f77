// The functions that fill in a recurrent network's descriptor. They differ only in their lists of tensors.

#include "dnnl/operations/rnn_tensors.hpp"

namespace tenon::onednn {
namespace {

struct Settings {
  dnnl_alg_kind_t cell;
  dnnl_prop_kind_t kind;
  dnnl_rnn_direction_t direction;
  unsigned flags;
  dnnl_alg_kind_t activation = dnnl_alg_kind_undef;
  float alpha = 0;
  float beta = 0;
};

struct Given {
  const RnnTensor& tensor;
  const Desc* value;
  const Desc* gradient = nullptr;
};

dnnl_status_t initialise(RnnDesc* result, bool backward, const Settings& settings, std::initializer_list<Given> tensors,
                         const char* function = __builtin_FUNCTION()) {
  const auto body = [&] {
    require(!backward || settings.kind == dnnl_backward, "prop_kind", "it is ",
            Named{dnnl_prop_kind2str, settings.kind}, ", not backward");
    RnnDesc desc{.primitive_kind = dnnl_rnn,
                 .prop_kind = backward ? settings.kind : checked_forward(settings.kind),
                 .cell_kind = settings.cell,
                 .direction = settings.direction,
                 .flags = settings.flags,
                 .activation_kind = settings.activation,
                 .alpha = settings.alpha,
                 .beta = settings.beta};
    for (const auto& [tensor, value, gradient] : tensors) {
      if (value != nullptr) desc.*tensor.value = *value;
      if (gradient != nullptr) desc.*tensor.gradient = *gradient;
    }
    check(desc);
    required(result, "desc") = desc;
  };
  return guarded(body, function);
}

}  // namespace

#define PARAMETER(name) const Desc* name
#define VALUE(name) \
  Given { rnn_tensor::name, name }
#define WITH_GRADIENT(name) \
  Given { rnn_tensor::name, name, diff_##name }

#define CELL(cell, forward, backward, TENSORS)                                                      \
  dnnl_status_t forward(RnnDesc* desc, dnnl_prop_kind_t prop_kind, dnnl_rnn_direction_t direction,  \
                        TENSORS(PARAMETER, ), unsigned flags) {                                     \
    return initialise(desc, false, {cell, prop_kind, direction, flags}, {TENSORS(VALUE, )});        \
  }                                                                                                 \
  dnnl_status_t backward(RnnDesc* desc, dnnl_prop_kind_t prop_kind, dnnl_rnn_direction_t direction, \
                         TENSORS(PARAMETER, ), TENSORS(PARAMETER, diff_), unsigned flags) {         \
    return initialise(desc, true, {cell, prop_kind, direction, flags}, {TENSORS(WITH_GRADIENT, )}); \
  }

extern "C" {

CELL(dnnl_vanilla_lstm, dnnl_lstm_forward_desc_init, dnnl_lstm_backward_desc_init, TENON_DNNL_LSTM_TENSORS)
CELL(dnnl_vanilla_lstm, dnnl_lstm_forward_desc_init_v2, dnnl_lstm_backward_desc_init_v2, TENON_DNNL_LSTM_V2_TENSORS)
CELL(dnnl_vanilla_lstm, dnnl_lstm_forward_desc_init_v3, dnnl_lstm_backward_desc_init_v3, TENON_DNNL_LSTM_V3_TENSORS)
CELL(dnnl_vanilla_gru, dnnl_gru_forward_desc_init, dnnl_gru_backward_desc_init, TENON_DNNL_RNN_TENSORS)
CELL(dnnl_lbr_gru, dnnl_lbr_gru_forward_desc_init, dnnl_lbr_gru_backward_desc_init, TENON_DNNL_RNN_TENSORS)
CELL(dnnl_vanilla_augru, dnnl_augru_forward_desc_init, dnnl_augru_backward_desc_init, TENON_DNNL_AUGRU_TENSORS)
CELL(dnnl_lbr_augru, dnnl_lbr_augru_forward_desc_init, dnnl_lbr_augru_backward_desc_init, TENON_DNNL_AUGRU_TENSORS)

dnnl_status_t dnnl_vanilla_rnn_forward_desc_init(RnnDesc* desc, dnnl_prop_kind_t prop_kind, dnnl_alg_kind_t activation,
                                                 dnnl_rnn_direction_t direction, TENON_DNNL_RNN_TENSORS(PARAMETER, ),
                                                 unsigned flags, float alpha, float beta) {
  return initialise(desc, false, {dnnl_vanilla_rnn, prop_kind, direction, flags, activation, alpha, beta},
                    {TENON_DNNL_RNN_TENSORS(VALUE, )});
}

dnnl_status_t dnnl_vanilla_rnn_backward_desc_init(RnnDesc* desc, dnnl_prop_kind_t prop_kind, dnnl_alg_kind_t activation,
                                                  dnnl_rnn_direction_t direction, TENON_DNNL_RNN_TENSORS(PARAMETER, ),
                                                  TENON_DNNL_RNN_TENSORS(PARAMETER, diff_), unsigned flags, float alpha,
                                                  float beta) {
  return initialise(desc, true, {dnnl_vanilla_rnn, prop_kind, direction, flags, activation, alpha, beta},
                    {TENON_DNNL_RNN_TENSORS(WITH_GRADIENT, )});
}

}  // extern "C"
}  // namespace tenon::onednn
