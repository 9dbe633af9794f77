#include <bit>
#include <cmath>
#include <numeric>

#include "checks/copy.hpp"
#include "framework/property.hpp"
#include "reference/convert.hpp"
#include "support/guarded_tensor.hpp"
#include "support/harness.hpp"
#include "tenon/tenon.hpp"

namespace tenon::test {
namespace {

using namespace copy_checks;

TEST(Copy, MatchesTheReferenceOnAnyLayoutsAndTypes) { check_property(200, any_layouts_and_types); }

TEST(Copy, TransposesEveryNarrowWidthInBothDirections) {
  for (const Type type : {Type::u8, Type::bf16, Type::f32, Type::f64}) {
    for (const int64_t narrow : {2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33, 65}) {
      const Array values = random_integers({narrow, 131}, 0, 255, narrow);
      const Layout planar(type, values.shape);
      const Layout interleaved(type, values.shape, {1, narrow});
      EXPECT_NO_THROW(check_copy(planar, values, interleaved));
      EXPECT_NO_THROW(check_copy(interleaved, values, planar));
    }
  }
}

TEST(Copy, MovesAndFillsRowsOfEveryShortLength) {
  for (const Type type : {Type::u8, Type::bf16, Type::f32, Type::f64}) {
    for (int64_t length = 1; length <= 66; ++length) {
      const Layout spaced(type, {3, length}, {length + 1, 1});
      EXPECT_NO_THROW(check_copy({type, {3, length}}, random_integers({3, length}, 0, 255, length), spaced));
      EXPECT_NO_THROW(check_copy({type, {3, 1}}, random_integers({3, 1}, 0, 255, length), spaced));
    }
  }
}

TEST(Copy, PermutesLargeTensorsBoxByBox) {
  const Layout layouts[] = {{Type::f32, {3001, 3, 3}, {9, 1, 3}},
                            {Type::f32, {201, 203}, {1, 201}},
                            {Type::bf16, {3, 16, 5, 16, 9}, {11520, 1, 2304, 16, 256}}};
  for (const Layout& layout : layouts) {
    const Array values = random_integers(layout.shape(), 0, 255, 1);
    EXPECT_NO_THROW(check_copy({Type::f32, layout.shape()}, values, layout));
  }
}

TEST(Copy, PacksGroupsOfTheDepthFromEitherOrder) {
  for (const auto& [type, group] : {std::pair{Type::u8, 2}, {Type::u8, 4}, {Type::bf16, 2}, {Type::f32, 2}}) {
    const Dims shape = {3, 25, 64, group};  // [columns / 64, depth / group, 64, group]
    const Array values = random_integers(shape, 0, 255, group);
    const int64_t depth = 25 * group;
    for (const Dims& strides : {Dims{64, 192 * group, 1, 192}, Dims{64 * depth, group, depth, 1},
                                Dims{-64 * depth, -group, depth, 1}, Dims{64 * (depth + 1), group, depth + 1, 1}}) {
      EXPECT_NO_THROW(check_copy({type, shape, strides}, values, {type, shape}));
      EXPECT_NO_THROW(check_copy({type, shape}, values, {type, shape, strides}));
    }
  }
}

TEST(Copy, KeepsANanWhosePayloadWouldRoundAway) {
  for (const std::uint32_t bits : {0x7f800001U, 0x7fffffffU, 0xffff8000U}) {
    for (std::size_t place = 0; place < 70; ++place) {
      std::vector<float> floats(70, 1.0F);
      floats[place] = std::bit_cast<float>(bits);
      const GuardedTensor narrow(Layout(Type::bf16, {70}));
      copy(ConstView(floats.data(), {70}), narrow.view());
      EXPECT_NO_THROW(require_close("bf16", narrow.read(), {{70}, std::vector<double>(floats.begin(), floats.end())}));
    }
  }
}

TEST(Copy, RoundsOnceAndSaturatesBetweenEveryPairOfTypes) { EXPECT_NO_THROW(every_pair_of_types()); }

TEST(Copy, WidensEverySixteenBitFloatExactly) {
  std::vector<std::uint16_t> bits(65536);
  std::iota(bits.begin(), bits.end(), 0);
  for (const Type type : {Type::bf16, Type::f16}) {
    const GuardedTensor wide(Layout(Type::f32, {65536}));
    copy(ConstView(bits.data(), Layout(type, {65536})), wide.view());
    Array expected({65536}, 0.0);
    for (const std::uint16_t& element : bits) expected.values[element] = reference::decode(&element, type);
    EXPECT_NO_THROW(require_close("f32", wide.read(), expected));
  }
}

TEST(Copy, RoundsIntegersBeyondDoublePrecisionOnce) {
  const std::int64_t just_over_a_tie = (std::int64_t{1} << 62) + (std::int64_t{1} << 54) + 1;
  BFloat16 result{};
  copy(ConstView(&just_over_a_tie, {}), View(&result, {}));
  EXPECT_EQ(reference::decode(&result, Type::bf16), 0x1p62 + 0x1p55);
}

TEST(Copy, ConvertsInPlaceBetweenTypesOfOneSize) {
  const Array values = random_integers({5, 77}, -1000, 1000, 1);
  const GuardedTensor tensor(Layout(Type::i32, values.shape), values);
  const View floats(tensor.view().data(), Layout(Type::f32, values.shape));
  copy(tensor.view(), floats);
  EXPECT_EQ(floats.data<float>()[384], values.values[384]);
  copy(floats, tensor.view());
  EXPECT_EQ(tensor.read().values, values.values);
}

TEST(Copy, AcceptsEmptyTensorsWithNoData) {
  EXPECT_NO_THROW(copy(ConstView(nullptr, Layout(Type::f32, {3, 0})), View(nullptr, Layout(Type::i8, {3, 0}))));
}

TEST(Copy, RefusesShapesThatDoNotBroadcast) {
  Tensor src(Type::f32, {2, 3});
  Tensor dst(Type::f32, {3, 2});
  EXPECT_TRUE(refuses([&] { copy(src, dst); }, "copy: src is 2x3 but dst is 3x2"));
}

TEST(Fill, WritesEveryElementAndNoGap) { check_property(100, any_fill); }

}  // namespace
}  // namespace tenon::test
