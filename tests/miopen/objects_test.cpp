#include "client.hpp"
#include "miopen/version.h"

namespace tenon::test {
namespace {

using Ints = std::vector<int>;

/// What a getter writes through its last argument.
template <class Object, class Value, class Owner>
Value get(miopenStatus_t (*getter)(Object, Value*), const Owner& object) {
  Value value{};
  require_success(getter(object, &value));
  return value;
}

std::pair<Ints, Ints> lengths_and_strides(const Descriptor& tensor) {
  Ints lengths(get(miopenGetTensorDescriptorSize, tensor));
  Ints strides = lengths;
  require_success(miopenGetTensorDescriptor(tensor, nullptr, lengths.data(), strides.data()));
  return {lengths, strides};
}

TEST(MiopenHandle, KeepsItsSettings) {
  const Handle handle;
  EXPECT_EQ(get(miopenGetStream, handle), nullptr);
  EXPECT_EQ(get(miopenGetTuningPolicy, handle), miopenTuningPolicyNone);
  int anything = 0;
  auto* const stream = reinterpret_cast<miopenAcceleratorQueue_t>(&anything);
  require_success(miopenSetStream(handle, stream));
  require_success(miopenSetTuningPolicy(handle, miopenTuningPolicySearch));
  require_success(miopenSetAllocator(handle, nullptr, nullptr, nullptr));
  EXPECT_EQ(get(miopenGetStream, handle), stream);
  EXPECT_EQ(get(miopenGetTuningPolicy, handle), miopenTuningPolicySearch);
  EXPECT_TRUE(failed(miopenSetTuningPolicy(handle, static_cast<miopenTuningPolicy_t>(0)), "no tuning policy"));

  miopenHandle_t second = nullptr;
  require_success(miopenCreateWithStream(&second, stream));
  EXPECT_EQ(get(miopenGetStream, second), stream);
  require_success(miopenDestroy(second));
}

TEST(MiopenHandle, AnswersWithoutOne) {
  EXPECT_STREQ(miopenGetErrorString(miopenStatusBadParm), "miopenStatusBadParm");
  EXPECT_STREQ(miopenGetErrorString(miopenStatusVersionMismatch), "miopenStatusVersionMismatch");
  EXPECT_STREQ(miopenGetErrorString(static_cast<miopenStatus_t>(11)), "Unknown error status");
  size_t minor = 0;
  require_success(miopenGetVersion(nullptr, &minor, nullptr));
  EXPECT_EQ(minor, MIOPEN_VERSION_MINOR);
  require_success(miopenSetDebugFlag(miopenDebugIsWarmupOngoing, true));
  EXPECT_TRUE(get(miopenGetDebugFlag, miopenDebugIsWarmupOngoing));
  EXPECT_FALSE(get(miopenGetDebugFlag, miopenDebugLoggingQuiet));
}

TEST(MiopenHandle, RefusesNullExceptToDestroy) {
  EXPECT_TRUE(failed(miopenCreate(nullptr), "miopenCreate: handle: it is null"));
  EXPECT_TRUE(failed(miopenSetStream(nullptr, nullptr), "handle"));
  EXPECT_TRUE(failed(miopenGetKernelTime(Handle(), nullptr), "time"));
  EXPECT_EQ(miopenDestroy(nullptr), miopenStatusSuccess);
  EXPECT_EQ(miopenDestroyTensorDescriptor(nullptr), miopenStatusSuccess);
}

TEST(MiopenDescriptor, DerivesStridesFromALayout) {
  const struct {
    miopenTensorLayout_t layout;
    Ints given;
    Ints lengths;
    Ints strides;
    size_t vector_length;
  } rows[] = {{miopenTensorNCHW, {2, 8, 3, 5}, {2, 8, 3, 5}, {120, 15, 5, 1}, 1},
              {miopenTensorNHWC, {2, 8, 3, 5}, {2, 8, 3, 5}, {120, 1, 40, 8}, 1},
              {miopenTensorCHWN, {2, 8, 3, 5}, {2, 8, 3, 5}, {1, 30, 10, 2}, 1},
              {miopenTensorNCHWc4, {2, 8, 3, 5}, {2, 2, 3, 5}, {120, 60, 20, 4}, 4},
              {miopenTensorCHWNc8, {2, 8, 3, 5}, {1, 3, 5, 2}, {240, 80, 16, 8}, 8},
              {miopenTensorNDHWC, {2, 4, 2, 3, 5}, {2, 4, 2, 3, 5}, {120, 1, 60, 20, 4}, 1}};
  const Descriptor tensor;
  for (const auto& row : rows) {
    const int rank = static_cast<int>(row.given.size());
    require_success(miopenSetNdTensorDescriptorWithLayout(tensor, miopenHalf, row.layout, row.given.data(), rank));
    EXPECT_EQ(lengths_and_strides(tensor), std::pair(row.lengths, row.strides));
    EXPECT_EQ(get(miopenGetTensorLayout, tensor), row.layout);
    EXPECT_EQ(get(miopenGetTensorVectorLength, tensor), row.vector_length);
    EXPECT_EQ(get(miopenGetTensorNumBytes, tensor), 480);
    EXPECT_TRUE(get(miopenIsTensorPacked, tensor));
    if (row.vector_length > 1) continue;
    require_success(miopenSetTensorDescriptor(tensor, miopenHalf, rank, row.lengths.data(), row.strides.data()));
    EXPECT_EQ(get(miopenGetTensorLayout, tensor), row.layout);
  }
}

TEST(MiopenDescriptor, MeasuresGapsAndTakesAnyRank) {
  const Descriptor tensor;
  require_success(miopenSet4dTensorDescriptorEx(tensor, miopenFloat, 2, 4, 2, 2, 32, 4, 2, 1));
  EXPECT_EQ(get(miopenGetTensorElementSpace, tensor), 48);
  EXPECT_FALSE(get(miopenIsTensorPacked, tensor));

  require_success(miopenSet4dTensorDescriptor(tensor, miopenFloat8, 2, 3, 4, 5));
  miopenDataType_t type = miopenFloat;
  Ints v(8);
  require_success(
      miopenGet4dTensorDescriptor(tensor, &type, v.data(), &v[1], &v[2], &v[3], &v[4], &v[5], &v[6], &v[7]));
  EXPECT_EQ(type, miopenFloat8_fnuz);
  EXPECT_EQ(v, (Ints{2, 3, 4, 5, 60, 20, 5, 1}));

  require_success(miopenSetTensorDescriptor(tensor, miopenInt8, 20, Ints(20, 2).data(), nullptr));
  EXPECT_EQ(get(miopenGetTensorNumBytes, tensor), 1 << 20);
}

TEST(MiopenDescriptor, StaysAsItWasAfterARefusal) {
  const size_t large[] = {size_t{1} << 40, size_t{1} << 40};
  const int lengths[] = {2, 6, 3, 5, 0};
  const Descriptor tensor;
  require_success(miopenSetTensorDescriptorV2(tensor, miopenFloat, 1, large, nullptr));
  EXPECT_TRUE(
      failed(miopenSetTensorDescriptor(tensor, miopenFloat, 0, lengths, nullptr), "rank", miopenStatusInvalidValue));
  EXPECT_TRUE(
      failed(miopenSetTensorDescriptor(tensor, miopenFloat, 2, nullptr, nullptr), "null", miopenStatusInvalidValue));
  EXPECT_TRUE(failed(miopenSetTensorDescriptor(tensor, miopenFloat, 5, lengths, nullptr), "lengths: 0"));
  EXPECT_TRUE(failed(miopenSetTensorDescriptor(tensor, miopenFloat, 4, lengths, lengths + 1), "strides: 0"));
  EXPECT_TRUE(failed(miopenSetTensorDescriptorV2(tensor, miopenFloat, 2, large, nullptr), "63 bits"));
  EXPECT_TRUE(
      failed(miopenSet4dTensorDescriptor(tensor, static_cast<miopenDataType_t>(4), 1, 1, 1, 1), "no data type"));
  EXPECT_TRUE(failed(miopenSetTensorCastType(tensor, static_cast<miopenDataType_t>(4)), "no data type"));
  EXPECT_TRUE(
      failed(miopenSetNdTensorDescriptorWithLayout(tensor, miopenFloat, miopenTensorNCHWc4, lengths, 4), "6 channels"));
  EXPECT_TRUE(
      failed(miopenSetNdTensorDescriptorWithLayout(tensor, miopenFloat, miopenTensorNCDHW, lengths, 4), "5 axes"));
  int narrow = 0;
  EXPECT_TRUE(failed(miopenGetTensorDescriptor(tensor, nullptr, &narrow, nullptr), "does not fit an int"));
  size_t wide = 0;
  require_success(miopenGetTensorDescriptorV2(tensor, nullptr, &wide, nullptr));
  EXPECT_EQ(wide, large[0]);
}

/// x is 1x2x2, and dy is ones.
struct MiopenPrelu : testing::Test {
  miopenStatus_t run(const Layout& weights, float* dinput, float* dweight) {
    const Descriptor slopes(weights);
    return miopenPReLUBackward(handle, nullptr, 0, data, x, slopes, alpha, data, dy, data, dinput, slopes, dweight);
  }

  const Handle handle;
  const Descriptor data{Layout(Type::f32, {1, 2, 2})};
  const float x[4] = {-1, 1, -3, -4};
  const float dy[4] = {1, 1, 1, 1};
  const float alpha[3] = {-2, 0.5, 0};
  std::vector<float> dx = {9, 9, 9, 9};
  std::vector<float> dalpha = {9, 9};
};

TEST_F(MiopenPrelu, OverwritesBothGradientsForEachChannel) {
  require_success(miopenEnableProfiling(handle, true));
  require_success(run({Type::f32, {2}}, dx.data(), dalpha.data()));
  EXPECT_EQ(dx, (std::vector<float>{-2, 1, 0.5, 0.5}));
  EXPECT_EQ(dalpha, (std::vector<float>{-1, -7}));
  EXPECT_GT(get(miopenGetKernelTime, handle), 0);
}

TEST_F(MiopenPrelu, TakesOneWeightAndEitherGradientAlone) {
  require_success(run({Type::f32, {1}}, nullptr, dalpha.data()));
  EXPECT_EQ(dalpha, (std::vector<float>{-8, 9}));
  require_success(run({Type::f32, {1}}, dx.data(), nullptr));
  EXPECT_EQ(dx, (std::vector<float>{-2, 1, -2, -2}));
}

TEST_F(MiopenPrelu, NeedsNoWorkspaceAndRefusesOtherWeights) {
  size_t size = 1;
  require_success(miopenGetPReLUBackwardWorkspaceSize(handle, data, Descriptor({Type::f32, {2}}), &size));
  EXPECT_EQ(size, 0);
  EXPECT_TRUE(failed(miopenGetPReLUBackwardWorkspaceSize(handle, data, Descriptor(), &size), "has not been set"));
  EXPECT_TRUE(failed(run({Type::f32, {3}}, dx.data(), nullptr), "has size 2"));
  EXPECT_TRUE(failed(run({Type::f32, {1, 2}}, dx.data(), nullptr), "must be a vector"));
  EXPECT_TRUE(failed(run({Type::f16, {2}}, dx.data(), nullptr), "f16 but input is f32"));
  EXPECT_EQ(dx, std::vector<float>(4, 9));
}

}  // namespace
}  // namespace tenon::test
