#include "network.h"

#include <math.h>

static float one = 1, zero = 0;
static const double epsilon = 1e-5, averaging = 0.1;

static Pair create_pair(const Network* net, int channels, int size) {
  return (Pair){filled(net->handle, batch, channels, size, size, 0),
                filled(net->handle, batch, channels, size, size, 0)};
}

static Parameter create_parameter(const Network* net, int n, int c, int size, float value) {
  return (Parameter){filled(net->handle, n, c, size, size, value), filled(net->handle, n, c, size, size, 0),
                     filled(net->handle, n, c, size, size, 0), filled(net->handle, n, c, size, size, 0)};
}

static Convolution create_convolution(const Network* net, int inputs, int outputs, int size, int taps, int padding,
                                      uint64_t* random) {
  Convolution layer = {.weights = create_parameter(net, outputs, inputs, taps, 0),
                       .output = create_pair(net, outputs, size + 2 * padding - taps + 1)};
  check(miopenCreateConvolutionDescriptor(&layer.desc));
  check(miopenInitConvolutionDescriptor(layer.desc, miopenConvolution, padding, padding, 1, 1, 1, 1));
  float* const weights = malloc(layer.weights.value.count * sizeof(float));
  require(weights != NULL, "out of memory");
  for (size_t i = 0; i < layer.weights.value.count; ++i)
    weights[i] = (2 * uniform(random) - 1) / sqrtf((float)(inputs * taps * taps));
  upload(layer.weights.value, weights);
  free(weights);
  return layer;
}

static Block create_block(const Network* net, int inputs, int channels, int size, uint64_t* random) {
  Block block = {.convolution = create_convolution(net, inputs, channels, size, 3, 1, random),
                 .scale = create_parameter(net, 1, channels, 1, 1),
                 .bias = create_parameter(net, 1, channels, 1, 0),
                 .running_mean = filled(net->handle, 1, channels, 1, 1, 0),
                 .running_variance = filled(net->handle, 1, channels, 1, 1, 1),
                 .saved_mean = filled(net->handle, 1, channels, 1, 1, 0),
                 .saved_inverse = filled(net->handle, 1, channels, 1, 1, 0),
                 .normal = create_pair(net, channels, size),
                 .active = create_pair(net, channels, size),
                 .pooled = create_pair(net, channels, size / 2)};
  check(miopenPoolingGetWorkSpaceSizeV2(net->pooling, block.pooled.value.desc, &block.index_bytes));
  check_hip(hipMalloc(&block.indices, block.index_bytes));
  return block;
}

Network create_network(uint64_t* random) {
  Network net = {0};
  check(miopenCreate(&net.handle));
  check(miopenCreateActivationDescriptor(&net.relu));
  check(miopenSetActivationDescriptor(net.relu, miopenActivationRELU, 0, 0, 0));
  check(miopenCreatePoolingDescriptor(&net.pooling));
  check(miopenSet2dPoolingDescriptor(net.pooling, miopenPoolingMax, 2, 2, 0, 0, 2, 2));
  net.images = create_pair(&net, 1, side);
  net.block[0] = create_block(&net, 1, 32, side, random);
  net.block[1] = create_block(&net, 32, 64, side / 2, random);
  net.last = create_convolution(&net, 64, classes, side / 4, side / 4, 0, random);
  net.log_probabilities = create_pair(&net, classes, 1);
  return net;
}

static void convolve(const Network* net, const Convolution* layer, Tensor x) {
  const Tensor w = layer->weights.value, y = layer->output.value;
  miopenConvSolution_t best;
  size_t count = 0;
  check(miopenConvolutionForwardGetSolution(net->handle, w.desc, x.desc, layer->desc, y.desc, 1, &count, &best));
  check(miopenConvolutionForwardImmediate(net->handle, w.desc, w.data, x.desc, x.data, layer->desc, y.desc, y.data,
                                          NULL, 0, best.solution_id));
}

static void run_block(const Network* net, const Block* block, Tensor input, bool training) {
  const Tensor x = block->convolution.output.value, normal = block->normal.value, active = block->active.value;
  const Tensor scale = block->scale.value, pooled = block->pooled.value;
  convolve(net, &block->convolution, input);
  if (training) {
    check(miopenBatchNormalizationForwardTraining(
        net->handle, miopenBNSpatial, &one, &zero, x.desc, x.data, normal.desc, normal.data, scale.desc, scale.data,
        block->bias.value.data, averaging, block->running_mean.data, block->running_variance.data, epsilon,
        block->saved_mean.data, block->saved_inverse.data));
  } else {
    check(miopenBatchNormalizationForwardInference(
        net->handle, miopenBNSpatial, &one, &zero, x.desc, x.data, normal.desc, normal.data, scale.desc, scale.data,
        block->bias.value.data, block->running_mean.data, block->running_variance.data, epsilon));
  }
  check(
      miopenActivationForward(net->handle, net->relu, &one, normal.desc, normal.data, &zero, active.desc, active.data));
  check(miopenPoolingForward(net->handle, net->pooling, &one, active.desc, active.data, &zero, pooled.desc, pooled.data,
                             training, block->indices, block->index_bytes));
}

static Pair input_of(const Network* net, int layer) { return layer == 0 ? net->images : net->block[layer - 1].pooled; }

void forward(Network* net, bool training) {
  for (int i = 0; i < blocks; ++i) run_block(net, &net->block[i], input_of(net, i).value, training);
  convolve(net, &net->last, input_of(net, blocks).value);
  const Tensor scores = net->last.output.value, y = net->log_probabilities.value;
  check(miopenSoftmaxForward_V2(net->handle, &one, scores.desc, scores.data, &zero, y.desc, y.data, MIOPEN_SOFTMAX_LOG,
                                MIOPEN_SOFTMAX_MODE_CHANNEL));
}

static void update(const Network* net, const Parameter* p, float rate) {
  check(miopenFusedAdam(net->handle, p->value.desc, p->value.data, p->gradient.desc, p->gradient.data, p->mean.desc,
                        p->mean.data, p->mean_square.desc, p->mean_square.data, NULL, NULL, NULL, NULL, net->steps,
                        rate, 0.9F, 0.999F, 0.01F, 1e-8F, false, false, true, NULL, NULL, NULL, NULL));
}

static void train_convolution(const Network* net, const Convolution* layer, Pair input, float rate) {
  const Tensor x = input.value, dx = input.gradient, w = layer->weights.value, dw = layer->weights.gradient;
  const Tensor dy = layer->output.gradient;
  miopenConvAlgoPerf_t best;
  int count = 0;
  check(miopenFindConvolutionBackwardDataAlgorithm(net->handle, dy.desc, dy.data, w.desc, w.data, layer->desc, dx.desc,
                                                   dx.data, 1, &count, &best, NULL, 0, false));
  check(miopenConvolutionBackwardData(net->handle, &one, dy.desc, dy.data, w.desc, w.data, layer->desc,
                                      best.bwd_data_algo, &zero, dx.desc, dx.data, NULL, 0));
  check(miopenFindConvolutionBackwardWeightsAlgorithm(net->handle, dy.desc, dy.data, x.desc, x.data, layer->desc,
                                                      dw.desc, dw.data, 1, &count, &best, NULL, 0, false));
  check(miopenConvolutionBackwardWeights(net->handle, &one, dy.desc, dy.data, x.desc, x.data, layer->desc,
                                         best.bwd_weights_algo, &zero, dw.desc, dw.data, NULL, 0));
  update(net, &layer->weights, rate);
}

static void train_block(const Network* net, const Block* block, Pair input, float rate) {
  const Pair x = block->convolution.output, normal = block->normal, active = block->active, pooled = block->pooled;
  miopenTensorDescriptor_t image = x.value.desc, smaller = pooled.value.desc;
  check(miopenPoolingBackward(net->handle, net->pooling, &one, smaller, pooled.value.data, smaller,
                              pooled.gradient.data, image, active.value.data, &zero, image, active.gradient.data,
                              block->indices));
  check(miopenActivationBackward(net->handle, net->relu, &one, image, active.value.data, image, active.gradient.data,
                                 image, normal.value.data, &zero, image, normal.gradient.data));
  check(miopenBatchNormalizationBackward(net->handle, miopenBNSpatial, &one, &zero, &one, &zero, image, x.value.data,
                                         image, normal.gradient.data, image, x.gradient.data, block->scale.value.desc,
                                         block->scale.value.data, block->scale.gradient.data, block->bias.gradient.data,
                                         epsilon, block->saved_mean.data, block->saved_inverse.data));
  update(net, &block->scale, rate);
  update(net, &block->bias, rate);
  train_convolution(net, &block->convolution, input, rate);
}

void learn(Network* net, float rate) {
  const Pair y = net->log_probabilities;
  const Tensor diff_scores = net->last.output.gradient;
  ++net->steps;
  check(miopenSoftmaxBackward_V2(net->handle, &one, y.value.desc, y.value.data, y.gradient.desc, y.gradient.data, &zero,
                                 diff_scores.desc, diff_scores.data, MIOPEN_SOFTMAX_LOG, MIOPEN_SOFTMAX_MODE_CHANNEL));
  train_convolution(net, &net->last, input_of(net, blocks), rate);
  for (int i = blocks - 1; i >= 0; --i) train_block(net, &net->block[i], input_of(net, i), rate);
}
