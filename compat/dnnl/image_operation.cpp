#include "dnnl/image_operation.hpp"

#include <algorithm>

#include "dnnl/runtime.hpp"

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
  const std::vector<PostOp>& steps = operation.attr().post_ops.steps;
  const auto tensors = operation.parameters();
  return std::all_of(steps.begin(), steps.end(),
                     [](const PostOp& step) {
                       return std::holds_alternative<EltwiseStep>(step) || std::holds_alternative<SumStep>(step);
                     }) &&
         std::all_of(tensors.begin(), tensors.end(),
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
  require_support(operation.engine()->device.kind == Device::Kind::cpu, primitive, "it runs only on the CPU");
  dnnl_primitive_attr others = operation.attr();
  if (is_forward(operation.prop_kind())) others.post_ops.steps.clear();
  require_neutral(others, primitive);
}

}  // namespace tenon::onednn
