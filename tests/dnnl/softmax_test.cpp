#include "reference/softmax.hpp"

#include "checks/rounding.hpp"
#include "dnnl/support.hpp"

namespace tenon::test {
namespace {

constexpr auto training = dnnl::prop_kind::forward_training;
constexpr auto accurate = dnnl::algorithm::softmax_accurate;
using Forward = dnnl::softmax_v2_forward::primitive_desc;

TEST(DnnlSoftmax, MatchesTheReferenceOnAnyMixOfLayouts) {
  check_property(80, [](Draw& draw) {
    const Dims shape = draw.shape(4, 4, 1500);
    const int axis = static_cast<int>(draw.integer(0, 3));
    const bool logarithm = draw.flag();
    const auto formula = logarithm ? dnnl::algorithm::softmax_log : accurate;
    const auto any_desc = [&] {
      const DataType type = draw.one_of({DataType::f32, DataType::bf16, DataType::f16});
      return describe(shape, draw.one_of({Tag::nchw, Tag::nhwc, Tag::any, Tag::nChw8c, Tag::NChw16n16c}), type);
    };
    const Desc src = any_desc(), dst = any_desc(), diff_src = any_desc(), diff_dst = any_desc();
    const Forward forward({training, formula, src, dst, axis}, cpu_engine());
    const dnnl::softmax_v2_backward::primitive_desc backward({formula, diff_src, diff_dst, dst, axis}, cpu_engine(),
                                                             forward);
    const Array x = random_integers(shape, -5, 5, draw.seed());
    const Array dy = random_integers(shape, -3, 3, 1);
    const Array y = run(forward, {{DNNL_ARG_SRC, x}}, {DNNL_ARG_DST})[0];
    const Array dx = run(backward, {{DNNL_ARG_DST, y}, {DNNL_ARG_DIFF_DST, dy}}, {DNNL_ARG_DIFF_SRC})[0];
    require_rounded("dst", y, reference::softmax(x, axis, logarithm), type_from(dst.data_type()), 4e-6, 1e-6);
    require_rounded("diff_src", dx, reference::softmax_backward(y, dy, axis, logarithm),
                    type_from(diff_src.data_type()), 4e-6, 1e-5);
  });
}

TEST(DnnlSoftmax, WorksInPlaceOnBlocksAndLeavesPaddingOutOfTheSum) {
  const Desc data = describe({2, 4, 1, 3}, Tag::nChw16c);
  const TestMemory memory(data, {{2, 4, 1, 3}, -7.0});
  execute(dnnl::softmax_forward::primitive_desc({training, data, 1}, cpu_engine()),
          {{DNNL_ARG_SRC, memory}, {DNNL_ARG_DST, memory}});
  EXPECT_EQ(memory.read().values, std::vector(24, 0.25));
  EXPECT_TRUE(memory.padding_is_zero());
}

TEST(DnnlSoftmax, TakesItsScaleAtExecution) {
  const Desc data = describe({1, 4}, Tag::ab, DataType::u8);
  dnnl::primitive_attr attr;
  attr.set_output_scales(0, {DNNL_RUNTIME_F32_VAL});
  const TestMemory src(data, {{1, 4}, 9.0}), dst(data), scale(describe({1}, Tag::a), {{1}, 200.0});
  execute(Forward({training, accurate, data, data, 1}, attr, cpu_engine()),
          {{DNNL_ARG_SRC, src}, {DNNL_ARG_DST, dst}, {DNNL_ARG_ATTR_OUTPUT_SCALES, scale}});
  EXPECT_EQ(dst.read().values, std::vector(4, 50.0));
}

TEST(DnnlSoftmax, RefusesWithTheReason) {
  const Desc data = describe({2, 3}, Tag::ab);
  const auto create = [&](dnnl::algorithm formula, const Desc& dst, int axis, const dnnl::primitive_attr& attr = {}) {
    return [=] { return Forward({training, formula, data, dst, axis}, attr, cpu_engine()); };
  };
  dnnl::primitive_attr per_row;
  per_row.set_output_scales(1, {2, 3});
  const dnnl::primitive_attr sum = attributes([](dnnl::post_ops& steps) { steps.append_sum(); });
  EXPECT_TRUE(fails(create(accurate, data, 2), dnnl_invalid_arguments, "axis is 2"));
  EXPECT_TRUE(fails(create(accurate, data, -1), dnnl_invalid_arguments, "axis is -1"));
  EXPECT_TRUE(fails(create(accurate, describe({3, 2}, Tag::ab), 1), dnnl_invalid_arguments, "shapes must match"));
  EXPECT_TRUE(fails(create(dnnl::algorithm::eltwise_exp, data, 1), dnnl_invalid_arguments, "eltwise_exp"));
  EXPECT_TRUE(fails(create(accurate, describe({2, 3}, Tag::ab, DataType::s32), 1), dnnl_unimplemented, "i32"));
  EXPECT_TRUE(fails(create(accurate, data, 1, per_row), dnnl_unimplemented, "one scale"));
  EXPECT_TRUE(fails(create(accurate, data, 1, sum), dnnl_unimplemented, "post-ops"));
}

}  // namespace
}  // namespace tenon::test
