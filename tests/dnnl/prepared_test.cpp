// A small matmul or inner product is planned when it is created, and then skips the native call.

#include <numeric>

#include "dnnl/support.hpp"

namespace tenon::test {
namespace {

/// Both multiply 2x2 matrices and add a bias, all in one buffer.
class DnnlSmallMatmulAndInnerProduct : public testing::Test {
 protected:
  /// Runs `primitive` with dst at this many bytes into the buffer.
  auto with_dst_at(const dnnl::primitive& primitive, const Desc& dst, std::size_t bytes) {
    return [=, this] {
      const auto at = [](const Desc& desc, void* data) { return dnnl::memory(desc, cpu_engine(), data); };
      execute(primitive, {{DNNL_ARG_SRC, at(square_, &memory_[0])},
                          {DNNL_ARG_WEIGHTS, at(square_, &memory_[8])},
                          {DNNL_ARG_BIAS, at(describe({2}, Tag::a), &memory_[16])},
                          {DNNL_ARG_DST, at(dst, reinterpret_cast<char*>(memory_.data()) + bytes)}});
    };
  }

  std::vector<dnnl::primitive> primitives(const Desc& dst) const {
    const dnnl::inner_product_forward::desc layer(dnnl::prop_kind::forward_inference, square_,
                                                  describe({2, 2}, Tag::ba), describe({2}, Tag::a), dst);
    const dnnl::matmul::desc product(square_, square_, describe({1, 2}, Tag::ab), dst);
    return {dnnl::inner_product_forward({layer, cpu_engine()}), dnnl::matmul({product, cpu_engine()})};
  }

  void fill() { std::iota(memory_.begin(), memory_.end(), 0.0F); }

  const Desc square_ = describe({2, 2}, Tag::ab);
  std::vector<float> memory_ = std::vector<float>(32);
};

TEST_F(DnnlSmallMatmulAndInnerProduct, RefuseBadMemoryAndWriteNothing) {
  fill();
  const std::vector<float> before = memory_;
  for (const dnnl::primitive& primitive : primitives(square_)) {
    for (const std::size_t element : {0, 3, 5, 11, 17}) {
      EXPECT_TRUE(fails(with_dst_at(primitive, square_, element * sizeof(float)), dnnl_invalid_arguments, "overlaps"));
    }
    EXPECT_TRUE(fails(with_dst_at(primitive, square_, 24 * sizeof(float) + 2), dnnl_invalid_arguments, "not aligned"));
  }
  EXPECT_EQ(memory_, before);
}

TEST_F(DnnlSmallMatmulAndInnerProduct, GiveOneResultWhetherDstLiesApartOrAroundAnInput) {
  for (const int64_t pitch : {2, 8}) {
    const Desc dst({2, 2}, DataType::f32, dnnl::memory::dims{pitch, 1});
    for (const dnnl::primitive& primitive : primitives(dst)) {
      fill();
      with_dst_at(primitive, dst, 4 * sizeof(float))();
      EXPECT_EQ(std::vector({memory_[4], memory_[5], memory_[4 + pitch], memory_[5 + pitch]}),
                std::vector<float>({26, 28, 62, 68}));
    }
  }
}

}  // namespace
}  // namespace tenon::test
