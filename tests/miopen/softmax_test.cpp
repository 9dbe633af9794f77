#include "client.hpp"
#include "support/harness.hpp"

namespace tenon::test {
namespace {

// The harness starts the output, and all gaps, as NaN.
TEST(MiopenSoftmax, OfHugeNegativeValuesLeavesTheGapsAndNeverReadsTheOldOutput) {
  const Layout layout(Type::f32, {2, 4, 2, 2}, {32, 4, 2, 1});
  const Descriptor descriptor(layout);
  const float one = 1, zero = 0;
  for (const miopenSoftmaxAlgorithm_t algorithm : {MIOPEN_SOFTMAX_ACCURATE, MIOPEN_SOFTMAX_FAST}) {
    const auto found =
        run_checked({{layout, {layout.shape(), -1e30}}}, {{layout}}, [&](const Views& in, const Views& out) {
          require_success(miopenSoftmaxForward_V2(Handle(), &one, descriptor, in[0].data(), &zero, descriptor,
                                                  out[0].data(), algorithm, MIOPEN_SOFTMAX_MODE_CHANNEL));
        });
    EXPECT_EQ(found[0].values, std::vector<double>(32, 0.25));
  }
}

}  // namespace
}  // namespace tenon::test
