#include "reference/inner_product.hpp"

#include <algorithm>
#include <cmath>

#include "framework/property.hpp"
#include "support/guarded_tensor.hpp"
#include "support/harness.hpp"
#include "tenon/detail/inner_product.hpp"
#include "tenon/tenon.hpp"

namespace tenon::test {
namespace {

Layout dense(const Dims& shape) { return {Type::f32, shape}; }
Layout column_major(int64_t rows, int64_t columns) { return {Type::f32, {rows, columns}, {1, rows}}; }

Dims with_first(int64_t first, const Dims& rest) {
  Dims shape = {first};
  for (const int64_t size : rest) shape.push_back(size);
  return shape;
}

struct Layer {
  Layout src;
  Layout weights;
  Layout bias;
  Layout dst;
  /// Small integers, whose sums are exact. Otherwise reals, whose sums show their order.
  bool exact = true;
  bool has_bias = true;
  bool accumulate = false;

  Array values(const Layout& layout, int64_t seed) const {
    return exact ? random_integers(layout.shape(), -4, 4, seed) : random_reals(layout.shape(), Type::f32, seed);
  }
  double tolerance(int64_t terms) const { return exact ? 0 : 1e-6 * static_cast<double>(terms + 1); }
};

Layer dense_layer(int64_t batch, const Dims& inputs, int64_t outputs) {
  return {dense(with_first(batch, inputs)), dense(with_first(outputs, inputs)), dense({outputs}),
          dense({batch, outputs})};
}

Layer draw_layer(Draw& draw) {
  const auto size = [&](int64_t most) {
    return draw.integer(1, std::min(most, draw.one_of<int64_t>({2, 8, 70, 300})));
  };
  const Dims inputs = draw.shape(1, draw.one_of({1, 1, 4}), draw.one_of({40, 300, 5000}));
  const int64_t most = 30000 / dense(inputs).count();
  const int64_t batch = size(most);
  const int64_t outputs = size(most);
  return {draw.layout(Type::f32, with_first(batch, inputs)),
          draw.layout(Type::f32, with_first(outputs, inputs)),
          draw.layout(Type::f32, {outputs}),
          draw.layout(Type::f32, {batch, outputs}),
          draw.flag(),
          draw.flag(),
          draw.flag()};
}

void check_forward(const Layer& layer, bool packed = false) {
  const Array src = layer.values(layer.src, 1);
  const Array weights = layer.values(layer.weights, 2);
  const Array bias = layer.has_bias ? layer.values(layer.bias, 3) : Array(layer.bias.shape(), 0.0);
  const auto out = run_checked({{layer.src, src}, {layer.weights, weights}, {layer.bias, bias}}, {{layer.dst}},
                               [&](const Views& in, const Views& to) {
                                 InnerProductOptions options;
                                 if (layer.has_bias) options.bias = in[2];
                                 if (packed) return inner_product(in[0], PackedWeights(in[1]), to[0], options);
                                 inner_product(in[0], in[1], to[0], options);
                               });
  const int64_t inputs = layer.src.count() / std::max<int64_t>(src.shape[0], 1);
  require_close("dst", out[0], reference::inner_product(src, weights, bias), layer.tolerance(inputs));
}

void check_backward_data(const Layer& layer) {
  const Array diff_dst = layer.values(layer.dst, 4);
  const Array weights = layer.values(layer.weights, 5);
  const auto out =
      run_checked({{layer.dst, diff_dst}, {layer.weights, weights}}, {{layer.src}},
                  [](const Views& in, const Views& to) { inner_product_backward_data(in[0], in[1], to[0]); });
  require_close("diff_src", out[0], reference::inner_product_backward_data(diff_dst, weights),
                layer.tolerance(weights.shape[0]));
}

void check_backward_weights(const Layer& layer) {
  const Array src = layer.values(layer.src, 6);
  const Array diff_dst = layer.values(layer.dst, 7);
  std::vector<Output> outputs = {{layer.weights}, {layer.bias}};
  std::vector<Array> expected;
  for (Output& output : outputs) {
    if (layer.accumulate) output.initial = layer.values(output.layout, 8);
    expected.push_back(output.initial.value_or(Array(output.layout.shape(), 0.0)));
  }
  const auto out =
      run_checked({{layer.src, src}, {layer.dst, diff_dst}}, outputs, [&](const Views& in, const Views& to) {
        const std::optional<View> diff_bias = layer.has_bias ? std::optional(to[1]) : std::nullopt;
        inner_product_backward_weights(in[0], in[1], to[0], {.diff_bias = diff_bias, .accumulate = layer.accumulate});
      });
  reference::inner_product_backward_weights(src, diff_dst, expected[0], expected[1]);
  require_close("diff_weights", out[0], expected[0], layer.tolerance(src.shape[0]));
  if (layer.has_bias) require_close("diff_bias", out[1], expected[1], layer.tolerance(src.shape[0]));
}

void check_every_pass(const Layer& layer) {
  check_forward(layer);
  check_forward(layer, true);
  check_backward_data(layer);
  check_backward_weights(layer);
}

TEST(InnerProduct, ForwardMatchesTheReferenceOnAnyLayouts) {
  check_property(200, [](Draw& draw) { check_forward(draw_layer(draw)); });
}

TEST(InnerProduct, PackedWeightsMatchTheReferenceOnAnyLayouts) {
  check_property(150, [](Draw& draw) { check_forward(draw_layer(draw), true); });
}

TEST(InnerProduct, BackwardDataMatchesTheReferenceOnAnyLayouts) {
  check_property(200, [](Draw& draw) { check_backward_data(draw_layer(draw)); });
}

TEST(InnerProduct, BackwardWeightsMatchesTheReferenceOnAnyLayouts) {
  check_property(200, [](Draw& draw) { check_backward_weights(draw_layer(draw)); });
}

TEST(InnerProduct, SpansSeveralBlocksOnEveryAxis) {
  for (Layer layer : {dense_layer(270, {530}, 290), dense_layer(20, {1100}, 140), dense_layer(2, {700}, 300)}) {
    layer.exact = false;
    EXPECT_NO_THROW(check_every_pass(layer));
  }
}

TEST(InnerProduct, FoldsTheChunksOfAVeryLongSumInOrder) {
  for (Layer layer : {dense_layer(3, {20001}, 5), dense_layer(9001, {7}, 18), dense_layer(2, {19}, 9001)}) {
    layer.exact = false;
    layer.accumulate = true;
    EXPECT_NO_THROW(check_every_pass(layer));
  }
}

TEST(InnerProduct, StagesLargeTensorsWhoseInputAxesDoNotMerge) {
  const auto spaced = [](int64_t rows) { return Layout(Type::f32, {rows, 3, 370}, {1200, 400, 1}); };
  Layer many_outputs = dense_layer(2, {3, 370}, 720);
  many_outputs.weights = spaced(720);
  many_outputs.accumulate = true;
  Layer large_batch = dense_layer(720, {3, 370}, 2);
  large_batch.src = spaced(720);
  large_batch.weights = Layout(Type::f32, {2, 3, 370}, {1110, 1, 3});
  for (const Layer& layer : {many_outputs, large_batch}) {
    EXPECT_NO_THROW(check_forward(layer));
    EXPECT_NO_THROW(check_backward_data(layer));
    EXPECT_NO_THROW(check_backward_weights(layer));
  }
}

TEST(InnerProduct, KeepsNanAndInfinityToTheirOwnRowAndColumn) {
  check_property(60, [](Draw& draw) {
    const Layer layer = draw_layer(draw);
    Array src = layer.values(layer.src, 1);
    Array weights = layer.values(layer.weights, 2);
    src.values[draw.integer(0, layer.src.count() - 1)] = NAN;
    weights.values[draw.integer(0, layer.weights.count() - 1)] = INFINITY;
    const GuardedTensor dst(layer.dst);
    inner_product(GuardedTensor(layer.src, src).view(), GuardedTensor(layer.weights, weights).view(), dst);
    require_close("dst", dst.read(), reference::inner_product(src, weights, Array(layer.bias.shape(), 0.0)),
                  layer.tolerance(layer.src.count()));
  });
}

TEST(InnerProduct, ReadsBroadcastInputsAndIgnoresTheStrideOfASingleRow) {
  const std::vector<float> ones(512, 1);
  Tensor dst(Type::f32, {1, 70});
  for (const int64_t stride : {int64_t{0}, int64_t{3}, INT64_MAX}) {
    inner_product(ConstView(ones.data(), {1, 512}, {stride, 1}), ConstView(ones.data(), {70, 512}, {0, 1}), dst,
                  {.bias = ConstView(ones.data(), {70}, {0})});
    EXPECT_EQ(std::count(dst.data<float>(), dst.data<float>() + 70, 513.0F), 70);
  }
}

TEST(InnerProduct, ReadsTheCallersBlockedWeights) {
  constexpr int64_t outputs = 140;
  const int64_t block = detail::packed_block(Type::f32, outputs, 6);
  ASSERT_GT(block, 0);
  const Layer layer = dense_layer(5, {2, 3}, outputs);
  const Array src = layer.values(layer.src, 1);
  const Array weights = layer.values(layer.weights, 2);
  const Layout channels_last(Type::f32, {(outputs + block - 1) / block, 2, 3, block}, {6 * block, block, 2 * block, 1});
  Array packed(channels_last.shape(), 0.0);
  for_each_index(weights.shape, [&](const Dims& i) { packed[{i[0] / block, i[1], i[2], i[0] % block}] = weights[i]; });
  const auto out =
      run_checked({{layer.src, src}, {channels_last, packed}}, {{layer.dst}},
                  [](const Views& in, const Views& to) { detail::inner_product_packed(in[0], in[1], to[0]); });
  EXPECT_NO_THROW(require_close("dst", out[0], reference::inner_product(src, weights, Array({outputs}, 0.0))));
}

TEST(InnerProduct, GivesTheShapeOfItsOutput) {
  EXPECT_EQ(inner_product_shape({32, 3, 7}, {10, 3, 7}), Dims({32, 10}));
  EXPECT_TRUE(refuses([] { inner_product_shape({32, 21}, {10, 3, 7}); }, "src is 32x21 but weights is 10x3x7"));
  EXPECT_TRUE(refuses([] { inner_product_shape({21}, {21}); }, "src is 21; its rank must be 2 to 5"));
  EXPECT_TRUE(refuses([] { inner_product_shape({-1, 2}, {3, 2}); }, "negative size"));
}

TEST(InnerProduct, RefusesArgumentsThatDoNotFit) {
  Tensor src(Type::f32, {4, 6});
  Tensor weights(Type::f32, {5, 6});
  Tensor dst(Type::f32, {4, 5});
  Tensor square(Type::f32, {6, 6});
  Tensor bias(Type::f32, {6});
  Tensor narrow(Type::bf16, {5, 6});
  EXPECT_TRUE(refuses([&] { inner_product(square, weights, dst); }, "their batch sizes (4, 6) must match"));
  EXPECT_TRUE(refuses([&] { inner_product(src, weights, bias); }, "dst is 6; its rank must be 2"));
  EXPECT_TRUE(refuses([&] { inner_product(src, weights, dst, {.bias = bias}); }, "it must be a vector of 5"));
  EXPECT_TRUE(refuses([&] { inner_product(src, square, src); }, "the output dst overlaps src"));
  EXPECT_TRUE(refuses([&] { inner_product(src, PackedWeights(square), dst); }, "output sizes (5, 6) must match"));
  EXPECT_TRUE(refuses([&] { detail::inner_product_packed(src, weights, dst); }, "the packed weights are 5x6"));
  EXPECT_TRUE(refuses([&] { inner_product_backward_data(dst, square, src); },
                      "inner_product_backward_data: diff_dst is 4x5 but weights is 6x6"));
  EXPECT_TRUE(refuses([&] { inner_product_backward_weights(src, dst, weights, {.diff_bias = bias}); },
                      "diff_bias is 6 but diff_weights is 5x6"));
  EXPECT_TRUE(refuses([&] { inner_product(src, narrow, dst); }, "weights is bf16", ErrorKind::unsupported));
  EXPECT_TRUE(refuses([&] { const PackedWeights packed(narrow); }, "weights is bf16", ErrorKind::unsupported));
}

TEST(InnerProduct, EmptySumsGiveTheBiasOrZero) {
  for (Layer layer : {dense_layer(3, {0}, 5), dense_layer(0, {4}, 70), dense_layer(3, {2, 2}, 0)}) {
    for (const bool accumulate : {false, true}) {
      layer.accumulate = accumulate;
      EXPECT_NO_THROW(check_every_pass(layer));
    }
  }
}

TEST(InnerProduct, ReadsWeightsStoredInputMajor) {
  Array values({7, 5}, 0.0);
  for_each_index(values.shape, [&](const Dims& index) { values[index] = index[0] + 10 * index[1]; });
  const GuardedTensor weights(column_major(7, 5), values);
  const GuardedTensor src(dense({3, 5}), Array({3, 5}, 1.0));
  const GuardedTensor dst(dense({3, 7}));
  inner_product(src.view(), weights.view(), dst);
  for_each_index({3, 7}, [&](const Dims& index) { EXPECT_EQ(dst.read()[index], 5 * index[1] + 100); });

  const GuardedTensor diff_dst(dense({3, 7}), Array({3, 7}, 1.0));
  const GuardedTensor diff_src(dense({3, 5}));
  inner_product_backward_data(diff_dst.view(), weights.view(), diff_src);
  for_each_index({3, 5}, [&](const Dims& index) { EXPECT_EQ(diff_src.read()[index], 21 + 70 * index[1]); });
}

}  // namespace
}  // namespace tenon::test
