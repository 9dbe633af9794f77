// What oneDNN itself does not offer, or refuses without a reason. The client in client/ covers the rest.

#include "dnnl/support.hpp"
#include "reference/convert.hpp"
#include "reference/inner_product.hpp"
#include "reference/matmul.hpp"
#include "reference/prelu.hpp"

namespace tenon::test {
namespace {

using dnnl::algorithm;
using dnnl::post_ops;

constexpr int post_op(int index, int arg) { return DNNL_ARG_ATTR_MULTIPLE_POST_OP(index) | arg; }

int mask_of(const Array& values) {
  int mask = 0;
  for (int axis = 0; axis < values.shape.size(); ++axis) mask |= values.shape[axis] > 1 ? 1 << axis : 0;
  return mask;
}

template <class T>
std::vector<T> list_of(const Array& array) {
  return {array.values.begin(), array.values.end()};
}

TEST(DnnlReorder, AppliesEveryAttributeBetweenAnyLayouts) {
  check_property(80, [](Draw& draw) {
    const Dims shape = {draw.integer(1, 20), draw.integer(1, 40), draw.integer(1, 3), draw.integer(1, 5)};
    const auto tag = [&] {
      return draw.one_of({Tag::abcd, Tag::acdb, Tag::aBcd8b, Tag::ABcd4b16a4b, Tag::Acdb48a, Tag::Abcd32a});
    };
    const auto varying = [&](int64_t seed) { return random_integers(draw.broadcast_from(shape), -3, 3, seed); };
    const Array x = random_integers(shape, -9, 9, draw.seed());
    const Array old = random_integers(shape, 0, 9, 1);
    const Array scales = varying(2), from_zero = varying(3), to_zero = varying(4), addend = varying(5);
    const DataType type = draw.one_of({DataType::u8, DataType::s8, DataType::f16, DataType::f32});

    dnnl::primitive_attr attr = attributes([&](post_ops& steps) {
      steps.append_binary(algorithm::binary_add,
                          describe(addend.shape, draw.flag() ? Tag::any : tag(), DataType::bf16));
      steps.append_sum(0.5F, 2);
    });
    attr.set_output_scales(mask_of(scales), list_of<float>(scales));
    attr.set_zero_points(DNNL_ARG_SRC, mask_of(from_zero), list_of<int>(from_zero));
    attr.set_zero_points(DNNL_ARG_DST, mask_of(to_zero), list_of<int>(to_zero));
    const Desc src = describe(shape, tag(), DataType::s8);
    const dnnl::reorder::primitive_desc pd(cpu_engine(), src, cpu_engine(), describe(shape, tag(), type), attr);

    Array expected = x;
    for_each_index(shape, [&](const Dims& i) {
      expected[i] = scales[i] * (x[i] - from_zero[i]) + addend[i] + (old[i] - 2) / 2 + to_zero[i];
    });
    const auto y =
        run(pd, {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, old}, {post_op(0, DNNL_ARG_SRC_1), addend}}, {DNNL_ARG_DST});
    require_close("dst", y[0], reference::rounded(expected, type_from(type)));
  });
}

TEST(DnnlInnerProduct, TakesZeroPointsInAnyLayout) {
  check_property(60, [](Draw& draw) {
    const int64_t batch = draw.integer(1, 9), outputs = draw.integer(1, 140);
    const int64_t channels = draw.integer(1, 20), height = draw.integer(1, 3), width = draw.integer(1, 4);
    const Array x = random_integers({batch, channels, height, width}, 0, 255, draw.seed());
    const Array w = random_integers({outputs, channels, height, width}, -128, 127, 1);
    const Array b = random_integers({outputs}, -99, 99, 2);
    const Array x_zero = random_integers({draw.flag() ? batch : 1, 1, 1, 1}, 0, 255, 3);
    const Array w_zero = random_integers({draw.flag() ? outputs : 1, 1, 1, 1}, -9, 9, 4);
    dnnl::primitive_attr attr;
    attr.set_zero_points(DNNL_ARG_SRC, mask_of(x_zero), list_of<int>(x_zero));
    attr.set_zero_points(DNNL_ARG_WEIGHTS, mask_of(w_zero), list_of<int>(w_zero));

    const Tag tag = draw.one_of({Tag::abcd, Tag::acdb, Tag::aBcd8b});
    const dnnl::inner_product_forward::desc desc(dnnl::prop_kind::forward, describe(x.shape, tag, DataType::u8),
                                                 describe(w.shape, draw.one_of({Tag::any, tag}), DataType::s8),
                                                 describe(b.shape, Tag::a, DataType::s32),
                                                 describe({batch, outputs}, Tag::ab, DataType::s32));
    const auto y = run(dnnl::inner_product_forward::primitive_desc(desc, attr, cpu_engine()),
                       {{DNNL_ARG_SRC, x}, {DNNL_ARG_WEIGHTS, w}, {DNNL_ARG_BIAS, b}}, {DNNL_ARG_DST});
    require_close("dst", y[0],
                  reference::inner_product(reference::Quantization{.zero_point = x_zero}.real(x),
                                           reference::Quantization{.zero_point = w_zero}.real(w), b));
  });
}

TEST(DnnlMatmul, ReadsPreluSlopesWithAxisOneInnermost) {
  check_property(30, [](Draw& draw) {
    const Array a = random_integers({2, 3, 4, 5}, -3, 3, draw.seed());
    const Array b = random_integers({1, 3, 5, 19}, -3, 3, 1);
    const Array product = reference::matmul(a, b);
    const Array slopes = random_integers(draw.broadcast_from(product.shape), -3, 3, 2);
    const TestMemory src(describe(a.shape, Tag::abcd), a), weights(describe(b.shape, Tag::abcd), b);
    const TestMemory alpha(describe(slopes.shape, Tag::acdb), slopes), dst(describe(product.shape, Tag::abcd));
    const dnnl::matmul::desc desc(describe(a.shape, Tag::abcd), describe(b.shape, Tag::abcd),
                                  describe(product.shape, Tag::abcd));
    const dnnl::primitive_attr attr = attributes([&](post_ops& steps) { steps.append_prelu(mask_of(slopes)); });
    execute(
        dnnl::matmul({desc, attr, cpu_engine()}),
        {{DNNL_ARG_SRC, src}, {DNNL_ARG_WEIGHTS, weights}, {DNNL_ARG_DST, dst}, {post_op(0, DNNL_ARG_WEIGHTS), alpha}});
    require_close("dst", dst.read(), reference::prelu(product, slopes));
  });
}

/// Creates a product of 3x4 and 4x5.
std::function<void()> creating(const dnnl::primitive_attr& attr, DataType type = DataType::s8) {
  return [=] {
    dnnl::matmul::primitive_desc(
        {describe({3, 4}, Tag::ab, type), describe({4, 5}, Tag::ab, type), describe({3, 5}, Tag::ab)}, attr,
        cpu_engine());
  };
}

TEST(DnnlFusion, RefusesScalesThatMakeNoSense) {
  const auto scales = [](int mask, int count) {
    dnnl::primitive_attr attr;
    attr.set_output_scales(mask, std::vector<float>(count, 2));
    return creating(attr);
  };
  EXPECT_TRUE(fails(scales(2, 4), dnnl_invalid_arguments, "there are 4, but the mask 2 on 3x5 asks for 5"));
  EXPECT_TRUE(fails(scales(0, 5), dnnl_invalid_arguments, "there are 5, but the mask 0 on 3x5 asks for 1"));
  EXPECT_TRUE(fails(scales(4, 5), dnnl_unimplemented, "the mask 4 names an axis that 3x5 lacks"));
  dnnl::primitive_attr attr;
  attr.set_scales(DNNL_ARG_SRC, 0, {2});
  EXPECT_TRUE(fails(creating(attr), dnnl_unimplemented, "scales on a source"));
}

TEST(DnnlFusion, RefusesZeroPointsThatMakeNoSense) {
  const auto zero_points = [](int arg, int mask, DataType type = DataType::s8) {
    dnnl::primitive_attr attr;
    attr.set_zero_points(arg, mask, {DNNL_RUNTIME_S32_VAL});
    return creating(attr, type);
  };
  EXPECT_TRUE(fails(zero_points(DNNL_ARG_SRC, 3), dnnl_unimplemented, "only one axis"));
  EXPECT_TRUE(fails(zero_points(DNNL_ARG_WEIGHTS, 1), dnnl_unimplemented, "depth"));
  EXPECT_TRUE(fails(zero_points(DNNL_ARG_SRC, 0, DataType::f32), dnnl_unimplemented, "nothing is quantised"));
  EXPECT_TRUE(fails(zero_points(DNNL_ARG_DST, 0, DataType::f32), dnnl_unimplemented, "nothing is quantised"));
}

TEST(DnnlFusion, RefusesPostOpsThatMakeNoSense) {
  const auto binary = [](const Desc& operand) {
    return creating(attributes([&](post_ops& steps) { steps.append_binary(algorithm::binary_add, operand); }));
  };
  EXPECT_TRUE(fails(binary(describe({3, 4}, Tag::ab)), dnnl_invalid_arguments, "3x4"));
  EXPECT_TRUE(fails(binary(describe({5}, Tag::a)), dnnl_invalid_arguments, "their ranks must match"));
  EXPECT_TRUE(
      fails(creating(attributes([](post_ops& steps) { steps.append_prelu(4); })), dnnl_unimplemented, "the mask 4"));
  EXPECT_TRUE(fails(creating(attributes([](post_ops& steps) { steps.append_sum(1, DataType::s8); })),
                    dnnl_invalid_arguments, "i8"));
  const auto depthwise = [](post_ops& steps) {
    steps.append_dw_k3s1p1(DataType::f32, DataType::f32, DataType::f32, 0, {});
  };
  EXPECT_TRUE(fails(creating(attributes(depthwise)), dnnl_unimplemented, "depthwise"));
  EXPECT_TRUE(fails([] { post_ops().append_eltwise(1, algorithm::eltwise_clip, 2, 1); }, dnnl_invalid_arguments,
                    "lower bound 2"));

  const Desc square = describe({4, 4}, Tag::ab);
  const dnnl::primitive_attr sum = attributes([](post_ops& steps) { steps.append_sum(); });
  const dnnl::inner_product_forward::primitive_desc forward({dnnl::prop_kind::forward, square, square, square}, sum,
                                                            cpu_engine());
  EXPECT_TRUE(fails(
      [&] {
        dnnl::inner_product_backward_data::primitive_desc({square, square, square}, sum, cpu_engine(), forward);
      },
      dnnl_unimplemented, "post-ops are not supported"));
}

TEST(DnnlFusion, LetsAnOperandBeTheOutput) {
  const Desc square = describe({2, 2}, Tag::ab);
  const TestMemory x(square, Array({2, 2}, {1, 2, 3, 4}));
  const TestMemory y(square, Array({2, 2}, {10, 20, 30, 40}));
  const dnnl::primitive_attr attr =
      attributes([&](post_ops& steps) { steps.append_binary(algorithm::binary_add, square); });
  execute(dnnl::matmul(dnnl::matmul::primitive_desc({square, square, square}, attr, cpu_engine())),
          {{DNNL_ARG_SRC, x}, {DNNL_ARG_WEIGHTS, x}, {DNNL_ARG_DST, y}, {post_op(0, DNNL_ARG_SRC_1), y}});
  EXPECT_EQ(y.read().values, std::vector<double>({17, 30, 45, 62}));
}

TEST(DnnlFusion, GivesARepeatedAlgorithmItsOwnParameters) {
  const Desc pair = describe({1, 2}, Tag::ab);
  const dnnl::primitive_attr attr = attributes([](post_ops& steps) {
    steps.append_eltwise(1, algorithm::eltwise_linear, 2, 1);
    steps.append_eltwise(3, algorithm::eltwise_linear, -1, 10);
  });
  const dnnl::reorder::primitive_desc pd(cpu_engine(), pair, cpu_engine(), pair, attr);
  EXPECT_EQ(run(pd, {{DNNL_ARG_SRC, Array({1, 2}, {1, 2})}}, {DNNL_ARG_DST})[0].values, std::vector<double>({21, 15}));
}

TEST(DnnlFusion, ReordersWithSizesThatComeAtExecution) {
  const Desc open({DNNL_RUNTIME_DIM_VAL, 2}, DataType::f32, {DNNL_RUNTIME_DIM_VAL, DNNL_RUNTIME_DIM_VAL});
  dnnl::primitive_attr attr;
  attr.set_output_scales(1 << 0, {2, 3});
  const dnnl::reorder reorder(dnnl::reorder::primitive_desc(cpu_engine(), open, cpu_engine(), open, attr));
  const TestMemory x(describe({2, 2}, Tag::ab), Array({2, 2}, {1, 2, 3, 4})), y(describe({2, 2}, Tag::ba)),
      longer(describe({3, 2}, Tag::ab)), other(describe({3, 2}, Tag::ab));
  const auto copying = [&](const TestMemory& from, const TestMemory& to) {
    return [&] { execute(reorder, {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}}); };
  };
  copying(x, y)();
  EXPECT_EQ(y.read().values, std::vector<double>({2, 4, 9, 12}));
  EXPECT_TRUE(fails(copying(x, longer), dnnl_invalid_arguments, "their shapes must match"));
  EXPECT_TRUE(fails(copying(other, longer), dnnl_invalid_arguments, "asks for 3"));
}

TEST(DnnlFusion, WritesCompensationThatAProductIgnores) {
  Desc compensated = describe({2, 3}, Tag::ba, DataType::s8);
  compensated.data.extra = {dnnl_memory_extra_flag_compensation_conv_s8s8, 1 << 0};
  const dnnl::memory weights(compensated, cpu_engine());
  const TestMemory plain(describe({2, 3}, Tag::ab), Array({2, 3}, {1, 2, 3, -4, 5, -6}));
  execute(dnnl::reorder(plain, weights), {{DNNL_ARG_FROM, plain}, {DNNL_ARG_TO, weights}});
  const auto* words = static_cast<const int*>(weights.get_data_handle());
  EXPECT_EQ(std::vector(words + 2, words + 4), std::vector({-128 * 6, 128 * 5}));

  const Desc src = describe({1, 3}, Tag::ab, DataType::s8), dst = describe({1, 2}, Tag::ab);
  const TestMemory x(src, Array({1, 3}, {1, -1, 2})), y(dst);
  const dnnl::inner_product_forward::primitive_desc pd({dnnl::prop_kind::forward_inference, src, compensated, dst},
                                                       cpu_engine());
  execute(dnnl::inner_product_forward(pd), {{DNNL_ARG_SRC, x}, {DNNL_ARG_WEIGHTS, weights}, {DNNL_ARG_DST, y}});
  EXPECT_EQ(y.read().values, std::vector<double>({5, -21}));
}

TEST(FpmathMode, NewAttributesStartWithTheDefault) {
  const dnnl::fpmath_mode before = dnnl::get_default_fpmath_mode();
  ASSERT_EQ(dnnl::set_default_fpmath_mode(dnnl::fpmath_mode::any), dnnl::status::success);
  const dnnl::primitive_attr attr;
  dnnl::set_default_fpmath_mode(before);
  EXPECT_EQ(attr.get_fpmath_mode(), dnnl::fpmath_mode::any);
}

}  // namespace
}  // namespace tenon::test
