#pragma once

#include <optional>
#include <vector>

#include "dnnl/desc.hpp"
#include "dnnl/runtime.hpp"
#include "tenon/tensor.hpp"

struct dnnl_memory {
  dnnl_memory_desc_t desc;
  dnnl_engine* engine;
  void* handle;
  /// How many bytes from `handle` on the descriptor vouches for.
  std::int64_t bytes;
  std::optional<tenon::Tensor> owned = {};
  /// The host's copies of a GPU's data, while they are mapped.
  mutable std::vector<tenon::Tensor> mappings = {};
};
