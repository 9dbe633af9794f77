#include "dnnl/support.hpp"

namespace tenon::test {
namespace {

using dnnl::algorithm;

constexpr auto training = dnnl::prop_kind::forward_training;

Tag draw_tag(Draw& draw) {
  return draw.one_of({Tag::nchw, Tag::nhwc, Tag::nChw8c, Tag::nChw16c, Tag::NChw16n16c, Tag::NChw40n16c});
}

void require_result(const char* name, const TestMemory& actual, const Dims& shape,
                    const std::function<double(const Dims&)>& value) {
  Array expected(shape, 0.0);
  for_each_index(shape, [&](const Dims& index) { expected[index] = value(index); });
  require_close(name, actual.read(), expected);
  if (!actual.padding_is_zero()) throw std::runtime_error("the padding is not zero");
}

TEST(DnnlEltwise, RunsInPlaceWithPostOpsOnAnyMixOfLayouts) {
  check_property(60, [](Draw& draw) {
    const Dims shape = draw.shape(4, 4, 1000);
    const DataType type = draw.one_of({DataType::f32, DataType::bf16, DataType::f16});
    const Desc data = describe(shape, draw_tag(draw), type);
    const Array x = random_integers(shape, -9, 9, draw.seed());
    const Array dy = random_integers(shape, -9, 9, 1);
    const Array shift = random_integers(draw.broadcast_from(shape), -9, 9, 2);
    const Desc operand = describe(shift.shape, draw_tag(draw));
    const dnnl::eltwise_forward::primitive_desc forward(
        {training, algorithm::eltwise_clip, data, 1, 4},
        attributes([&](dnnl::post_ops& steps) { steps.append_binary(algorithm::binary_add, operand); }), cpu_engine());
    const dnnl::eltwise_backward::primitive_desc backward(
        {algorithm::eltwise_clip, describe(shape, draw.flag() ? Tag::any : draw_tag(draw), type), data, 1, 4},
        cpu_engine(), forward);

    const TestMemory values(data, x);
    const TestMemory gradient(backward.diff_dst_desc(), dy);
    execute(backward, {{DNNL_ARG_SRC, values}, {DNNL_ARG_DIFF_DST, gradient}, {DNNL_ARG_DIFF_SRC, gradient}});
    execute(forward, {{DNNL_ARG_SRC, values},
                      {DNNL_ARG_DST, values},
                      {DNNL_ARG_ATTR_MULTIPLE_POST_OP(0) | DNNL_ARG_SRC_1, TestMemory(operand, shift)}});
    require_result("dst", values, shape, [&](const Dims& i) { return std::clamp(x[i], 1.0, 4.0) + shift[i]; });
    require_result("diff_src", gradient, shape, [&](const Dims& i) { return x[i] > 1 && x[i] <= 4 ? dy[i] : 0; });
  });
}

TEST(DnnlBinary, BroadcastsEitherSourceOnAnyMixOfLayouts) {
  check_property(120, [](Draw& draw) {
    const Dims shape = draw.shape(4, 4, 1000);
    const bool first_is_whole = draw.flag();
    const Array a = random_integers(first_is_whole ? shape : draw.broadcast_from(shape), -9, 9, 1);
    const Array b = random_integers(first_is_whole ? draw.broadcast_from(shape) : shape, -9, 9, 2);
    const Array old = random_integers(shape, -9, 9, 3);
    dnnl::primitive_attr attr = attributes([](dnnl::post_ops& steps) { steps.append_sum(3); });
    attr.set_scales(DNNL_ARG_SRC_0, 0, {2});
    attr.set_scales(DNNL_ARG_SRC_1, 0, {DNNL_RUNTIME_F32_VAL});
    const auto tag_or_any = [&] { return draw.integer(0, 3) == 3 ? Tag::any : draw_tag(draw); };
    const dnnl::binary::primitive_desc pd(
        {algorithm::binary_sub, describe(a.shape, draw_tag(draw)), describe(b.shape, tag_or_any(), DataType::s8),
         describe(shape, tag_or_any())},
        attr, cpu_engine());
    const TestMemory dst(pd.dst_desc(), old);
    execute(pd, {{DNNL_ARG_SRC_0, TestMemory(pd.src0_desc(), a)},
                 {DNNL_ARG_SRC_1, TestMemory(pd.src1_desc(), b)},
                 {DNNL_ARG_ATTR_INPUT_SCALES | DNNL_ARG_SRC_1, TestMemory(describe({1}, Tag::a), Array({1}, 0.5))},
                 {DNNL_ARG_DST, dst}});
    require_result("dst", dst, shape, [&](const Dims& i) { return 2 * a[i] - b[i] / 2 + 3 * old[i]; });
  });
}

TEST(DnnlSum, AddsAnyNumberOfSourcesOnAnyMixOfLayouts) {
  check_property(40, [](Draw& draw) {
    const Array x = random_integers(draw.shape(4, 4, 300), -9, 9, 1);
    const int count = draw.one_of({1, 2, 3, 7, 60});
    std::vector<Desc> sources;
    std::vector<float> scales;
    std::vector<std::unique_ptr<TestMemory>> memories;
    std::unordered_map<int, dnnl::memory> arguments;
    for (int i = 0; i < count; ++i) {
      sources.push_back(describe(x.shape, draw_tag(draw), i % 2 == 0 ? DataType::f32 : DataType::s8));
      scales.push_back(static_cast<float>(i + 1));
      arguments[DNNL_ARG_MULTIPLE_SRC + i] = *memories.emplace_back(std::make_unique<TestMemory>(sources[i], x));
    }
    using Pd = dnnl::sum::primitive_desc;
    const Pd pd = draw.flag() ? Pd(scales, sources, cpu_engine())
                              : Pd(describe(x.shape, draw_tag(draw)), scales, sources, cpu_engine());
    const TestMemory dst(pd.dst_desc());
    arguments[DNNL_ARG_DST] = dst;
    execute(dnnl::sum(pd), arguments);
    require_result("dst", dst, x.shape, [&](const Dims& i) { return x[i] * count * (count + 1) / 2; });
  });
}

TEST(DnnlElementwise, RefusesWithTheReason) {
  const Desc data = describe({2, 3}, Tag::ab);
  const Desc other = describe({3, 3}, Tag::ab);
  const auto invalid = [](const std::function<void()>& call, const char* words) {
    return fails(call, dnnl_invalid_arguments, words);
  };
  using Forward = dnnl::eltwise_forward::desc;
  using Backward = dnnl::eltwise_backward::desc;
  EXPECT_TRUE(invalid([&] { Forward(training, algorithm::binary_add, data); }, "is no eltwise algorithm"));
  EXPECT_TRUE(invalid([&] { Forward(training, algorithm::eltwise_clip, data, 2, 1); }, "above its upper bound"));
  EXPECT_TRUE(invalid([&] { Backward(algorithm::eltwise_round, data, data); }, "no backward pass"));
  EXPECT_TRUE(invalid([&] { Backward(algorithm::eltwise_relu, other, data); }, "shapes must match"));
  EXPECT_TRUE(invalid([&] { dnnl::binary::desc(algorithm::binary_add, data, other, data); }, "must broadcast"));
  EXPECT_TRUE(invalid([&] { dnnl::binary::desc(algorithm::binary_add, data, describe({3}, Tag::a), data); }, "ranks"));
  EXPECT_TRUE(invalid([&] { dnnl::sum::primitive_desc({1, 1}, {data, other}, cpu_engine()); }, "source 1 is 3x3"));
  dnnl::primitive_attr attr;
  attr.set_scales(DNNL_ARG_SRC_0, 1, {1, 2});
  EXPECT_TRUE(fails(
      [&] {
        dnnl::binary::primitive_desc({algorithm::binary_add, data, data, data}, attr, cpu_engine());
      },
      dnnl_unimplemented, "with mask 0"));
}

}  // namespace
}  // namespace tenon::test
