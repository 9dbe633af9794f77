#include "dnnl/support.hpp"
#include "reference/pool.hpp"

namespace tenon::test {
namespace {

using dnnl::algorithm;
using dnnl::pooling_backward;
using dnnl::pooling_forward;
using dnnl::prop_kind;

const Dims src_shape = {2, 19, 5, 6};
const Dims dst_shape = {2, 19, 3, 3};
const PoolWindow native_window = {{3, 3}, {2, 2}, {1, 1}, {1, 1}, {1, 0}};

pooling_forward::desc forward_desc(const Desc& src, const Desc& dst, prop_kind kind = prop_kind::forward_training) {
  return {kind, algorithm::pooling_max, src, dst, {2, 2}, {3, 3}, {1, 1}, {1, 0}};
}

pooling_backward::desc backward_desc(const Desc& diff_src, const Desc& diff_dst) {
  return {algorithm::pooling_max, diff_src, diff_dst, {2, 2}, {3, 3}, {1, 1}, {1, 0}};
}

TEST(DnnlPooling, ReadsTheWorkspaceOfAForwardPassInAnotherLayout) {
  const Array x = random_integers(src_shape, -9, 9, 1);
  const Array dy = random_integers(dst_shape, -9, 9, 2);
  const auto expected = reference::max_pool(x, native_window);
  for (const Tag forward_tag : {Tag::nchw, Tag::nChw8c}) {
    for (const Tag backward_tag : {Tag::nhwc, Tag::nChw8c, Tag::NChw16n16c}) {
      const pooling_forward::primitive_desc forward(
          forward_desc(describe(src_shape, forward_tag), describe(dst_shape, Tag::any)), cpu_engine());
      const pooling_backward::primitive_desc backward(
          backward_desc(describe(src_shape, Tag::any), describe(dst_shape, backward_tag)), cpu_engine(), forward);
      EXPECT_EQ(backward.workspace_desc(), forward.workspace_desc());
      EXPECT_EQ(backward.diff_src_desc(), describe(src_shape, backward_tag));
      const auto out = run(forward, {{DNNL_ARG_SRC, x}}, {DNNL_ARG_DST, DNNL_ARG_WORKSPACE});
      const auto dx = run(backward, {{DNNL_ARG_DIFF_DST, dy}, {DNNL_ARG_WORKSPACE, out[1]}}, {DNNL_ARG_DIFF_SRC});
      EXPECT_NO_THROW(require_close("dst", out[0], expected.y));
      EXPECT_NO_THROW(require_close("diff_src", dx[0],
                                    reference::max_pool_backward(dy, expected.indices, native_window, src_shape)));
    }
  }
}

TEST(DnnlPooling, PostOpsLeaveThePaddingZeroAndAllocateNothing) {
  const Desc src = describe(src_shape, Tag::nChw16c);
  const Desc dst = describe(dst_shape, Tag::nChw16c);
  const auto attr = attributes([](dnnl::post_ops& steps) { steps.append_eltwise(1, algorithm::eltwise_linear, 1, 5); });
  const pooling_forward pooling({forward_desc(src, dst, prop_kind::forward_inference), attr, cpu_engine()});
  const TestMemory x(src, Array(src_shape, 2.0));
  const TestMemory y(dst);
  execute(pooling, {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}});
  EXPECT_NO_THROW(require_close("dst", y.read(), Array(dst_shape, 7.0)));
  EXPECT_TRUE(y.padding_is_zero());

  const Desc plain = describe(dst_shape, Tag::nhwc);
  const Desc plain_src = describe(src_shape, Tag::nhwc);
  const pooling_forward on_plain({forward_desc(plain_src, plain, prop_kind::forward_inference), attr, cpu_engine()});
  const TestMemory from(plain_src);
  const TestMemory to(plain);
  EXPECT_EQ(allocations_in_a_repeated_call(on_plain, {{DNNL_ARG_SRC, from}, {DNNL_ARG_DST, to}}), 0);
}

TEST(DnnlPooling, RefusesWithTheReason) {
  const Desc src = describe(src_shape, Tag::nchw);
  const Desc dst = describe(dst_shape, Tag::nchw);
  EXPECT_TRUE(fails([&] { forward_desc(src, src); }, dnnl_invalid_arguments, "to 2x19x3x3"));
  const pooling_forward::primitive_desc inference(forward_desc(src, dst, prop_kind::forward_inference), cpu_engine());
  EXPECT_TRUE(inference.workspace_desc().is_zero());
  EXPECT_TRUE(fails([&] { pooling_backward::primitive_desc(backward_desc(src, dst), cpu_engine(), inference); },
                    dnnl_unimplemented, "needs as its hint"));
  dnnl::primitive_attr scaled;
  scaled.set_output_scales(0, {2});
  EXPECT_TRUE(fails([&] { pooling_forward::primitive_desc(forward_desc(src, dst), scaled, cpu_engine()); },
                    dnnl_unimplemented, "scales are not supported"));
  EXPECT_TRUE(
      fails([&] { dnnl::resampling_forward::desc(prop_kind::forward_training, algorithm::pooling_max, src, dst); },
            dnnl_invalid_arguments, "not a resampling one"));
}

}  // namespace
}  // namespace tenon::test
