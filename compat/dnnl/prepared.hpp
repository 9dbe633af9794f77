#pragma once

#include "dnnl/execution.hpp"
#include "tenon/detail/prepared_matmul.hpp"

namespace tenon::onednn {

/// dst = src * weights + bias, planned at creation where the product is small and has nothing else to it.
class PreparedProduct {
 public:
  /// Call it once `operation` has declared its tensors. With `by_outputs`, the weights are [outputs, inputs].
  void prepare(const Operation& operation, const std::optional<Layout>& packed, bool by_outputs);

  /// False if the product is still to be computed.
  bool try_run(const Execution& run) const {
    return matmul_ != nullptr &&
           matmul_->try_run({run.data(role::src), run.data(role::weights), run.data(role::bias), run.data(role::dst)},
                            run.context());
  }

 private:
  std::unique_ptr<const detail::PreparedMatmul> matmul_;
};

}  // namespace tenon::onednn
