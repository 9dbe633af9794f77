#include <gtest/gtest.h>
#include <miopen/miopen.h>  // It brings HIP's declarations, as AMD's does.

#include <thread>

namespace tenon::test {
namespace {

TEST(HostHip, HasOneDevice) {
  int count = 0;
  hipDeviceProp_t properties;
  ASSERT_EQ(hipGetDeviceCount(&count), hipSuccess);
  ASSERT_EQ(hipGetDeviceProperties(&properties, 0), hipSuccess);
  EXPECT_EQ(count, 1);
  EXPECT_STREQ(properties.name, "Tenon on the CPU");
  EXPECT_GT(properties.totalGlobalMem, 0U);
}

TEST(HostHip, KeepsTheLatestErrorOfEachThread) {
  EXPECT_EQ(hipSetDevice(1), hipErrorInvalidDevice);
  EXPECT_EQ(hipSetDevice(0), hipSuccess);
  std::thread([] { EXPECT_EQ(hipPeekAtLastError(), hipSuccess); }).join();
  EXPECT_STREQ(hipGetErrorName(hipGetLastError()), "hipErrorInvalidDevice");
  EXPECT_STREQ(hipGetErrorString(hipGetLastError()), "no error");
}

TEST(HostHip, AllocatesSetsCopiesAndFreesOnce) {
  int* device = nullptr;
  ASSERT_EQ(hipMalloc(&device, 4 * sizeof(int)), hipSuccess);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(device) % 256, 0U);
  std::vector<int> host = {1, 2, 3, 4};
  EXPECT_EQ(hipMemsetD32(device, 7, 4), hipSuccess);
  EXPECT_EQ(hipMemsetAsync(device + 3, 0xff, sizeof(int)), hipSuccess);
  EXPECT_EQ(hipMemcpy2D(device, 2 * sizeof(int), host.data(), sizeof(int), sizeof(int), 2, hipMemcpyHostToDevice),
            hipSuccess);
  EXPECT_EQ(hipMemcpy(host.data(), device, 4 * sizeof(int), hipMemcpyDeviceToHost), hipSuccess);
  EXPECT_EQ(host, (std::vector{1, 7, 2, -1}));
  EXPECT_EQ(hipMemcpy(nullptr, device, 1, hipMemcpyDefault), hipErrorInvalidValue);
  EXPECT_EQ(hipFree(device), hipSuccess);
  EXPECT_EQ(hipFree(device), hipErrorInvalidValue);
  EXPECT_EQ(hipMalloc(&device, SIZE_MAX / 2), hipErrorOutOfMemory);
  EXPECT_EQ(device, nullptr);
}

TEST(HostHip, GivesTheTimeOnlyBetweenRecordedEvents) {
  hipStream_t stream = nullptr;
  hipEvent_t start = nullptr, stop = nullptr;
  ASSERT_EQ(hipStreamCreate(&stream), hipSuccess);
  for (hipEvent_t* event : {&start, &stop}) ASSERT_EQ(hipEventCreate(event), hipSuccess);
  float milliseconds = -1;
  EXPECT_EQ(hipEventRecord(start, stream), hipSuccess);
  EXPECT_EQ(hipEventElapsedTime(&milliseconds, start, stop), hipErrorInvalidHandle);
  EXPECT_EQ(hipEventRecord(stop), hipSuccess);
  EXPECT_EQ(hipEventElapsedTime(&milliseconds, start, stop), hipSuccess);
  EXPECT_GE(milliseconds, 0);
  for (hipEvent_t event : {start, stop}) EXPECT_EQ(hipEventDestroy(event), hipSuccess);
  EXPECT_EQ(hipStreamDestroy(stream), hipSuccess);
}

}  // namespace
}  // namespace tenon::test
