// Reductions, concatenation, channel shuffle and LRN: what the comparison with oneDNN does not see.

#include "reference/lrn.hpp"
#include "support.hpp"

namespace tenon::test {
namespace {

using A = dnnl::algorithm;
constexpr auto training = dnnl::prop_kind::forward_training;

TEST(DnnlReduction, KeepsOnlyTheBlocksOfKeptAxesAndAllocatesNothing) {
  const Desc src = describe({2, 20, 3, 3}, Tag::nChw16c);
  const auto over = [&](const Dims& dst) {
    return dnnl::reduction::primitive_desc({A::reduction_sum, src, describe(dst, Tag::any), 0, 0}, cpu_engine());
  };
  EXPECT_EQ(over({2, 1, 3, 3}).dst_desc(), describe({2, 1, 3, 3}, Tag::nchw));
  const auto pd = over({2, 20, 1, 1});
  EXPECT_EQ(pd.dst_desc(), describe({2, 20, 1, 1}, Tag::nChw16c));
  const TestMemory y(pd.dst_desc());
  execute(dnnl::reduction(pd), {{DNNL_ARG_SRC, TestMemory(src, {{2, 20, 3, 3}, 1.0})}, {DNNL_ARG_DST, y}});
  EXPECT_EQ(y.read().values, std::vector<double>(40, 9));
  EXPECT_TRUE(y.padding_is_zero());

  const Desc rows = describe({4, 50}, Tag::ab);
  const Desc totals = describe({4, 1}, Tag::ab);
  const auto attr = attributes([](dnnl::post_ops& steps) { steps.append_eltwise(1, A::eltwise_relu, 0, 0); });
  const dnnl::reduction fused({{A::reduction_mean, rows, totals, 0, 0}, attr, cpu_engine()});
  EXPECT_EQ(
      allocations_in_a_repeated_call(fused, {{DNNL_ARG_SRC, TestMemory(rows)}, {DNNL_ARG_DST, TestMemory(totals)}}), 0);
}

TEST(DnnlConcat, ChoosesBlocksOnlyIfEachSourceStartsOne) {
  const auto joined = [](int64_t first, int64_t second) {
    const std::vector sources = {describe({2, first, 3}, Tag::aBc8b), describe({2, second, 3}, Tag::aBc8b)};
    return dnnl::concat::primitive_desc(1, sources, cpu_engine());
  };
  EXPECT_EQ(joined(3, 8).dst_desc(), describe({2, 11, 3}, Tag::abc));
  const auto pd = joined(8, 3);
  EXPECT_EQ(pd.dst_desc(), describe({2, 11, 3}, Tag::aBc8b));
  const TestMemory y(pd.dst_desc());
  execute(dnnl::concat(pd), {{DNNL_ARG_MULTIPLE_SRC, TestMemory(pd.src_desc(0), {{2, 8, 3}, 1.0})},
                             {DNNL_ARG_MULTIPLE_SRC + 1, TestMemory(pd.src_desc(1), {{2, 3, 3}, 2.0})},
                             {DNNL_ARG_DST, y}});
  const Array values = y.read();
  for_each_index(values.shape, [&](const Dims& i) { EXPECT_EQ(values[i], i[1] < 8 ? 1 : 2); });
  EXPECT_TRUE(y.padding_is_zero());
}

TEST(DnnlLrn, NeedsNoWorkspaceAndLaysGradientsOutLikeTheData) {
  const Dims shape = {2, 7, 3, 3};
  const Desc data = describe(shape, Tag::nhwc);
  const dnnl::lrn_forward::primitive_desc forward({training, A::lrn_across_channels, data, 5, 2, 0.75F}, cpu_engine());
  const dnnl::lrn_backward::primitive_desc backward(
      {A::lrn_across_channels, data, describe(shape, Tag::any), 5, 2, 0.75F}, cpu_engine(), forward);
  EXPECT_TRUE(forward.workspace_desc().is_zero());
  EXPECT_EQ(backward.diff_src_desc(), data);
  const Array x = random_reals(shape, Type::f32, 1);
  const Array dy = random_reals(shape, Type::f32, 2);
  const Array dx = run(backward, {{DNNL_ARG_SRC, x}, {DNNL_ARG_DIFF_DST, dy}}, {DNNL_ARG_DIFF_SRC})[0];
  EXPECT_NO_THROW(require_close("dx", dx, reference::lrn_backward(x, dy, {.alpha = 2}), 1e-5));
}

TEST(DnnlReduction, AndItsRelativesRefuseWithTheReason) {
  const Desc data = describe({4, 6}, Tag::ab);
  const Desc other = describe({4, 2}, Tag::ab);
  const Desc totals = describe({4, 1}, Tag::ab);
  constexpr auto invalid = dnnl_invalid_arguments;
  using Reduce = dnnl::reduction::desc;
  EXPECT_TRUE(fails([&] { Reduce(A::reduction_sum, data, other, 0, 0); }, invalid, "y is 4x2 but x is 4x6"));
  EXPECT_TRUE(fails([&] { Reduce(A::binary_add, data, totals, 0, 0); }, invalid, "binary_add"));
  EXPECT_TRUE(fails([&] { Reduce(A::reduction_norm_lp_sum, data, totals, 0, 0); }, invalid, "p is 0"));
  EXPECT_TRUE(fails([&] { dnnl::concat::primitive_desc(0, {data, other}, cpu_engine()); }, invalid, "input 1 is 4x2"));
  EXPECT_TRUE(fails([&] { dnnl::concat::primitive_desc(data, 1, {data, other}, cpu_engine()); }, invalid, "make 4x8"));
  EXPECT_TRUE(fails([&] { dnnl::shuffle_forward::desc(training, data, 1, 4); }, invalid, "divisor"));
  EXPECT_TRUE(
      fails([&] { dnnl::lrn_forward::desc(training, A::lrn_within_channel, data, 0, 1, 1); }, invalid, "size is 0"));

  dnnl::primitive_attr scaled;
  scaled.set_output_scales(0, {2});
  const Reduce sum(A::reduction_sum, data, totals, 0, 0);
  EXPECT_TRUE(fails([&] { dnnl::reduction::primitive_desc(sum, scaled, cpu_engine()); }, dnnl_unimplemented, "scales"));
}

}  // namespace
}  // namespace tenon::test
