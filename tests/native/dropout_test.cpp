#include "reference/dropout.hpp"

#include <numeric>

#include "checks/rounding.hpp"
#include "framework/property.hpp"
#include "support/harness.hpp"
#include "tenon/dropout.hpp"

namespace tenon::test {
namespace {

Type float_type(Draw& draw) { return draw.one_of({Type::f32, Type::bf16, Type::f16}); }

std::vector<std::uint8_t> drawn_mask(const Dims& shape, double probability, DropoutOptions options) {
  const Layout dense(Type::f32, shape);
  std::vector<float> x(dense.count());
  std::vector<std::uint8_t> mask(dense.count());
  options.mask = View(mask.data(), shape);
  dropout(View(x.data(), dense), probability, View(x.data(), dense), options);
  return mask;
}

// The values are those that Random123 publishes.
TEST(Dropout, HasAReferenceThatGivesThreefrysKnownAnswers) {
  EXPECT_EQ(reference::threefry({}, {}), (reference::Words{0x531c7e4f, 0x39491ee5, 0x2c855a92, 0x3d6abf9a}));
  EXPECT_EQ(reference::threefry({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
                                {0xa4093822, 0x299f31d0, 0x082efa98, 0xec4e6c89}),
            (reference::Words{0x4aa71d8f, 0x734738c2, 0x431fc6a8, 0xae6debf1}));
}

TEST(Dropout, DrawsTheReferencesMaskOnAnyLayoutsAndTypes) {
  check_property(100, [](Draw& draw) {
    const Dims shape = draw.shape(0, 5, 5000);
    const Type type = float_type(draw);
    const Input x{draw.layout(type, shape), random_reals(shape, type, draw.seed())};
    const bool in_place = draw.flag();
    const Output y = in_place ? Output{x.layout, x.values} : Output{draw.layout(float_type(draw), shape)};
    const double probability = draw.one_of({0.5, 0.1, 0.97, 0.0, 1.0});
    const std::uint64_t seed = draw.seed() * 0x1'0000'0003;
    const std::uint64_t offset = draw.seed() * 0x5'0000'0001;
    std::vector<Output> outputs = {y};
    if (draw.flag()) outputs.push_back({draw.layout(draw.one_of({Type::u8, Type::boolean}), shape)});

    const auto found = run_checked({x}, outputs, [&](const Views& in, const Views& out) {
      dropout(in_place ? out[0] : in[0], probability, out[0],
              {.seed = seed, .offset = offset, .mask = out.size() > 1 ? std::optional(out[1]) : std::nullopt});
    });
    const Array mask = reference::dropout_mask(shape, probability, seed, offset);
    require_rounded("y", found[0], reference::masked_dropout(x.values, mask, probability), y.layout.type(), 2e-7);
    if (found.size() > 1) require_close("mask", found[1], mask);
  });
}

TEST(Dropout, AppliesAGivenMask) {
  check_property(50, [](Draw& draw) {
    const Dims shape = draw.shape(0, 4, 5000);
    const Dims mask_shape = draw.flag() ? shape : draw.broadcast_from(shape);
    const Type type = float_type(draw);
    const Input x{draw.layout(type, shape), random_reals(shape, type, draw.seed())};
    const Input mask{draw.layout(Type::u8, mask_shape), random_integers(mask_shape, 0, 2, draw.seed())};
    const double probability = draw.one_of({0.3, 1.0});
    const auto found = run_checked({x, mask}, {{draw.layout(type, shape)}}, [&](const Views& in, const Views& out) {
      masked_dropout(in[0], in[1], probability, out[0]);
    });
    require_rounded("y", found[0], reference::masked_dropout(x.values, mask.values, probability), type, 2e-7);
  });
}

TEST(Dropout, GoesOnWithTheSameDrawsFromOneBoxToTheNext) {
  const Dims shape = {(1 << 20) + 1000};
  const auto mask = drawn_mask(shape, 0.5, {.context = {.max_threads = 1}});
  EXPECT_TRUE(std::ranges::equal(mask, reference::dropout_mask(shape, 0.5, 0, 0).values));
}

TEST(Dropout, DrawsIndependentlyForNeighbouringPositionsSeedsAndOffsets) {
  constexpr int count = 1 << 18;
  const auto mask = drawn_mask({count + 64}, 0.25, {});
  const auto expect_independent = [&](const std::uint8_t* other) {
    const double both_kept = std::inner_product(other, other + count, mask.begin(), 0);
    EXPECT_NEAR(both_kept / count, 0.75 * 0.75, 0.005);
  };
  for (const int lag : {1, 16, 64}) expect_independent(mask.data() + lag);
  expect_independent(drawn_mask({count}, 0.25, {.seed = 1}).data());
  expect_independent(drawn_mask({count}, 0.25, {.offset = 1}).data());
}

TEST(Dropout, PassesOnANanOnlyWhereItIsKept) {
  float x[] = {NAN, NAN, INFINITY};
  const bool mask[] = {true, false, false};
  masked_dropout(View(x, {3}), ConstView(mask, {3}), 0.5, View(x, {3}));
  EXPECT_TRUE(std::isnan(x[0]) && x[1] == 0 && x[2] == 0);
}

TEST(Dropout, RefusesBadArgumentsBeforeItWrites) {
  float values[] = {1, 1, 1};
  bool flags[3] = {};
  const View x(values, {2}), mask(flags, {3});
  EXPECT_TRUE(refuses([&] { dropout(x, 1.5, x); }, "dropout: probability is 1.5"));
  EXPECT_TRUE(refuses([&] { dropout(x, NAN, x); }, "probability is nan"));
  EXPECT_TRUE(refuses([&] { dropout(x, 1, View(values + 1, {2})); }, "y overlaps x"));
  EXPECT_TRUE(refuses([&] { dropout(x, 1, x, {.mask = mask}); }, "mask is 3 but x is 2"));
  EXPECT_TRUE(refuses([&] { masked_dropout(x, mask, 1, x); }, "it must broadcast"));
  EXPECT_TRUE(refuses([&] { masked_dropout(x, x, 1, x); }, "mask is f32", ErrorKind::unsupported));
  EXPECT_EQ(values[1], 1);
}

}  // namespace
}  // namespace tenon::test
