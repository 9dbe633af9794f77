#include <cmath>
#include <random>

#include "checks/convolution.hpp"
#include "framework/property.hpp"

namespace tenon::test {
namespace {

using namespace convolution_checks;

const ConvolutionGeometry same = {.padding_before = {1, 1}};

/// With the outputs innermost, so that f32 sums can stay where they are.
Layout outputs_last(const Layout& weights) {
  Dims strides = channels_last(weights.type(), weights.shape()).strides();
  for (int64_t& stride : strides) stride *= weights.shape()[0];
  strides[0] = 1;
  return {weights.type(), weights.shape(), strides};
}

/// Checks `layer` as it is on real data, and then with drawn types, strides and options.
void check_variants(const Layer& layer) {
  Layer plain = layer;
  plain.data = Data::real;
  plain.weights = outputs_last(layer.weights);
  EXPECT_NO_THROW(check_backward_weights(plain));
  check_property(2, [&](Draw& draw) { check_backward_weights(varied(draw, layer)); });
}

TEST(ConvolutionWeights, FoldsChunksOfPixels) {
  check_variants(dense_layer({3, 2, 53, 54}, {17, 2, 3, 3}, same, true));
  check_variants(dense_layer({1, 16, 4500}, {16, 16, 2}, {.padding_before = {1}}));
  check_variants(dense_layer({2, 6, 60, 48}, {6, 2, 3, 3}, {.padding_before = {1, 1}, .groups = 3}));
}

TEST(ConvolutionWeights, SpansSeveralBlocksOfWeights) {
  check_variants(dense_layer({1, 180, 1, 2}, {165, 180, 3, 3}, same, true));
  check_variants(dense_layer({2, 270, 5}, {300, 270, 1}, {.stride = {2}}));
  check_variants(dense_layer({1, 2, 20, 24}, {5, 2, 17, 18}, {.padding_before = {3, 2}}));
  check_variants(dense_layer({1, 17, 9}, {18, 17, 260}, {.padding_before = {130}}));
  check_variants(dense_layer({2, 88, 5, 16}, {88, 4, 3, 3}, {.padding_before = {1, 1}, .groups = 22}, true));
}

TEST(ConvolutionWeights, StagesManyInputsInSlices) {
  check_variants(dense_layer({1, 261, 530}, {2, 261, 2}, {.padding_before = {1}, .padding_after = {12}}, true));
}

TEST(ConvolutionWeights, TakesAnyNumberOfFewOutputs) {
  for (int64_t outputs = 1; outputs <= 9; ++outputs) {
    check_variants(dense_layer({2, 5, 3, 29 + outputs}, {outputs, 5, 3, 3}, same, outputs % 2 == 0));
  }
}

TEST(ConvolutionWeights, TakesImagesWithShortRows) {
  check_variants(dense_layer({40, 18, 2, 2}, {20, 18, 3, 3}, same, true));
  check_variants(dense_layer({33, 3, 4, 4}, {2, 3, 4, 4}, {}));
  check_variants(dense_layer({2, 17, 30, 1}, {20, 17, 3, 1}, {.padding_before = {1, 0}}));
}

TEST(ConvolutionWeights, TakesImagesWithNoPadding) {
  check_variants(dense_layer({2, 17, 30, 21}, {20, 17, 2, 3}, {.stride = {2, 1}, .dilation = {3, 2}}));  // In place.
  check_variants(dense_layer({2, 6, 20, 33}, {4, 3, 1, 2}, {.padding_before = {-1, -2}, .groups = 2}));
  check_variants(dense_layer({2, 3, 33, 41}, {20, 3, 4, 4}, {.stride = {4, 4}}, true));  // As patches.
}

TEST(ConvolutionWeights, TakesTapsThatLieFarApart) {
  check_variants(dense_layer({1, 2, 30010}, {16, 2, 2}, {.dilation = {30000}}));
  check_variants(dense_layer({1, 2, 30010}, {16, 2, 3}, {.stride = {5000}, .dilation = {7}}));
}

TEST(ConvolutionWeights, ANanOrInfinityInSrcReachesOnlyTheWeightsThatReadIt) {
  check_property(60, [](Draw& draw) {
    Layer layer = draw_layer(draw);
    if (layer.src.count() == 0 || layer.transposed) return;
    layer.data = Data::whole;
    Array src = layer.values(layer.src, 1);
    src.values[draw.integer(0, layer.src.count() - 1)] = draw.one_of({NAN, INFINITY, -INFINITY});
    check_backward_weights(layer, src, layer.values(layer.dst, 2));
  });
}

Layer by_winograd(Layer layer) {
  layer.algorithm = ConvolutionAlgorithm::winograd;
  layer.data = Data::real;
  for (Layout* tensor : {&layer.src, &layer.weights, &layer.dst}) *tensor = retyped(*tensor, Type::f32);
  return layer;
}

bool uses_winograd(const Layer& layer) {
  return detail::uses_winograd({detail::ConvolutionPass::backward_weights,
                                layer.transposed,
                                {nullptr, layer.src},
                                {nullptr, layer.weights},
                                {nullptr, layer.dst},
                                layer.geometry,
                                {.algorithm = layer.algorithm}});
}

Layer draw_winograd_layer(Draw& draw) {
  const auto padding = [&] { return draw.one_of<int64_t>({1, 1, 0, 2, 7, -1}); };
  const int64_t groups = draw.one_of({1, 1, 2});
  const int64_t inputs = draw.integer(1, 20);
  const Dims src = {draw.integer(1, 3), groups * inputs, draw.integer(5, 13), draw.integer(5, 13)};
  const ConvolutionGeometry geometry = {
      .padding_before = {padding(), padding()}, .padding_after = {padding(), padding()}, .groups = groups};
  return by_winograd(varied(draw, dense_layer(src, {groups * draw.integer(1, 35), inputs, 3, 3}, geometry)));
}

TEST(WinogradWeights, MatchesTheReferenceOnAnyPaddingGroupsAndStrides) {
  check_property(50, [](Draw& draw) {
    const Layer layer = draw_winograd_layer(draw);
    if (!uses_winograd(layer)) throw std::runtime_error("the layer runs directly");
    check_backward_weights(layer);
  });
}

TEST(WinogradWeights, SpansSeveralBlocksOfEveryKind) {
  for (Layer layer : {dense_layer({1, 135, 4, 3}, {133, 135, 3, 3}, same, true),  // Of weights.
                      dense_layer({3, 2, 53, 54}, {3, 2, 3, 3}, same),            // Of pixels, in chunks.
                      dense_layer({1, 2, 3, 500}, {3, 2, 3, 3}, same, true),      // Within a row of tiles.
                      dense_layer({2, 3, 2, 5, 6}, {4, 3, 1, 3, 3}, {}),          // Along a third axis.
                      dense_layer({7400, 1, 1, 1}, {2, 1, 3, 3}, same)}) {        // That return to the taps in turns.
    layer.accumulate = true;
    EXPECT_NO_THROW(check_backward_weights(by_winograd(layer)));
  }
}

TEST(WinogradWeights, ANanOrInfinityInSrcReachesOnlyTheWeightsThatReadIt) {
  check_property(20, [](Draw& draw) {
    const Layer layer = draw_winograd_layer(draw);
    Array src = layer.values(layer.src, 1);
    src.values[draw.integer(0, layer.src.count() - 1)] = draw.one_of({NAN, INFINITY, -INFINITY});
    check_backward_weights(layer, src, layer.values(layer.dst, 2));
  });
}

/// The largest error over the largest gradient, on normal values or on their magnitudes.
double relative_error(const Layer& layer, bool positive) {
  std::mt19937 random(1);  // NOLINT(cert-msc*)
  std::normal_distribution<float> normal;
  Array src(layer.src.shape(), 0.0), diff_dst(layer.dst.shape(), 0.0), expected(layer.weights.shape(), 0.0);
  for (Array* factor : {&src, &diff_dst}) {
    for (double& value : factor->values) value = positive ? std::abs(normal(random)) : normal(random);
  }
  const GuardedTensor x(layer.src, src), dy(layer.dst, diff_dst), dw(layer.weights);
  convolution_backward_weights(x, dy, layer.geometry, dw, {.algorithm = layer.algorithm});
  reference::convolution_backward_weights(src, diff_dst, layer.geometry, expected);
  return error_of_largest(dw.read(), expected);
}

TEST(WinogradWeights, ErrsByAtMostItsShareOfTheLargestGradient) {
  for (const bool positive : {false, true}) {
    for (const Dims& src : {Dims{1, 32, 4, 4}, Dims{8, 16, 14, 14}, Dims{2, 8, 56, 56}, Dims{8, 1, 224, 224}}) {
      const Layer layer = by_winograd(dense_layer(src, {src[1], src[1], 3, 3}, same, true));
      EXPECT_LE(relative_error(layer, positive), 3e-5) << src << positive;
    }
  }
}

TEST(WinogradWeights, IsChosenWhereItAppliesAndPays) {
  const auto chosen = [](const Dims& src, const ConvolutionGeometry& geometry, Type type = Type::f32) {
    Layer layer = dense_layer(src, {64, src[1] / geometry.groups, 3, 3}, geometry, true, type);
    layer.algorithm = ConvolutionAlgorithm::fastest;
    return uses_winograd(layer);
  };
  EXPECT_TRUE(chosen({8, 64, 56, 56}, same));
  EXPECT_TRUE(chosen({8, 512, 7, 7}, same));
  EXPECT_FALSE(chosen({1, 512, 7, 7}, same));
  EXPECT_FALSE(chosen({8, 64, 56, 56}, {.groups = 16}));
  EXPECT_FALSE(chosen({8, 64, 56, 56}, {.stride = {2, 1}}));
  EXPECT_FALSE(chosen({8, 64, 56, 56}, same, Type::bf16));
  EXPECT_FALSE(uses_winograd(dense_layer({8, 64, 56, 56}, {64, 64, 3, 3}, same)));
}

}  // namespace
}  // namespace tenon::test
