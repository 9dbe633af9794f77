#include "dnnl/support.hpp"

namespace tenon::test {
namespace {

dnnl::prelu_forward::desc some_operation() {
  return {dnnl::prop_kind::forward_training, describe({4, 6}, Tag::ab), describe({1, 6}, Tag::ab)};
}

TEST(Engine, AnyTwoOfAKindAreInterchangeable) {
  EXPECT_TRUE(dnnl::engine(dnnl::engine::kind::cpu, 0) == cpu_engine());
  EXPECT_TRUE(fails([] { return dnnl::engine(dnnl::engine::kind::cpu, 1); }, dnnl_invalid_arguments, "it is 1"));
}

TEST(Engine, OffersNoGpuUnlessAskedTo) {
  EXPECT_EQ(dnnl::engine::get_count(dnnl::engine::kind::gpu), 0);
  EXPECT_TRUE(fails([] { return dnnl::engine(dnnl::engine::kind::gpu, 0); }, dnnl_invalid_arguments, "TENON_DEVICE"));
}

TEST(PrimitiveDesc, AnswersQueriesAndHasOneImplementation) {
  dnnl::primitive_attr attr;
  attr.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  dnnl::prelu_forward::primitive_desc pd(some_operation(), attr, cpu_engine());
  EXPECT_TRUE(pd.get_engine() == cpu_engine());
  EXPECT_STREQ(pd.impl_info_str(), "tenon");
  EXPECT_EQ(pd.scratchpad_desc().get_size(), 0);
  EXPECT_TRUE(pd.diff_src_desc().is_zero());
  EXPECT_EQ(pd.get_primitive_attr().get_scratchpad_mode(), dnnl::scratchpad_mode::user);

  const dnnl_prelu_desc_t* operation = nullptr;
  ASSERT_EQ(dnnl_primitive_desc_query(pd.get(), dnnl_query_prelu_d, 0, &operation), dnnl_success);
  EXPECT_EQ(operation->weights_desc.dims[1], 6);
  EXPECT_EQ(dnnl_primitive_desc_query(pd.get(), dnnl_query_inner_product_d, 0, &operation), dnnl_unimplemented);

  EXPECT_FALSE(pd.next_impl());
  EXPECT_TRUE(dnnl::prelu_forward::primitive_desc(pd.get()).src_desc() == describe({4, 6}, Tag::ab));
  EXPECT_TRUE(
      fails([&] { return dnnl::prelu_backward::primitive_desc(pd.get()); }, dnnl_invalid_arguments, "direction"));
}

TEST(PrimitiveDesc, RefusesAttributesThatItWouldIgnore) {
  dnnl::primitive_attr attr;
  attr.set_output_scales(0, {2});
  const auto create = [&](bool allow_empty) {
    return dnnl::prelu_forward::primitive_desc(some_operation(), attr, cpu_engine(), allow_empty);
  };
  EXPECT_TRUE(fails([&] { create(false); }, dnnl_unimplemented, "prelu: scales are not supported"));
  EXPECT_FALSE(create(true));
}

TEST(Execution, RefusesBadArgumentsAndWritesNothing) {
  const dnnl::prelu_forward prelu(dnnl::prelu_forward::primitive_desc(some_operation(), cpu_engine()));
  const TestMemory src(describe({4, 6}, Tag::ab));
  const TestMemory dst(describe({4, 6}, Tag::ab), Array({4, 6}, 5.0));
  const auto with_slopes = [&](const dnnl::memory& slopes) {
    return [&, slopes] { execute(prelu, {{DNNL_ARG_SRC, src}, {DNNL_ARG_WEIGHTS, slopes}, {DNNL_ARG_DST, dst}}); };
  };
  EXPECT_TRUE(fails(with_slopes({}), dnnl_invalid_arguments, "weights: this argument is missing"));
  EXPECT_TRUE(fails(with_slopes({describe({1, 6}, Tag::ab), cpu_engine(), nullptr}), dnnl_invalid_arguments, "null"));
  EXPECT_TRUE(fails(with_slopes({describe({1, 5}, Tag::ab), cpu_engine()}), dnnl_invalid_arguments, "is 1x5"));
  EXPECT_TRUE(
      fails(with_slopes({describe({1, 6}, Tag::ab, DataType::s32), cpu_engine()}), dnnl_invalid_arguments, "s32"));
  EXPECT_TRUE(fails(with_slopes(dst), dnnl_invalid_arguments, "overlaps"));
  EXPECT_EQ(dst.read().values, Array({4, 6}, 5.0).values);
}

TEST(Execution, RefusesAnOutputThatOverlapsItself) {
  const Desc repeated({4, 6}, DataType::f32, {0, 1});
  const auto create = [&] {
    return dnnl::reorder::primitive_desc(cpu_engine(), describe({4, 6}, Tag::ab), cpu_engine(), repeated);
  };
  EXPECT_TRUE(fails(create, dnnl_invalid_arguments, "overlaps itself"));
}

TEST(CApi, RefusesNullPointers) {
  dnnl_primitive_desc_t pd = nullptr;
  dnnl_primitive_t primitive = nullptr;
  dnnl_prelu_desc_t desc{};
  const dnnl_status_t statuses[] = {
      dnnl_engine_create(nullptr, dnnl_cpu, 0),
      dnnl_stream_create(nullptr, cpu_engine().get(), 0),
      dnnl_stream_wait(nullptr),
      dnnl_memory_create(nullptr, nullptr, cpu_engine().get(), nullptr),
      dnnl_memory_set_data_handle(nullptr, nullptr),
      dnnl_primitive_attr_set_output_scales(dnnl::primitive_attr().get(), 2, 1, nullptr),
      dnnl_post_ops_append_binary(dnnl::post_ops().get(), dnnl_binary_add, nullptr),
      dnnl_prelu_forward_desc_init(&desc, dnnl_forward, nullptr, nullptr),
      dnnl_inner_product_backward_data_desc_init(nullptr, nullptr, nullptr, nullptr),
      dnnl_reorder_primitive_desc_create(&pd, nullptr, nullptr, nullptr, nullptr, nullptr),
      dnnl_primitive_desc_create(&pd, nullptr, nullptr, cpu_engine().get(), nullptr),
      dnnl_primitive_desc_create(&pd, &desc, nullptr, cpu_engine().get(), nullptr),
      dnnl_primitive_desc_query(nullptr, dnnl_query_engine, 0, &pd),
      dnnl_primitive_create(&primitive, nullptr),
      dnnl_primitive_execute(nullptr, nullptr, 0, nullptr),
  };
  for (const dnnl_status_t& status : statuses)
    EXPECT_EQ(status, dnnl_invalid_arguments) << "call " << &status - statuses;
  EXPECT_EQ(pd, nullptr);
  EXPECT_EQ(dnnl_primitive_destroy(nullptr), dnnl_success);
}

}  // namespace
}  // namespace tenon::test
