#include "reference/inner_product.hpp"

#include <algorithm>
#include <cmath>

#include "checks/inner_product.hpp"
#include "framework/property.hpp"
#include "support/guarded_tensor.hpp"
#include "support/harness.hpp"
#include "tenon/detail/inner_product.hpp"
#include "tenon/tenon.hpp"

namespace tenon::test {
namespace {

using namespace inner_product_checks;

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
  for (Layer layer : {dense_layer(270, {530}, 290), dense_layer(20, {1100}, 140), dense_layer(2, {700}, 300),
                      dense_layer(4, {300}, 1100)}) {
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
