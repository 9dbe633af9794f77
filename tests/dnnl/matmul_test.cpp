#include "reference/matmul.hpp"

#include <cmath>
#include <thread>

#include "dnnl/support.hpp"
#include "reference/convert.hpp"

namespace tenon::test {
namespace {

constexpr int64_t later = DNNL_RUNTIME_DIM_VAL;

dnnl::matmul::primitive_desc matmul_of(const Desc& src, const Desc& weights, const Desc& dst,
                                       const dnnl::primitive_attr& attr = {}, const Desc& bias = {}) {
  return {{src, weights, bias, dst}, attr, cpu_engine()};
}

TEST(DnnlMatmul, MatchesTheReferenceOnAnyTypesAndLayouts) {
  check_property(100, [](Draw& draw) {
    const int64_t batch = draw.integer(1, 3), m = draw.integer(1, 20), n = draw.integer(1, 140),
                  k = draw.integer(1, 70);
    const bool shares_weights = draw.flag();
    const Array a = random_integers({!shares_weights && draw.flag() ? 1 : batch, m, k}, 0, 7, draw.seed());
    const Array b = random_integers({shares_weights ? 1 : batch, k, n}, -4, 4, 1);
    const Array bias = random_integers(draw.broadcast_from({batch, m, n}), -4, 4, 2);
    const Array old = random_integers({batch, m, n}, 0, 4, 3);
    const DataType type = draw.one_of({DataType::f32, DataType::bf16, DataType::f16, DataType::u8, DataType::s8});
    const bool quantised = type == DataType::u8 || type == DataType::s8;
    const DataType result = draw.flag() ? type : quantised ? DataType::s32 : DataType::f32;
    const auto tag = [&] { return draw.one_of({Tag::any, Tag::any, Tag::abc, Tag::acb, Tag::bca, Tag::aBc8b}); };

    const float scale = draw.one_of({1.0F, 0.25F});
    const float kept = draw.one_of({0.0F, 1.0F, -2.0F});
    const bool has_bias = draw.flag();
    dnnl::primitive_attr attr = attributes([&](dnnl::post_ops& steps) {
      if (kept != 0) steps.append_sum(kept);
    });
    attr.set_output_scales(0, {scale});
    const Desc src = describe(a.shape, tag(), type);
    const Desc weights = describe(b.shape, tag(), quantised ? DataType::s8 : type);
    const Desc dst = describe(old.shape, tag(), result);
    const auto pd = matmul_of(src, weights, dst, attr, has_bias ? describe(bias.shape, tag()) : Desc());

    Inputs inputs = {{DNNL_ARG_SRC, a}, {DNNL_ARG_WEIGHTS, b}};
    if (has_bias) inputs.emplace_back(DNNL_ARG_BIAS, bias);
    if (kept != 0) inputs.emplace_back(DNNL_ARG_DST, old);
    Array expected = reference::matmul(a, b);
    for_each_index(old.shape, [&](const Dims& i) {
      expected[i] = scale * (expected[i] + (has_bias ? bias[i] : 0)) + kept * old[i];
    });
    require_close("dst", run(pd, inputs, {DNNL_ARG_DST})[0], reference::rounded(expected, type_from(result)));
  });
}

TEST(DnnlMatmul, ChoosesOneWeightLayoutForAnyNumberOfRows) {
  for (const DataType type : {DataType::f32, DataType::bf16, DataType::s8}) {
    const auto chosen = [&](int64_t rows) {
      return matmul_of(describe({rows, 511}, Tag::ab, type), describe({511, 300}, Tag::any, type),
                       describe({rows, 300}, Tag::ab))
          .weights_desc();
    };
    EXPECT_GT(chosen(1).data.format_desc.blocking.inner_nblks, 0);
    EXPECT_TRUE(chosen(1) == chosen(1000) && chosen(1) == chosen(later));
  }
}

/// A dynamically quantised layer: the number of rows, the scales and the zero point come at execution.
class DnnlMatmulAtRunTime : public testing::Test {
 protected:
  static constexpr int64_t depth = 37;
  static constexpr int64_t columns = 70;

  static dnnl::primitive_attr open_attributes() {
    dnnl::primitive_attr attr;
    attr.set_output_scales(1 << 1, {DNNL_RUNTIME_F32_VAL});
    attr.set_zero_points(DNNL_ARG_SRC, 0, {DNNL_RUNTIME_S32_VAL});
    return attr;
  }

  /// A call's tensors, which depend on its number of rows.
  struct Call {
    Call(const DnnlMatmulAtRunTime& layer, int64_t rows)
        : src(describe({rows, depth}, rows % 2 == 0 ? Tag::ab : Tag::ba, DataType::u8),
              random_integers({rows, depth}, 0, 255, rows)),
          scales(describe({columns}, Tag::a), random_integers({columns}, -2, 2, rows)),
          zero_point(describe({1}, Tag::a, DataType::s32), Array({1}, static_cast<double>(rows % 5))),
          dst(describe({rows, columns}, Tag::ab)),
          arguments{{DNNL_ARG_SRC, src},
                    {DNNL_ARG_WEIGHTS, layer.weights_},
                    {DNNL_ARG_DST, dst},
                    {DNNL_ARG_ATTR_OUTPUT_SCALES, scales},
                    {DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_SRC, zero_point}},
          expected(reference::matmul(reference::Quantization{.zero_point = zero_point.read()}.real(src.read()),
                                     layer.weights_.read())) {
      expected = reference::Quantization{.scale = scales.read()}.real(expected);
    }

    TestMemory src, scales, zero_point, dst;
    std::unordered_map<int, dnnl::memory> arguments;
    Array expected;
  };

  dnnl::matmul::primitive_desc pd_ =
      matmul_of(describe({later, depth}, Tag::ab, DataType::u8), describe({depth, columns}, Tag::any, DataType::s8),
                describe({later, columns}, Tag::ab), open_attributes());
  dnnl::matmul matmul_{pd_};
  TestMemory weights_{pd_.weights_desc(), random_integers({depth, columns}, -128, 127, 1)};
};

TEST_F(DnnlMatmulAtRunTime, ServesEveryNumberOfRows) {
  for (const int64_t rows : {3, 0, 1, 5, 40}) {
    const Call call(*this, rows);
    execute(matmul_, call.arguments);
    EXPECT_EQ(call.dst.read().values, call.expected.values) << rows << " rows";
  }
}

TEST_F(DnnlMatmulAtRunTime, ServesSeveralThreadsAtOnce) {
  std::vector<std::jthread> threads;
  for (int64_t rows = 1; rows <= 4; ++rows) {
    threads.emplace_back([this, rows] {
      const Call call(*this, rows);
      for (int repeat = 0; repeat < 300; ++repeat) {
        execute(matmul_, call.arguments);
        ASSERT_EQ(call.dst.read().values, call.expected.values);
      }
    });
  }
}

TEST_F(DnnlMatmulAtRunTime, AllocatesNothingInARepeatedCall) {
  const Call call(*this, 6);
  EXPECT_EQ(allocations_in_a_repeated_call(matmul_, call.arguments), 0);
}

TEST_F(DnnlMatmulAtRunTime, RefusesBadArgumentsAndWritesNothing) {
  const Call call(*this, 4);
  const auto with = [&](int arg, const Desc& desc) {
    return [&, arg, desc] {
      auto arguments = call.arguments;
      arguments[arg] = desc.is_zero() ? dnnl::memory() : dnnl::memory(desc, cpu_engine());
      execute(matmul_, arguments);
    };
  };
  constexpr int scales = DNNL_ARG_ATTR_OUTPUT_SCALES;
  EXPECT_TRUE(fails(with(scales, {}), dnnl_invalid_arguments, "output scales: this argument is missing"));
  EXPECT_TRUE(fails(with(scales, describe({69}, Tag::a)), dnnl_invalid_arguments, "holds 69 of f32"));
  EXPECT_TRUE(fails(with(scales, describe({70}, Tag::a, DataType::s32)), dnnl_invalid_arguments, "expects 70 of f32"));
  EXPECT_TRUE(fails(with(DNNL_ARG_SRC, {}), dnnl_invalid_arguments, "src: this argument is missing"));
  EXPECT_TRUE(fails(with(DNNL_ARG_SRC, describe({5, depth}, Tag::ab, DataType::u8)), dnnl_invalid_arguments, "4x70"));
  for (const Desc& src :
       {describe({4, 36}, Tag::ab, DataType::u8), describe({4, depth}, Tag::ab),
        describe({4, depth, 1}, Tag::abc, DataType::u8), describe({4, depth}, Tag::AB16b32a, DataType::u8)}) {
    EXPECT_TRUE(fails(with(DNNL_ARG_SRC, src), dnnl_invalid_arguments, "the sizes that the primitive fixed"));
  }
  EXPECT_NO_THROW(require_close("dst", call.dst.read(), Array({4, columns}, std::nan(""))));
}

TEST(DnnlMatmul, RefusesShapesAtOnceAndTypesAtThePrimitiveDescriptor) {
  const auto described = [](const Dims& src, const Dims& weights, const Dims& dst) {
    const auto plain = [](const Dims& shape) {
      return Desc({shape.begin(), shape.end()}, DataType::f32, dnnl::memory::dims());
    };
    return [=] { dnnl::matmul::desc(plain(src), plain(weights), plain(dst)); };
  };
  EXPECT_TRUE(fails(described({3, 4}, {5, 6}, {3, 6}), dnnl_invalid_arguments, "5x6"));
  EXPECT_TRUE(fails(described({2, 3, 4}, {4, 6}, {2, 3, 6}), dnnl_invalid_arguments, "their ranks must match"));
  EXPECT_TRUE(fails(described({4}, {4}, {1}), dnnl_invalid_arguments, "matmul"));
  EXPECT_TRUE(fails(described({later, 4}, {4, 6}, {3, 6}), dnnl_invalid_arguments, "a run-time size is shown as 2"));

  const Desc floats = describe({4, 4}, Tag::ab);
  const dnnl::matmul::desc mixed(floats, describe({4, 4}, Tag::ab, DataType::s8), floats);
  EXPECT_TRUE(fails([&] { dnnl::matmul::primitive_desc(mixed, cpu_engine()); }, dnnl_unimplemented, "i8"));
}

TEST(DnnlMatmul, AnswersQueries) {
  const auto pd = matmul_of(describe({3, 4}, Tag::any), describe({4, 5}, Tag::ba), describe({3, 5}, Tag::any), {},
                            describe({1, 5}, Tag::any));
  EXPECT_TRUE(dnnl::matmul::primitive_desc(pd.get()).bias_desc() == describe({1, 5}, Tag::ab));
  const dnnl_matmul_desc_t* desc = nullptr;
  ASSERT_EQ(dnnl_primitive_desc_query(pd.get(), dnnl_query_matmul_d, 0, &desc), dnnl_success);
  EXPECT_TRUE(Desc(desc->src_desc) == describe({3, 4}, Tag::ab));
}

TEST(DnnlGemm, SumsIntegersExactly) {
  constexpr int64_t depth = 1001;
  const std::vector<std::uint8_t> a(depth, 255);
  const std::vector<std::int8_t> b(depth, 127);
  const std::int32_t offset = (1 << 24) + 1;
  std::int32_t c = 1;
  ASSERT_EQ(dnnl_gemm_u8s8s32('N', 'N', 'F', 1, 1, depth, 1, a.data(), depth, 0, b.data(), 1, -2, 1, &c, 1, &offset),
            dnnl_success);
  EXPECT_EQ(c, depth * 255 * 129 + 1 + offset);
}

TEST(DnnlGemm, ReadsNothingThatIsScaledByZero) {
  const float nan = std::nanf("");
  const float three = 3;
  float c = nan;
  ASSERT_EQ(dnnl_sgemm('N', 'N', 1, 1, 1, 1, &three, 1, &three, 1, 0, &c, 1), dnnl_success);
  EXPECT_EQ(c, 9);
  ASSERT_EQ(dnnl_sgemm('N', 'N', 1, 1, 1, 0, &nan, 1, &nan, 1, 2, &c, 1), dnnl_success);
  EXPECT_EQ(c, 18);
}

TEST(DnnlGemm, RefusesBadArgumentsAndWritesNothing) {
  const float a[6] = {};
  std::vector<float> c(4, 7);
  const auto refuses = [](dnnl_status_t status, std::string_view words) {
    return fails([&] { dnnl::error::wrap_c_api(status, tenon_last_error()); }, dnnl_invalid_arguments, words);
  };
  EXPECT_TRUE(refuses(dnnl_sgemm('C', 'N', 2, 2, 3, 1, a, 3, a, 2, 0, c.data(), 2), "transa: it is 'C'"));
  EXPECT_TRUE(
      refuses(dnnl_sgemm('N', 'T', 2, 2, 3, 1, a, 3, a, 2, 0, c.data(), 2), "ldb: it is 2 but must be at least 3"));
  EXPECT_TRUE(refuses(dnnl_sgemm('N', 'N', 2, -2, 3, 1, a, 3, a, 2, 0, c.data(), 2), "negative"));
  EXPECT_TRUE(refuses(dnnl_sgemm('N', 'N', 2, 2, 3, 1, nullptr, 3, a, 2, 0, c.data(), 2), "null"));
  EXPECT_TRUE(refuses(
      dnnl_gemm_s8s8s32('N', 'N', 'X', 1, 1, 1, 1, nullptr, 1, 0, nullptr, 1, 0, 0, nullptr, 1, nullptr), "offsetc"));
  EXPECT_EQ(c, std::vector<float>(4, 7));
}

}  // namespace
}  // namespace tenon::test
