#include "dnnl/operation.hpp"

#include <algorithm>

#include "tenon/detail/overlap.hpp"

namespace tenon::onednn {
namespace {

// The engine would notice only at execution, and only within one piece, after others were written.
bool overlaps_itself(const Desc& desc) {
  Dims counts;
  Dims strides;
  int64_t tile = 1;
  for (int axis = 0; axis < desc.ndims; ++axis) {
    const int64_t block = block_size(desc, axis);
    tile *= block;
    if (desc.dims[axis] == 0) return false;
    if (desc.padded_dims[axis] <= block) continue;
    counts.push_back(block == 1 ? desc.padded_dims[axis] : (desc.padded_dims[axis] - 1) / block + 1);
    strides.push_back(desc.format_desc.blocking.strides[axis]);
  }
  if (counts.size() < max_rank) {
    counts.push_back(tile);
    strides.push_back(1);
  }
  return detail::overlaps_itself({Type::u8, counts, strides});
}

}  // namespace

const Desc* Request::hinted(int arg, const Desc& like) const {
  if (hint == nullptr) return nullptr;
  for (const Parameter& parameter : hint->parameters()) {
    if (parameter.role.arg == arg && shape_of(*parameter.desc) == shape_of(like)) return parameter.desc;
  }
  return nullptr;
}

Operation::Operation(dnnl_primitive_kind_t kind, const Request& request)
    : kind_(kind),
      engine_(&request.engine),
      attr_(request.attr != nullptr ? *request.attr : dnnl_primitive_attr{}),
      fuses_(has_fusion(attr_)) {
  constexpr int usual_parameters = 5;
  parameters_.reserve(usual_parameters);
}

void Operation::declare(const Role& role, const Desc& desc, dnnl_engine* engine) {
  // A reorder writes compensation, and whatever reads the weights has no need of it.
  const bool adjusted = (desc.extra.flags & dnnl_memory_extra_flag_scale_adjust) != 0;
  require_support(desc.extra.flags == 0 || (role.written ? kind_ == dnnl_reorder : !adjusted), role.name,
                  "a layout with compensation or adjusted scales is not supported here");
  if (engine == nullptr) engine = engine_;
  if (has_runtime_values(desc)) {
    require_support(is_plain(desc), role.name, "a layout with blocks cannot have run-time sizes or strides");
    return parameters_.push_back({role, &desc, engine, true, 0, 0, std::nullopt});
  }
  require(!role.written || !overlaps_itself(desc), role.name, "the output overlaps itself: it is ", shape_of(desc),
          " with strides ", detail::Listed{strides_of(desc)});
  const Type type = type_from(desc.data_type, role.name);
  const int64_t bytes = extent_in_bytes(desc);
  parameters_.push_back(
      {role, &desc, engine, false, bytes, bytes > 0 ? desc.offset0 * size_of(type) : 0, std::nullopt});
  if (is_plain(desc)) parameters_.back().layout.emplace(type, shape_of(desc), strides_of(desc));
  has_blocks_ |= !is_plain(desc) || !std::equal(desc.dims, desc.dims + desc.ndims, desc.padded_dims);
}

void Operation::declare_operands(const Desc& dst) {
  for (int index = 0; index < std::ssize(attr_.post_ops.steps); ++index) {
    auto* step = std::get_if<BinaryStep>(&attr_.post_ops.steps[index]);
    if (step == nullptr) continue;
    const Role role = role::operand(index);
    require(step->operand.ndims == dst.ndims, role.name, "it is ", shape_of(step->operand), " but dst has rank ",
            dst.ndims, "; their ranks must match");
    if (is_any(step->operand))
      lay_out(step->operand, has_runtime_values(dst) ? row_major_order(dst.ndims) : axis_order(dst));
    declare(role, step->operand);
  }
}

dnnl_prop_kind_t checked_forward(dnnl_prop_kind_t kind) {
  require(is_forward(kind), "prop_kind", "it is ", Named{dnnl_prop_kind2str, kind}, ", not a forward one");
  return kind;
}

}  // namespace tenon::onednn
