#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <string_view>
#include <tenon/tenon.hpp>

#include "stopwatch.hpp"

namespace demo {

using std::int64_t;

/// Learned values, with their gradient and Adam's running averages.
struct Parameter {
  Parameter(const tenon::Dims& shape, float mean, float spread, std::mt19937& random);

  /// One step of AdamW; `step` counts from 1.
  void update(float rate, int64_t step);

  tenon::Tensor values;
  tenon::Tensor gradient;
  tenon::Tensor average;
  tenon::Tensor average_square;
};

/// Predicts a byte from those before it: getitem, inner product, PReLU, inner product.
class Model {
 public:
  static constexpr int64_t context = 12;
  static constexpr int64_t vocabulary = 256;
  static constexpr int64_t max_batch = 512;

  explicit Model(std::mt19937& random);

  /// The probabilities of each byte at each of `positions`, one row each. Valid until the next call.
  const float* predict(std::string_view text, std::span<const std::int32_t> positions);

  /// The total loss at `positions`, in bits.
  double loss(std::string_view text, std::span<const std::int32_t> positions);

  /// Learns from one batch, and gives its total loss beforehand.
  double train(std::string_view text, std::span<const std::int32_t> positions, float rate);

  Stopwatch stopwatch;

 private:
  static constexpr int64_t embedding_size = 24;
  static constexpr int64_t hidden_size = 512;

  /// The rows of `tensor` that the current batch uses.
  tenon::View batch(tenon::Tensor& tensor) const;

  /// The scores of each byte at each of `positions`, one row each.
  tenon::View score(std::string_view text, std::span<const std::int32_t> positions);

  Parameter embedding_, weights1_, bias1_, slopes_, weights2_, bias2_;
  tenon::Tensor tokens_{tenon::Type::i32, {max_batch, context}};
  tenon::Tensor embedded_{tenon::Type::f32, {max_batch, context, embedding_size}};
  tenon::Tensor hidden_{tenon::Type::f32, {max_batch, hidden_size}};
  tenon::Tensor activated_{tenon::Type::f32, {max_batch, hidden_size}};
  tenon::Tensor scores_{tenon::Type::f32, {max_batch, vocabulary}};
  tenon::Tensor labels_{tenon::Type::i32, {max_batch}};
  tenon::Tensor losses_{tenon::Type::f32, {max_batch}};
  int64_t batch_size_ = 0;
  int64_t steps_ = 0;
};

}  // namespace demo
