#include "tenon/inner_product.hpp"

#include "dnnl/execution.hpp"
#include "tenon/detail/inner_product.hpp"

namespace tenon::onednn {
namespace {

/// The four tensors of a layer. In a backward pass, some stand for their gradients.
template <class T>
struct Layer {
  T src;
  T weights;
  T bias;
  T dst;
};

struct Direction {
  Layer<Desc dnnl_inner_product_desc_t::*> fields;
  Layer<const Role*> roles;  // The bias is null where there can be none.
};

Direction direction_of(dnnl_prop_kind_t kind) {
  using D = dnnl_inner_product_desc_t;
  if (kind == dnnl_backward_data) {
    return {{&D::diff_src_desc, &D::weights_desc, &D::bias_desc, &D::diff_dst_desc},
            {&role::diff_src, &role::weights, nullptr, &role::diff_dst}};
  }
  if (kind == dnnl_backward_weights) {
    return {{&D::src_desc, &D::diff_weights_desc, &D::diff_bias_desc, &D::diff_dst_desc},
            {&role::src, &role::diff_weights, &role::diff_bias, &role::diff_dst}};
  }
  checked_forward(kind);
  return {{&D::src_desc, &D::weights_desc, &D::bias_desc, &D::dst_desc},
          {&role::src, &role::weights, &role::bias, &role::dst}};
}

/// Without a device it checks shapes alone: types wait for the primitive descriptor, as in oneDNN.
void check(dnnl_prop_kind_t kind, const Layer<const Desc*>& layer, std::optional<Device> device) {
  const Layer<const Role*> roles = direction_of(kind).roles;
  const auto outline = [&](const Desc* desc, const Role* role) {
    return outline_of(required(desc, role->name), role->name, device ? std::nullopt : std::optional(Type::f32));
  };
  const Device target = device.value_or(Device::cpu());
  const Layout src = outline(layer.src, roles.src);
  const Layout weights = outline(layer.weights, roles.weights);
  const Layout dst = outline(layer.dst, roles.dst);
  if (kind == dnnl_backward_data) return detail::check_inner_product_backward_data(dst, weights, src, target);

  const bool has_bias = layer.bias != nullptr && !is_zero(*layer.bias);
  const std::optional<Layout> bias = has_bias ? std::optional(outline(layer.bias, roles.bias)) : std::nullopt;
  if (is_forward(kind)) return detail::check_inner_product(src, weights, bias ? &*bias : nullptr, dst, target);
  detail::check_inner_product_backward_weights(src, dst, weights, bias ? &*bias : nullptr, target);
}

void initialise(dnnl_inner_product_desc_t* result, dnnl_prop_kind_t kind, const Layer<const Desc*>& layer) {
  check(kind, layer, std::nullopt);
  const auto fields = direction_of(kind).fields;
  dnnl_inner_product_desc_t& desc = required(result, "desc");
  desc.primitive_kind = dnnl_inner_product;
  desc.prop_kind = kind;
  desc.accum_data_type = layer.weights->data_type == dnnl_s8 ? dnnl_s32 : dnnl_f32;
  using D = dnnl_inner_product_desc_t;
  const auto set = [&](Desc D::*plain, Desc D::*gradient, Desc D::*used, const Desc* given) {
    desc.*used = given != nullptr ? *given : zero_desc;
    desc.*(used == plain ? gradient : plain) = zero_desc;
  };
  set(&D::src_desc, &D::diff_src_desc, fields.src, layer.src);
  set(&D::weights_desc, &D::diff_weights_desc, fields.weights, layer.weights);
  set(&D::bias_desc, &D::diff_bias_desc, fields.bias, layer.bias);
  set(&D::dst_desc, &D::diff_dst_desc, fields.dst, layer.dst);
}

/// Axis 0 first, then the input axes as `model` has them, so that a row of src and a row of weights agree.
Dims rows_like(const Desc& model) {
  Dims order = {0};
  for (const int64_t axis : axis_order(model)) {
    if (axis != 0) order.push_back(axis);
  }
  return order;
}

int64_t packed_block(const Desc& weights, Device device) {
  int64_t inputs = 1;
  for (int axis = 1; axis < weights.ndims; ++axis) inputs *= weights.dims[axis];
  return detail::packed_block(type_from(weights.data_type, "weights"), weights.dims[0], inputs, device);
}

/// Whether `desc` is `model` in all but its offset.
bool has_layout(const Desc& desc, Desc model) {
  model.offset0 = desc.offset0;
  return dnnl_memory_desc_equal(&desc, &model) != 0;
}

/// `weights` as the engine packs them, with the input axes in the order of `model`.
Desc packed_like(Desc weights, const Desc& model, Device device) {
  const Block block{0, packed_block(weights, device)};
  lay_out(weights, rows_like(model), std::span(&block, block.size > 0 ? 1 : 0));
  return weights;
}

/// Whether each row of both tensors is one dense run, blocked alike. Padding is zero, so it may join in the sums.
bool have_same_blocked_rows(const Desc& src, const Desc& weights) {
  if (is_plain(src) || block_size(src, 0) > 1 || axis_order(src)[0] != 0) return false;
  const auto is_dense_like_src = [&](const Desc& desc) {
    Desc dense = desc;
    lay_out_like(dense, src);
    return has_layout(desc, dense);
  };
  return is_dense_like_src(src) && is_dense_like_src(weights);
}

/// [rows, all else, padding included], for such a tensor.
View whole_rows(const Buffer& tensor) {
  int64_t length = 1;
  for (int axis = 1; axis < tensor.desc->ndims; ++axis) length *= tensor.desc->padded_dims[axis];
  return tensor.view(0, {tensor.desc->dims[0], length}, {length, 1});
}

/// [blocks of outputs, inputs..., outputs in a block], padding included.
View packed_view(const Buffer& weights) {
  const dnnl_blocking_desc_t& blocking = weights.desc->format_desc.blocking;
  Dims shape = shape_of(*weights.desc);
  Dims strides(blocking.strides, blocking.strides + shape.size());
  shape[0] = (shape[0] + blocking.inner_blks[0] - 1) / blocking.inner_blks[0];
  shape.push_back(blocking.inner_blks[0]);
  strides.push_back(1);
  return weights.view(0, shape, strides);
}

class InnerProduct final : public Described<dnnl_inner_product_desc_t> {
 public:
  InnerProduct(const void* desc, const Request& request) : Described(desc, request) {
    const Device device = engine()->device;
    const auto [fields, roles] = direction_of(desc_.prop_kind);
    Desc& src = desc_.*fields.src;
    Desc& weights = desc_.*fields.weights;
    Desc& bias = desc_.*fields.bias;
    Desc& dst = desc_.*fields.dst;
    check(desc_.prop_kind, {&src, &weights, &bias, &dst}, device);
    require_neutral(attr(), "inner_product");

    if (is_any(src)) lay_out(src, rows_like(weights));
    if (is_any(weights) && is_forward(desc_.prop_kind)) weights = packed_like(weights, src, device);
    if (is_any(weights)) lay_out(weights, rows_like(src));
    if (is_any(dst)) lay_out(dst, {0, 1});
    packed_ = !is_plain(weights) && has_layout(weights, packed_like(weights, weights, device));
    blocked_alike_ = have_same_blocked_rows(src, weights);

    declare(*roles.src, src);
    declare(*roles.weights, weights);
    declare(*roles.dst, dst);
    if (roles.bias != nullptr && !is_zero(bias)) {
      if (is_any(bias)) lay_out(bias, {0});
      declare(*roles.bias, bias);
    }
  }

  void execute(Execution& run) const override {
    const auto plain = [&](const Role& role) { return run.plain(role).view(); };
    const auto rows = [&](const Role& role) { return blocked_alike_ ? whole_rows(run.buffer(role)) : plain(role); };
    if (desc_.prop_kind == dnnl_backward_data) {
      return inner_product_backward_data(plain(role::diff_dst), rows(role::weights), rows(role::diff_src),
                                         {run.context()});
    }
    if (desc_.prop_kind == dnnl_backward_weights) {
      return inner_product_backward_weights(
          rows(role::src), plain(role::diff_dst), rows(role::diff_weights),
          {.context = run.context(), .diff_bias = run.plain_if_declared(role::diff_bias)});
    }
    const InnerProductOptions options{.context = run.context(), .bias = run.plain_if_declared(role::bias)};
    if (packed_)
      return detail::inner_product_packed(rows(role::src), packed_view(run.buffer(role::weights)), plain(role::dst),
                                          options);
    inner_product(rows(role::src), rows(role::weights), plain(role::dst), options);
  }

 private:
  bool packed_;
  bool blocked_alike_;
};

}  // namespace

SharedOperation make_inner_product(const void* desc, const Request& request) {
  return std::make_shared<InnerProduct>(desc, request);
}

extern "C" {

dnnl_status_t dnnl_inner_product_forward_desc_init(dnnl_inner_product_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                                   const Desc* src, const Desc* weights, const Desc* bias,
                                                   const Desc* dst) {
  return guarded([&] { initialise(desc, checked_forward(prop_kind), {src, weights, bias, dst}); });
}

dnnl_status_t dnnl_inner_product_backward_data_desc_init(dnnl_inner_product_desc_t* desc, const Desc* diff_src,
                                                         const Desc* weights, const Desc* diff_dst) {
  return guarded([&] { initialise(desc, dnnl_backward_data, {diff_src, weights, nullptr, diff_dst}); });
}

dnnl_status_t dnnl_inner_product_backward_weights_desc_init(dnnl_inner_product_desc_t* desc, const Desc* src,
                                                            const Desc* diff_weights, const Desc* diff_bias,
                                                            const Desc* diff_dst) {
  return guarded([&] { initialise(desc, dnnl_backward_weights, {src, diff_weights, diff_bias, diff_dst}); });
}

}  // extern "C"
}  // namespace tenon::onednn
