#pragma once

#include "support/array.hpp"
#include "tenon/adam.hpp"

namespace tenon::reference {

struct AdamState {
  test::Array weights;
  test::Array mean;
  test::Array mean_square;
  /// Empty but for AMSGrad.
  test::Array max_mean_square = {};
};

/// AdamW if the decay is `decoupled`.
AdamState adam(const test::Array& gradient, std::int64_t step, AdamState state, const AdamOptions& options,
               bool decoupled);

}  // namespace tenon::reference
