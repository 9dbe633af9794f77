#include "reference/inner_product.hpp"

#include <algorithm>
#include <cmath>

#include "checks/inner_product.hpp"
#include "checks/matmul.hpp"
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

TEST(InnerProduct, ForwardAppliesAnyQuantisationAndEpilogue) {
  check_property(150, [](Draw& draw) { check_forward(fused(draw, draw_layer(draw)), draw.flag()); });
}

TEST(InnerProduct, PacksWeightsOfEveryType) {
  for (const Type type : {Type::f32, Type::bf16, Type::f16, Type::u8, Type::i8}) {
    for (Layer layer : {dense_layer(1, {67}, 150, type), dense_layer(21, {3, 5, 3}, 131, type)}) {
      layer.dst = retyped(layer.dst, Type::f32);
      EXPECT_NO_THROW(check_forward(layer, true));
    }
  }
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
    layer.data = Data::real;
    EXPECT_NO_THROW(check_every_pass(layer));
  }
}

TEST(InnerProduct, FoldsTheChunksOfAVeryLongSumInOrder) {
  for (Layer layer : {dense_layer(3, {20001}, 5), dense_layer(9001, {7}, 18), dense_layer(2, {19}, 9001)}) {
    layer.data = Data::real;
    layer.accumulate = true;
    EXPECT_NO_THROW(check_every_pass(layer));
  }
}

TEST(InnerProduct, RoundsLongSumsOfSixteenBitFloatsOnce) {
  // The input axes of these do not merge.
  const auto spaced = [](Type type, int64_t rows) { return Layout(type, {rows, 2, 3, 2, 3}, {80, 35, 1, 4, 9}); };
  for (const Type type : {Type::bf16, Type::f16}) {
    Layer large_batch = dense_layer(1500, {2, 3, 2, 3}, 7, type);
    large_batch.weights = spaced(type, 7);
    Layer many_outputs = dense_layer(7, {2, 3, 2, 3}, 1500, type);
    many_outputs.src = spaced(type, 7);
    for (Layer layer : {large_batch, many_outputs, dense_layer(9001, {3}, 5, type), dense_layer(2, {3}, 9001, type)}) {
      layer.accumulate = type == Type::bf16;
      EXPECT_NO_THROW(check_backward_data(layer));
      EXPECT_NO_THROW(check_backward_weights(layer));
    }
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

TEST(InnerProduct, StagesADepthInSeveralPiecesWhateverTheTypes) {
  check_property(7, [](Draw& draw) {
    const int64_t batch = draw.one_of({1, 5, 64});
    const Dims inputs = {3, draw.integer(1400, 1500)};
    Layer layer = dense_layer(batch, inputs, batch == 64 ? draw.one_of({2, 64}) : 64, draw_float(draw));
    layer.src = Layout(layer.src.type(), layer.src.shape(), {6000, 2000, 1});
    layer.weights = Layout(layer.weights.type(), layer.weights.shape(), {6000, 1, 4});
    check_forward(fused(draw, layer), draw.flag());
  });
}

TEST(InnerProduct, KeepsNanAndInfinityToTheirOwnRowAndColumn) {
  check_property(60, [](Draw& draw) {
    const Layer layer = draw_layer(draw);
    Array src = layer.values(layer.src, 1);
    Array weights = layer.values(layer.weights, 2);
    src.values[draw.integer(0, layer.src.count() - 1)] = NAN;
    weights.values[draw.integer(0, layer.weights.count() - 1)] = INFINITY;
    check_forward(layer, src, weights, draw.flag());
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
  for (const Type type : {Type::f32, Type::bf16, Type::i8}) {
    constexpr int64_t outputs = 140;
    const Layer layer = dense_layer(5, {2, 3}, outputs, type);
    const Array src = layer.values(layer.src, 1);
    const Array b = random_integers({6, outputs}, -9, 9, 2);
    const Input packed = matmul_checks::packed(b, type);
    ASSERT_EQ(packed.layout.rank(), 4);
    const auto out =
        run_checked({{Layout(type, src.shape, {6, 1, 2}), src}, packed}, {{retyped(layer.dst, Type::f32)}},
                    [](const Views& in, const Views& to) { detail::inner_product_packed(in[0], in[1], to[0]); });
    EXPECT_NO_THROW(require_close("dst", out[0], reference::matmul({{5, 6}, src.values}, b)));
  }
}

TEST(InnerProduct, WritesTwoToTheThirtyOutputs) {
  if (std::getenv("TENON_TEST_HUGE") == nullptr) GTEST_SKIP() << "needs 5 GiB; set TENON_TEST_HUGE=1";
  constexpr int64_t outputs = int64_t{1} << 30;
  Tensor src(Type::u8, {4, 1});
  Tensor weights(Type::i8, {outputs, 1});
  Tensor dst(Type::u8, {4, outputs});
  fill(src, 2);
  fill(weights, 3);
  inner_product(src, weights, dst);
  EXPECT_EQ(std::count(dst.data<std::uint8_t>(), dst.data<std::uint8_t>() + dst.count(), 6), dst.count());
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
  EXPECT_TRUE(refuses([&] { inner_product(square, weights, dst); }, "their batch sizes (4, 6) must match"));
  EXPECT_TRUE(refuses([&] { inner_product(src, weights, bias); }, "dst is 6; its rank must be 2"));
  EXPECT_TRUE(refuses([&] { inner_product(src, weights, dst, {.bias = bias}); }, "it must be a vector of 5"));
  EXPECT_TRUE(refuses([&] { inner_product(src, square, src); }, "the output dst overlaps src"));
  EXPECT_TRUE(refuses([&] { inner_product(src, PackedWeights(square), dst); }, "output sizes (5, 6) must match"));
  EXPECT_TRUE(refuses([&] { detail::inner_product_packed(src, weights, dst); }, "6x5 of f32 has no packed form"));
  EXPECT_TRUE(refuses([&] { inner_product_backward_data(dst, square, src); },
                      "inner_product_backward_data: diff_dst is 4x5 but weights is 6x6"));
  EXPECT_TRUE(refuses([&] { inner_product_backward_weights(src, dst, weights, {.diff_bias = bias}); },
                      "diff_bias is 6 but diff_weights is 5x6"));
}

TEST(InnerProduct, RefusesTypesAndQuantisationThatMakeNoSense) {
  const Tensor src(Type::u8, {4, 2, 3});
  const Tensor weights(Type::i8, {5, 2, 3});
  const Tensor wide(Type::i32, {5, 2, 3});
  Tensor floats(Type::f32, {5, 2, 3});
  Tensor dst(Type::f32, {4, 5});
  const Tensor scales(Type::f32, {3});
  const Tensor zero_points(Type::i32, {3});
  const auto unsupported = [](const std::function<void()>& call, std::string_view words) {
    return refuses(call, words, ErrorKind::unsupported);
  };
  EXPECT_TRUE(unsupported([&] { inner_product(src, floats, dst); }, "src is u8 and weights is f32"));
  EXPECT_TRUE(unsupported([&] { const PackedWeights packed(wide); }, "weights is i32"));
  EXPECT_TRUE(unsupported([&] { inner_product_backward_weights(src, dst, floats); }, "src is u8; it must be f32"));
  EXPECT_TRUE(unsupported(
      [&] {
        inner_product(src, weights, dst, {.weights_quantization = {scales, {}, 2}});
      },
      "weights_quantization.scale varies along axis 2 of weights"));
  EXPECT_TRUE(unsupported(
      [&] {
        inner_product(src, weights, dst, {.src_quantization = {{}, zero_points, 2}});
      },
      "src_quantization.zero_point varies along axis 2 of src"));
}

TEST(InnerProduct, EmptySumsGiveTheBiasOrZero) {
  for (Layer layer : {dense_layer(3, {0}, 5), dense_layer(0, {4}, 70), dense_layer(3, {2, 2}, 0)}) {
    for (const bool accumulate : {false, true}) {
      layer.accumulate = accumulate;
      EXPECT_NO_THROW(check_every_pass(layer));
    }
    check_property(10, [&](Draw& draw) { check_forward(fused(draw, layer), draw.flag()); });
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
