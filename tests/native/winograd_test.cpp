#include <cmath>
#include <random>

#include "checks/convolution.hpp"
#include "framework/property.hpp"

namespace tenon::test {
namespace {

using namespace convolution_checks;

Layer forced(Layer layer) {
  layer.algorithm = ConvolutionAlgorithm::winograd;
  layer.data = Data::real;
  return layer;
}

Layer same_layer(const Dims& src, int64_t outputs, bool last, int64_t groups = 1) {
  return forced(dense_layer(src, {outputs, src[1] / groups, 3, 3}, {.padding_before = {1, 1}, .groups = groups}, last));
}

bool uses_winograd(const Layer& layer) {
  const auto outline = [](const Layout& layout) { return ConstView(nullptr, layout); };
  return detail::uses_winograd({detail::ConvolutionPass::forward,
                                layer.transposed,
                                outline(layer.src),
                                outline(layer.weights),
                                outline(layer.dst),
                                layer.geometry,
                                {.algorithm = layer.algorithm}});
}

/// Any padding, groups and strides, in two dimensions or in three with one tap along the first.
Layer draw_winograd_layer(Draw& draw) {
  const auto channels = [&] { return draw.one_of<int64_t>({1, 8, 16, draw.integer(1, 20), draw.integer(1, 80)}); };
  const int64_t inputs = channels();
  const int64_t outputs = channels();
  const int64_t groups = inputs * outputs > 500 ? 1 : draw.one_of({1, 1, 2, 5});
  Dims wide = {draw.integer(1, 2), groups * inputs};
  Dims weights = {groups * outputs, inputs};
  ConvolutionGeometry geometry = {.groups = groups};
  const auto add_axis = [&](int64_t size, int64_t taps, int64_t before, int64_t after) {
    wide.push_back(size);
    weights.push_back(taps);
    geometry.padding_before.push_back(before);
    geometry.padding_after.push_back(std::max(after, taps - size - before));
  };
  if (draw.integer(0, 7) == 7) add_axis(2, 1, 0, 0);
  for (int axis = 0; axis < 2; ++axis) {
    const int64_t size = draw.integer(1, inputs * outputs > 500 ? 7 : 18);
    const auto before = draw.one_of<int64_t>({1, 1, 1, 0, 2, 7, -1});
    add_axis(size, 3, before, draw.one_of<int64_t>({before, before, 0, 7, -1}));
  }
  Layer layer = dense_layer(wide, weights, geometry);
  if (draw.integer(0, 3) == 3) {
    std::swap(layer.src, layer.dst);
    layer.bias = {Type::f32, {wide[1]}};
    layer.transposed = true;
  }
  layer = forced(varied(draw, layer));
  for (Layout* tensor : {&layer.src, &layer.weights, &layer.dst}) *tensor = retyped(*tensor, Type::f32);
  return layer;
}

TEST(Winograd, MatchesTheReferenceOnAnyPaddingGroupsAndStrides) {
  check_property(100, [](Draw& draw) {
    const Layer layer = draw_winograd_layer(draw);
    if (!uses_winograd(layer)) throw std::runtime_error("the layer runs directly");
    draw.flag() ? check_forward(layer) : check_backward_data(layer);
  });
}

TEST(Winograd, AppliesTheEpilogueAndRoundsToAnyType) {
  check_property(40, [](Draw& draw) {
    Layer layer = draw_winograd_layer(draw);
    layer.dst = retyped(layer.dst, draw_float(draw));
    layer.fusion.epilogue = {Activation{Activation::relu}};
    if (draw.flag()) layer.fusion.epilogue = {Accumulate{}, Activation{Activation::relu}};
    check_forward(layer);
  });
}

TEST(Winograd, SpansSeveralBlocksOfEveryKind) {
  for (const bool last : {false, true}) {
    for (Layer layer : {same_layer({1, 140, 7, 7}, 70, last),    // Of inputs and outputs, with few tiles.
                        same_layer({1, 70, 14, 14}, 70, last),   // The same with more.
                        same_layer({1, 134, 38, 38}, 2, last),   // Of inputs, then outputs, with shared weights.
                        same_layer({27, 6, 7, 6}, 36, last, 2),  // Of images.
                        same_layer({2, 40, 7, 9}, 80, last, 5),  // Of narrow groups.
                        same_layer({1, 3, 6, 230}, 17, last),    // Within a row of tiles.
                        same_layer({1, 70, 4, 3}, 40, last)}) {  // Of small tiles.
      layer.packs = last;
      EXPECT_NO_THROW(check_forward(layer));
      EXPECT_NO_THROW(check_backward_data(layer));
    }
  }
}

TEST(Winograd, APixelThatNoOutputReadsCostsNoDigits) {
  // The tiles overhang the outputs, and so cover some of what the padding crops.
  for (int64_t size = 17; size <= 20; ++size) {
    const Layer layer = forced(dense_layer({1, 16, size, size}, {16, 16, 3, 3}, {.padding_before = {-2, -2}}, true));
    Array src = layer.values(layer.src, 1);
    for_each_index(src.shape, [&](const Dims& i) {
      if (std::min(i[2], i[3]) < 2 || std::max(i[2], i[3]) >= size - 2) src[i] = 0x1p60;
    });
    EXPECT_NO_THROW(check_forward(layer, src, layer.values(layer.weights, 2)));
  }
}

TEST(Winograd, ANanOrInfinityInAnImageReachesOnlyTheOutputsThatReadIt) {
  check_property(60, [](Draw& draw) {
    const Layer layer = draw_winograd_layer(draw);
    const bool forward = draw.flag();
    const Layout& layout = forward ? layer.src : layer.dst;
    Array image = layer.values(layout, 1);
    for (int64_t left = draw.integer(1, 3); left > 0; --left) {
      image.values[draw.integer(0, layout.count() - 1)] = draw.one_of({NAN, INFINITY, -INFINITY});
    }
    const Array weights = layer.values(layer.weights, 2);
    forward ? check_forward(layer, image, weights) : check_backward_data(layer, image, weights);
  });
}

TEST(Winograd, ANanOrInfinityInTheWeightsGivesWhatTheDirectSumDoes) {
  for (const double spoiler : {NAN, INFINITY, -INFINITY}) {
    const bool last = spoiler > 0;
    for (const Layer& layer : {same_layer({2, 5, 14, 11}, 40, last), same_layer({1, 70, 4, 3}, 40, last),
                               same_layer({1, 48, 9, 9}, 48, last, 3)}) {
      Array weights = layer.values(layer.weights, 2);
      weights[{3, 4, 0, 2}] = weights[{37, 1, 1, 1}] = spoiler;
      EXPECT_NO_THROW(check_forward(layer, layer.values(layer.src, 1), weights));
      EXPECT_NO_THROW(check_backward_data(layer, layer.values(layer.dst, 1), weights));
    }
  }
}

TEST(Winograd, AResultStaysFiniteWhereOnlyTheTransformsOverflow) {
  const Layer layer = same_layer({1, 1, 12, 12}, 1, false);
  const GuardedTensor src(layer.src, {layer.src.shape(), 0x1p127});
  const GuardedTensor weights(layer.weights, {layer.weights.shape(), {0, 0, 0, 0, 1, 0, 0, 0, 0}});
  const GuardedTensor dst(layer.dst);
  convolution(src, weights, layer.geometry, dst, {.algorithm = layer.algorithm});
  EXPECT_NO_THROW(require_close("dst", dst.read(), src.read(), 3e-5 * 0x1p127));
}

/// Normally distributed floats, or their magnitudes.
Array normal_values(const Dims& shape, bool positive, unsigned seed) {
  std::mt19937 generator(seed);
  std::normal_distribution<float> normal;
  Array array(shape, 0.0);
  for (double& value : array.values) value = positive ? std::abs(normal(generator)) : normal(generator);
  return array;
}

/// The largest error of the forward pass, over the largest output.
double relative_error(const Layer& layer, bool positive_src, bool positive_weights) {
  const Array src = normal_values(layer.src.shape(), positive_src, 1);
  const Array weights = normal_values(layer.weights.shape(), positive_weights, 2);
  const GuardedTensor x(layer.src, src), w(layer.weights, weights), y(layer.dst);
  convolution(x, w, layer.geometry, y, {.algorithm = layer.algorithm});
  Array expected(layer.dst.shape(), 0.0);
  reference::convolution(src, weights, layer.geometry, expected);
  return error_of_largest(y.read(), expected);
}

TEST(Winograd, ErrsByAtMostItsShareOfTheLargestOutput) {
  for (const int positive : {0, 1, 2}) {
    for (const Dims& src : {Dims{1, 3, 16, 16}, Dims{1, 128, 40, 40}, Dims{1, 2048, 10, 10}, Dims{1, 2048, 4, 4}}) {
      EXPECT_LE(relative_error(same_layer(src, 16, true), positive >= 1, positive >= 2), 3e-5)
          << src << " with " << positive << " positive factors";
    }
  }
}

TEST(Winograd, IsChosenWhereItAppliesAndPays) {
  const auto chosen = [](Layer layer, ConvolutionAlgorithm algorithm) {
    layer.algorithm = algorithm;
    return uses_winograd(layer);
  };
  using enum ConvolutionAlgorithm;
  EXPECT_TRUE(chosen(same_layer({8, 64, 56, 56}, 64, true), fastest));
  EXPECT_TRUE(chosen(same_layer({1, 256, 14, 14}, 256, false), fastest));
  EXPECT_FALSE(chosen(same_layer({8, 64, 56, 56}, 64, true), direct));
  EXPECT_FALSE(chosen(same_layer({8, 64, 1, 1}, 64, true), fastest));
  EXPECT_FALSE(chosen(same_layer({8, 64, 56, 56}, 64, true, 64), fastest));
  EXPECT_TRUE(chosen(same_layer({8, 64, 56, 56}, 64, true, 64), winograd));
  const Dims src = {8, 64, 56, 56};
  EXPECT_FALSE(chosen(dense_layer(src, {64, 64, 3, 3}, {.stride = {1, 2}}), winograd));
  EXPECT_FALSE(chosen(dense_layer(src, {64, 64, 3, 3}, {.dilation = {2, 1}}), winograd));
  EXPECT_FALSE(chosen(dense_layer(src, {64, 64, 3, 5}, {}), winograd));
  EXPECT_FALSE(chosen(dense_layer(src, {64, 64, 3, 3}, {}, false, Type::bf16), winograd));
}

}  // namespace
}  // namespace tenon::test
