#include "dnnl/operation.hpp"

namespace tenon::onednn {

Operation::Operation(dnnl_primitive_kind_t kind, const Request& request)
    : kind_(kind), engine_(&request.engine), attr_(request.attr != nullptr ? *request.attr : dnnl_primitive_attr{}) {
  constexpr int usual_parameters = 5;
  parameters_.reserve(usual_parameters);
}

void Operation::declare(const Role& role, const Desc& desc, dnnl_engine* engine) {
  require_support(desc.extra.flags == 0, role.name, "a layout with compensation or adjusted scales is not supported");
  for (int axis = 0; role.written && axis < desc.ndims; ++axis) {
    const bool repeats = desc.dims[axis] > block_size(desc, axis) && desc.format_desc.blocking.strides[axis] == 0;
    require(!repeats || extent_in_bytes(desc) == 0, role.name, "the output overlaps itself: axis ", axis,
            " has stride 0");
  }
  parameters_.push_back({role, &desc, engine != nullptr ? engine : engine_, extent_in_bytes(desc)});
}

dnnl_prop_kind_t checked_forward(dnnl_prop_kind_t kind) {
  require(is_forward(kind), "prop_kind", "it is ", Named{dnnl_prop_kind2str, kind}, ", not a forward one");
  return kind;
}

}  // namespace tenon::onednn
