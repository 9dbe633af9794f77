#include "client.hpp"
#include "solution_blobs.hpp"

namespace tenon::test {
namespace {

miopenStatus_t try_loading(const std::string& bytes) {
  miopenSolution_t solution = nullptr;
  const miopenStatus_t status = miopenLoadSolution(&solution, bytes.data(), bytes.size());
  EXPECT_EQ(solution != nullptr, status == miopenStatusSuccess);
  miopenDestroySolution(solution);
  return status;
}

TEST(MiopenSolution, OfFormat1StillLoadsAndRuns) {
  const std::string bytes = bytes_of(fused_solution_of_format_1);
  miopenSolution_t solution = nullptr;
  require_success(miopenLoadSolution(&solution, bytes.data(), bytes.size()));
  float x[] = {1, 2, 3, 4, 5, 6, 7, 8, 9}, w[] = {1, 1, 1, 1, -1, 0, 0, 0}, bias[] = {10, 3};
  std::vector<float> y(8);
  const miopenTensorArgument_t records[] = {{miopenTensorConvolutionX, nullptr, x},
                                            {miopenTensorConvolutionW, nullptr, w},
                                            {miopenTensorBias, nullptr, bias},
                                            {miopenTensorActivationY, nullptr, y.data()}};
  require_success(miopenRunSolution(Handle(), solution, std::size(records), records, nullptr, 0));
  EXPECT_EQ(y, (std::vector<float>{22, 26, 34, 38, 2, 1, -0.5, -1}));
  miopenDestroySolution(solution);
}

TEST(MiopenSolution, IsRefusedIfTruncatedOrChangedAnywhere) {
  const std::string whole = bytes_of(fused_solution_of_format_1);
  testing::internal::CaptureStderr();
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::string changed = whole;
    changed[i] = static_cast<char>(changed[i] ^ 1 << i % 7);
    EXPECT_EQ(try_loading(changed), i / 8 == 1 ? miopenStatusVersionMismatch : miopenStatusInvalidValue) << i;
    EXPECT_EQ(try_loading(whole.substr(0, i)), miopenStatusInvalidValue) << i;
  }
  testing::internal::GetCapturedStderr();
  EXPECT_TRUE(failed(try_loading(whole + '\n'), "truncated or corrupt", miopenStatusInvalidValue));
  EXPECT_TRUE(failed(try_loading("{\"header\": 1}"), "not a solution that Tenon saved", miopenStatusInvalidValue));
}

TEST(MiopenSolution, IsCheckedEvenUnderARightChecksum) {
  constexpr int first_stride = 12;
  std::vector<std::uint64_t> words = fused_solution_of_format_1;
  words[first_stride] = 0;
  seal(words);
  EXPECT_TRUE(failed(try_loading(bytes_of(words)), "the stride", miopenStatusInvalidValue));
}

}  // namespace
}  // namespace tenon::test
