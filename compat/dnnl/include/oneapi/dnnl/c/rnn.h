/* Recurrent networks. Part of dnnl.h. docs/onednn-rnn.md has each cell's formulas.
 *
 *   src_layer, dst_layer                          [steps, batch, channels]
 *   attention                                     [steps, batch, 1]
 *   src_iter, src_iter_c, dst_iter, dst_iter_c    [layers, directions, batch, channels]
 *   weights_layer, weights_iter                   [layers, directions, inputs, gates, outputs]
 *   weights_peephole, bias                        [layers, directions, gates, outputs]
 *   weights_projection                            [layers, directions, inputs, outputs]
 *
 * The states, the bias, the peephole and the projection may be null. `flags` is 0. */
#pragma once

/* A cell's tensors, in the order of its parameters here and in C++. A backward function takes them twice: the second
 * time, as gradients, `d` is diff_. */
/* clang-format off */
#define TENON_DNNL_RNN_TENSORS(X, d) \
  X(d##src_layer), X(d##src_iter), X(d##weights_layer), X(d##weights_iter), X(d##bias), X(d##dst_layer), X(d##dst_iter)
#define TENON_DNNL_AUGRU_TENSORS(X, d) \
  X(d##src_layer), X(d##src_iter), X(d##attention), X(d##weights_layer), X(d##weights_iter), X(d##bias), \
  X(d##dst_layer), X(d##dst_iter)
#define TENON_DNNL_LSTM_TENSORS(X, d) \
  X(d##src_layer), X(d##src_iter), X(d##src_iter_c), X(d##weights_layer), X(d##weights_iter), \
  X(d##bias), X(d##dst_layer), X(d##dst_iter), X(d##dst_iter_c)
#define TENON_DNNL_LSTM_V2_TENSORS(X, d) \
  X(d##src_layer), X(d##src_iter), X(d##src_iter_c), X(d##weights_layer), X(d##weights_iter), X(d##weights_peephole), \
  X(d##bias), X(d##dst_layer), X(d##dst_iter), X(d##dst_iter_c)
#define TENON_DNNL_LSTM_V3_TENSORS(X, d) \
  X(d##src_layer), X(d##src_iter), X(d##src_iter_c), X(d##weights_layer), X(d##weights_iter), X(d##weights_peephole), \
  X(d##weights_projection), X(d##bias), X(d##dst_layer), X(d##dst_iter), X(d##dst_iter_c)
/* clang-format on */

#define TENON_TENSOR(name) const dnnl_memory_desc_t* name

/* `activation` is ReLU with the slope `alpha`, tanh or the logistic function. */
dnnl_status_t dnnl_vanilla_rnn_forward_desc_init(dnnl_rnn_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                                 dnnl_alg_kind_t activation, dnnl_rnn_direction_t direction,
                                                 TENON_DNNL_RNN_TENSORS(TENON_TENSOR, ), unsigned flags, float alpha,
                                                 float beta);
dnnl_status_t dnnl_vanilla_rnn_backward_desc_init(dnnl_rnn_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                                  dnnl_alg_kind_t activation, dnnl_rnn_direction_t direction,
                                                  TENON_DNNL_RNN_TENSORS(TENON_TENSOR, ),
                                                  TENON_DNNL_RNN_TENSORS(TENON_TENSOR, diff_), unsigned flags,
                                                  float alpha, float beta);

#define TENON_CELL(forward, backward, TENSORS)                                                              \
  dnnl_status_t forward(dnnl_rnn_desc_t* desc, dnnl_prop_kind_t prop_kind, dnnl_rnn_direction_t direction,  \
                        TENSORS(TENON_TENSOR, ), unsigned flags);                                           \
  dnnl_status_t backward(dnnl_rnn_desc_t* desc, dnnl_prop_kind_t prop_kind, dnnl_rnn_direction_t direction, \
                         TENSORS(TENON_TENSOR, ), TENSORS(TENON_TENSOR, diff_), unsigned flags);

TENON_CELL(dnnl_lstm_forward_desc_init, dnnl_lstm_backward_desc_init, TENON_DNNL_LSTM_TENSORS)
TENON_CELL(dnnl_lstm_forward_desc_init_v2, dnnl_lstm_backward_desc_init_v2, TENON_DNNL_LSTM_V2_TENSORS)
TENON_CELL(dnnl_lstm_forward_desc_init_v3, dnnl_lstm_backward_desc_init_v3, TENON_DNNL_LSTM_V3_TENSORS)
TENON_CELL(dnnl_gru_forward_desc_init, dnnl_gru_backward_desc_init, TENON_DNNL_RNN_TENSORS)
TENON_CELL(dnnl_lbr_gru_forward_desc_init, dnnl_lbr_gru_backward_desc_init, TENON_DNNL_RNN_TENSORS)
TENON_CELL(dnnl_augru_forward_desc_init, dnnl_augru_backward_desc_init, TENON_DNNL_AUGRU_TENSORS)
TENON_CELL(dnnl_lbr_augru_forward_desc_init, dnnl_lbr_augru_backward_desc_init, TENON_DNNL_AUGRU_TENSORS)

#undef TENON_TENSOR
#undef TENON_CELL
