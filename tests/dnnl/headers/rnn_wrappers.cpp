#include <gtest/gtest.h>

#include <dnnl.hpp>

namespace {

using namespace dnnl;

memory::desc tensor(const memory::dims& dims) { return {dims, memory::data_type::f32, memory::format_tag::any}; }

constexpr auto training = prop_kind::forward_training;

/// 5 steps of 2 samples, with 3 inputs and 7 hidden units.
struct Network {
  memory::dim gates;
  memory::dim biases = gates;
  memory::dim outputs = 7;
  rnn_direction way = rnn_direction::unidirectional_right2left;

  memory::desc x = tensor({5, 2, 3});
  memory::desc attention = tensor({5, 2, 1});
  memory::desc h = tensor({1, 1, 2, outputs});
  memory::desc c = tensor({1, 1, 2, 7});
  memory::desc w = tensor({1, 1, 3, gates, 7});
  memory::desc r = tensor({1, 1, outputs, gates, 7});
  memory::desc peephole = tensor({1, 1, 3, 7});
  memory::desc projection = tensor({1, 1, 7, outputs});
  memory::desc bias = tensor({1, 1, biases, 7});
  memory::desc y = tensor({5, 2, outputs});
};

/// Checks both passes of a cell, and returns the backward one's descriptor.
template <class Forward, class Backward>
auto both_passes(const Network& n, algorithm cell, const typename Forward::desc& forward,
                 const typename Backward::desc& backward) {
  for (const dnnl_rnn_desc_t& data : {forward.data, backward.data}) {
    EXPECT_EQ(data.cell_kind, convert_to_c(cell));
    EXPECT_EQ(data.direction, convert_to_c(n.way));
  }
  const engine cpu(engine::kind::cpu, 0);
  const typename Forward::primitive_desc hint(forward, cpu);
  typename Backward::primitive_desc pd(backward, cpu, hint);
  EXPECT_EQ(hint.src_layer_desc().dims(), n.x.dims());
  EXPECT_EQ(hint.src_iter_desc().dims(), n.h.dims());
  EXPECT_EQ(hint.weights_layer_desc().dims(), n.w.dims());
  EXPECT_EQ(hint.dst_layer_desc().dims(), n.y.dims());
  EXPECT_TRUE(hint.diff_bias_desc().is_zero());
  EXPECT_EQ(pd.diff_weights_iter_desc().dims(), n.r.dims());
  EXPECT_EQ(pd.diff_bias_desc().dims(), n.bias.dims());

  EXPECT_EQ(Forward(typename Forward::primitive_desc(hint.get())).get_kind(), primitive::kind::rnn);
  EXPECT_EQ(Backward(typename Backward::primitive_desc(pd.get())).get_kind(), primitive::kind::rnn);
  EXPECT_THROW(typename Forward::primitive_desc{pd.get()}, error);
  EXPECT_THROW(typename Backward::primitive_desc{hint.get()}, error);
  EXPECT_THROW(rnn_primitive_desc_base(hint.get(), training, algorithm::undef), error);
  return pd;
}

/// The same, where the gradients are described like their tensors.
template <class Forward, class Backward>
auto described(const Network& n, algorithm cell, const auto&... tensors) {
  return both_passes<Forward, Backward>(n, cell, {training, n.way, tensors...},
                                        {prop_kind::backward, n.way, tensors..., tensors...});
}

TEST(RnnWrappers, DescribeAPlainCellWithItsActivation) {
  const Network n{1};
  const auto relu = algorithm::eltwise_relu;
  const vanilla_rnn_forward::desc forward(training, relu, n.way, n.x, {}, n.w, n.r, {}, n.y, {}, rnn_flags::undef, 0.5F,
                                          2);
  EXPECT_EQ(forward.data.activation_kind, dnnl_eltwise_relu);
  EXPECT_EQ(forward.data.alpha, 0.5F);
  EXPECT_EQ(forward.data.beta, 2);
  both_passes<vanilla_rnn_forward, vanilla_rnn_backward>(
      n, algorithm::vanilla_rnn, {training, relu, n.way, n.x, n.h, n.w, n.r, n.bias, n.y, n.h},
      {prop_kind::backward, relu, n.way, n.x, n.h, n.w, n.r, n.bias, n.y, n.h, n.x, n.h, n.w, n.r, n.bias, n.y, n.h});
}

TEST(RnnWrappers, DescribeEachFormOfLstm) {
  const auto lstm = [](const Network& n, const auto&... extras) {
    return described<lstm_forward, lstm_backward>(n, algorithm::vanilla_lstm, n.x, n.h, n.c, n.w, n.r, extras...,
                                                  n.bias, n.y, n.h, n.c);
  };
  const Network n{4};
  EXPECT_TRUE(lstm(n).weights_peephole_desc().is_zero());
  EXPECT_EQ(lstm(n, n.peephole).diff_weights_peephole_desc().dims(), n.peephole.dims());
  const Network narrow{4, 4, 6};
  const auto projected = lstm(narrow, narrow.peephole, narrow.projection);
  EXPECT_EQ(projected.weights_projection_desc().dims(), narrow.projection.dims());
  EXPECT_EQ(projected.src_iter_c_desc().dims(), narrow.c.dims());
  EXPECT_EQ(projected.diff_dst_iter_c_desc().dims(), narrow.c.dims());
  EXPECT_EQ(projected.diff_dst_iter_desc().dims(), narrow.h.dims());
}

TEST(RnnWrappers, DescribeEachFormOfGru) {
  Network n{3};
  Network l{3, 4};
  described<gru_forward, gru_backward>(n, algorithm::vanilla_gru, n.x, n.h, n.w, n.r, n.bias, n.y, n.h);
  described<lbr_gru_forward, lbr_gru_backward>(l, algorithm::lbr_gru, l.x, l.h, l.w, l.r, l.bias, l.y, l.h);
  n.way = l.way = rnn_direction::unidirectional_left2right;  // The only one that attention has.
  const auto augru = described<augru_forward, augru_backward>(n, algorithm::vanilla_augru, n.x, n.h, n.attention, n.w,
                                                              n.r, n.bias, n.y, n.h);
  EXPECT_EQ(augru.attention_desc().dims(), n.attention.dims());
  const auto linear = described<lbr_augru_forward, lbr_augru_backward>(l, algorithm::lbr_augru, l.x, l.h, l.attention,
                                                                       l.w, l.r, l.bias, l.y, l.h);
  EXPECT_EQ(linear.diff_attention_desc().dims(), l.attention.dims());
}

}  // namespace
