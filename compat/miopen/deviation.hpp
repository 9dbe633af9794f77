#pragma once

// The engine's norms keep a variance, and MIOpen's keep r = 1 / sqrt(variance + epsilon).

#include "staging.hpp"
#include "tenon/activation.hpp"

namespace tenon::miopen {

inline void write_inverse_deviation(const ConstView& variance, float epsilon, const View& r, const Context& context) {
  activation({Activation::linear, 1, epsilon}, variance, r, {context, {Activation{Activation::pow, 1, -0.5F}}});
}

/// The variance that gives `r` with an epsilon of 0.
inline View variance_for(const ConstView& r, Staging& staging) {
  const View variance = staging.temporary({Type::f32, r.shape()});
  activation({Activation::pow, 1, -2}, r, variance, {staging.context()});
  return variance;
}

}  // namespace tenon::miopen
