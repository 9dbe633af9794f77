// What the adapter adds to the engine's recurrent networks: layouts, types, queries, quantising reorders and refusals.

#include <map>

#include "dnnl/support.hpp"

namespace tenon::test {
namespace {

using dnnl::prop_kind;
using dnnl::query;
using Direction = dnnl::rnn_direction;

constexpr int gradient = DNNL_ARG_DIFF_SRC - DNNL_ARG_SRC;
constexpr int matrices[] = {DNNL_ARG_WEIGHTS_LAYER, DNNL_ARG_WEIGHTS_ITER, DNNL_ARG_WEIGHTS_PROJECTION};
const std::vector<int> results = {DNNL_ARG_DST_LAYER, DNNL_ARG_DST_ITER, DNNL_ARG_DST_ITER_C};

Dims shape_of(const Desc& desc) { return {desc.data.dims, desc.data.dims + desc.data.ndims}; }
bool is_result(int arg) { return std::count(results.begin(), results.end(), arg) > 0; }

/// An LSTM with every tensor, two layers and two directions. A test changes the descriptors before it asks for a pass.
struct Lstm {
  explicit Lstm(int64_t hidden = 5, int64_t width = 3) {
    const std::pair<int, Dims> shapes[] = {{DNNL_ARG_SRC_LAYER, {3, 2, width}},
                                           {DNNL_ARG_SRC_ITER, {2, 2, 2, width}},
                                           {DNNL_ARG_SRC_ITER_C, {2, 2, 2, hidden}},
                                           {DNNL_ARG_WEIGHTS_LAYER, {2, 2, width, 4, hidden}},
                                           {DNNL_ARG_WEIGHTS_ITER, {2, 2, width, 4, hidden}},
                                           {DNNL_ARG_WEIGHTS_PEEPHOLE, {2, 2, 3, hidden}},
                                           {DNNL_ARG_WEIGHTS_PROJECTION, {2, 2, hidden, width}},
                                           {DNNL_ARG_BIAS, {2, 2, 4, hidden}},
                                           {DNNL_ARG_DST_LAYER, {3, 2, 2 * width}},
                                           {DNNL_ARG_DST_ITER, {2, 2, 2, width}},
                                           {DNNL_ARG_DST_ITER_C, {2, 2, 2, hidden}}};
    for (const auto& [arg, shape] : shapes) {
      for (const int one : {arg, arg + gradient}) {
        descs[one] = describe(shape, Tag::any);
        values[one] = random_integers(shape, -4, 4, one);
        for (double& value : values[one].values) value /= 32;
      }
    }
  }

  void set(int arg, Tag tag, DataType type = DataType::f32) { descs[arg] = describe(values[arg].shape, tag, type); }

  /// Calls `make` with the tensors, or with their gradients, in the order of the descriptors' arguments.
  template <class Make>
  auto with_tensors(int offset, Make make) const {
    const auto at = [&](int arg) { return descs.at(arg + offset); };
    return make(at(DNNL_ARG_SRC_LAYER), at(DNNL_ARG_SRC_ITER), at(DNNL_ARG_SRC_ITER_C), at(DNNL_ARG_WEIGHTS_LAYER),
                at(DNNL_ARG_WEIGHTS_ITER), at(DNNL_ARG_WEIGHTS_PEEPHOLE), at(DNNL_ARG_WEIGHTS_PROJECTION),
                at(DNNL_ARG_BIAS), at(DNNL_ARG_DST_LAYER), at(DNNL_ARG_DST_ITER), at(DNNL_ARG_DST_ITER_C));
  }

  dnnl::lstm_forward::primitive_desc forward(prop_kind kind = prop_kind::forward_training) const {
    const auto make = [&](const auto&... tensors) { return dnnl::lstm_forward::desc(kind, direction, tensors...); };
    return {with_tensors(0, make), attr, cpu_engine()};
  }

  dnnl::lstm_backward::primitive_desc backward() const {
    const auto make = [&](const auto&... tensors) {
      return with_tensors(gradient, [&](const auto&... gradients) {
        return dnnl::lstm_backward::desc(prop_kind::backward, direction, tensors..., gradients...);
      });
    };
    return {with_tensors(0, make), cpu_engine(), forward()};
  }

  Direction direction = Direction::bidirectional_concat;
  dnnl::primitive_attr attr;
  std::map<int, Desc> descs;
  std::map<int, Array> values;
};

/// A pass with memory for all of its tensors.
struct Pass {
  Pass(const dnnl::primitive_desc& pd, const std::map<int, Array>& contents, const dnnl::memory& workspace)
      : primitive(pd) {
    for (const auto& [arg, values] : contents) {
      const Desc desc = pd.query_md(query::exec_arg_md, arg);
      if (desc) arguments[arg] = memories.try_emplace(arg, desc, values).first->second;
    }
    arguments[DNNL_ARG_WORKSPACE] = workspace;
  }

  dnnl::primitive primitive;
  std::map<int, TestMemory> memories;
  std::unordered_map<int, dnnl::memory> arguments;
};

/// Every output of both passes.
std::map<int, Array> train(const dnnl::primitive_desc& forward_pd, const dnnl::primitive_desc& backward_pd,
                           const std::map<int, Array>& values) {
  const TestMemory workspace(forward_pd.workspace_desc());
  const Pass forward(forward_pd, values, workspace);
  const Pass backward(backward_pd, values, workspace);
  execute(forward.primitive, forward.arguments);
  execute(backward.primitive, backward.arguments);
  std::map<int, Array> outputs;
  for (const auto& [arg, memory] : forward.memories) {
    const TestMemory& output = is_result(arg) ? memory : backward.memories.at(arg + gradient);
    EXPECT_TRUE(output.padding_is_zero()) << arg;
    outputs[is_result(arg) ? arg : arg + gradient] = output.read();
  }
  return outputs;
}

std::map<int, Array> train(const Lstm& network) { return train(network.forward(), network.backward(), network.values); }

void require_alike(const std::map<int, Array>& actual, const std::map<int, Array>& expected, double tolerance) {
  for (const auto& [arg, values] : actual) require_close(std::to_string(arg), values, expected.at(arg), tolerance);
}

TEST(DnnlRnn, KeepsAStackForEachDirection) {
  // h' = relu(w x + h), with w = 1 and 2 from left to right, and 3 and 4 from right to left.
  const Desc sequence = describe({2, 1, 1}, Tag::tnc);
  const Desc weights = describe({2, 2, 1, 1, 1}, Tag::ldigo);
  const dnnl::vanilla_rnn_forward::desc desc(prop_kind::forward_inference, dnnl::algorithm::eltwise_relu,
                                             Direction::bidirectional_concat, sequence, {}, weights, weights, {},
                                             describe({2, 1, 2}, Tag::tnc), {});
  const std::vector<Array> y = run(dnnl::vanilla_rnn_forward::primitive_desc(desc, cpu_engine()),
                                   {{DNNL_ARG_SRC_LAYER, {{2, 1, 1}, {1, 10}}},
                                    {DNNL_ARG_WEIGHTS_LAYER, {shape_of(weights), {1, 3, 2, 4}}},
                                    {DNNL_ARG_WEIGHTS_ITER, {shape_of(weights), 1.0}}},
                                   {DNNL_ARG_DST_LAYER});
  require_close("dst_layer", y[0], {{2, 1, 2}, {2, 252, 24, 120}});
}

TEST(DnnlRnn, GivesTheTrueGradientsOfAnAugru) {
  // With weights of 0, u = 1/2 and n = 0, so h' = (1 - attention) * h / 2.
  const Desc x = describe({1, 1, 1}, Tag::tnc);
  const Desc h = describe({1, 1, 1, 1}, Tag::ldnc);
  const Desc w = describe({1, 1, 1, 3, 1}, Tag::ldigo);
  const Direction way = Direction::unidirectional;
  const dnnl::augru_forward::primitive_desc forward({prop_kind::forward_training, way, x, h, x, w, w, {}, x, {}},
                                                    cpu_engine());
  const dnnl::augru_backward::primitive_desc backward(
      {prop_kind::backward, way, x, h, x, w, w, {}, x, {}, x, h, x, w, w, {}, x, {}}, cpu_engine(), forward);
  std::map<int, Array> values;
  for (const int arg : {DNNL_ARG_SRC_LAYER, DNNL_ARG_SRC_ITER, DNNL_ARG_AUGRU_ATTENTION, DNNL_ARG_WEIGHTS_LAYER,
                        DNNL_ARG_WEIGHTS_ITER, DNNL_ARG_DST_LAYER}) {
    values[arg] = values[arg + gradient] = Array(shape_of(forward.query_md(query::exec_arg_md, arg)), 0.0);
  }
  values[DNNL_ARG_SRC_ITER].values = {6};
  values[DNNL_ARG_AUGRU_ATTENTION].values = {0.25};
  values[DNNL_ARG_DIFF_DST_LAYER].values = {1};
  const std::map<int, Array> outputs = train(forward, backward, values);
  EXPECT_NEAR(outputs.at(DNNL_ARG_DST_LAYER).values[0], 2.25, 1e-6);
  EXPECT_NEAR(outputs.at(DNNL_ARG_DIFF_SRC_ITER).values[0], 0.375, 1e-6);
  EXPECT_NEAR(outputs.at(DNNL_ARG_DIFF_AUGRU_ATTENTION).values[0], -3, 1e-6);
}

TEST(DnnlRnn, GivesOneResultInEveryLayout) {
  const std::array<Tag, 3> tags_by_rank[] = {
      {Tag::ntc, Tag::abdc, Tag::ldgoi}, {Tag::aBc16b, Tag::aBcd8b, Tag::abdEc32e}, {Tag::any, Tag::any, Tag::any}};
  for (const auto& [hidden, width] : {std::pair(5, 3), std::pair(64, 79)}) {
    Lstm network(hidden, width);
    const auto lay_out = [&](const std::array<Tag, 3>& tags) {
      for (const auto& [arg, values] : network.values) network.set(arg, tags[values.shape.size() - 3]);
    };
    lay_out({Tag::tnc, Tag::ldnc, Tag::ldigo});
    const std::map<int, Array> expected = train(network);
    for (const auto& tags : tags_by_rank) {
      lay_out(tags);
      require_alike(train(network), expected, 1e-5);
    }
  }
}

TEST(DnnlRnn, PacksWideMatricesForEachPassAndAllocatesNothing) {
  const Lstm network(64, 64);
  const auto blocked_axis = [](const Desc& desc) { return desc.data.format_desc.blocking.inner_idxs[0]; };
  EXPECT_EQ(blocked_axis(network.forward().weights_iter_desc()), 4);
  EXPECT_EQ(blocked_axis(network.backward().weights_iter_desc()), 2);
  EXPECT_EQ(blocked_axis(network.forward().weights_projection_desc()), 3);
  const TestMemory workspace(network.forward().workspace_desc());
  for (const dnnl::primitive_desc& pd : std::vector<dnnl::primitive_desc>{network.forward(), network.backward()}) {
    const Pass pass(pd, network.values, workspace);
    EXPECT_EQ(allocations_in_a_repeated_call(pass.primitive, pass.arguments), 0);
  }
}

TEST(DnnlRnn, AddsToTheParametersGradientsAndOverwritesTheOthers) {
  Lstm network;
  const Lstm started = network;
  for (auto& [arg, values] : network.values) {
    if (arg > gradient && !is_result(arg - gradient)) values = Array(values.shape, 0.0);
  }
  std::map<int, Array> expected = train(network);
  for (auto& [arg, sums] : expected) {
    for (std::size_t i = 0; arg >= DNNL_ARG_DIFF_WEIGHTS && i < sums.values.size(); ++i)
      sums.values[i] += started.values.at(arg).values[i];
  }
  require_alike(train(started), expected, 1e-6);
}

TEST(DnnlRnn, TakesSixteenBitTypesWithOthersBesideThem) {
  const std::map<int, Array> expected = train(Lstm(64, 33));
  for (const DataType type : {DataType::bf16, DataType::f16}) {
    Lstm network(64, 33);
    for (const int arg : matrices) network.set(arg, Tag::any, type);
    for (const int arg : {DNNL_ARG_SRC_LAYER, DNNL_ARG_SRC_ITER, DNNL_ARG_DST_LAYER}) network.set(arg, Tag::any, type);
    for (const int arg : {DNNL_ARG_SRC_ITER_C, DNNL_ARG_DST_ITER_C, DNNL_ARG_DIFF_BIAS})
      network.set(arg, Tag::any, DataType::bf16);
    require_alike(train(network), expected, 1e-2);
  }
}

TEST(DnnlRnn, NumbersOnlyTheTensorsThatItHas) {
  Lstm network;
  network.descs[DNNL_ARG_WEIGHTS_PEEPHOLE] = network.descs[DNNL_ARG_DIFF_WEIGHTS_PEEPHOLE] = {};
  const auto pd = network.backward();
  EXPECT_EQ(pd.weights_desc(2), pd.weights_projection_desc());
  EXPECT_EQ(pd.diff_weights_desc(3), describe({2, 2, 4, 5}, Tag::ldgo));
  EXPECT_TRUE(pd.weights_desc(4).is_zero());
  EXPECT_EQ(pd.diff_dst_desc(2), describe({2, 2, 2, 5}, Tag::ldnc));
  EXPECT_EQ(pd.workspace_desc(), network.forward().workspace_desc());
  EXPECT_TRUE(network.forward(prop_kind::forward_inference).workspace_desc().is_zero());
}

Lstm quantized_lstm(int64_t hidden, int64_t width, DataType data = DataType::u8) {
  Lstm network(hidden, width);
  for (const int arg : matrices) network.set(arg, Tag::any, DataType::s8);
  network.set(DNNL_ARG_SRC_LAYER, Tag::any, data);
  network.set(DNNL_ARG_SRC_ITER, Tag::any, data);
  std::vector<float> scales(4 * hidden);
  for (std::size_t i = 0; i < scales.size(); ++i) scales[i] = static_cast<float>(32 * (1 + i % 7));
  network.attr.set_rnn_data_qparams(256, data == DataType::u8 ? 100 : 0);
  network.attr.set_rnn_weights_qparams(1 << 3 | 1 << 4, scales);
  network.attr.set_rnn_weights_projection_qparams(1 << 3, {scales.begin() + 1, scales.begin() + 1 + width});
  return network;
}

TEST(DnnlRnn, RunsOnWhatReordersHaveQuantised) {
  for (const auto& [hidden, width, data] : {std::tuple(5, 3, DataType::u8), std::tuple(5, 3, DataType::s8),
                                            std::tuple(64, 79, DataType::u8), std::tuple(64, 79, DataType::s8)}) {
    const Lstm network = quantized_lstm(hidden, width, data);
    const auto pd = network.forward(prop_kind::forward_inference);
    const Pass pass(pd, network.values, {});
    for (const auto& [arg, memory] : pass.memories) {
      const Desc desc = pd.query_md(query::exec_arg_md, arg);
      if (desc.data_type() == DataType::f32) continue;
      const TestMemory real(Desc(desc.dims(), DataType::f32, dnnl::memory::dims()), network.values.at(arg));
      execute(dnnl::reorder(real, memory, network.attr), {{DNNL_ARG_FROM, real}, {DNNL_ARG_TO, memory}});
    }
    execute(pass.primitive, pass.arguments);
    const std::map<int, Array> expected = train(Lstm(hidden, width));
    for (const int arg : results) require_close("result", pass.memories.at(arg).read(), expected.at(arg), 2.0 / 256);
  }
}

TEST(DnnlRnn, RefusesMalformedDescriptors) {
  const auto refuses = [](int arg, const Desc& desc, dnnl_status_t status, const char* words) {
    Lstm network;
    network.descs[arg] = desc;
    return fails([&] { network.backward(); }, status, words);
  };
  const auto invalid = dnnl_invalid_arguments;
  EXPECT_TRUE(refuses(DNNL_ARG_WEIGHTS_ITER, {}, invalid, "weights_iter: it is null"));
  EXPECT_TRUE(refuses(DNNL_ARG_SRC_ITER_C, {}, invalid, "must both be given"));
  EXPECT_TRUE(refuses(DNNL_ARG_DIFF_BIAS, {}, invalid, "diff_bias must both be given"));
  EXPECT_TRUE(refuses(DNNL_ARG_SRC_LAYER, describe({6, 3}, Tag::ab), invalid, "rank 3"));
  EXPECT_TRUE(refuses(DNNL_ARG_DIFF_DST_LAYER, describe({3, 2, 3}, Tag::tnc), invalid, "make it 3x2x6"));
  EXPECT_TRUE(
      refuses(DNNL_ARG_SRC_LAYER, describe({DNNL_RUNTIME_DIM_VAL, 2, 3}, Tag::tnc), dnnl_unimplemented, "run-time"));
  EXPECT_TRUE(
      refuses(DNNL_ARG_SRC_LAYER, describe({3, 2, 3}, Tag::tnc, DataType::bf16), dnnl_unimplemented, "it is f32"));
  EXPECT_TRUE(
      refuses(DNNL_ARG_SRC_LAYER, describe({3, 2, 3}, Tag::tnc, DataType::u8), dnnl_unimplemented, "inference"));
  EXPECT_TRUE(fails([] { Lstm(0, 3).forward(); }, dnnl_unimplemented, "width 0"));

  Lstm network;
  EXPECT_TRUE(fails([&] { network.forward(prop_kind::backward); }, invalid, "prop_kind"));
  network.direction = static_cast<Direction>(4);
  EXPECT_TRUE(fails([&] { network.forward(); }, invalid, "no direction"));
}

TEST(DnnlRnn, RefusesAttributesThatDoNotApply) {
  Lstm real;
  real.attr.set_rnn_data_qparams(2, 0);
  EXPECT_TRUE(fails([&] { real.forward(); }, dnnl_unimplemented, "quantisation"));
  const TestMemory data(describe({1, 2, 3}, Tag::tnc));
  EXPECT_TRUE(fails([&] { dnnl::reorder(data, data, real.attr); }, dnnl_unimplemented, "does not apply"));

  Lstm network = quantized_lstm(5, 3);
  const auto create = [&] { network.forward(prop_kind::forward_inference); };
  network.attr.set_rnn_weights_qparams(1 << 3 | 1 << 4, {1, 2});
  EXPECT_TRUE(fails(create, dnnl_invalid_arguments, "asks for 20"));
  network.attr.set_rnn_weights_qparams(1, {1, 2});
  EXPECT_TRUE(fails(create, dnnl_unimplemented, "only 0 and 24"));
  network.attr.set_output_scales(0, {2});
  EXPECT_TRUE(fails(create, dnnl_unimplemented, "post-ops"));
}

}  // namespace
}  // namespace tenon::test
