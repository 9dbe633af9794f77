#pragma once

/* Two blocks of convolution, batch norm, ReLU and max pooling, then a convolution that gives the classes' scores. */

#include "support.h"

enum { side = 8, pixels = side * side, classes = 10, batch = 32, blocks = 2 };

/* A value, and its gradient. */
typedef struct {
  Tensor value, gradient;
} Pair;

typedef struct {
  Tensor value, gradient, mean, mean_square;
} Parameter;

typedef struct {
  miopenConvolutionDescriptor_t desc;
  Parameter weights;
  Pair output;
} Convolution;

typedef struct {
  Convolution convolution;
  Parameter scale, bias;
  Tensor running_mean, running_variance, saved_mean, saved_inverse;
  Pair normal, active, pooled;
  void* indices;
  size_t index_bytes;
} Block;

typedef struct {
  miopenHandle_t handle;
  miopenActivationDescriptor_t relu;
  miopenPoolingDescriptor_t pooling;
  Pair images;
  Block block[blocks];
  Convolution last;
  Pair log_probabilities;
  unsigned steps;
} Network;

Network create_network(uint64_t* random);

/* From `images` to `log_probabilities`. */
void forward(Network* net, bool training);

/* From the gradient of `log_probabilities` back, with a step of Adam on every parameter. */
void learn(Network* net, float rate);
