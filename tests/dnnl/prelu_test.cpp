#include "reference/prelu.hpp"

#include "dnnl/support.hpp"
#include "reference/convert.hpp"

namespace tenon::test {
namespace {

constexpr auto training = dnnl::prop_kind::forward_training;

TEST(DnnlPrelu, MatchesTheReferenceOnAnyMixOfLayouts) {
  check_property(120, [](Draw& draw) {
    const Dims shape = draw.shape(4, 4, 1500);
    const Dims slope_shape = draw.broadcast_from(shape);
    const auto tag = [&] {
      return draw.one_of({Tag::nchw, Tag::nhwc, Tag::any, Tag::nChw8c, Tag::nChw16c, Tag::NChw16n16c, Tag::NChw40n16c});
    };
    const bool narrow = draw.flag();
    const DataType type = narrow ? DataType::bf16 : DataType::f32;
    const Desc data = describe(shape, tag(), type);
    const Desc slopes = describe(slope_shape, tag());
    const Desc diff_data = describe(shape, tag(), type);
    const Desc diff_slopes = describe(slope_shape, tag(), type);
    const dnnl::prelu_forward::primitive_desc forward({training, data, slopes}, cpu_engine());
    const dnnl::prelu_backward::primitive_desc backward({data, slopes, diff_data, diff_slopes}, cpu_engine(), forward);

    const Array x = random_integers(shape, -9, 9, draw.seed());
    const Array alpha = random_integers(slope_shape, -3, 3, 1);
    const Array dy = random_integers(shape, -9, 9, 2);
    const TestMemory src(forward.src_desc(), x);
    const TestMemory weights(forward.weights_desc(), alpha);
    const TestMemory dst(forward.dst_desc());
    const TestMemory diff_dst(backward.diff_dst_desc(), dy);
    const TestMemory diff_src(backward.diff_src_desc());
    const TestMemory diff_weights(backward.diff_weights_desc());
    const std::unordered_map<int, dnnl::memory> arguments = {
        {DNNL_ARG_SRC, src},           {DNNL_ARG_WEIGHTS, weights},   {DNNL_ARG_DST, dst},
        {DNNL_ARG_DIFF_DST, diff_dst}, {DNNL_ARG_DIFF_SRC, diff_src}, {DNNL_ARG_DIFF_WEIGHTS, diff_weights}};
    execute(forward, arguments);
    execute(backward, arguments);

    const auto gradients = reference::prelu_backward(x, alpha, dy);
    require_close("dst", dst.read(), reference::prelu(x, alpha));
    require_close("diff_src", diff_src.read(), gradients.dx);
    require_close("diff_weights", diff_weights.read(),
                  reference::rounded(gradients.dalpha, narrow ? Type::bf16 : Type::f32));
    if (!dst.padding_is_zero() || !diff_src.padding_is_zero() || !diff_weights.padding_is_zero())
      throw std::runtime_error("the padding is not zero");
  });
}

TEST(DnnlPrelu, SettlesWeightsWhoseFormatKindWasSetDirectly) {
  const Desc data = describe({2, 3, 4, 5}, Tag::nhwc);
  const Desc slopes = describe({1, 3, 4, 5}, Tag::nChw8c);
  dnnl::prelu_backward::desc desc(data, slopes, data, slopes);
  desc.data.weights_desc.format_kind = dnnl_format_kind_any;
  desc.data.diff_weights_desc.format_kind = dnnl_format_kind_any;
  const dnnl::prelu_forward::primitive_desc forward({training, data, slopes}, cpu_engine());
  const dnnl::prelu_backward::primitive_desc backward(desc, cpu_engine(), forward);
  EXPECT_TRUE(backward.weights_desc() == describe({1, 3, 4, 5}, Tag::nhwc));
  EXPECT_TRUE(backward.diff_weights_desc() == backward.weights_desc());
}

TEST(DnnlPrelu, RunsInPlaceOnBlockedData) {
  const Desc data = describe({2, 11, 3}, Tag::nCw8c);
  const Array x = random_integers({2, 11, 3}, -9, 9, 1);
  const Array alpha = random_integers({1, 11, 1}, -3, 3, 2);
  const TestMemory tensor(data, x);
  const TestMemory slopes(describe(alpha.shape, Tag::ncw), alpha);
  execute(dnnl::prelu_forward::primitive_desc({training, data, describe(alpha.shape, Tag::ncw)}, cpu_engine()),
          {{DNNL_ARG_SRC, tensor}, {DNNL_ARG_WEIGHTS, slopes}, {DNNL_ARG_DST, tensor}});
  EXPECT_EQ(tensor.read().values, reference::prelu(x, alpha).values);
}

TEST(DnnlPrelu, RefusesSlopesThatDoNotBroadcast) {
  const auto with = [](dnnl::prop_kind direction, const Desc& slopes) {
    return [=] { return dnnl::prelu_forward::desc(direction, describe({2, 3}, Tag::ab), slopes); };
  };
  EXPECT_TRUE(fails(with(training, describe({1, 4}, Tag::ab)), dnnl_invalid_arguments, "1x4"));
  EXPECT_TRUE(fails(with(training, describe({1}, Tag::a)), dnnl_invalid_arguments, "ranks must match"));
  EXPECT_TRUE(fails(with(dnnl::prop_kind::backward, describe({1, 3}, Tag::ab)), dnnl_invalid_arguments, "backward"));
}

}  // namespace
}  // namespace tenon::test
