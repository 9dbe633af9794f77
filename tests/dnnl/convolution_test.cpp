// What oneDNN itself refuses or does not promise. The client in client/ covers the rest.

#include "reference/convolution.hpp"

#include <cstdlib>
#include <list>

#include "dnnl/support.hpp"
#include "reference/convert.hpp"

namespace tenon::test {
namespace {

using dnnl::algorithm;
using dnnl::post_ops;
using Forward = dnnl::convolution_forward;
using List = dnnl::memory::dims;
constexpr auto training = dnnl::prop_kind::forward_training;
constexpr auto direct = algorithm::convolution_direct;

constexpr int post_op(int index, int arg) { return DNNL_ARG_ATTR_MULTIPLE_POST_OP(index) | arg; }

/// The weights of the reference, which have no axis for the groups, and in a deconvolution their inputs first.
Array ungrouped(const Array& weights, bool transposed) {
  const Dims& s = weights.shape;
  Array result({s[0] * s[transposed ? 2 : 1], s[transposed ? 1 : 2], s[3], s[4]}, 0.0);
  for_each_index(s, [&](const Dims& i) {
    result[{i[0] * s[transposed ? 2 : 1] + i[transposed ? 2 : 1], i[transposed ? 1 : 2], i[3], i[4]}] = weights[i];
  });
  return result;
}

Array repeated(const Array& bias, const Dims& shape) {
  Array result(shape, 0.0);
  for_each_index(shape, [&](const Dims& i) { result[i] = bias[{i[1]}]; });
  return result;
}

template <class Forward, class BackwardData, class BackwardWeights>
void check_passes(Draw& draw, algorithm method, bool transposed) {
  const int64_t groups = draw.one_of({1, 1, 2, 9}), batch = draw.integer(0, 2);
  const int64_t inputs = draw.integer(1, groups > 2 ? 2 : 70), outputs = draw.integer(1, groups > 2 ? 2 : 70);
  const List taps = {draw.integer(1, 3), draw.integer(1, 2)}, strides = {draw.integer(1, 3), draw.integer(1, 2)};
  const List gaps = {0, draw.integer(0, 1)}, before = {draw.integer(0, 3), 1}, after = {2, draw.integer(1, 2)};
  const ConvolutionGeometry geometry = {
      {strides[0], strides[1]}, {1, gaps[1] + 1}, {before[0], 1}, {2, after[1]}, groups};
  const Array w = random_integers({groups, outputs, inputs, taps[0], taps[1]}, -3, 3, draw.seed());
  const Array filters = ungrouped(w, transposed);
  const Dims wide = {batch, groups * filters.shape[1], draw.integer(1, 4), draw.integer(1, 5)};
  const Dims narrow = convolution_shape(wide, filters.shape, geometry);
  const Array x = random_integers(transposed ? narrow : wide, -3, 3, 1);
  const Array dy = random_integers(transposed ? wide : narrow, -3, 3, 2);
  const Array b = random_integers({groups * outputs}, -3, 3, 3);

  const DataType type = draw.one_of({DataType::f32, DataType::bf16, DataType::f16});
  const auto rounded = [&](const Array& values) { return reference::rounded(values, type_from(type)); };
  const auto image = [&](const Array& values) {
    return describe(values.shape, draw.one_of({Tag::any, Tag::nchw, Tag::nhwc, Tag::chwn, Tag::nChw8c}), type);
  };
  const Desc src = image(x), dst = image(dy), bias = describe(b.shape, Tag::any);
  Desc weights = describe(w.shape, draw.one_of({Tag::any, Tag::goihw, Tag::hwigo, Tag::gOIhw8i8o, Tag::Goihw8g}), type);

  const typename Forward::primitive_desc forward(
      {training, method, src, weights, bias, dst, strides, gaps, before, after}, cpu_engine());
  Array y = repeated(b, dy.shape);
  (transposed ? reference::convolution_backward_data : reference::convolution)(x, filters, geometry, y);
  require_close("dst", run(forward, {{DNNL_ARG_SRC, x}, {DNNL_ARG_WEIGHTS, w}, {DNNL_ARG_BIAS, b}}, {DNNL_ARG_DST})[0],
                rounded(y));

  if (draw.flag()) weights = forward.weights_desc();
  const typename BackwardData::primitive_desc data({method, src, weights, dst, strides, gaps, before, after},
                                                   cpu_engine(), forward);
  Array dx(x.shape, 0.0);
  (transposed ? reference::convolution : reference::convolution_backward_data)(dy, filters, geometry, dx);
  require_close("diff_src", run(data, {{DNNL_ARG_DIFF_DST, dy}, {DNNL_ARG_WEIGHTS, w}}, {DNNL_ARG_DIFF_SRC})[0],
                rounded(dx));

  const typename BackwardWeights::primitive_desc learn({method, src, weights, bias, dst, strides, gaps, before, after},
                                                       cpu_engine(), forward);
  const auto gradients =
      run(learn, {{DNNL_ARG_SRC, x}, {DNNL_ARG_DIFF_DST, dy}}, {DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_BIAS});
  Array dw(filters.shape, 0.0);
  Array db(b.shape, 0.0);
  reference::convolution_backward_weights(transposed ? dy : x, transposed ? x : dy, geometry, dw);
  for_each_index(dy.shape, [&](const Dims& i) { db[{i[1]}] += dy[i]; });
  require_close("diff_weights", ungrouped(gradients[0], transposed), rounded(dw));
  require_close("diff_bias", gradients[1], db);
}

TEST(DnnlConvolution, MatchesTheReferenceOnAnyFloatTypeAndMixOfLayouts) {
  check_property(40, [](Draw& draw) {
    check_passes<Forward, dnnl::convolution_backward_data, dnnl::convolution_backward_weights>(draw, direct, false);
  });
}

TEST(DnnlConvolution, SoDoesDeconvolution) {
  check_property(40, [](Draw& draw) {
    check_passes<dnnl::deconvolution_forward, dnnl::deconvolution_backward_data, dnnl::deconvolution_backward_weights>(
        draw, draw.one_of({algorithm::deconvolution_direct, algorithm::deconvolution_winograd}), true);
  });
}

TEST(DnnlConvolution, DeconvolvesIntegersWithAZeroPointForEachChannel) {
  check_property(30, [](Draw& draw) {
    const int64_t groups = draw.one_of({1, 1, 16}), stride = draw.integer(1, 4), padding = draw.integer(0, 1);
    const int64_t inputs = groups > 1 ? 1 : draw.integer(1, 20), outputs = groups > 1 ? 1 : draw.integer(1, 70);
    const Array x = random_integers({2, groups * inputs, 3, 2}, 0, 255, draw.seed());
    const Array w = random_integers({groups, outputs, inputs, 3, draw.integer(1, 3)}, -128, 127, 1);
    const Array zero = random_integers({1, groups * inputs, 1, 1}, 0, 255, 2);
    const ConvolutionGeometry geometry = {.stride = {stride, stride}, .padding_before = {padding, 0}, .groups = groups};
    const Array filters = ungrouped(w, true);
    Array y(transposed_convolution_shape(x.shape, filters.shape, geometry), 0.0);
    Array centred = x;
    for_each_index(x.shape, [&](const Dims& i) { centred[i] -= zero[i]; });
    reference::convolution_backward_data(centred, filters, geometry, y);

    dnnl::primitive_attr attr;
    attr.set_zero_points(DNNL_ARG_SRC, 1 << 1, {zero.values.begin(), zero.values.end()});
    const dnnl::deconvolution_forward::primitive_desc pd(
        {training,
         algorithm::deconvolution_direct,
         describe(x.shape, draw.one_of({Tag::any, Tag::nchw, Tag::nChw8c}), DataType::u8),
         describe(w.shape, Tag::any, DataType::s8),
         describe(y.shape, Tag::any, DataType::s32),
         {stride, stride},
         {padding, 0},
         {padding, 0}},
        attr, cpu_engine());
    require_close("dst", run(pd, {{DNNL_ARG_SRC, x}, {DNNL_ARG_WEIGHTS, w}}, {DNNL_ARG_DST})[0], y);
  });
}

TEST(DnnlConvolution, PassesIntegersBackward) {
  check_property(30, [](Draw& draw) {
    const int64_t groups = draw.one_of({1, 2}), stride = draw.integer(1, 3);
    const Array w = random_integers({groups, draw.integer(1, 40), draw.integer(1, 40), 3, 2}, -128, 127, draw.seed());
    const Array filters = ungrouped(w, false);
    const ConvolutionGeometry geometry = {.stride = {stride, stride}, .groups = groups};
    Array dx({2, groups * w.shape[2], draw.integer(3, 7), draw.integer(2, 7)}, 0.0);
    const Array dy = random_integers(convolution_shape(dx.shape, filters.shape, geometry), 0, 255, 1);
    reference::convolution_backward_data(dy, filters, geometry, dx);

    const Forward::primitive_desc hint({training,
                                        direct,
                                        describe(dx.shape, Tag::any),
                                        describe(w.shape, Tag::any),
                                        describe(dy.shape, Tag::any),
                                        {stride, stride},
                                        {0, 0},
                                        {0, 0}},
                                       cpu_engine());
    const dnnl::convolution_backward_data::primitive_desc pd(
        {direct,
         describe(dx.shape, Tag::any, DataType::s32),
         describe(w.shape, draw.one_of({Tag::any, Tag::goihw}), DataType::s8),
         describe(dy.shape, Tag::any, DataType::u8),
         {stride, stride},
         {0, 0},
         {0, 0}},
        cpu_engine(), hint);
    require_close("diff_src", run(pd, {{DNNL_ARG_DIFF_DST, dy}, {DNNL_ARG_WEIGHTS, w}}, {DNNL_ARG_DIFF_SRC})[0], dx);
  });
}

/// 3x3 filters that keep the size of the image.
Forward::primitive_desc same_size(const Desc& src, const Dims& weights, Tag dst_tag = Tag::any,
                                  algorithm method = direct, const dnnl::primitive_attr& attr = {}) {
  List shape = src.dims();
  shape[1] = weights.size() == 5 ? weights[0] * weights[1] : weights[0];
  const DataType type = src.data_type() == DataType::u8 ? DataType::s8 : src.data_type();
  return {{training,
           method,
           src,
           describe(weights, Tag::any, type),
           Desc(shape, src.data_type(), dst_tag),
           {1, 1},
           {1, 1},
           {1, 1}},
          attr,
          cpu_engine()};
}

TEST(DnnlConvolution, PutsChannelsLastUnlessTheOtherImageIsGivenInFloats) {
  const Dims image = {2, 8, 5, 5};
  const Dims filters = {8, 8, 3, 3};
  const auto dst_for = [&](Tag tag, DataType type) {
    return same_size(describe(image, tag, type), filters).dst_desc();
  };
  EXPECT_EQ(dst_for(Tag::any, DataType::f32), describe(image, Tag::nhwc));
  EXPECT_EQ(dst_for(Tag::nchw, DataType::f32), describe(image, Tag::nchw));
  EXPECT_EQ(dst_for(Tag::nChw8c, DataType::f32), describe(image, Tag::nhwc));
  EXPECT_EQ(dst_for(Tag::nchw, DataType::u8), describe(image, Tag::nhwc, DataType::u8));
  EXPECT_EQ(same_size(describe(image, Tag::any), filters, Tag::nchw).src_desc(), describe(image, Tag::nchw));
}

TEST(DnnlConvolution, SparesAFrameworkTheReordersOfItsRowMajorTensors) {
  dnnl::primitive_attr framework;
  framework.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  const Dims image = {2, 8, 5, 5};
  const Dims depthwise = {8, 1, 1, 3, 3};
  const auto floats = same_size(describe(image, Tag::any), depthwise, Tag::any, direct, framework);
  EXPECT_EQ(floats.src_desc(), describe(image, Tag::nchw));
  EXPECT_EQ(floats.dst_desc(), describe(image, Tag::nchw));
  EXPECT_EQ(floats.weights_desc(), describe(depthwise, Tag::goihw));
  EXPECT_EQ(floats.weights_desc(), same_size(describe(image, Tag::any), depthwise).weights_desc());
  EXPECT_EQ(same_size(describe(image, Tag::any, DataType::u8), depthwise, Tag::any, direct, framework).src_desc(),
            describe(image, Tag::nhwc, DataType::u8));
}

TEST(DnnlConvolution, KeepsTheGroupsAndOutputsOfPlainWeightsTogether) {
  const Desc image = describe({2, 6, 5, 5}, Tag::any);
  const Dims filters = {3, 2, 2, 3, 3};
  const Forward::primitive_desc forward = same_size(image, filters);
  const dnnl::convolution_backward_weights::primitive_desc learn(
      {direct, image, describe(filters, Tag::any), image, {1, 1}, {1, 1}, {1, 1}}, cpu_engine(), forward);
  EXPECT_EQ(forward.weights_desc(), describe(filters, Tag::hwigo));
  EXPECT_EQ(learn.diff_weights_desc(), describe(filters, Tag::hwigo));
}

TEST(DnnlConvolution, PacksItsWeightsAlikeForAllImagesAndAlgorithms) {
  const Dims filters = {128, 64, 3, 3};
  const Desc packed = same_size(describe({1, 64, 2, 2}, Tag::any), filters).weights_desc();
  EXPECT_GT(packed.data.format_desc.blocking.inner_nblks, 0);
  EXPECT_EQ(
      same_size(describe({32, 64, 56, 56}, Tag::nchw), filters, Tag::any, algorithm::convolution_auto).weights_desc(),
      packed);
}

algorithm algorithm_of(const Forward::primitive_desc& pd) {
  const dnnl_convolution_desc_t* desc = nullptr;
  dnnl_primitive_desc_query(pd.get(), dnnl_query_convolution_d, 0, &desc);
  return static_cast<algorithm>(desc->alg_kind);
}

// CTest also runs this with each value of TENON_CONV.
TEST(DnnlConvolution, UsesWinogradsMethodOnlyWhenAsked) {
  const Array x = random_reals({1, 64, 24, 24}, Type::f32, 1);
  const Array w = random_reals({64, 64, 3, 3}, Type::f32, 2);
  const auto pd = [&](algorithm method, DataType type = DataType::f32) {
    return same_size(describe(x.shape, Tag::any, type), w.shape, Tag::any, method);
  };
  const char* variable = std::getenv("TENON_CONV");
  const std::string setting = variable != nullptr ? variable : "direct";
  if (setting != "direct" && setting != "auto") {
    EXPECT_TRUE(fails([&] { pd(direct); }, dnnl_invalid_arguments, '"' + setting + "\" is neither direct nor auto"));
    return;
  }
  EXPECT_EQ(algorithm_of(pd(algorithm::convolution_auto)), algorithm::convolution_winograd);
  EXPECT_EQ(algorithm_of(pd(algorithm::convolution_auto, DataType::u8)), direct);

  const auto y = [&](algorithm method) {
    return run(pd(method), {{DNNL_ARG_SRC, x}, {DNNL_ARG_WEIGHTS, w}}, {DNNL_ARG_DST})[0];
  };
  const Array fastest = y(algorithm::convolution_auto);
  const Array plain = y(direct);
  EXPECT_EQ(y(algorithm::convolution_winograd).values, fastest.values);
  EXPECT_EQ(plain.values == fastest.values, setting == "auto");
  require_close("dst", fastest, plain, 3e-5 * *std::max_element(plain.values.begin(), plain.values.end()));
}

// Five images of this size take more than one round between the two passes.
TEST(DnnlConvolution, AppliesPostOpsOnBothSidesOfADepthwiseOne) {
  const Dims middle = {5, 16, 95, 96};
  const Dims halved = {5, 16, 48, 48};
  const Array x = random_integers({5, 1, 95, 96}, -3, 3, 1);
  const Array w = random_integers({16, 1, 1, 1}, -3, 3, 2);
  const Array addend = random_integers({5, 16, 1, 1}, -3, 3, 3);
  const Array dw = random_integers({16, 1, 1, 3, 3}, -3, 3, 4);
  const Array db = random_integers({16}, -3, 3, 5);
  const Array slopes = random_integers({5, 1, 1, 1}, 1, 9, 6);
  const Array old = random_integers(halved, -3, 3, 7);
  const dnnl::primitive_attr attr = attributes([&](post_ops& steps) {
    steps.append_binary(algorithm::binary_add, describe(addend.shape, Tag::any));
    steps.append_dw_k3s2p1(DataType::f32, DataType::f32, DataType::f32, 0, {0.5F});
    steps.append_prelu(1);
    steps.append_sum();
  });
  const Forward::primitive_desc pd({training,
                                    direct,
                                    describe(x.shape, Tag::nchw),
                                    describe(w.shape, Tag::any),
                                    describe(middle, Tag::any),
                                    {1, 1},
                                    {0, 0},
                                    {0, 0}},
                                   attr, cpu_engine());
  const Inputs inputs = {{DNNL_ARG_SRC, x},
                         {DNNL_ARG_WEIGHTS, w},
                         {post_op(0, DNNL_ARG_SRC_1), addend},
                         {DNNL_ARG_ATTR_POST_OP_DW | DNNL_ARG_WEIGHTS, dw},
                         {DNNL_ARG_ATTR_POST_OP_DW | DNNL_ARG_BIAS, db}};
  std::list<TestMemory> memories;
  const TestMemory dst(pd.dst_desc(), old), alpha(describe(slopes.shape, Tag::nchw), slopes);
  std::unordered_map<int, dnnl::memory> arguments = {{DNNL_ARG_DST, dst}, {post_op(2, DNNL_ARG_WEIGHTS), alpha}};
  for (const auto& [arg, values] : inputs)
    arguments[arg] = memories.emplace_back(pd.query_md(dnnl::query::exec_arg_md, arg), values);
  execute(Forward(pd), arguments);

  Array between(middle, 0.0);
  for_each_index(middle, [&](const Dims& i) { between[i] = addend[i]; });
  reference::convolution(x, w, {}, between);
  Array y = repeated(db, halved);
  reference::convolution(between, ungrouped(dw, false), {.stride = {2, 2}, .padding_before = {1, 1}, .groups = 16}, y);
  for_each_index(halved, [&](const Dims& i) { y[i] = y[i] / 2 * (y[i] > 0 ? 1 : slopes[i]) + old[i]; });
  require_close("dst", dst.read(), y);
}

TEST(DnnlConvolution, RefusesWithTheReason) {
  const Desc src = describe({2, 8, 5, 5}, Tag::any);
  const auto with = [&](const dnnl::primitive_attr& attr, DataType type = DataType::f32) {
    return [=] { same_size(describe({2, 8, 5, 5}, Tag::any, type), {8, 8, 3, 3}, Tag::any, direct, attr); };
  };
  const auto depthwise = [](post_ops& steps) {
    steps.append_dw_k3s1p1(DataType::f32, DataType::undef, DataType::f32, 0, {});
  };
  EXPECT_TRUE(fails([&] { same_size(src, {8, 4, 3, 3}); }, dnnl_invalid_arguments, "its axis 1 must be 8"));
  EXPECT_TRUE(fails([&] { same_size(src, {8, 8, 2, 2}); }, dnnl_invalid_arguments, "it must be 2x8x6x6"));
  EXPECT_TRUE(fails([&] { same_size(src, {3, 2, 2, 3, 3}); }, dnnl_invalid_arguments, "a multiple of the 3 groups"));
  EXPECT_TRUE(fails(
      [&] {
        same_size(src, {8, 8, 3, 3}, Tag::any, algorithm::pooling_max);
      },
      dnnl_invalid_arguments, "pooling_max is no convolution algorithm"));
  EXPECT_TRUE(fails(with({}, DataType::s32), dnnl_unimplemented, "i32"));
  EXPECT_TRUE(fails(with(attributes([&](post_ops& steps) { steps.append_sum(), depthwise(steps); })),
                    dnnl_unimplemented, "step 0 is a sum"));
  EXPECT_TRUE(fails(with(attributes([&](post_ops& steps) { depthwise(steps), depthwise(steps); })), dnnl_unimplemented,
                    "only once"));
  dnnl::primitive_attr points;
  points.set_zero_points(DNNL_ARG_WEIGHTS, 1 << 1, std::vector<int>(8, 1));
  EXPECT_TRUE(fails(with(points, DataType::u8), dnnl_unimplemented, "only one zero point"));

  const Forward::primitive_desc hint = same_size(src, {8, 8, 3, 3});
  const dnnl::convolution_backward_data::desc data(direct, src, hint.weights_desc(), src, {1, 1}, {1, 1}, {1, 1});
  const dnnl::primitive_attr sum = attributes([](post_ops& steps) { steps.append_sum(); });
  EXPECT_TRUE(fails([&] { dnnl::convolution_backward_data::primitive_desc(data, sum, cpu_engine(), hint); },
                    dnnl_unimplemented, "post-ops"));
  EXPECT_TRUE(fails(
      [&] {
        dnnl::deconvolution_forward::desc(training, algorithm::deconvolution_direct, src,
                                          describe({8, 4, 1, 1}, Tag::any), src, {1, 1}, {0, 0}, {0, 0});
      },
      dnnl_invalid_arguments, "shown with their inputs first"));
}

TEST(DnnlConvolution, AllocatesNothingInARepeatedCall) {
  const auto relu = attributes([](post_ops& steps) { steps.append_eltwise(1, algorithm::eltwise_relu, 0, 0); });
  const auto pd = same_size(describe({1, 16, 6, 6}, Tag::any), {64, 16, 3, 3}, Tag::any, direct, relu);
  const TestMemory src(pd.src_desc()), weights(pd.weights_desc()), dst(pd.dst_desc());
  EXPECT_EQ(allocations_in_a_repeated_call(Forward(pd),
                                           {{DNNL_ARG_SRC, src}, {DNNL_ARG_WEIGHTS, weights}, {DNNL_ARG_DST, dst}}),
            0);
}

}  // namespace
}  // namespace tenon::test
