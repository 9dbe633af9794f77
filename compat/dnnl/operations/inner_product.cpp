#include "tenon/inner_product.hpp"

#include "dnnl/fusion.hpp"
#include "dnnl/layer.hpp"
#include "dnnl/packing.hpp"
#include "dnnl/prepared.hpp"
#include "dnnl/reusable.hpp"
#include "tenon/detail/inner_product.hpp"

namespace tenon::onednn {
namespace {

void fuse(const Fusion& fusion, const Dims& src, const Dims& weights, const Dims& dst, InnerProductOptions& options) {
  fusion.quantize(role::src, src, options.src_quantization);
  fusion.quantize(role::weights, weights, options.weights_quantization);
  options.epilogue.clear();
  fusion.append_steps(dst, options.epilogue);
}

/// Without an operation it checks shapes alone: types wait for the primitive descriptor, as in oneDNN.
void check(dnnl_prop_kind_t kind, const Layer<const Desc*>& layer, const Operation* operation) {
  const Layer<const Role*> roles = roles_of(kind);
  const auto outline = [&](const Desc* desc, const Role* role) {
    return outline_of(required(desc, role->name), role->name,
                      operation != nullptr ? std::nullopt : std::optional(Type::f32));
  };
  const Device target = operation != nullptr ? operation->engine()->device : Device::cpu();
  const Layout src = outline(layer.src, roles.src);
  const Layout weights = outline(layer.weights, roles.weights);
  const Layout dst = outline(layer.dst, roles.dst);
  if (kind == dnnl_backward_data) return detail::check_inner_product_backward_data(dst, weights, src, target);

  const bool has_bias = layer.bias != nullptr && !is_zero(*layer.bias);
  const std::optional<Layout> bias = has_bias ? std::optional(outline(layer.bias, roles.bias)) : std::nullopt;
  if (!is_forward(kind))
    return detail::check_inner_product_backward_weights(src, dst, weights, bias ? &*bias : nullptr, target);

  InnerProductOptions options;
  if (bias) options.bias.emplace(nullptr, *bias, target);
  if (operation != nullptr && operation->fuses())
    fuse(Fusion(*operation), src.shape(), weights.shape(), dst.shape(), options);
  detail::check_inner_product(src, weights, dst, options, target);
}

void initialise(dnnl_inner_product_desc_t* result, dnnl_prop_kind_t kind, const Layer<const Desc*>& layer) {
  check(kind, layer, nullptr);
  dnnl_inner_product_desc_t& desc = required(result, "desc");
  desc.primitive_kind = dnnl_inner_product;
  desc.prop_kind = kind;
  set_tensors(desc, layer);
}

/// Axis 0 first, then the input axes as `model` has them, so that a row of src and a row of weights agree.
Dims rows_like(const Desc& model) {
  Dims order = {0};
  for (const int64_t axis : axis_order(model)) {
    if (axis != 0) order.push_back(axis);
  }
  return order;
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
  return tensor.view(Layout(type_from(tensor.desc->data_type, "memory"), {tensor.desc->dims[0], length}));
}

class InnerProduct final : public Described<dnnl_inner_product_desc_t> {
 public:
  InnerProduct(const void* desc, const Request& request) : Described(desc, request) {
    const Device device = engine()->device;
    const bool forward = is_forward(desc_.prop_kind);
    const Layer<const Role*> roles = roles_of(desc_.prop_kind);
    const Layer<Desc*> tensors = tensors_of(desc_);
    Desc& src = *tensors.src;
    Desc& weights = *tensors.weights;
    Desc& bias = *tensors.bias;
    Desc& dst = *tensors.dst;
    (forward ? refuse_foreign_attributes : require_neutral)(attr(), "inner_product");
    check_zero_points(attr(), src, weights, dst);
    check(desc_.prop_kind, {&src, &weights, &bias, &dst}, this);

    if (is_any(src)) lay_out(src, rows_like(weights));
    if (is_any(weights) && forward) lay_out_packed(weights, rows_like(src), device);
    if (is_any(weights)) lay_out(weights, rows_like(src));
    if (is_any(dst)) lay_out(dst, {0, 1});
    weights_order_ = rows_like(weights);
    if (forward) packed_ = packed_layout(weights, weights_order_, device);
    // A zero point would give the padding a value.
    blocked_alike_ = have_same_blocked_rows(src, weights) &&
                     attr().zero_points[zero_point_slot(DNNL_ARG_SRC)].is_neutral() &&
                     attr().zero_points[zero_point_slot(DNNL_ARG_WEIGHTS)].is_neutral();

    declare(*roles.src, src);
    declare(*roles.weights, weights);
    declare(*roles.dst, dst);
    if (!is_zero(bias)) {
      if (is_any(bias)) lay_out(bias, {0});
      declare(*roles.bias, bias);
    }
    declare_operands(dst);
    if (forward) prepared_.prepare(*this, packed_, true);
  }

  void execute(Execution& run) const override {
    if (desc_.prop_kind == dnnl_backward_data) {
      return inner_product_backward_data(run.view(role::diff_dst), rows(run, role::weights), rows(run, role::diff_src),
                                         {run.context()});
    }
    if (desc_.prop_kind == dnnl_backward_weights) {
      return inner_product_backward_weights(
          rows(run, role::src), run.view(role::diff_dst), rows(run, role::diff_weights),
          {.context = run.context(), .diff_bias = run.view_if_declared(role::diff_bias)});
    }
    if (!prepared_.try_run(run)) options_.lend([&](InnerProductOptions& options) { forward(run, options); });
  }

 private:
  View rows(Execution& run, const Role& role) const {
    return blocked_alike_ ? whole_rows(run.buffer(role)) : run.view(role);
  }

  void forward(Execution& run, InnerProductOptions& options) const {
    const View src = rows(run, role::src);
    const View dst = run.view(role::dst);
    options.context = run.context();
    if (!is_zero(desc_.bias_desc)) options.bias = run.view(role::bias);
    if (fuses()) fuse(Fusion(run), src.shape(), shape_of(desc_.weights_desc), dst.shape(), options);
    if (!packed_) return inner_product(src, rows(run, role::weights), dst, options);
    detail::inner_product_packed(src.rank() > 2 ? View(src.data(), with_axes(src, weights_order_), src.device()) : src,
                                 run.buffer(role::weights).view(*packed_), dst, options);
  }

  Dims weights_order_;
  std::optional<Layout> packed_;
  bool blocked_alike_;
  PreparedProduct prepared_;
  Reusable<InnerProductOptions> options_;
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
