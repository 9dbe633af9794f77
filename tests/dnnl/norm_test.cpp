#include "reference/norm.hpp"

#include "dnnl/support.hpp"

namespace tenon::test {
namespace {

using Flags = dnnl::normalization_flags;
using BatchForward = dnnl::batch_normalization_forward;
using BatchBackward = dnnl::batch_normalization_backward;
using LayerForward = dnnl::layer_normalization_forward;

constexpr auto training = dnnl::prop_kind::forward_training;
constexpr float epsilon = 1e-5F;

TEST(DnnlBatchNorm, TakesTheScaleAloneAsItsScaleShiftInABackwardPass) {
  const Desc data = describe({3, 5, 2, 2}, Tag::nchw);
  const BatchForward::primitive_desc forward({training, data, epsilon, Flags::use_scale_shift}, cpu_engine());
  const BatchBackward::primitive_desc backward(
      {dnnl::prop_kind::backward_data, data, data, epsilon, Flags::use_scale_shift}, cpu_engine(), forward);
  const TestMemory x(data, random_reals({3, 5, 2, 2}, Type::f32, 1));
  const TestMemory statistic(forward.mean_desc(), Array({5}, 0.5));
  const auto gradient = [&](const Dims& shape) {
    const TestMemory dx(data);
    execute(BatchBackward(backward), {{DNNL_ARG_SRC, x},
                                      {DNNL_ARG_DIFF_DST, x},
                                      {DNNL_ARG_DIFF_SRC, dx},
                                      {DNNL_ARG_MEAN, statistic},
                                      {DNNL_ARG_VARIANCE, statistic},
                                      {DNNL_ARG_SCALE_SHIFT, TestMemory(describe(shape, Tag::ab), Array(shape, 3.0))}});
    return dx.read().values;
  };
  EXPECT_EQ(gradient({1, 5}), gradient({2, 5}));
}

TEST(DnnlBatchNorm, TrainsThroughReluInPlaceWhenTheTwoPassesHaveDifferentLayouts) {
  const Dims shape = {3, 19, 4, 5};
  const Array x = random_reals(shape, Type::f32, 1);
  const Array dy = random_reals(shape, Type::f32, 2);
  const Array ones({19}, 1.0);
  const auto model = reference::Norm::batch(shape);
  const auto statistics = model.statistics_of(x);
  Array y = model.forward(x, statistics, ones, {{19}, 0.0});
  Array passed = dy;
  for (std::size_t i = 0; i < y.values.size(); ++i) {
    if (y.values[i] <= 0) y.values[i] = passed.values[i] = 0;
  }

  for (const auto& [first, second] :
       {std::pair(Tag::nhwc, Tag::nchw), {Tag::nChw8c, Tag::nhwc}, {Tag::nchw, Tag::nChw16c}}) {
    const Desc data = describe(shape, second);
    const BatchForward::primitive_desc forward({training, describe(shape, first), epsilon, Flags::fuse_norm_relu},
                                               cpu_engine());
    const BatchBackward::primitive_desc backward(
        {dnnl::prop_kind::backward_data, data, data, epsilon, Flags::fuse_norm_relu}, cpu_engine(), forward);
    const TestMemory activations(forward.src_desc(), x);
    const TestMemory gradients(data, dy);
    const TestMemory mean(forward.mean_desc());
    const TestMemory variance(forward.variance_desc());
    const TestMemory workspace(forward.workspace_desc());
    execute(BatchForward(forward), {{DNNL_ARG_SRC, activations},
                                    {DNNL_ARG_DST, activations},
                                    {DNNL_ARG_MEAN, mean},
                                    {DNNL_ARG_VARIANCE, variance},
                                    {DNNL_ARG_WORKSPACE, workspace}});
    execute(BatchBackward(backward), {{DNNL_ARG_SRC, TestMemory(data, x)},
                                      {DNNL_ARG_DIFF_DST, gradients},
                                      {DNNL_ARG_DIFF_SRC, gradients},
                                      {DNNL_ARG_MEAN, mean},
                                      {DNNL_ARG_VARIANCE, variance},
                                      {DNNL_ARG_WORKSPACE, workspace}});
    require_close("dst", activations.read(), y, 1e-5);
    require_close("diff_src", gradients.read(), model.backward(x, statistics, ones, passed, false).dx, 1e-5);
    EXPECT_TRUE(activations.padding_is_zero() && gradients.padding_is_zero());
  }
}

TEST(DnnlLayerNorm, OrdersItsStatisticsLikeTheData) {
  const LayerForward::primitive_desc pd({training, describe({3, 4, 5}, Tag::bac), epsilon, Flags::none}, cpu_engine());
  EXPECT_EQ(pd.mean_desc(), describe({3, 4}, Tag::ba));
  EXPECT_EQ(pd.variance_desc(), pd.mean_desc());
}

TEST(DnnlNorm, RefusesWithTheReason) {
  const Desc data = describe({2, 6, 3}, Tag::ncw);
  const auto batch = [](const Desc& desc, Flags flags, const dnnl::primitive_attr& attr = {}) {
    return BatchForward::primitive_desc({training, desc, epsilon, flags}, attr, cpu_engine());
  };
  const auto with_tanh =
      attributes([](dnnl::post_ops& steps) { steps.append_eltwise(1, dnnl::algorithm::eltwise_tanh, 0, 0); });
  EXPECT_TRUE(fails([&] { batch(data, Flags::use_scale_shift | Flags::use_scale); }, dnnl_invalid_arguments,
                    "cannot be combined"));
  EXPECT_TRUE(fails([&] { batch(describe({6}, Tag::a), Flags::none); }, dnnl_invalid_arguments, "rank must be 2 to 5"));
  EXPECT_TRUE(fails(
      [&] {
        batch(describe({2, 6}, Tag::nc, DataType::s8), Flags::none);
      },
      dnnl_unimplemented, "x is i8"));
  EXPECT_TRUE(fails([&] { batch(data, Flags::none, with_tanh); }, dnnl_unimplemented, "one ReLU"));
  EXPECT_TRUE(fails([&] { LayerForward::desc(training, data, epsilon, Flags::fuse_norm_relu); }, dnnl_invalid_arguments,
                    "flags is 4"));
  EXPECT_TRUE(fails([&] { LayerForward::desc(training, data, data, epsilon, Flags::none); }, dnnl_invalid_arguments,
                    "it must be 2x6"));
  const BatchBackward::desc fused(dnnl::prop_kind::backward, data, data, epsilon, Flags::fuse_norm_relu);
  EXPECT_TRUE(fails([&] { BatchBackward::primitive_desc(fused, cpu_engine(), batch(data, Flags::none)); },
                    dnnl_invalid_arguments, "needs a forward pass"));
}

}  // namespace
}  // namespace tenon::test
