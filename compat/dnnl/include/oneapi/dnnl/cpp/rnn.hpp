// Recurrent networks. c/rnn.h lists each cell's tensors, in the order that its `desc` takes them.
#pragma once

#include "oneapi/dnnl/cpp/family.hpp"

namespace dnnl {

struct rnn_primitive_desc_base : public primitive_desc {
  using primitive_desc::primitive_desc;
  rnn_primitive_desc_base() = default;
  rnn_primitive_desc_base(dnnl_primitive_desc_t pd, prop_kind pass, algorithm cell)
      : rnn_primitive_desc_base(pd, pass, pass, cell) {}

#define TENON_DNNL_TENSOR(name, NAME)                                                        \
  memory::desc name##_desc() const { return query_md(query::exec_arg_md, DNNL_ARG_##NAME); } \
  memory::desc diff_##name##_desc() const { return query_md(query::exec_arg_md, DNNL_ARG_DIFF_##NAME); }

  TENON_DNNL_TENSOR(src_layer, SRC_LAYER)
  TENON_DNNL_TENSOR(src_iter, SRC_ITER)
  TENON_DNNL_TENSOR(src_iter_c, SRC_ITER_C)
  TENON_DNNL_TENSOR(augru_attention, AUGRU_ATTENTION)
  TENON_DNNL_TENSOR(weights_layer, WEIGHTS_LAYER)
  TENON_DNNL_TENSOR(weights_iter, WEIGHTS_ITER)
  TENON_DNNL_TENSOR(weights_peephole, WEIGHTS_PEEPHOLE)
  TENON_DNNL_TENSOR(weights_projection, WEIGHTS_PROJECTION)
  TENON_DNNL_TENSOR(bias, BIAS)
  TENON_DNNL_TENSOR(dst_layer, DST_LAYER)
  TENON_DNNL_TENSOR(dst_iter, DST_ITER)
  TENON_DNNL_TENSOR(dst_iter_c, DST_ITER_C)

#undef TENON_DNNL_TENSOR

 protected:
  using rnn_base = rnn_primitive_desc_base;

  /// Copies `pd`, which must be of this cell and of one of these passes.
  rnn_primitive_desc_base(dnnl_primitive_desc_t pd, prop_kind pass, prop_kind other_pass, algorithm cell)
      : primitive_desc(pd, primitive::kind::rnn, pass, other_pass) {
    if (tenon_detail::ask<const dnnl_rnn_desc_t*>(pd, dnnl_query_rnn_d)->cell_kind != convert_to_c(cell))
      DNNL_THROW_ERROR(dnnl_invalid_arguments, "the primitive descriptor is of another cell");
  }
};

namespace tenon_bases {

/// The base that `forward_pd` and `backward_pd` have for a cell.
template <algorithm cell>
struct cell_pd : public rnn_primitive_desc_base {
  using rnn_primitive_desc_base::rnn_primitive_desc_base;
  cell_pd() = default;
  cell_pd(dnnl_primitive_desc_t pd, primitive::kind /*kind*/, prop_kind pass, prop_kind other_pass)
      : rnn_primitive_desc_base(pd, pass, other_pass, cell) {}

  memory::desc attention_desc() const { return augru_attention_desc(); }
  memory::desc diff_attention_desc() const { return diff_augru_attention_desc(); }
};

}  // namespace tenon_bases

#define TENON_DNNL_PARAMETER(name) const memory::desc& name
#define TENON_DNNL_ARGUMENT(name) name
// The tensors of each pass.
#define TENON_DNNL_OF_forward(TENSORS, X) TENSORS(X, )
#define TENON_DNNL_OF_backward(TENSORS, X) TENSORS(X, ), TENSORS(X, diff_)

#define TENON_DNNL_DESC(pass, init, TENSORS)                                                                           \
  desc(prop_kind purpose, rnn_direction direction, TENON_DNNL_OF_##pass(TENSORS, TENON_DNNL_PARAMETER),                \
       rnn_flags flags = rnn_flags::undef) {                                                                           \
    tenon_detail::describe(init, data, purpose, direction, TENON_DNNL_OF_##pass(TENSORS, TENON_DNNL_ARGUMENT), flags); \
  }

// The constructors of a family's `desc`, for the pass `forward` or `backward`.
#define TENON_DNNL_PLAIN_DESCS(name, pass)                                                                         \
  desc(prop_kind purpose, algorithm activation, rnn_direction direction,                                           \
       TENON_DNNL_OF_##pass(TENON_DNNL_RNN_TENSORS, TENON_DNNL_PARAMETER), rnn_flags flags = rnn_flags::undef,     \
       float alpha = 0, float beta = 0) {                                                                          \
    tenon_detail::describe(dnnl_##name##_##pass##_desc_init, data, purpose, activation, direction,                 \
                           TENON_DNNL_OF_##pass(TENON_DNNL_RNN_TENSORS, TENON_DNNL_ARGUMENT), flags, alpha, beta); \
  }
#define TENON_DNNL_LSTM_DESCS(name, pass)                                                \
  TENON_DNNL_DESC(pass, dnnl_##name##_##pass##_desc_init, TENON_DNNL_LSTM_TENSORS)       \
  TENON_DNNL_DESC(pass, dnnl_##name##_##pass##_desc_init_v2, TENON_DNNL_LSTM_V2_TENSORS) \
  TENON_DNNL_DESC(pass, dnnl_##name##_##pass##_desc_init_v3, TENON_DNNL_LSTM_V3_TENSORS)
#define TENON_DNNL_GRU_DESCS(name, pass) TENON_DNNL_DESC(pass, dnnl_##name##_##pass##_desc_init, TENON_DNNL_RNN_TENSORS)
#define TENON_DNNL_AUGRU_DESCS(name, pass) \
  TENON_DNNL_DESC(pass, dnnl_##name##_##pass##_desc_init, TENON_DNNL_AUGRU_TENSORS)

/// The primitives name_forward and name_backward.
#define TENON_DNNL_CELL(name, cell, DESCS)                                                                             \
  struct name##_forward : public primitive {                                                                           \
    struct desc {                                                                                                      \
      dnnl_rnn_desc_t data;                                                                                            \
      DESCS(name, forward)                                                                                             \
    };                                                                                                                 \
    TENON_DNNL_PRIMITIVE(name##_forward,                                                                               \
                         tenon_bases::forward_pd<desc, kind::rnn, prop_kind::forward_training,                         \
                                                 prop_kind::forward_inference, tenon_bases::cell_pd<algorithm::cell>>) \
  };                                                                                                                   \
  struct name##_backward : public primitive {                                                                          \
    struct desc {                                                                                                      \
      dnnl_rnn_desc_t data;                                                                                            \
      DESCS(name, backward)                                                                                            \
    };                                                                                                                 \
    TENON_DNNL_PRIMITIVE(name##_backward,                                                                              \
                         tenon_bases::backward_pd<desc, name##_forward, kind::rnn, prop_kind::backward,                \
                                                  prop_kind::backward, tenon_bases::cell_pd<algorithm::cell>>)         \
  };

TENON_DNNL_CELL(vanilla_rnn, vanilla_rnn, TENON_DNNL_PLAIN_DESCS)
TENON_DNNL_CELL(lstm, vanilla_lstm, TENON_DNNL_LSTM_DESCS)
TENON_DNNL_CELL(gru, vanilla_gru, TENON_DNNL_GRU_DESCS)
TENON_DNNL_CELL(lbr_gru, lbr_gru, TENON_DNNL_GRU_DESCS)
TENON_DNNL_CELL(augru, vanilla_augru, TENON_DNNL_AUGRU_DESCS)
TENON_DNNL_CELL(lbr_augru, lbr_augru, TENON_DNNL_AUGRU_DESCS)

#undef TENON_DNNL_PARAMETER
#undef TENON_DNNL_ARGUMENT
#undef TENON_DNNL_OF_forward
#undef TENON_DNNL_OF_backward
#undef TENON_DNNL_DESC
#undef TENON_DNNL_PLAIN_DESCS
#undef TENON_DNNL_LSTM_DESCS
#undef TENON_DNNL_GRU_DESCS
#undef TENON_DNNL_AUGRU_DESCS
#undef TENON_DNNL_CELL

}  // namespace dnnl
