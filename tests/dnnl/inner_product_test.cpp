#include "reference/inner_product.hpp"

#include "dnnl/support.hpp"
#include "reference/convert.hpp"

namespace tenon::test {
namespace {

using Forward = dnnl::inner_product_forward;
constexpr auto training = dnnl::prop_kind::forward_training;

TEST(DnnlInnerProduct, MatchesTheReferenceOnAnyFloatTypeAndMixOfLayouts) {
  check_property(90, [](Draw& draw) {
    const bool image = draw.flag();
    const Dims src_shape = image ? draw.shape(4, 4, 1500) : draw.shape(2, 2, 1500);
    Dims weights_shape = src_shape;
    const int64_t outputs = weights_shape[0] = draw.integer(1, 140);
    const auto tag = [&] {
      return image ? draw.one_of({Tag::any, Tag::abcd, Tag::acdb, Tag::cdba, Tag::aBcd8b, Tag::Abcd32a})
                   : draw.one_of({Tag::any, Tag::ab, Tag::ba, Tag::AB16b32a});
    };
    const Tag src_tag = tag();
    const DataType type = draw.one_of({DataType::f32, DataType::bf16, DataType::f16});
    const auto rounded = [&](const Array& values) { return reference::rounded(values, type_from(type)); };
    const Desc src = describe(src_shape, src_tag, type);
    const Desc weights = describe(weights_shape, draw.flag() ? src_tag : tag(), type);
    const Desc bias = describe({outputs}, Tag::any);
    const Desc dst = describe({src_shape[0], outputs}, draw.one_of({Tag::any, Tag::ab, Tag::ba}), type);
    const Array x = random_integers(src_shape, -4, 4, draw.seed());
    const Array w = random_integers(weights_shape, -4, 4, 1);
    const Array b = random_integers({outputs}, -4, 4, 2);
    const Array dy = random_integers({src_shape[0], outputs}, -4, 4, 3);

    const Forward::primitive_desc forward({training, src, weights, bias, dst}, cpu_engine());
    const auto y = run(forward, {{DNNL_ARG_SRC, x}, {DNNL_ARG_WEIGHTS, w}, {DNNL_ARG_BIAS, b}}, {DNNL_ARG_DST});
    require_close("dst", y[0], rounded(reference::inner_product(x, w, b)));

    const dnnl::inner_product_backward_data::primitive_desc data({src, weights, dst}, cpu_engine(), forward);
    const auto dx = run(data, {{DNNL_ARG_DIFF_DST, dy}, {DNNL_ARG_WEIGHTS, w}}, {DNNL_ARG_DIFF_SRC});
    require_close("diff_src", dx[0], rounded(reference::inner_product_backward_data(dy, w)));

    const dnnl::inner_product_backward_weights::primitive_desc learn({src, weights, bias, dst}, cpu_engine(), forward);
    const auto gradients =
        run(learn, {{DNNL_ARG_SRC, x}, {DNNL_ARG_DIFF_DST, dy}}, {DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_BIAS});
    Array dw(weights_shape, 0.0);
    Array db({outputs}, 0.0);
    reference::inner_product_backward_weights(x, dy, dw, db);
    require_close("diff_weights", gradients[0], rounded(dw));
    require_close("diff_bias", gradients[1], db);
  });
}

TEST(DnnlInnerProduct, ChoosesOneWeightLayoutForEveryBatchSize) {
  const auto chosen = [](int64_t batch) {
    return Forward::primitive_desc(
        {training, describe({batch, 512}, Tag::any), describe({300, 512}, Tag::any), describe({batch, 300}, Tag::any)},
        cpu_engine());
  };
  EXPECT_TRUE(chosen(1).weights_desc() == chosen(1000).weights_desc());
  EXPECT_TRUE(chosen(7).src_desc() == describe({7, 512}, Tag::ab));
  EXPECT_TRUE(chosen(7).bias_desc().is_zero());
}

TEST(DnnlInnerProduct, TakesAPartOfPackedWeights) {
  const auto layer = [](int64_t inputs, const Desc& weights) {
    return Forward::primitive_desc({training, describe({2, inputs}, Tag::ab), weights, describe({2, 128}, Tag::ab)},
                                   cpu_engine());
  };
  const Desc part = layer(32, describe({128, 32}, Tag::any)).weights_desc().submemory_desc({128, 16}, {0, 0});
  const Array x = random_integers({2, 16}, -4, 4, 1);
  const Array w = random_integers({128, 16}, -4, 4, 2);
  const auto y = run(layer(16, part), {{DNNL_ARG_SRC, x}, {DNNL_ARG_WEIGHTS, w}}, {DNNL_ARG_DST});
  EXPECT_EQ(y[0].values, reference::inner_product(x, w, Array({128}, 0.0)).values);
}

TEST(DnnlInnerProduct, GivesTheBiasWhenThereAreNoInputs) {
  const Forward::primitive_desc pd({training, describe({3, 0}, Tag::ab), describe({5, 0}, Tag::any),
                                    describe({5}, Tag::a), describe({3, 5}, Tag::ab)},
                                   cpu_engine());
  const auto y = run(pd, {{DNNL_ARG_BIAS, Array({5}, {1, 2, 3, 4, 5})}}, {DNNL_ARG_DST});
  for_each_index({3, 5}, [&](const Dims& index) { EXPECT_EQ(y[0][index], index[1] + 1); });
}

TEST(DnnlInnerProduct, RefusesShapesAtOnceAndTypesAtThePrimitiveDescriptor) {
  const auto mismatched = [] {
    return dnnl::inner_product_backward_data::desc(describe({32, 2048}, Tag::any), describe({512, 2048}, Tag::any),
                                                   describe({32, 1000}, Tag::any));
  };
  EXPECT_TRUE(fails(mismatched, dnnl_invalid_arguments, "diff_dst is 32x1000 but weights is 512x2048"));
  const Desc integers = describe({4, 4}, Tag::ab, DataType::s32);
  const Forward::desc desc(training, integers, integers, integers);
  EXPECT_TRUE(fails([&] { return Forward::primitive_desc(desc, cpu_engine()); }, dnnl_unimplemented, "i32"));
}

}  // namespace
}  // namespace tenon::test
