#include <cmath>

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
  check_variants(dense_layer({1, 150, 2, 3}, {140, 150, 3, 3}, same, true));
  check_variants(dense_layer({2, 270, 5}, {300, 270, 1}, {.stride = {2}}));
  check_variants(dense_layer({1, 2, 20, 24}, {5, 2, 17, 18}, {.padding_before = {3, 2}}));
  check_variants(dense_layer({1, 17, 9}, {18, 17, 300}, {.padding_before = {150}}));
  check_variants(dense_layer({2, 88, 5, 16}, {88, 4, 3, 3}, {.padding_before = {1, 1}, .groups = 22}, true));
}

TEST(ConvolutionWeights, TakesTheOutputsOfABlockInSpans) {
  check_variants(dense_layer({1, 16, 20, 22}, {150, 16, 1, 2}, {.padding_before = {0, 1}}, true));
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

}  // namespace
}  // namespace tenon::test
