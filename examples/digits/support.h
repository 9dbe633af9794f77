#pragma once

/* Checked calls, and tensors in HIP's memory. */

#include <hip/hip_runtime_api.h>
#include <miopen/miopen.h>
#include <stdio.h>
#include <stdlib.h>

static inline void require(bool holds, const char* reason) {
  if (holds) return;
  fprintf(stderr, "digits: %s\n", reason);
  exit(EXIT_FAILURE);
}

static inline void check(miopenStatus_t status) {
  require(status == miopenStatusSuccess, miopenGetErrorString(status));
}
static inline void check_hip(hipError_t status) { require(status == hipSuccess, hipGetErrorString(status)); }

typedef struct {
  miopenTensorDescriptor_t desc;
  void* data;
  size_t count;
} Tensor;

/* Its memory lasts until hipDeviceReset. */
static inline Tensor filled(miopenHandle_t handle, int n, int c, int h, int w, float value) {
  Tensor tensor = {.count = (size_t)n * c * h * w};
  check(miopenCreateTensorDescriptor(&tensor.desc));
  check(miopenSet4dTensorDescriptor(tensor.desc, miopenFloat, n, c, h, w));
  check_hip(hipMalloc(&tensor.data, tensor.count * sizeof(float)));
  check(miopenSetTensor(handle, tensor.desc, tensor.data, &value));
  return tensor;
}

static inline void upload(Tensor tensor, const float* values) {
  check_hip(hipMemcpy(tensor.data, values, tensor.count * sizeof(float), hipMemcpyHostToDevice));
}

static inline void download(Tensor tensor, float* values) {
  check_hip(hipMemcpy(values, tensor.data, tensor.count * sizeof(float), hipMemcpyDeviceToHost));
}

/* In [0, 1), and the same series everywhere. */
static inline float uniform(uint64_t* state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (float)(*state >> 40) / (1 << 24);
}
