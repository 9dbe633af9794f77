#include "dnnl/image_operation.hpp"

#include <algorithm>

#include "dnnl/requirements.hpp"

namespace tenon::onednn {
namespace {

/// Whether the blocks of channels of all images follow each other at one stride, and are those of `model`.
bool has_even_blocks(const Desc& desc, const Desc& model) {
  const dnnl_blocking_desc_t& blocking = desc.format_desc.blocking;
  const int64_t block = block_size(model, 1);
  return blocking.inner_nblks == 1 && blocking.inner_idxs[0] == 1 && blocking.inner_blks[0] == block &&
         desc.padded_dims[1] == model.padded_dims[1] &&
         (desc.dims[0] == 1 || blocking.strides[0] == blocking.strides[1] * (desc.padded_dims[1] / block));
}

bool runs_in_blocks(const Operation& operation) {
  if (!operation.has_blocks()) return false;
  if (has_step<BinaryStep>(operation.attr()) || has_step<PreluStep>(operation.attr())) return false;
  const auto tensors = operation.parameters();
  return std::ranges::all_of(tensors,
                             [&](const Parameter& tensor) { return has_even_blocks(*tensor.desc, *tensors[0].desc); });
}

}  // namespace

Images::Images(Execution& run) : run_(run), in_blocks_(runs_in_blocks(run.operation())) {}

View Images::operator[](const Role& role) const {
  if (!in_blocks_) return run_.view(role);
  const Buffer buffer = run_.buffer(role);
  const Desc& desc = *buffer.desc;
  Dims shape = shape_of(desc);
  Dims strides = strides_of(desc);
  shape[1] = block_size(desc, 1);
  shape[0] *= desc.padded_dims[1] / shape[1];
  strides[0] = strides[1];
  strides[1] = 1;
  return buffer.view(Layout(type_from(desc.data_type, role.name), shape, strides));
}

void check_image_request(const Operation& operation, const char* primitive) {
  require_cpu(operation, primitive);
  (is_forward(operation.prop_kind()) ? require_only_post_ops : require_neutral)(operation.attr(), primitive);
}

}  // namespace tenon::onednn
