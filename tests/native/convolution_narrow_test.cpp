// Convolutions whose groups have few outputs: the depthwise and planar drivers.

#include <cmath>

#include "checks/convolution.hpp"
#include "framework/property.hpp"

namespace tenon::test {
namespace {

using namespace convolution_checks;

Layer draw_depthwise(Draw& draw) {
  const int64_t groups = draw.one_of<int64_t>({16, 32, draw.integer(2, 70)});
  return draw_layer(draw, groups, 1, draw.one_of({1, 1, 1, 2, 3}), 150000);
}

Layer draw_small_groups(Draw& draw) {
  const auto inputs = draw.one_of<int64_t>({2, 4, 8, draw.integer(1, 17)});
  const int64_t groups = draw.integer(2, 11);
  return draw_layer(draw, groups, inputs, draw.one_of<int64_t>({inputs, inputs, draw.integer(1, 17)}), 150000);
}

/// Few channels, and rows long enough for several tiles of vectors.
Layer draw_long_rows(Draw& draw) {
  const int64_t groups = draw.one_of({1, 1, 2, 3});
  const int64_t inputs = draw.integer(1, 5);
  const int64_t outputs = draw.integer(1, 9 / groups);
  const Dims src = {draw.integer(1, 2), groups * inputs, 3, draw.integer(20, 150)};
  const Dims weights = {groups * outputs, inputs, draw.integer(1, 3), draw.integer(1, 6)};
  const ConvolutionGeometry geometry = {.stride = {draw.integer(1, 2), draw.integer(1, 3)},
                                        .dilation = {1, draw.integer(1, 3)},
                                        .padding_before = {draw.integer(0, 1), draw.integer(-1, 7)},
                                        .groups = groups};
  return varied(draw, dense_layer(src, weights, geometry));
}

TEST(NarrowConvolution, DepthwiseMatchesTheReferenceInEveryPass) {
  check_property(80, [](Draw& draw) { check_every_pass(draw_depthwise(draw)); });
}

TEST(NarrowConvolution, SmallGroupsMatchTheReferenceInEveryPass) {
  check_property(50, [](Draw& draw) { check_every_pass(draw_small_groups(draw)); });
}

TEST(NarrowConvolution, FewOutputsMatchTheReferenceOnLongRows) {
  check_property(50, [](Draw& draw) {
    const Layer layer = draw_long_rows(draw);
    check_forward(layer);
    check_backward_data(layer);
  });
}

TEST(NarrowConvolution, AppliesAnyQuantisationAndEpilogue) {
  check_property(100, [](Draw& draw) {
    check_forward(fused(draw, draw.one_of({draw_depthwise, draw_depthwise, draw_small_groups, draw_long_rows})(draw)));
  });
}

TEST(NarrowConvolution, SpansSeveralSlicesBlocksAndChunks) {
  for (const bool last : {false, true}) {
    for (Layer layer :
         {dense_layer({1, 1900, 2, 3}, {1900, 1, 3, 3}, {.padding_before = {1, 1}, .groups = 1900}, last),
          dense_layer({2, 24, 35, 37}, {24, 1, 3, 3}, {.stride = {2, 2}, .padding_before = {1, 1}, .groups = 24}, last),
          dense_layer({2, 17, 300}, {17, 1, 4}, {.padding_before = {3}, .padding_after = {0}, .groups = 17}, last),
          dense_layer({1, 16, 2100}, {16, 1, 13}, {.dilation = {2}, .padding_before = {24}, .groups = 16}, last),
          dense_layer({1, 3, 3, 4100}, {3, 3, 1, 3}, {.stride = {1, 2}, .padding_before = {0, 1}}, last)}) {
      layer.data = Data::real;
      EXPECT_NO_THROW(check_every_pass(layer));
    }
  }
}

TEST(NarrowConvolution, TakesTapsThatLieFarApart) {
  EXPECT_NO_THROW(check_every_pass(dense_layer(
      {1, 9, 1, 2}, {9, 1, 3, 3}, {.dilation = {1, 3000000}, .padding_before = {1, 3000000}, .groups = 9})));
  EXPECT_NO_THROW(
      check_every_pass(dense_layer({1, 2, 40}, {1, 2, 3}, {.dilation = {3000000}, .padding_before = {3000000}})));
}

TEST(NarrowConvolution, SumsBytesExactlyBeyondThePrecisionOfFloats) {
  // The sum passes 2^24 on its way, and the second half of the taps takes all but one product back.
  constexpr int64_t taps = 1201;
  const GuardedTensor src({Type::u8, {1, 16, taps}}, {{1, 16, taps}, 255.0});
  Array values({16, 1, taps}, 0.0);
  for_each_index(values.shape, [&](const Dims& i) { values[i] = i[2] <= taps / 2 ? 127 : -127; });
  const GuardedTensor weights({Type::i8, values.shape}, values);
  const GuardedTensor dst({Type::f32, {1, 16, 1}});
  convolution(src, weights, {.groups = 16}, dst);
  EXPECT_EQ(dst.read().values, std::vector<double>(16, 255.0 * 127));
}

TEST(NarrowConvolution, TakesAnyI32AsAZeroPoint) {
  const GuardedTensor src({Type::u8, {1, 16, 2}}, {{1, 16, 2}, 200.0});
  Array values({16, 1, 2}, 3.0);
  for (int64_t group = 0; group < 16; ++group) values[{group, 0, 1}] = -2;
  const GuardedTensor weights({Type::i8, values.shape}, values);
  const GuardedTensor dst({Type::f32, {1, 16, 1}});
  const std::int32_t zero = -8000001;
  convolution(src, weights, {.groups = 16}, dst, {.src_quantization = {.zero_point = ConstView(&zero, {})}});
  EXPECT_EQ(dst.read().values, std::vector<double>(16, 200.0 - zero));
}

TEST(NarrowConvolution, ANanOrInfinityReachesOnlyTheSumsThatReadIt) {
  check_property(50, [](Draw& draw) {
    const auto draw_one = draw.one_of({draw_depthwise, draw_small_groups, draw_long_rows});
    Layer layer = draw_one(draw);
    if (layer.src.count() == 0) return;
    layer.data = Data::whole;
    const auto spoiled = [&](const Layout& layout) {
      Array values = layer.values(layout, 1);
      values.values[draw.integer(0, layout.count() - 1)] = draw.one_of({NAN, INFINITY, -INFINITY});
      return values;
    };
    check_forward(layer, spoiled(layer.src), layer.values(layer.weights, 2));
    check_backward_data(layer, spoiled(layer.dst), layer.values(layer.weights, 2));
    if (draw_one == draw_depthwise) check_backward_weights(layer, spoiled(layer.src), layer.values(layer.dst, 2));
  });
}

}  // namespace
}  // namespace tenon::test
