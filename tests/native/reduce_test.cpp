#include "reference/reduce.hpp"

#include <cmath>

#include "checks/rounding.hpp"
#include "framework/property.hpp"
#include "reference/convert.hpp"
#include "support/guarded_tensor.hpp"
#include "support/harness.hpp"

namespace tenon::test {
namespace {

using reference::rounded;

Type draw_type(Draw& draw) { return draw.one_of({Type::f32, Type::f32, Type::bf16, Type::f16, Type::i8, Type::u8}); }

Input dense(const Array& values, Type type = Type::f32) { return {Layout(type, values.shape), values}; }

Array reduced(const Input& x, const Output& y, const ReduceOptions& options = {}) {
  return run_checked({x}, {y}, [&](const Views& in, const Views& out) { reduce(in[0], out[0], options); })[0];
}

Array found(bool greatest, const Input& x, const Layout& indices, int axis) {
  return run_checked({x}, {{indices}}, [&](const Views& in, const Views& out) {
    (greatest ? arg_max : arg_min)(in[0], out[0], {.axis = axis});
  })[0];
}

TEST(Reduce, ExactKindsMatchTheReferenceOnAnyAxesLayoutsAndTypes) {
  check_property(200, [](Draw& draw) {
    using enum Reduction;
    const ReduceOptions options{.kind = draw.one_of({sum, sum, product, minimum, maximum, power_sum}),
                                .p = draw.one_of({1.0F, 2.0F}),
                                .epsilon = draw.one_of({0.0F, 0.5F}),
                                .floor = draw.one_of({0.0F, 20.0F})};
    const Layout x = draw.layout(draw_type(draw), draw.shape(0, 5, draw.one_of({2000, 2000, 2000, 80000})));
    const Layout y = draw.layout(draw.flag() ? Type::i32 : draw_type(draw), draw.broadcast_from(x.shape()));
    Array values = random_integers(x.shape(), -12, 12, draw.seed());
    for (double& value : values.values) value = options.kind != product ? value : value < 0 ? -1 : 1;
    values = rounded(values, x.type());
    require_close("y", reduced({x, values}, {y}, options),
                  rounded(reference::reduce(values, y.shape(), options), y.type()));
  });
}

TEST(Reduce, MeansAndNormsMatchTheReference) {
  check_property(80, [](Draw& draw) {
    const ReduceOptions options{.kind = draw.one_of({Reduction::mean, Reduction::norm}),
                                .p = draw.one_of({2.0F, 1.0F, 1.5F, 3.0F}),
                                .epsilon = draw.one_of({0.0F, 0.5F})};
    const Layout x = draw.layout(draw_type(draw), draw.shape(1, 4, 3000));
    const Layout y = draw.layout(Type::f32, draw.broadcast_from(x.shape()));
    const Array values = rounded(random_integers(x.shape(), -3, 3, draw.seed()), x.type());
    require_close("y", reduced({x, values}, {y}, options), reference::reduce(values, y.shape(), options), 5e-4);
  });
}

TEST(Reduce, TakesDoublesMagnitudesAndAStandInForNan) {
  check_property(150, [](Draw& draw) {
    using enum Reduction;
    const ReduceOptions options{.kind = draw.one_of({sum, mean, product, minimum, maximum, power_sum, norm}),
                                .p = draw.one_of({1.0F, 2.0F}),
                                .magnitudes = draw.flag(),
                                .nan_as = draw.one_of<std::optional<float>>({{}, -1.0F})};
    const bool wide = draw.flag();
    const Layout x =
        draw.layout(wide ? Type::f64 : draw_type(draw), draw.shape(1, 4, draw.one_of({2000, 2000, 2000, 80000})));
    const Layout y = draw.layout(wide ? Type::f64 : Type::f32, draw.broadcast_from(x.shape()));
    Array values = random_integers(x.shape(), -12, 12, draw.seed());
    for (double& value : values.values) value = (options.kind != product ? value : value < 0 ? -1 : 1) * (1 + 0x1p-30);
    values.values[draw.integer(0, x.count() - 1)] = NAN;
    values = rounded(values, x.type());
    const Array seen = reference::prepared(values, options.magnitudes, options.nan_as);
    require_rounded("y", reduced({x, values}, {y}, options), reference::reduce(seen, y.shape(), options), y.type(),
                    wide ? 1e-11 : 1e-5, wide ? 1e-12 : 0);

    const auto axis = static_cast<int>(draw.integer(0, x.rank() - 1));
    const bool greatest = draw.flag();
    const auto indices = run_checked(
        {{x, values}}, {{{Type::i32, reduce_shape(x.shape(), {axis})}}}, [&](const Views& in, const Views& out) {
          (greatest ? arg_max : arg_min)(in[0], out[0], {{}, axis, options.magnitudes, options.nan_as});
        });
    require_close("indices", indices[0], reference::arg_extreme(seen, axis, greatest));
  });
}

TEST(Reduce, LongSumsKeepTheirBitsOnAnyThreadsAndAlignment) {
  const std::pair<Dims, Dims> cases[] = {{{150001}, {}},
                                         {{3, 50001}, {3, 1}},
                                         {{15001, 10}, {1, 10}},
                                         {{70, 2100}, {1, 2100}},
                                         {{90, 35, 49}, {1, 35, 1}}};
  for (const auto& [from, to] : cases) {
    const Array x = random_reals(from, Type::f32, 1);
    EXPECT_NO_THROW(require_close("y", reduced(dense(x), {{Type::f32, to}}), reference::reduce(x, to, {}), 1e-3));
  }
}

TEST(Reduce, SumsNarrowTypesWithoutLoss) {
  EXPECT_EQ(reduced(dense({{1000}, 1.0}, Type::bf16), {{Type::bf16, {}}}).values[0], 1000);
  EXPECT_EQ(reduced(dense({{100001}, 255.0}, Type::u8), {{Type::i32, {}}}).values[0], 25500255);
}

TEST(Reduce, PropagatesNanFromAnyPlace) {
  check_property(100, [](Draw& draw) {
    const ReduceOptions options{.kind = static_cast<Reduction>(draw.integer(0, 6))};
    Array x(draw.shape(1, 3, 2000), 1.0);
    x.values[draw.integer(0, std::ssize(x.values) - 1)] = NAN;
    const Dims shape = draw.broadcast_from(x.shape);
    require_close("y", reduced(dense(x), {{Type::f32, shape}}, options), reference::reduce(x, shape, options), 1e-5);
  });
}

TEST(Reduce, GivesTheIdentityOverAnEmptyAxis) {
  const Array x({3, 0}, 0.0);
  for (int kind = 0; kind <= static_cast<int>(Reduction::norm); ++kind) {
    const ReduceOptions options{.kind = static_cast<Reduction>(kind), .epsilon = 4};
    for (const Type type : {Type::f32, Type::f64}) {
      EXPECT_NO_THROW(require_close("y", reduced(dense(x, type), {{type, {3, 1}}}, options),
                                    reference::reduce(x, {3, 1}, options)));
    }
  }
}

TEST(Reduce, AppliesItsEpilogueBeforeRounding) {
  const ReduceOptions options{.epilogue = {Activation{Activation::linear, 0.25F}, Accumulate{}}};
  const Output y{{Type::i8, {2, 1}}, Array({2, 1}, {1, 2})};
  EXPECT_EQ(reduced(dense({{2, 2}, {100, 300, -8, -4}}), y, options).values, (std::vector<double>{101, -1}));
}

TEST(ArgMinAndMax, FindTheFirstExtremeOnAnyAxisLayoutsAndTypes) {
  check_property(150, [](Draw& draw) {
    const Layout x = draw.layout(draw_type(draw), draw.shape(1, 4, draw.one_of({2000, 2000, 2000, 80000})));
    const auto axis = static_cast<int>(draw.integer(0, x.rank() - 1));
    const int64_t range = draw.one_of({2, 100, 100000});
    Array values = random_integers(x.shape(), -range, range, draw.seed());
    for (int64_t i = draw.integer(0, 4); i > 0; --i) {
      values.values[draw.integer(0, x.count() - 1)] = draw.one_of<double>({NAN, -NAN, INFINITY, -INFINITY});
    }
    values = rounded(values, x.type());
    const Layout indices = draw.layout(draw.one_of({Type::i64, Type::i32}), reduce_shape(x.shape(), {axis}));
    const bool greatest = draw.flag();
    require_close("indices", found(greatest, {x, values}, indices, axis),
                  reference::arg_extreme(values, axis, greatest));
  });
}

TEST(ArgMinAndMax, TieBothZerosAndMayDropTheAxis) {
  const Input x = dense({{3, 2}, {-0.0, 0.0, 0.0, -0.0, 1, 2}});
  EXPECT_EQ(found(true, x, {Type::i64, {3}}, -1).values, (std::vector<double>{0, 0, 1}));
  EXPECT_EQ(found(false, x, {Type::i32, {2}}, 0).values, (std::vector<double>{0, 0}));
}

TEST(Reduce, RefusesBadArgumentsWithTheReason) {
  const GuardedTensor x({Type::f32, {4, 6}});
  const GuardedTensor y({Type::f32, {4, 2}});
  const GuardedTensor total({Type::f32, {}});
  const GuardedTensor empty({Type::f32, {4, 0}});
  const GuardedTensor indices({Type::i32, {4}});
  EXPECT_TRUE(refuses([&] { reduce(x.view(), y); }, "y is 4x2 but x is 4x6"));
  EXPECT_TRUE(refuses([&] { reduce(x.view(), x); }, "overlaps"));
  EXPECT_TRUE(refuses([&] { reduce(x.view(), total, {.kind = Reduction::norm, .p = 0.5F}); }, "p is 0.5"));
  EXPECT_TRUE(refuses([&] { arg_max(indices.view(), total); }, "x is i32", ErrorKind::unsupported));
  EXPECT_TRUE(refuses([&] { reduce_shape({4, 6}, {0, -3}); }, "axis is -3"));
  EXPECT_TRUE(refuses([&] { arg_max(x.view(), indices, {.axis = 2}); }, "axis is 2"));
  EXPECT_TRUE(refuses([&] { arg_max(x.view(), indices, {.axis = 0}); }, "indices is 4 but x is 4x6"));
  EXPECT_TRUE(refuses([&] { arg_min(empty.view(), indices); }, "is empty"));
  EXPECT_TRUE(refuses([&] { arg_min(x.view(), total); }, "indices is f32", ErrorKind::unsupported));
}

TEST(Reduce, TakesI32) {
  const std::int32_t x[] = {1000, -7, 70000, 5, 6, -900};
  std::int32_t y[2] = {};
  reduce(ConstView(x, {2, 3}), View(y, {2, 1}));
  EXPECT_EQ(y[0], 70993);
  EXPECT_EQ(y[1], -889);
}

}  // namespace
}  // namespace tenon::test
