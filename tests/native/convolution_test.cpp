#include "checks/convolution.hpp"

#include <cmath>

#include "framework/property.hpp"

namespace tenon::test {
namespace {

using namespace convolution_checks;

TEST(Convolution, ForwardMatchesTheReferenceOnAnyGeometry) {
  check_property(250, [](Draw& draw) { check_forward(draw_layer(draw)); });
}

TEST(Convolution, ForwardAppliesAnyQuantisationAndEpilogue) {
  check_property(250, [](Draw& draw) { check_forward(fused(draw, draw_layer(draw))); });
}

TEST(Convolution, BackwardDataMatchesTheReferenceOnAnyGeometry) {
  check_property(200, [](Draw& draw) { check_backward_data(draw_layer(draw)); });
}

TEST(Convolution, BackwardWeightsMatchesTheReferenceOnAnyGeometry) {
  check_property(200, [](Draw& draw) { check_backward_weights(draw_layer(draw)); });
}

std::vector<Layer> layers_of_several_blocks(bool last) {
  return {dense_layer({1, 290, 4, 5}, {70, 290, 3, 3}, {.padding_before = {1, 1}}, last),         // Of inputs.
          dense_layer({1, 600, 3}, {540, 600, 1}, {.stride = {2}, .padding_before = {1}}, last),  // Of outputs.
          dense_layer({2, 3, 37, 41}, {17, 3, 3, 3}, {.padding_before = {1, 1}}, last),           // Of pixels.
          dense_layer({1, 6, 13, 12}, {34, 3, 9, 11}, {.stride = {2, 1}, .padding_before = {4, 5}, .groups = 2},
                      last)};  // Of taps.
}

TEST(Convolution, SpansSeveralBlocksOfEveryKind) {
  check_property(16, [](Draw& draw) {
    Layer layer = layers_of_several_blocks(draw.flag())[draw.integer(0, 3)];
    layer.packs = draw.flag();
    check_forward(fused(draw, layer));
  });
  for (const bool last : {false, true}) {
    for (Layer layer : layers_of_several_blocks(last)) {
      layer.data = Data::real;
      layer.packs = last;
      EXPECT_NO_THROW(check_forward(layer));
      EXPECT_NO_THROW(check_backward_data(layer));
    }
  }
}

TEST(Convolution, MathModeBf16IsExactOnValuesThatBf16Holds) {
  check_property(16, [](Draw& draw) {
    const int64_t inputs = draw.integer(48, 70);
    const int64_t taps = draw.one_of({1, 3});
    const Dims weights = {draw.integer(48, 70), inputs, taps, taps};
    Layer layer = varied(draw, dense_layer({1, inputs, 7, 8}, weights, {.padding_before = {taps / 2, taps / 2}}));
    layer.math_mode = MathMode::bf16;
    layer.data = Data::small;
    check_forward(layer);
  });
}

TEST(Convolution, TakesTapsThatLieFarApart) {
  const Layer layer = dense_layer({1, 8, 70010}, {16, 8, 2}, {.dilation = {70000}});
  EXPECT_NO_THROW(check_forward(layer));
  check_property(16, [](Draw& draw) {
    const int64_t groups = draw.one_of({1, 1, 5});
    const int64_t channels = groups > 1 ? 1 : draw.one_of({2, 9});
    const ConvolutionGeometry geometry = {
        .stride = {draw.integer(1, 2)}, .dilation = {2100}, .padding_before = {2100}, .groups = groups};
    const Layer wide =
        varied(draw, dense_layer({1, groups * channels, 4300}, {groups * channels, channels, 3}, geometry));
    const int64_t pass = draw.integer(0, 2);
    pass == 0 ? check_forward(fused(draw, wide)) : pass == 1 ? check_backward_data(wide) : check_backward_weights(wide);
  });
}

TEST(Convolution, TakesLastAxesOfOnePosition) {
  check_property(20, [](Draw& draw) {
    const int64_t groups = draw.one_of({1, 1, 9});
    const int64_t width = draw.one_of({1, 4});
    const Dims weights = {groups > 1 ? groups : 70, groups > 1 ? 1 : 5, 3, width > 1 ? 3 : 1, 1};
    const ConvolutionGeometry geometry = {.padding_before = {1, 0, 0}, .groups = groups};
    const Layer layer = varied(draw, dense_layer({2, groups * weights[1], 11, width, 1}, weights, geometry));
    check_every_pass(layer);
    check_forward(fused(draw, layer));
  });
}

TEST(Convolution, SumsNothingWithoutInputs) {
  EXPECT_NO_THROW(check_every_pass(dense_layer({2, 0, 5}, {20, 0, 3}, {})));
  EXPECT_NO_THROW(check_every_pass(dense_layer({2, 4, 5}, {0, 4, 3}, {})));
  EXPECT_NO_THROW(check_every_pass(dense_layer({2, 4, 0}, {20, 4, 3}, {.padding_before = {2}})));
  EXPECT_NO_THROW(check_every_pass(dense_layer({0, 4, 5}, {20, 4, 3}, {})));
}

TEST(Convolution, ANanOrInfinityReachesOnlyTheOutputsThatReadIt) {
  check_property(60, [](Draw& draw) {
    Layer layer = draw_layer(draw);
    if (layer.src.count() == 0) return;
    layer.data = Data::whole;
    const auto spoiled = [&](const Layout& layout) {
      Array values = layer.values(layout, 1);
      values.values[draw.integer(0, layout.count() - 1)] = draw.one_of({NAN, INFINITY, -INFINITY});
      return values;
    };
    check_forward(layer, spoiled(layer.src), layer.values(layer.weights, 2));
    check_backward_data(layer, spoiled(layer.dst), layer.values(layer.weights, 2));
  });
}

TEST(Convolution, TakesAnyI32AsAZeroPoint) {
  const GuardedTensor src({Type::u8, {1, 2, 3}}, {{1, 2, 3}, 200.0});
  const GuardedTensor weights({Type::i8, {20, 2, 2}}, {{20, 2, 2}, -3.0});
  const GuardedTensor dst({Type::i32, {1, 20, 4}});
  const std::int32_t src_zeros[] = {-1000000, 8421504};
  const std::int32_t weights_zero = 7;
  convolution(src, weights, {.padding_before = {1}}, dst,
              {.src_quantization = {.zero_point = ConstView(src_zeros, {2}), .axis = 1},
               .weights_quantization = {.zero_point = ConstView(&weights_zero, {})}});
  const double tap = (400.0 + 1000000 - 8421504) * -10;
  const Array found = dst.read();
  EXPECT_EQ(std::vector(found.values.end() - 4, found.values.end()), (std::vector{tap, 2 * tap, 2 * tap, tap}));
}

TEST(Convolution, GivesTheShapeOfItsOutput) {
  const ConvolutionGeometry geometry = {
      .stride = {2, 3}, .dilation = {1, 2}, .padding_before = {3, 0}, .padding_after = {2, 1}, .groups = 2};
  EXPECT_EQ(convolution_shape({5, 6, 20, 21}, {8, 3, 7, 3}, geometry), (Dims{5, 8, 10, 6}));
  EXPECT_EQ(convolution_shape({5, 6, 20, 21}, {2, 4, 3, 7, 3}, geometry), (Dims{5, 8, 10, 6}));
  EXPECT_EQ(transposed_convolution_shape({5, 8, 10, 6}, {8, 3, 7, 3}, geometry), (Dims{5, 6, 20, 19}));
}

TEST(Convolution, RefusesSizesThatDisagreeAndNamesTheRightOnes) {
  const auto call = [](const Dims& src, const Dims& weights, const ConvolutionGeometry& geometry, const Dims& dst,
                       const ConvolutionOptions& options = {}) {
    return [=] {
      const GuardedTensor x({Type::f32, src}), w({Type::f32, weights}), y({Type::f32, dst});
      convolution(x, w, geometry, y, options);
    };
  };
  EXPECT_TRUE(refuses(call({1, 4, 9}, {6, 4, 3}, {}, {1, 6, 9}), "it must be 1x6x7"));
  EXPECT_TRUE(refuses(call({1, 4, 9}, {6, 4, 3}, {.groups = 2}, {1, 6, 7}), "its axis 1 must be 2"));
  EXPECT_TRUE(refuses(call({1, 4, 9}, {6, 1, 3}, {.groups = 3}, {1, 6, 7}), "a multiple of the 3 groups"));
  EXPECT_TRUE(refuses(call({1, 4, 9}, {5, 2, 3}, {.groups = 2}, {1, 5, 7}), "first axis must be a multiple of 2"));
  EXPECT_TRUE(refuses(call({1, 4, 9}, {3, 2, 2, 3}, {.groups = 2}, {1, 6, 7}), "first axis must be 2"));
  EXPECT_TRUE(refuses(call({1, 4, 9}, {6, 4, 3}, {.groups = 0}, {1, 6, 7}), "groups is 0"));
  EXPECT_TRUE(refuses(call({1, 4, 9}, {6, 4}, {}, {1, 6, 7}), "its rank must be 3"));
  EXPECT_TRUE(refuses(call({1, 4, 9}, {6, 4, 0}, {}, {1, 6, 7}), "at least 1 tap"));
  EXPECT_TRUE(refuses(call({1, 4, 9}, {6, 4, 3}, {.stride = {0}}, {1, 6, 7}), "the stride is (0)"));
  EXPECT_TRUE(refuses(call({1, 4, 9}, {6, 4, 3}, {.dilation = {1, 1}}, {1, 6, 7}), "there are 1 spatial axes"));
  EXPECT_TRUE(refuses(call({1, 4, 9}, {6, 4, 3}, {.dilation = {5}}, {1, 6, 1}), "the filter spans 11"));
  const float bias[5] = {};
  EXPECT_TRUE(refuses(call({1, 4, 9}, {6, 4, 3}, {}, {1, 6, 7}, {.bias = ConstView(bias, {5})}), "a vector of 6"));

  const GuardedTensor x({Type::f32, {1, 6, 4}}), w({Type::f32, {6, 4, 3}}), y({Type::f32, {1, 4, 11}});
  EXPECT_TRUE(refuses([&] { transposed_convolution(x, w, {.stride = {2}}, y); }, "it must be 1x4x9, or longer"));
  const GuardedTensor bytes({Type::u8, {1, 6, 4}}), dx({Type::f32, {1, 4, 6}});
  EXPECT_TRUE(refuses([&] { convolution_backward_data(bytes, w, {}, dx); }, "diff_dst is u8", ErrorKind::unsupported));
}

}  // namespace
}  // namespace tenon::test
