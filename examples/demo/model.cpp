#include "model.hpp"

#include <numbers>
#include <numeric>

namespace demo {
namespace {

int byte_at(std::string_view text, int64_t position) { return static_cast<unsigned char>(text[position]); }

}  // namespace

Parameter::Parameter(const tenon::Dims& shape, float mean, float spread, std::mt19937& random)
    : values(tenon::Type::f32, shape),
      gradient(tenon::Type::f32, shape),
      average(tenon::Type::f32, shape),
      average_square(tenon::Type::f32, shape) {
  tenon::fill(average, 0);
  tenon::fill(average_square, 0);
  std::normal_distribution<float> normal;
  std::generate_n(values.data<float>(), values.count(), [&] { return mean + spread * normal(random); });
}

void Parameter::update(float rate, int64_t step) {
  tenon::adamw(gradient, step, values, average, average_square, {.rate = rate, .beta2 = 0.99, .weight_decay = 0.1});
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

tenon::View Model::score(std::string_view text, std::span<const std::int32_t> positions) {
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
  return scores;
}

const float* Model::predict(std::string_view text, std::span<const std::int32_t> positions) {
  const tenon::View scores = score(text, positions);
  tenon::softmax(scores, scores);
  return scores.data<float>();
}

double Model::loss(std::string_view text, std::span<const std::int32_t> positions) {
  const tenon::View scores = score(text, positions);
  for (int64_t n = 0; n < batch_size_; ++n) labels_.data<std::int32_t>()[n] = byte_at(text, positions[n]);
  stopwatch.time("softmax_cross_entropy",
                 [&] { tenon::softmax_cross_entropy(scores, batch(labels_), batch(losses_)); });
  return std::accumulate(losses_.data<float>(), losses_.data<float>() + batch_size_, 0.0) / std::numbers::ln2;
}

double Model::train(std::string_view text, std::span<const std::int32_t> positions, float rate) {
  const double bits = loss(text, positions);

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
  stopwatch.time("softmax_cross_entropy_backward", [&] {
    const float diff_loss = 1;
    tenon::softmax_cross_entropy_backward(batch(scores_), batch(labels_), tenon::ConstView(&diff_loss, {}),
                                          diff_scores);
  });
  layer_backward(a, diff_scores, weights2_, bias2_);
  stopwatch.time("prelu_backward",
                 [&] { tenon::prelu_backward(h, slopes_.values, a, a, slopes_.gradient, {.axis = 1}); });
  layer_backward(x, a, weights1_, bias1_);
  stopwatch.time("getitem_backward", [&] { tenon::getitem_backward(x, {batch(tokens_)}, embedding_.gradient); });

  ++steps_;
  stopwatch.time("adamw", [&] {
    for (Parameter* parameter : {&embedding_, &weights1_, &bias1_, &slopes_, &weights2_, &bias2_})
      parameter->update(rate, steps_);
  });
  return bits;
}

}  // namespace demo
