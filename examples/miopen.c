/* The gradient of an embedding lookup, y = table[ids], through MIOpen's API. */

#include <miopen/miopen.h>
#include <stdio.h>
#include <stdlib.h>

static void check(miopenStatus_t status) {
  if (status == miopenStatusSuccess) return;
  fprintf(stderr, "%s: %s\n", miopenGetErrorString(status), tenon_last_error());
  exit(EXIT_FAILURE);
}

static miopenTensorDescriptor_t describe(miopenDataType_t type, int rank, const int* lengths) {
  miopenTensorDescriptor_t descriptor;
  check(miopenCreateTensorDescriptor(&descriptor));
  check(miopenSetTensorDescriptor(descriptor, type, rank, lengths, NULL));
  return descriptor;
}

int main(void) {
  const int32_t ids[3] = {2, 0, 2};
  const float dy[3][2] = {{1, 2}, {3, 4}, {5, 6}};
  float dtable[4][2] = {{0}};
  int32_t error = 0;

  miopenHandle_t handle;
  check(miopenCreate(&handle));
  miopenTensorDescriptor_t ids_desc = describe(miopenInt32, 1, (int[]){3});
  miopenTensorDescriptor_t dy_desc = describe(miopenFloat, 2, (int[]){3, 2});
  miopenTensorDescriptor_t dtable_desc = describe(miopenFloat, 2, (int[]){4, 2});
  miopenTensorDescriptor_t error_desc = describe(miopenInt32, 1, (int[]){1});

  const void* const indices[] = {ids};
  const int32_t axes[] = {0};
  check(miopenGetitemBackward(handle, NULL, 0, dy_desc, dy, 1, &ids_desc, indices, dtable_desc, dtable, error_desc,
                              &error, 1, axes, 0, NULL, 0));
  for (int row = 0; row < 4; ++row) printf("dtable[%d] = (%g, %g)\n", row, dtable[row][0], dtable[row][1]);

  check(miopenDestroyTensorDescriptor(ids_desc));
  check(miopenDestroyTensorDescriptor(dy_desc));
  check(miopenDestroyTensorDescriptor(dtable_desc));
  check(miopenDestroyTensorDescriptor(error_desc));
  check(miopenDestroy(handle));
  return error == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
