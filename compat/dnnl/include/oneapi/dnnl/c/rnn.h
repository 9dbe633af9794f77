/* Recurrent networks. Part of dnnl.h. docs/onednn-rnn.md has each cell's formulas.
 *
 *   src_layer, dst_layer                          [steps, batch, channels]
 *   attention                                     [steps, batch, 1]
 *   src_iter, src_iter_c, dst_iter, dst_iter_c    [layers, directions, batch, channels]
 *   weights_layer, weights_iter                   [layers, directions, inputs, gates, outputs]
 *   weights_peephole, bias                        [layers, directions, gates, outputs]
 *   weights_projection                            [layers, directions, inputs, outputs]
 *
 * Those of the third and the last two lines may be null. `flags` is 0. */
#pragma once

/* A cell's tensors, in the order of its parameters. A backward function takes them, and then their gradients. */
#define TENON_MD const dnnl_memory_desc_t*
#define TENON_RNN(d)                                                                                                  \
  TENON_MD d##src_layer, TENON_MD d##src_iter, TENON_MD d##weights_layer, TENON_MD d##weights_iter, TENON_MD d##bias, \
      TENON_MD d##dst_layer, TENON_MD d##dst_iter
#define TENON_AUGRU(d)                                                                           \
  TENON_MD d##src_layer, TENON_MD d##src_iter, TENON_MD d##attention, TENON_MD d##weights_layer, \
      TENON_MD d##weights_iter, TENON_MD d##bias, TENON_MD d##dst_layer, TENON_MD d##dst_iter
#define TENON_LSTM_HEAD(d)                                                                        \
  TENON_MD d##src_layer, TENON_MD d##src_iter, TENON_MD d##src_iter_c, TENON_MD d##weights_layer, \
      TENON_MD d##weights_iter
#define TENON_LSTM_TAIL(d) TENON_MD d##bias, TENON_MD d##dst_layer, TENON_MD d##dst_iter, TENON_MD d##dst_iter_c
#define TENON_LSTM(d) TENON_LSTM_HEAD(d), TENON_LSTM_TAIL(d)
#define TENON_LSTM_V2(d) TENON_LSTM_HEAD(d), TENON_MD d##weights_peephole, TENON_LSTM_TAIL(d)
#define TENON_LSTM_V3(d) \
  TENON_LSTM_HEAD(d), TENON_MD d##weights_peephole, TENON_MD d##weights_projection, TENON_LSTM_TAIL(d)

/* `activation` is ReLU with the slope `alpha`, tanh or the logistic function. */
dnnl_status_t dnnl_vanilla_rnn_forward_desc_init(dnnl_rnn_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                                 dnnl_alg_kind_t activation, dnnl_rnn_direction_t direction,
                                                 TENON_RNN(), unsigned flags, float alpha, float beta);
dnnl_status_t dnnl_vanilla_rnn_backward_desc_init(dnnl_rnn_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                                  dnnl_alg_kind_t activation, dnnl_rnn_direction_t direction,
                                                  TENON_RNN(), TENON_RNN(diff_), unsigned flags, float alpha,
                                                  float beta);

#define TENON_CELL(forward, backward, TENSORS)                                                                         \
  dnnl_status_t forward(dnnl_rnn_desc_t* desc, dnnl_prop_kind_t prop_kind, dnnl_rnn_direction_t direction, TENSORS(),  \
                        unsigned flags);                                                                               \
  dnnl_status_t backward(dnnl_rnn_desc_t* desc, dnnl_prop_kind_t prop_kind, dnnl_rnn_direction_t direction, TENSORS(), \
                         TENSORS(diff_), unsigned flags);

TENON_CELL(dnnl_lstm_forward_desc_init, dnnl_lstm_backward_desc_init, TENON_LSTM)
TENON_CELL(dnnl_lstm_forward_desc_init_v2, dnnl_lstm_backward_desc_init_v2, TENON_LSTM_V2)
TENON_CELL(dnnl_lstm_forward_desc_init_v3, dnnl_lstm_backward_desc_init_v3, TENON_LSTM_V3)
TENON_CELL(dnnl_gru_forward_desc_init, dnnl_gru_backward_desc_init, TENON_RNN)
TENON_CELL(dnnl_lbr_gru_forward_desc_init, dnnl_lbr_gru_backward_desc_init, TENON_RNN)
TENON_CELL(dnnl_augru_forward_desc_init, dnnl_augru_backward_desc_init, TENON_AUGRU)
TENON_CELL(dnnl_lbr_augru_forward_desc_init, dnnl_lbr_augru_backward_desc_init, TENON_AUGRU)

#undef TENON_MD
#undef TENON_RNN
#undef TENON_AUGRU
#undef TENON_LSTM_HEAD
#undef TENON_LSTM_TAIL
#undef TENON_LSTM
#undef TENON_LSTM_V2
#undef TENON_LSTM_V3
#undef TENON_CELL
