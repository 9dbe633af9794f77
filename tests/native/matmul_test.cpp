#include "checks/matmul.hpp"

#include "framework/property.hpp"

namespace tenon::test {
namespace {

using namespace matmul_checks;

/// One for each way of multiplying.
const Types kinds[] = {{Type::f32}, {Type::bf16}, {Type::f16}, {Type::u8, Type::i8}, {Type::i8, Type::i8}};

TEST(Matmul, FloatsMatchTheReferenceOnAnyBatchesAndLayouts) { check_property(300, any_floats); }

TEST(Matmul, BytesMatchTheReferenceOnAnyBatchesAndLayouts) {
  check_property(200, [](Draw& draw) { check(draw_product(draw, draw_bytes(draw))); });
}

TEST(Matmul, AppliesAnyScalesAndZeroPoints) {
  check_property(300, [](Draw& draw) { check(quantized(draw, draw_product(draw, draw_bytes(draw)))); });
  check_property(80, [](Draw& draw) { check(quantized(draw, draw_product(draw, draw_floats(draw)))); });
}

TEST(Matmul, AppliesAnEpilogueBeforeItQuantises) {
  check_property(300, [](Draw& draw) {
    const Product product = with_epilogue(draw, draw_product(draw, draw_types(draw)));
    check(draw.flag() ? quantized(draw, product) : product);
  });
}

TEST(Matmul, ReadsAPackedFactor) {
  check_property(250, [](Draw& draw) {
    Product product = draw_product(draw, draw_types(draw), true);
    product.math_mode = draw.one_of({MathMode::strict, MathMode::strict, MathMode::bf16});
    if (draw.flag()) product = with_epilogue(draw, product);
    check(draw.flag() ? quantized(draw, product) : product);
  });
}

TEST(Matmul, TakesEveryMixOfFloats) { EXPECT_NO_THROW(every_mix_of_floats()); }

TEST(Matmul, TakesEveryMixOfBytesToEveryType) {
  SeededDraw draw(1);
  for (const Type a : byte_types) {
    for (const Type b : byte_types) {
      for (const Type c : result_types) {
        const Product product = dense_product({19, 45}, {45, 71}, {a, b, c});
        EXPECT_NO_THROW(check(product));
        EXPECT_NO_THROW(check(quantized(draw, product)));
      }
    }
  }
}

TEST(Matmul, BroadcastsAtRankTwelve) {
  for (const Types& types : kinds) {
    Product product = dense_product({2, 1, 2, 1, 2, 1, 2, 1, 2, 2, 3, 5}, {1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 5, 4}, types);
    product.fusion.bias = Layout(Type::f32, {2, 2, 1, 1, 2, 2, 1, 1, 2, 1, 3, 1});
    EXPECT_NO_THROW(check(product));
  }
}

TEST(Matmul, MathModeIsOnlyAPermission) {
  EXPECT_NO_THROW(rounds_only_f32_and_only_if_allowed());
  check_property(80, any_math_mode);
}

/// Shapes of `a` and `b` that the blocking treats differently.
const std::pair<Dims, Dims> large_shapes[] = {
    {{270, 131}, {131, 290}},      // Several blocks of rows and of columns.
    {{50, 2101}, {2101, 70}},      // Several blocks of depth.
    {{1100, 33}, {33, 100}},       // Tall.
    {{15, 35}, {35, 4200}},        // Wide.
    {{1, 523}, {523, 301}},        // One row.
    {{4, 1030}, {1030, 133}},      // Few rows.
    {{301, 523}, {523, 1}},        // One column.
    {{1000, 130}, {130, 2}},       // Few columns.
    {{30, 520}, {520, 1100}},      // A `b` that streams from memory.
    {{1100, 530}, {530, 9}},       // An `a` that does.
    {{3, 20001}, {20001, 5}},      // So deep that threads share a sum.
    {{2, 9, 4999}, {4999, 18}},    // The same, in a batch.
    {{300, 1}, {1, 300}},          // An outer product.
    {{3, 128, 64}, {3, 64, 128}},  // Attention.
    {{500, 7, 9}, {500, 9, 11}},   // Many small ones.
};

void check_large(Draw& draw, const Dims& a, const Dims& b, Types types) {
  if (draw.flag()) types.c = draw_result_type(draw);
  Product product = dense_product(a, b, types);
  for (Layout* layout : {&product.a, &product.b, &product.c}) {
    if (draw.integer(0, 2) == 2) *layout = by_columns(*layout);
  }
  product.packed = b.size() == 2 && draw.integer(0, 3) == 3;
  product.fusion.beta = draw.one_of({0.0F, 1.0F});
  if (draw.flag()) product.fusion.bias = Layout(types.c, {b[b.size() - 1]});
  if (!is_byte(types.a)) product.data = draw.one_of({Data::real, Data::whole});
  if (draw.integer(0, 2) == 2) product = with_epilogue(draw, product);
  check(is_byte(types.a) && draw.flag() ? quantized(draw, product) : product);
}

TEST(Matmul, LargeShapesMatchTheReference) {
  for (const std::pair<Dims, Dims>& shapes : large_shapes) {
    SCOPED_TRACE(testing::Message() << shapes.first << " times " << shapes.second);
    check_property(3, [&](Draw& seeds) {
      SeededDraw draw(seeds.seed() + (&shapes - large_shapes));  // So that the shapes do not all draw alike.
      check_large(draw, shapes.first, shapes.second, kinds[draw.integer(0, std::ssize(kinds) - 1)]);
    });
  }
}

TEST(Matmul, LargeShapesMatchTheReferenceOnAnyBatchesAndLayouts) {
  check_property(20, [](Draw& draw) {
    Product product = draw_product(draw, draw_types(draw), draw.integer(0, 3) == 3, 30);
    if (draw.integer(0, 3) == 3) product = with_epilogue(draw, product);
    check(draw.flag() ? quantized(draw, product) : product);
  });
}

TEST(Matmul, SixteenBitFloatsAreSummedInF32) { EXPECT_NO_THROW(sums_of_sixteen_bit_ones()); }

TEST(Matmul, ExtremeBytesNeverSaturate) {
  EXPECT_NO_THROW(check_uniform({Type::u8, {1, 2}}, 255, {Type::i8, {2, 1}}, 127, Type::i32, 64770));
  const std::pair<Type, double> extremes[] = {{Type::u8, 255}, {Type::i8, 127}, {Type::i8, -128}};
  for (const auto& [a, x] : extremes) {
    for (const auto& [b, y] : extremes) {
      for (const int64_t rows : {1, 20})
        EXPECT_NO_THROW(check_uniform({a, {rows, 601}}, x, {b, {601, 40}}, y, Type::i32, 601 * x * y));
    }
  }
}

TEST(Matmul, OneLargePairAmongSevenBitBytesIsStillExact) {
  check_property(40, [](Draw& draw) {
    const int64_t rows = draw.one_of({1, 5, 40});
    Product product = dense_product({rows, 300}, {300, 70}, {Type::u8, Type::i8});
    if (draw.flag()) product.b = by_columns(product.b);
    product.packed = draw.flag();
    Array a = values_for(product.a, Data::seven_bits, 1);
    Array b = values_for(product.b, Data::seven_bits, 2);
    const Dims at = {draw.integer(0, rows - 1), 2 * draw.integer(0, 149), draw.integer(0, 69)};
    for (const int64_t k : {at[1], at[1] + 1}) {
      a[{at[0], k}] = 255;
      b[{k, at[2]}] = -128;
    }
    check(product, a, b);
  });
}

TEST(Matmul, IntegerSumsWrapAround) {
  constexpr int64_t depth = 40000;
  EXPECT_NO_THROW(
      check_uniform({Type::u8, {2, depth}}, 255, {Type::u8, {depth, 3}}, 255, Type::i32, depth * 255 * 255 - 0x1p32));
}

TEST(Matmul, AnI32ResultKeepsMoreBitsThanF32Has) {
  const std::uint8_t a[] = {200, 3};
  const std::int8_t b[] = {-7, 5};
  const std::int32_t bias = (1 << 29) + 1;
  const std::int32_t zero_point = -1000001;
  std::int32_t c = (1 << 28) + 1;
  matmul(ConstView(a, {1, 2}), ConstView(b, {2, 1}), View(&c, {1, 1}),
         {.bias = ConstView(&bias, {}), .beta = 1, .b_quantization = {.zero_point = ConstView(&zero_point, {})}});
  EXPECT_EQ(c, 200 * (-7 - zero_point) + 3 * (5 - zero_point) + bias + (1 << 28) + 1);
}

TEST(Matmul, AnI32ResultWrapsAroundOnlyWhileItIsExact) {
  const std::int8_t two = 2;
  const ConstView factor(&two, {1, 1});
  const std::int32_t most = INT32_MAX;
  std::int32_t c = 0;
  matmul(factor, factor, View(&c, {1, 1}), {.bias = ConstView(&most, {})});
  EXPECT_EQ(c, INT32_MIN + 3);
  matmul(factor, factor, View(&c, {1, 1}), {.bias = ConstView(&most, {}), .alpha = 2});
  EXPECT_EQ(c, INT32_MAX);
}

TEST(Matmul, IgnoresTheStrideOfAnAxisOfOne) {
  EXPECT_NO_THROW(check_uniform({Type::i8, {1, 512}, {0, 1}}, 1, {Type::i8, {512, 512}}, 1, Type::i32, 512));
  const std::vector<float> ones(70, 1);
  std::vector<float> c(70);
  matmul(ConstView(ones.data(), {1, 1, 1}, {INT64_MAX, INT64_MAX, INT64_MAX}),
         ConstView(ones.data(), {1, 70}, {INT64_MAX, 1}), View(c.data(), {1, 1, 70}, {INT64_MAX, INT64_MAX, 1}));
  EXPECT_EQ(c, ones);
}

TEST(Matmul, KeepsNanAndInfinityToTheirOwnRowAndColumn) {
  check_property(100, [](Draw& draw) {
    Product product = draw_product(draw, {draw_float(draw), draw_float(draw), draw_float(draw)});
    Array a = values_for(product.a, product.data, 1);
    Array b = values_for(product.b, product.data, 2);
    a.values[draw.integer(0, product.a.count() - 1)] = NAN;
    b.values[draw.integer(0, product.b.count() - 1)] = INFINITY;
    check(product, GuardedTensor(product.a, a).read(), GuardedTensor(product.b, b).read());
  });
}

TEST(Matmul, AnEmptySumIsZero) {
  for (const Types& types : kinds) EXPECT_NO_THROW(empty_sizes(types));
  check_property(30, [](Draw& draw) {
    check(quantized(draw, with_epilogue(draw, dense_product({2, 3, 0}, {0, 70}, draw_types(draw)))));
  });
}

TEST(Matmul, GivesTheShapeOfItsOutput) {
  EXPECT_EQ(matmul_shape({2, 3}, {3, 4}), Dims({2, 4}));
  EXPECT_EQ(matmul_shape({5, 1, 2, 3}, {7, 3, 4}), Dims({5, 7, 2, 4}));
  EXPECT_EQ(matmul_shape({1, 2, 0}, {0, 0, 4}), Dims({0, 2, 4}));
  EXPECT_TRUE(refuses([] { matmul_shape({3}, {3, 4}); }, "a is 3 and b is 3x4; each must have a rank of at least 2"));
  EXPECT_TRUE(refuses([] { matmul_shape({2, 3}, {5, 4}); }, "matmul: a is 2x3 but b is 5x4; their depths (3, 5)"));
  EXPECT_TRUE(refuses([] { matmul_shape({6, 2, 3}, {7, 3, 4}); }, "their batch sizes (6, 7)"));
  EXPECT_TRUE(refuses([] { matmul_shape({-2, 3}, {3, 4}); }, "negative size"));
}

/// Whether a product of 2x3 and 3x4 is refused with `words`, writing nothing, and by the check without data too.
testing::AssertionResult refuses_product(Types types, const MatmulOptions& options, std::string_view words,
                                         ErrorKind kind = ErrorKind::invalid_argument, const Dims& c_shape = {2, 4}) {
  const GuardedTensor a(Layout(types.a, {2, 3}));
  const GuardedTensor b(Layout(types.b, {3, 4}));
  const GuardedTensor c(Layout(types.c, c_shape), Array(c_shape, 7.0));
  const auto before = c.bytes();
  if (auto result = refuses([&] { matmul(a.view(), b.view(), c, options); }, words, kind); !result) return result;
  if (c.bytes() != before) return testing::AssertionFailure() << "it wrote to c";
  return refuses([&] { detail::check_matmul(a.view(), b.view(), c.view(), options); }, words, kind);
}

ConstView zeros(Type type, const Dims& shape) {
  static const double memory[12] = {};
  return {memory, Layout(type, shape)};
}

constexpr ErrorKind unsupported = ErrorKind::unsupported;

TEST(Matmul, RefusesShapesAndTypesThatDoNotFit) {
  EXPECT_TRUE(refuses_product({}, {}, "c is 4x2 but a is 2x3 and b is 3x4", ErrorKind::invalid_argument, {4, 2}));
  EXPECT_TRUE(refuses_product({}, {}, "it must be 2x4", ErrorKind::invalid_argument, {5, 2, 4}));
  EXPECT_TRUE(refuses_product({}, {.bias = zeros(Type::f32, {2})}, "bias is 2 but c is 2x4"));
  EXPECT_TRUE(refuses_product({}, {.epilogue = {Binary{Binary::add, zeros(Type::f32, {3})}}}, "epilogue[0] is 3"));
  EXPECT_TRUE(refuses_product({Type::u8, Type::f32}, {}, "a is u8 and b is f32; both must be among", unsupported));
  EXPECT_TRUE(refuses_product({Type::i32}, {}, "a is i32", unsupported));
  EXPECT_TRUE(refuses_product({Type::f64}, {}, "a is f64", unsupported));
  EXPECT_TRUE(refuses_product({.c = Type::i64}, {}, "c is i64", unsupported));
  EXPECT_TRUE(refuses_product({}, {.bias = zeros(Type::f64, {4})}, "bias is f64", unsupported));
}

TEST(Matmul, RefusesQuantisationThatMakesNoSense) {
  const Types bytes = {Type::u8, Type::i8};
  const auto scale = [](const Dims& shape, std::optional<int> axis = {}) {
    return Quantization{.scale = zeros(Type::f32, shape), .axis = axis};
  };
  const auto zero_point = [](const Dims& shape) { return Quantization{.zero_point = zeros(Type::i32, shape)}; };
  EXPECT_TRUE(refuses_product(bytes, {.b_quantization = scale({4})}, "b_quantization.scale is 4 but b is 3x4"));
  EXPECT_TRUE(refuses_product(bytes, {.b_quantization = scale({3}, 1)}, "axis 1 of b (3x4) has size 4"));
  EXPECT_TRUE(refuses_product(bytes, {.c_quantization = scale({4}, 2)}, "axis is 2 but c (2x4) has 2 axes"));
  EXPECT_TRUE(refuses_product({}, {.a_quantization = zero_point({})}, "only integers have a zero point"));
  EXPECT_TRUE(refuses_product(bytes, {.a_quantization = {zeros(Type::bf16, {})}}, "it must be f32", unsupported));
  EXPECT_TRUE(refuses_product(bytes, {.a_quantization = {{}, zeros(Type::u8, {})}}, "it must be i32", unsupported));
  EXPECT_TRUE(refuses_product(bytes, {.a_quantization = scale({3}, -1)}, "constant along the depth", unsupported));
  EXPECT_TRUE(refuses_product(bytes, {.b_quantization = scale({3, 1})}, "constant along the depth", unsupported));
  EXPECT_TRUE(refuses_product(bytes, {.b_quantization = zero_point({3, 1})}, "constant along the depth", unsupported));
  EXPECT_TRUE(refuses_product(bytes, {.a_quantization = zero_point({2, 3})}, "the rows or the depth", unsupported));
  EXPECT_TRUE(refuses_product(bytes, {.beta = 1, .c_quantization = scale({1, 4})}, "unless beta is 0", unsupported));
}

TEST(Matmul, RefusesMemoryThatDoesNotFit) {
  Tensor a(Type::f32, {4, 4});
  Tensor c(Type::f32, {4, 4});
  Tensor wide(Type::f32, {4, 128});
  const ConstView corner(c.data<float>(), {});
  EXPECT_TRUE(refuses([&] { matmul(a, c, c); }, "the output c overlaps b"));
  EXPECT_TRUE(refuses([&] { matmul(a, a, c, {.bias = corner}); }, "the output c overlaps bias"));
  EXPECT_TRUE(refuses([&] { matmul(a, a, c, {.a_quantization = {corner}}); }, "overlaps a_quantization.scale"));
  EXPECT_TRUE(refuses([&] { matmul(a, a, View(c.data<float>(), {4, 4}, {0, 1})); }, "the output c overlaps itself"));
  EXPECT_TRUE(refuses([&] { detail::matmul_packed(a, c, wide); }, "packed from 4x128 it must be a dense"));
}

}  // namespace
}  // namespace tenon::test
