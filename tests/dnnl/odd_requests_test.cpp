// Kinds of request that fuzzing showed to be mishandled. Some go wrong only in ways that the sanitizers see.

#include "dnnl/support.hpp"

namespace tenon::test {
namespace {

dnnl::reorder::primitive_desc reorder_of(const Desc& from, const Desc& to) {
  return {cpu_engine(), from, cpu_engine(), to};
}

TEST(OddLayout, RaggedBlocksMayNotOverlap) {
  Desc ragged = describe({48}, Tag::a);  // Element 30 would lie beyond element 47.
  dnnl_blocking_desc_t& blocking = ragged.data.format_desc.blocking;
  blocking.inner_nblks = 1;
  blocking.inner_blks[0] = 31;
  EXPECT_TRUE(
      fails([&] { reorder_of(ragged, describe({48}, Tag::a)); }, dnnl_invalid_arguments, "blocks that overlap"));
  blocking.strides[0] = 31;
  EXPECT_EQ(ragged.get_size(), 48 * sizeof(float));
}

TEST(OddLayout, AnOutputThatOverlapsItselfIsRefusedAtCreation) {
  const Desc src = describe({2, 20, 3}, Tag::abc);
  for (const Tag tag : {Tag::abc, Tag::aBc8b}) {
    Desc dst = describe({2, 20, 3}, tag);
    --dst.data.format_desc.blocking.strides[0];
    EXPECT_TRUE(fails([&] { reorder_of(src, dst); }, dnnl_invalid_arguments, "overlaps itself"));
  }
}

TEST(OddLayout, AnOutputsAxesMayInterleave) {
  Desc dst = describe({2, 3}, Tag::ab);
  dst.data.format_desc.blocking.strides[0] = 3;
  dst.data.format_desc.blocking.strides[1] = 2;
  const Array values = random_integers({2, 3}, -9, 9, 1);
  const auto results = run(reorder_of(describe({2, 3}, Tag::ab), dst), {{DNNL_ARG_FROM, values}}, {DNNL_ARG_TO});
  EXPECT_EQ(results[0].values, values.values);
}

TEST(OddLayout, AnAxisOfSizeOneMayHaveAnyStride) {
  const auto gradient_with = [](int64_t stride) {
    const Desc weights({1, 5, 2}, DataType::f32, {stride, 3, 1});
    const dnnl::convolution_backward_data::desc desc(dnnl::algorithm::convolution_direct, describe({1, 5, 6}, Tag::acb),
                                                     weights, describe({1, 1, 5}, Tag::acb), {1}, {0}, {0});
    const dnnl::primitive_desc pd(&desc.data, nullptr, cpu_engine(), nullptr);
    const Inputs inputs = {{DNNL_ARG_WEIGHTS, random_integers({1, 5, 2}, -9, 9, 1)},
                           {DNNL_ARG_DIFF_DST, random_integers({1, 1, 5}, -9, 9, 2)}};
    return run(pd, inputs, {DNNL_ARG_DIFF_SRC})[0].values;
  };
  EXPECT_EQ(gradient_with(INT64_MAX), gradient_with(15));
}

TEST(OddLayout, APaddedAxisOfSizeOneStillBroadcasts) {
  const Desc data = describe({5, 8, 2}, Tag::aBc8b);
  Desc slope = describe({1, 1, 1}, Tag::abc);
  slope.data.padded_dims[0] = 2;
  const dnnl::prelu_forward::primitive_desc pd({dnnl::prop_kind::forward_inference, data, slope}, cpu_engine());
  const Inputs inputs = {{DNNL_ARG_SRC, Array({5, 8, 2}, -1.0)}, {DNNL_ARG_WEIGHTS, Array({1, 1, 1}, 3.0)}};
  EXPECT_EQ(run(pd, inputs, {DNNL_ARG_DST})[0].values, Array({5, 8, 2}, -3.0).values);
}

TEST(OddArguments, APlainSourceOnDstIsRefusedBeforeABlockedOneIsCopied) {
  const Desc blocked = describe({1, 8, 2}, Tag::aBc8b);
  const Desc plain = describe({1, 8, 2}, Tag::abc);
  const Desc whole = describe({1, 16, 2}, Tag::abc);
  std::vector<float> values(32, 1);
  const auto join = [&](const Desc& first, const Desc& second, int shared) {
    const TestMemory own(blocked, Array({1, 8, 2}, 7.0));
    execute(dnnl::concat({whole, 1, {first, second}, cpu_engine()}),
            {{DNNL_ARG_MULTIPLE_SRC + shared, {plain, cpu_engine(), values.data()}},
             {DNNL_ARG_MULTIPLE_SRC + 1 - shared, own},
             {DNNL_ARG_DST, {whole, cpu_engine(), values.data()}}});
  };
  EXPECT_TRUE(fails([&] { join(blocked, plain, 1); }, dnnl_invalid_arguments, "overlaps"));
  EXPECT_EQ(values, std::vector<float>(32, 1));

  join(plain, blocked, 0);  // The first source is where it belongs.
  EXPECT_EQ(std::count(values.begin(), values.begin() + 16, 1.0F), 16);
  EXPECT_EQ(std::count(values.begin() + 16, values.end(), 7.0F), 16);
}

TEST(OddArguments, OverlappingGradientsOfWeightsAreRefusedBeforeThatOfTheDataIsWritten) {
  const Desc x = describe({3, 2, 4}, Tag::tnc);
  const Desc w = describe({1, 1, 4, 3, 4}, Tag::ldigo);
  const dnnl::gru_backward::desc desc(dnnl::prop_kind::backward, dnnl::rnn_direction::unidirectional, x, {}, w, w, {},
                                      x, {}, x, {}, w, w, {}, x, {});
  const dnnl::primitive_desc pd(&desc.data, nullptr, cpu_engine(), nullptr);
  const TestMemory data(x, Array({3, 2, 4}, 1.0));
  const TestMemory dx(x, Array({3, 2, 4}, 5.0));
  const TestMemory weights(w), dw(w), workspace(pd.workspace_desc());
  const auto call = [&] {
    execute(dnnl::primitive(pd), {{DNNL_ARG_SRC_LAYER, data},
                                  {DNNL_ARG_DST_LAYER, data},
                                  {DNNL_ARG_DIFF_DST_LAYER, data},
                                  {DNNL_ARG_WEIGHTS_LAYER, weights},
                                  {DNNL_ARG_WEIGHTS_ITER, weights},
                                  {DNNL_ARG_WORKSPACE, workspace},
                                  {DNNL_ARG_DIFF_SRC_LAYER, dx},
                                  {DNNL_ARG_DIFF_WEIGHTS_LAYER, dw},
                                  {DNNL_ARG_DIFF_WEIGHTS_ITER, dw}});
  };
  EXPECT_TRUE(fails(call, dnnl_invalid_arguments, "overlaps"));
  EXPECT_EQ(dx.read().values, Array({3, 2, 4}, 5.0).values);
}

TEST(OddSizes, AnEmptyGradientWithALongAxisGivesZeros) {
  const Dims shape = {1, 2, 3, 3};
  const dnnl::resampling_backward::desc desc(dnnl::algorithm::resampling_linear, describe(shape, Tag::nchw),
                                             describe({1, 2, 0, INT32_MAX}, Tag::nchw));
  const dnnl::primitive_desc pd(&desc.data, nullptr, cpu_engine(), nullptr);
  EXPECT_EQ(run(pd, {}, {DNNL_ARG_DIFF_SRC})[0].values, Array(shape, 0.0).values);
}

TEST(OddSizes, ANetworkWithNoInputsRunsOnItsStateAlone) {
  const auto output_with = [](int64_t inputs) {
    const Desc state = describe({1, 1, 2, 4}, Tag::ldnc);
    const dnnl::lbr_gru_forward::desc desc(
        dnnl::prop_kind::forward_inference, dnnl::rnn_direction::unidirectional, describe({3, 2, inputs}, Tag::tnc),
        state, describe({1, 1, inputs, 3, 4}, Tag::ldigo), describe({1, 1, 4, 3, 4}, Tag::ldigo), {},
        describe({3, 2, 4}, Tag::tnc), {});
    const Inputs values = {{DNNL_ARG_SRC_LAYER, Array({3, 2, inputs}, 0.0)},
                           {DNNL_ARG_WEIGHTS_LAYER, Array({1, 1, inputs, 3, 4}, 0.0)},
                           {DNNL_ARG_SRC_ITER, random_integers({1, 1, 2, 4}, -1, 1, 1)},
                           {DNNL_ARG_WEIGHTS_ITER, random_integers({1, 1, 4, 3, 4}, -1, 1, 2)}};
    return run(dnnl::lbr_gru_forward::primitive_desc(desc, cpu_engine()), values, {DNNL_ARG_DST_LAYER})[0].values;
  };
  EXPECT_EQ(output_with(0), output_with(1));
}

TEST(OddSizes, ANetworkWithNoInputsHasTheGradientOfItsState) {
  const auto gradient_with = [](int64_t inputs) {
    const Desc x = describe({3, 2, inputs}, Tag::tnc);
    const Desc y = describe({3, 2, 4}, Tag::tnc);
    const Desc h = describe({1, 1, 2, 4}, Tag::ldnc);
    const Desc w = describe({1, 1, inputs, 3, 4}, Tag::ldigo);
    const Desc r = describe({1, 1, 4, 3, 4}, Tag::ldigo);
    const dnnl::gru_backward::desc desc(dnnl::prop_kind::backward, dnnl::rnn_direction::unidirectional, x, h, w, r, {},
                                        y, {}, x, h, w, r, {}, y, {});
    const dnnl::primitive_desc pd(&desc.data, nullptr, cpu_engine(), nullptr);
    Inputs values = {{DNNL_ARG_DIFF_DST_LAYER, random_integers({3, 2, 4}, -1, 1, 1)},
                     {DNNL_ARG_WEIGHTS_ITER, random_integers({1, 1, 4, 3, 4}, -1, 1, 2)}};
    for (const int arg :
         {DNNL_ARG_SRC_LAYER, DNNL_ARG_SRC_ITER, DNNL_ARG_WEIGHTS_LAYER, DNNL_ARG_DST_LAYER, DNNL_ARG_WORKSPACE}) {
      const dnnl_memory_desc_t desc_of_arg = pd.query_md(dnnl::query::exec_arg_md, arg).data;
      values.emplace_back(arg, Array(Dims(desc_of_arg.dims, desc_of_arg.dims + desc_of_arg.ndims), 0.0));
    }
    return run(pd, values,
               {DNNL_ARG_DIFF_SRC_ITER, DNNL_ARG_DIFF_SRC_LAYER, DNNL_ARG_DIFF_WEIGHTS_LAYER,
                DNNL_ARG_DIFF_WEIGHTS_ITER})[0]
        .values;
  };
  EXPECT_EQ(gradient_with(0), gradient_with(1));
}

}  // namespace
}  // namespace tenon::test
