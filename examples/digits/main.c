/*
 * Trains a small CNN through MIOpen's API alone, and tests it on every fifth image, which it holds back.
 *
 *   gzip -dc digits.csv.gz | example-digits
 *
 * That file comes with scikit-learn, in sklearn/datasets/data. It is part of "Optical Recognition of Handwritten
 * Digits", by E. Alpaydin and C. Kaynak (UCI Machine Learning Repository, CC BY 4.0). Each line has 8x8 pixels from 0
 * to 16, and then the digit.
 */

#include "network.h"

enum { most_images = 8192, held_back_share = 5, steps = 600 };

typedef struct {
  float image[pixels];
  int digit;
} Example;

typedef struct {
  Example examples[most_images];
  int count;
} Examples;

static bool read_example(Example* example) {
  for (int i = 0; i <= pixels; ++i) {
    float value = 0;
    const int fields = scanf(i == 0 ? "%f" : " ,%f", &value);
    if (i == 0 && fields == EOF) return false;
    require(fields == 1 && value >= 0 && value <= (i < pixels ? 16 : classes - 1),
            "each line of the standard input must be 64 pixels from 0 to 16 and a digit, as plain ASCII with commas "
            "between");
    if (i < pixels) example->image[i] = value / 16;
    example->digit = (int)value;
  }
  return true;
}

static void load_batch(const Network* net, const Example* const* chosen) {
  float images[batch * pixels];
  for (int i = 0; i < batch * pixels; ++i) images[i] = chosen[i / pixels]->image[i % pixels];
  upload(net->images.value, images);
}

static void train(Network* net, const Examples* set, uint64_t* random) {
  for (int step = 0; step < steps; ++step) {
    const Example* chosen[batch];
    float gradient[batch * classes] = {0}; /* Of the mean of -log(the right digit's probability). */
    for (int n = 0; n < batch; ++n) {
      chosen[n] = &set->examples[(int)((double)uniform(random) * set->count)];
      gradient[n * classes + chosen[n]->digit] = -1.0F / batch;
    }
    load_batch(net, chosen);
    forward(net, true);
    upload(net->log_probabilities.gradient, gradient);
    learn(net, 0.01F * (float)(steps - step) / steps);
  }
}

static int count_right(Network* net, const Examples* set) {
  int right = 0;
  for (int first = 0; first < set->count; first += batch) {
    const Example* chosen[batch];
    float scores[batch][classes];
    for (int n = 0; n < batch; ++n) chosen[n] = &set->examples[(first + n) % set->count];
    load_batch(net, chosen);
    forward(net, false);
    download(net->log_probabilities.value, scores[0]);
    for (int n = 0; n < batch && first + n < set->count; ++n) {
      int best = 0;
      for (int digit = 1; digit < classes; ++digit) best = scores[n][digit] > scores[n][best] ? digit : best;
      right += best == chosen[n]->digit;
    }
  }
  return right;
}

int main(void) {
  static Examples training, held_back;
  Example example;
  for (int number = 1; read_example(&example); ++number) {
    require(number <= most_images, "there are more than 8192 images");
    Examples* const set = number % held_back_share == 0 ? &held_back : &training;
    set->examples[set->count++] = example;
  }
  require(held_back.count > 0, "the standard input has fewer than 5 images");

  uint64_t random = 1;
  Network net = create_network(&random);
  train(&net, &training, &random);
  const int right = count_right(&net, &held_back);
  printf("%.1f%% right: %d of %d held-back images\n", 100.0 * right / held_back.count, right, held_back.count);
  check(miopenDestroy(net.handle));
  check_hip(hipDeviceReset());
  return EXIT_SUCCESS;
}
