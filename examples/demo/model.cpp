#include "model.hpp"

#include <cmath>

namespace demo {
namespace {

int byte_at(std::string_view text, int64_t position) { return static_cast<unsigned char>(text[position]); }

void softmax(std::span<float> row) {
  // Scores further below the best would give subnormal gradients, which are slow and teach nothing.
  constexpr float lowest = -30;
  const float best = *std::max_element(row.begin(), row.end());
  float sum = 0;
  for (float& score : row) sum += score = std::exp(std::max(score - best, lowest));
  for (float& score : row) score /= sum;
}

}  // namespace

Parameter::Parameter(const tenon::Dims& shape, float mean, float spread, std::mt19937& random)
    : values(tenon::Type::f32, shape),
      gradient(tenon::Type::f32, shape),
      average(values.count()),
      average_square(values.count()) {
  std::normal_distribution<float> normal;
  std::generate_n(values.data<float>(), values.count(), [&] { return mean + spread * normal(random); });
}

void Parameter::update(float rate, int64_t step) {
  constexpr float beta1 = 0.9F, beta2 = 0.99F, epsilon = 1e-8F, weight_decay = 0.1F;
  constexpr float floor = 1e-15F;  // Keeps the averages of unused rows from decaying into subnormals.
  const auto corrected_rate =
      static_cast<float>(rate * std::sqrt(1 - std::pow(beta2, step)) / (1 - std::pow(beta1, step)));
  float* value = values.data<float>();
  const float* slope = gradient.data<float>();
  for (std::size_t i = 0; i < average.size(); ++i) {
    const float g = slope[i] + floor;
    average[i] = beta1 * average[i] + (1 - beta1) * g;
    average_square[i] = beta2 * average_square[i] + (1 - beta2) * g * g;
    value[i] -= corrected_rate * average[i] / (std::sqrt(average_square[i]) + epsilon) + rate * weight_decay * value[i];
  }
}

Model::Model(std::mt19937& random)
    : embedding_({vocabulary, embedding_size}, 0, 1, random),
      weights1_({hidden_size, context, embedding_size}, 0, 0.05F, random),
      bias1_({hidden_size}, 0, 0, random),
      slopes_({hidden_size}, 0.25F, 0, random),
      weights2_({vocabulary, hidden_size}, 0, 0.02F, random),
      bias2_({vocabulary}, 0, 0, random) {}

tenon::View Model::batch(tenon::Tensor& tensor) const {
  tenon::Dims shape = tensor.shape();
  shape[0] = batch_size_;
  return {tensor.view().data(), tenon::Layout(tensor.type(), shape)};
}

const float* Model::predict(std::string_view text, std::span<const std::int32_t> positions) {
  batch_size_ = std::ssize(positions);
  auto* token = tokens_.data<std::int32_t>();
  for (const std::int32_t position : positions) {
    for (int64_t back = context; back > 0; --back) *token++ = byte_at(text, position - back);
  }

  const tenon::View x = batch(embedded_), h = batch(hidden_), a = batch(activated_), scores = batch(scores_);
  stopwatch.time("getitem", [&] { tenon::getitem(embedding_.values, {batch(tokens_)}, x); });
  stopwatch.time("inner_product", [&] { tenon::inner_product(x, weights1_.values, h, {.bias = bias1_.values}); });
  stopwatch.time("prelu", [&] { tenon::prelu(h, slopes_.values, a, {.axis = 1}); });
  stopwatch.time("inner_product", [&] { tenon::inner_product(a, weights2_.values, scores, {.bias = bias2_.values}); });
  stopwatch.time("softmax (the demo's own loop)", [&] {
    for (int64_t n = 0; n < batch_size_; ++n) softmax({scores.data<float>() + n * vocabulary, vocabulary});
  });
  return scores.data<float>();
}

double Model::loss(std::string_view text, std::span<const std::int32_t> positions) {
  const float* probabilities = predict(text, positions);
  double bits = 0;
  for (int64_t n = 0; n < batch_size_; ++n)
    bits -= std::log2(probabilities[n * vocabulary + byte_at(text, positions[n])]);
  return bits;
}

double Model::train(std::string_view text, std::span<const std::int32_t> positions, float rate) {
  const double bits = loss(text, positions);
  for (int64_t n = 0; n < batch_size_; ++n) scores_.data<float>()[n * vocabulary + byte_at(text, positions[n])] -= 1;

  // Each gradient takes the place of an activation that is no longer needed.
  const tenon::View x = batch(embedded_), h = batch(hidden_), a = batch(activated_), diff_scores = batch(scores_);
  const auto layer_backward = [&](const tenon::View& input, const tenon::View& diff_output, Parameter& weights,
                                  Parameter& bias) {
    stopwatch.time("inner_product_backward_weights", [&] {
      tenon::inner_product_backward_weights(input, diff_output, weights.gradient, {.diff_bias = bias.gradient});
    });
    stopwatch.time("inner_product_backward_data",
                   [&] { tenon::inner_product_backward_data(diff_output, weights.values, input); });
  };
  layer_backward(a, diff_scores, weights2_, bias2_);
  stopwatch.time("prelu_backward",
                 [&] { tenon::prelu_backward(h, slopes_.values, a, a, slopes_.gradient, {.axis = 1}); });
  layer_backward(x, a, weights1_, bias1_);
  stopwatch.time("getitem_backward", [&] { tenon::getitem_backward(x, {batch(tokens_)}, embedding_.gradient); });

  ++steps_;
  stopwatch.time("AdamW (the demo's own loop)", [&] {
    for (Parameter* parameter : {&embedding_, &weights1_, &bias1_, &slopes_, &weights2_, &bias2_})
      parameter->update(rate, steps_);
  });
  return bits;
}

}  // namespace demo
