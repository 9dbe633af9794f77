#pragma once

// What inner products and convolutions share: src, weights, bias and dst, in three directions.

#include "dnnl/operation.hpp"

namespace tenon::onednn {

/// The four tensors of a layer. In a backward pass, some stand for their gradients.
template <class T>
struct Layer {
  T src;
  T weights;
  T bias;
  T dst;
};

/// Backward data has a bias only in name: it is the zero descriptor.
inline Layer<const Role*> roles_of(dnnl_prop_kind_t kind) {
  if (kind == dnnl_backward_data) return {&role::diff_src, &role::weights, &role::bias, &role::diff_dst};
  if (kind == dnnl_backward_weights) return {&role::src, &role::diff_weights, &role::diff_bias, &role::diff_dst};
  checked_forward(kind);
  return {&role::src, &role::weights, &role::bias, &role::dst};
}

/// The tensors of `desc` that its direction uses.
template <class OpDesc>
Layer<Desc*> tensors_of(OpDesc& desc) {
  const bool into_weights = desc.prop_kind == dnnl_backward_weights;
  return {desc.prop_kind == dnnl_backward_data ? &desc.diff_src_desc : &desc.src_desc,
          into_weights ? &desc.diff_weights_desc : &desc.weights_desc,
          into_weights ? &desc.diff_bias_desc : &desc.bias_desc,
          is_forward(desc.prop_kind) ? &desc.dst_desc : &desc.diff_dst_desc};
}

/// Sets all tensors of `desc`, whose direction is set: those of `given`, whose bias may be null, and zero for the rest.
template <class OpDesc>
void set_tensors(OpDesc& desc, const Layer<const Desc*>& given) {
  const Layer<const Role*> roles = roles_of(desc.prop_kind);
  const Layer<Desc*> used = tensors_of(desc);
  const auto set = [](Desc& plain, Desc& gradient, Desc* place, const Desc& value) {
    *place = value;
    (place == &plain ? gradient : plain) = zero_desc;
  };
  set(desc.src_desc, desc.diff_src_desc, used.src, required(given.src, roles.src->name));
  set(desc.weights_desc, desc.diff_weights_desc, used.weights, required(given.weights, roles.weights->name));
  set(desc.bias_desc, desc.diff_bias_desc, used.bias, given.bias != nullptr ? *given.bias : zero_desc);
  set(desc.dst_desc, desc.diff_dst_desc, used.dst, required(given.dst, roles.dst->name));
  desc.accum_data_type = accumulator_for(given.weights->data_type);
}

}  // namespace tenon::onednn
