#include "reference/getitem.hpp"

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <deque>

#include "checks/getitem.hpp"
#include "framework/property.hpp"
#include "reference/convert.hpp"
#include "support/guarded_tensor.hpp"
#include "support/harness.hpp"
#include "tenon/tenon.hpp"

namespace tenon::test {
namespace {

using namespace getitem_checks;

TEST(Getitem, MatchesTheReferenceOnAnySubscriptLayoutAndType) { check_property(400, any_subscript); }

TEST(Getitem, SkipsAndFlagsBadIndicesWhenGivenAnErrorTensor) { check_property(120, bad_indices); }

TEST(Getitem, MatchesTheReferenceOnRowsOfAnyWidthAndLongMasks) { check_property(80, any_row_width); }

TEST(Getitem, MatchesTheReferenceOnLongRuns) { check_property(6, long_runs_of_one_index); }

TEST(Getitem, CarriesOnPastTheFirstNegativeOrBadIndexIntoPackedRows) {
  check_property(40, [](Draw& draw) {
    const Type type = draw.one_of(data_types);
    const int64_t width = draw.integer(1, draw.one_of({4, 4, 40}));
    const int64_t rows = draw.one_of({2, 2, 50, 50, 900, 900, 140000 / static_cast<int>(width)});
    Array indices = random_integers({draw.integer(1, 20000 / width)}, 0, rows - 1, draw.seed());
    indices.values[draw.integer(0, indices.shape[0] - 1)] = static_cast<double>(draw.integer(-1, 1) * rows);
    OwnedSubscript subscript;
    subscript.add(indices, draw.one_of({Type::i32, Type::i64}));
    const Array x = random_integers({rows, width}, -100, 100, draw.seed());
    const Array sources = reference::getitem_sources(x.shape, subscript.entries);
    const Array dy = random_integers(sources.shape, -9, 9, draw.seed());
    const auto results =
        run_checked({{Layout(type, x.shape), x}, {Layout(type, dy.shape), dy}},
                    {{Layout(type, dy.shape)}, {Layout(type, x.shape)}, {Layout(Type::i32, {1}), Array({1}, 0.0)}},
                    [&](const Views& in, const Views& out) {
                      getitem(in[0], subscript.entries, out[0], {.errors = out[2]});
                      getitem_backward(in[1], subscript.entries, out[1], {.errors = out[2]});
                    });
    const Array sums = reference::getitem_backward(dy, sources, Array(x.shape, 0.0));
    require_close("y", results[0], reference::getitem(x, sources));
    require_close("dx", results[1], reference::rounded(sums, type));
    require_close("errors", results[2], Array({1}, std::ranges::count(sources.values, -1) > 0 ? -1.0 : 0.0));
  });
}

TEST(GetitemBackward, GivesTheSameBitsWhenThreadsOwnNarrowPackedRows) {
  constexpr int64_t count = 50000;
  for (const int64_t width : {1, 3, 4}) {
    const int64_t rows = 600000 / width;
    Array indices = random_integers({count}, 0, rows - 1, width);
    indices.values[count * 3 / 4] = -1;
    OwnedSubscript subscript;
    subscript.add(indices, width == 3 ? Type::i32 : Type::i64);
    const GuardedTensor dy(Layout(Type::f32, {count, width}), random_reals({count, width}, Type::f32, 1));
    const auto bits_on = [&](int threads) {
      const ThreadScope scope(threads);
      const GuardedTensor dx(Layout(Type::f32, {rows, width}));
      getitem_backward(dy.view(), subscript.entries, dx);
      return dx.bytes();
    };
    EXPECT_TRUE(bits_on(1) == bits_on(3)) << width;
  }
}

TEST(Getitem, MatchesTheReferenceOnATransposedResult) {
  check_property(12, [](Draw& draw) {
    const Type type = draw.one_of({Type::f32, Type::f64});
    const Dims shape = {draw.one_of({2, 60}), draw.integer(17, 300)};
    OwnedSubscript subscript;
    subscript.add(random_integers({draw.integer(32, 400)}, -shape[0], shape[0], draw.seed()));
    const Array x = random_integers(shape, -100, 100, draw.seed());
    const Array sources = reference::getitem_sources(shape, subscript.entries);
    const Array dy = random_integers(sources.shape, -9, 9, draw.seed());
    const Layout transposed(type, dy.shape, {1, dy.shape[0] + draw.integer(0, 1)});
    const auto results = run_checked({{Layout(type, shape), x}, {transposed, dy}},
                                     {{transposed}, {Layout(type, shape)}, {Layout(Type::i32, {1}), Array({1}, 0.0)}},
                                     [&](const Views& in, const Views& out) {
                                       getitem(in[0], subscript.entries, out[0], {.errors = out[2]});
                                       getitem_backward(in[1], subscript.entries, out[1], {.errors = out[2]});
                                     });
    require_close("y", results[0], reference::getitem(x, sources));
    require_close("dx", results[1], reference::getitem_backward(dy, sources, Array(shape, 0.0)));
  });
}

TEST(GetitemBackward, CutsLongRunsAlikeOnAnyThreadCount) {
  SeededDraw draw(1);
  for (const int64_t rows : {3, 100, 3000}) {
    OwnedSubscript subscript;
    subscript.add(long_runs(draw, rows));
    const Array sources = reference::getitem_sources({rows, 2}, subscript.entries);
    const Array dy = random_reals(sources.shape, Type::f32, rows);
    EXPECT_NO_THROW(require_close("dx", gradient({Type::f32, dy.shape}, dy, subscript.entries, {rows, 2}),
                                  reference::getitem_backward(dy, sources, Array({rows, 2}, 0.0)), 1e-2));
  }
}

TEST(GetitemBackward, GivesTheSameBitsWhenManyThreadsSortNarrowRows) {
  SeededDraw draw(2);
  OwnedSubscript subscript;
  subscript.add(long_runs(draw, 3000));
  const Layout rows(Type::f32, getitem_shape({3000, 3}, subscript.entries));
  const GuardedTensor dy(rows, random_reals(rows.shape(), Type::f32, 1));
  const auto bits_on = [&](int threads) {
    const ThreadScope scope(threads);
    const GuardedTensor dx(Layout(Type::f32, {3000, 3}));
    getitem_backward(dy.view(), subscript.entries, dx);
    return dx.bytes();
  };
  EXPECT_EQ(bits_on(1), bits_on(12));
}

TEST(GetitemBackward, AddsToTheOldValueInIndexOrderAndRoundsOnce) { check_property(40, short_runs_in_order); }

TEST(GetitemBackward, KeepsTheBitsOfRowsThatReceiveNothing) {
  // Signalling NaNs, and -0.
  const std::pair<Type, std::uint64_t> patterns[] = {{Type::f32, 0x7f800001}, {Type::bf16, 0x7f81},
                                                     {Type::f16, 0x7c01},     {Type::f32, 0x80000000},
                                                     {Type::bf16, 0x8000},    {Type::f64, 0x7ff0000000000001}};
  for (const auto& [type, bits] : patterns) {
    for (const int64_t count : {1, 100, 40000}) {
      const int32_t index = 1;
      Tensor dy(type, {count, 20});
      Tensor dx(type, {2, 20});
      fill(dy, 1);
      fill(dx, 0);
      const View first_row(dx.view().data(), Layout(type, {20}));
      copy(ConstView(&bits, Layout(type, {})), first_row);
      getitem_backward(dy, {ConstView(&index, {count}, {0})}, dx, {.accumulate = true});
      for (int64_t i = 0; i < 20; ++i) {
        EXPECT_EQ(std::memcmp(static_cast<char*>(first_row.data()) + i * size_of(type), &bits, size_of(type)), 0);
      }
    }
  }
}

TEST(GetitemBackward, AccumulatesDuplicatesAndWrapsNegativeIndices) {
  const int32_t repeated[] = {0, 2, 0};
  EXPECT_EQ(gradient_of_ones(Type::f32, {ConstView(repeated, {3})}, {4}).values, (std::vector<double>{2, 0, 1, 0}));

  const int64_t corners[] = {1, -2};
  const ConstView both(corners, {2});
  Array expected({3, 64, 64}, 0.0);
  for (int64_t c = 0; c < 3; ++c) expected[{c, 1, 1}] = expected[{c, 62, 62}] = 1;
  EXPECT_EQ(gradient_of_ones(Type::f32, {Slice{}, both, both}, expected.shape).values, expected.values);
}

TEST(GetitemBackward, SumsSixteenBitOnesExactly) {
  const int32_t zero = 0;
  for (const int64_t rows : {1, 50000}) {
    EXPECT_EQ(gradient_of_ones(Type::bf16, {ConstView(&zero, {1000}, {0})}, {rows}).values[0], 1000);
    EXPECT_EQ(gradient_of_ones(Type::f16, {ConstView(&zero, {4096}, {0})}, {rows}).values[0], 4096);
  }
}

TEST(GetitemBackward, TakesAnExpandedGradient) {
  const int32_t indices[] = {0, 2, 1, 3};
  const float row[] = {100, 200, 300};
  const GuardedTensor dx(Layout(Type::f32, {5, 4, 3}));
  getitem_backward(ConstView(row, {2, 2, 4, 3}, {0, 0, 0, 1}), {ConstView(indices, {2, 2})}, dx);
  const Array result = dx.read();
  for_each_index(result.shape, [&](const Dims& i) { EXPECT_EQ(result[i], i[0] < 4 ? row[i[2]] : 0); });
}

TEST(GetitemBackward, ReachesPastElementTwoToTheThirtyFirst) {
  if (std::getenv("TENON_TEST_HUGE") == nullptr) GTEST_SKIP() << "needs 4 GiB; set TENON_TEST_HUGE=1";
  constexpr int64_t width = 131072;
  constexpr std::uint16_t one = 0x3c00;
  const int32_t last = 16384;
  Tensor dy(Type::f16, {1, width});
  Tensor dx(Type::f16, {last + 1, width});
  fill(dy, 1);
  getitem_backward(dy, {ConstView(&last, {1})}, dx);
  const Float16* const first = dx.data<Float16>();
  const Float16* const row = first + (int64_t{1} << 31);
  EXPECT_TRUE(std::all_of(row, row + width, [](Float16 x) { return x.bits == one; }));
  EXPECT_TRUE(std::all_of(first, row, [](Float16 x) { return x.bits == 0; }));
}

TEST(GetitemShape, PlacesTheBlockAsPyTorchDoes) {
  const int32_t zeros[7] = {};
  const ConstView seven(zeros, {7});
  const ConstView scalar(zeros, {});
  const bool yes = true;
  const Dims shape = {2, 3, 4, 5};
  EXPECT_EQ(getitem_shape(shape, {Slice{}, seven, seven}), (Dims{2, 7, 5}));
  EXPECT_EQ(getitem_shape(shape, {Slice{}, seven, Slice{}, seven}), (Dims{7, 2, 4}));
  EXPECT_EQ(getitem_shape(shape, {Slice{}, seven, 0, seven}), (Dims{2, 7}));
  EXPECT_EQ(getitem_shape(shape, {Slice{}, seven, new_axis, seven}), (Dims{7, 2, 1, 5}));
  EXPECT_EQ(getitem_shape(shape, {scalar, Slice{}, seven}), (Dims{3, 7, 5}));
  EXPECT_EQ(getitem_shape(shape, {ellipsis, ConstView(&yes, {}), Slice{.start = -2}}), (Dims{2, 3, 4, 1, 2}));
}

TEST(Getitem, AcceptsEmptyTensors) {
  const ConstView none(nullptr, Layout(Type::i64, {0}));
  EXPECT_EQ(gradient_of_ones(Type::f32, {none}, {2, 1}).values, (std::vector<double>{0, 0}));
  EXPECT_NO_THROW(
      getitem(ConstView(nullptr, Layout(Type::f16, {0, 3})), {none}, View(nullptr, Layout(Type::f16, {0, 3}))));

  const int32_t index = 0;
  int32_t flag = 0;
  float y[2] = {1, 1};
  getitem(ConstView(nullptr, Layout(Type::f32, {0, 2})), {ConstView(&index, {1})}, View(y, {1, 2}),
          {.errors = View(&flag, {1})});
  EXPECT_EQ(flag, -1);
  EXPECT_EQ(y[1], 0);
}

TEST(Getitem, ThrowsAtABadIndexBeforeAnyWrite) {
  for (const int64_t bad : {int64_t{4}, int64_t{-5}, int64_t{1} << 32, INT64_MAX, INT64_MIN}) {
    std::vector<int64_t> values(5000, 1);
    values.back() = bad;
    const ConstView indices(values.data(), {5000});
    const GuardedTensor table(Layout(Type::f32, {4}), Array({4}, 1.0));
    const GuardedTensor picked(Layout(Type::f32, {5000}), Array({5000}, 2.0));
    const std::string words = "index " + std::to_string(bad) + ", at position 4999";
    const ThreadScope threads(3);
    EXPECT_TRUE(refuses([&] { getitem(table.view(), {indices}, picked); }, words, ErrorKind::index_out_of_range));
    EXPECT_TRUE(
        refuses([&] { getitem_backward(picked.view(), {indices}, table); }, words, ErrorKind::index_out_of_range));
    EXPECT_EQ(table.read().values, Array({4}, 1.0).values);
    EXPECT_EQ(picked.read().values, Array({5000}, 2.0).values);
  }
}

TEST(Getitem, RefusesOrFlagsAMaskWhoseCountIsNotTheResults) {
  const float x[] = {1, 2, 3, 4};
  const bool masks[3][4] = {{false, true, false, false}, {false, true, true, false}, {true, true, true, true}};
  const std::vector<float> kept[] = {{2, 0, 0}, {2, 3, 0}, {1, 2, 3}};
  for (int i = 0; i < 3; ++i) {
    std::vector<float> y(3, 9);
    int32_t flag = 0;
    const auto call = [&](const GetitemOptions& options) {
      getitem(ConstView(x, {4}), {ConstView(masks[i], {4})}, View(y.data(), {3}), options);
    };
    EXPECT_TRUE(refuses([&] { call({}); }, "true elements but the shapes ask for 3"));
    EXPECT_EQ(y, std::vector<float>(3, 9));
    call({.errors = View(&flag, {1})});
    EXPECT_EQ(flag, -1);
    EXPECT_EQ(y, kept[i]);
  }
}

TEST(Getitem, SaysWhyItRefuses) {
  Tensor x(Type::f32, {4, 3});
  Tensor y(Type::f32, {2, 3});
  Tensor two(Type::i32, {2});
  Tensor three(Type::i32, {3});
  Tensor mask(Type::boolean, {3});
  Tensor halves(Type::f16, {2, 3});
  const auto refused = [&](const Subscript& subscript, std::string_view words,
                           ErrorKind kind = ErrorKind::invalid_argument) {
    return refuses([&] { getitem(x, subscript, y); }, words, kind);
  };
  EXPECT_TRUE(refused({three}, "y is 2x3 but the subscript selects 3x3 from x"));
  EXPECT_TRUE(refused({two, three}, "2 and 3 do not broadcast"));
  EXPECT_TRUE(refused({0, 0, 0}, "addresses 3 axes"));
  EXPECT_TRUE(refused({ellipsis, ellipsis}, "2 ellipses"));
  EXPECT_TRUE(refused({Slice{.step = 0}}, "step 0"));
  EXPECT_TRUE(refused({mask}, "is 3 but covers 4"));
  EXPECT_TRUE(refused({halves}, "must be i32 or i64"));
  EXPECT_TRUE(refused({-5}, "index -5 is out of range for axis 0", ErrorKind::index_out_of_range));
  EXPECT_TRUE(refused(Subscript(11, new_axis), "more than 12 axes"));
  EXPECT_TRUE(refused({ConstView(nullptr, Layout(Type::i32, {2}))}, "null"));
  EXPECT_TRUE(refused({ConstView(y.view().data(), Layout(Type::i32, {2}))}, "the output y overlaps index0"));
  EXPECT_TRUE(refuses([&] { getitem(x, {two}, halves); }, "one type"));
  EXPECT_TRUE(refuses([&] { getitem(x, {two}, y, {.errors = three}); }, "must be a vector of 1"));
  EXPECT_TRUE(refuses([&] { getitem(three, {Slice{.stop = 2}}, two); }, "x is i32", ErrorKind::unsupported));
}

}  // namespace
}  // namespace tenon::test
