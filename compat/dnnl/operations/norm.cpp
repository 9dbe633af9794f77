// Batch and layer normalisation, whose descriptors differ only in the name of one field.

#include "tenon/detail/norm.hpp"

#include "dnnl/execution.hpp"
#include "dnnl/requirements.hpp"

namespace tenon::onednn {
namespace {

using detail::Norm;

constexpr Role scale_shift{"scale_shift", DNNL_ARG_SCALE_SHIFT, dnnl_query_weights_md, 0, false};
constexpr Role scale{"scale", DNNL_ARG_SCALE, dnnl_query_weights_md, 0, false};
constexpr Role shift{"shift", DNNL_ARG_SHIFT, dnnl_query_weights_md, 0, false};
constexpr Role diff_scale_shift{"diff_scale_shift", DNNL_ARG_DIFF_SCALE_SHIFT, dnnl_query_diff_weights_md, 0, true};
constexpr Role diff_scale{"diff_scale", DNNL_ARG_DIFF_SCALE, dnnl_query_diff_weights_md, 0, true};
constexpr Role diff_shift{"diff_shift", DNNL_ARG_DIFF_SHIFT, dnnl_query_diff_weights_md, 0, true};

constexpr Role mean(bool written) {
  return {"mean", DNNL_ARG_MEAN, written ? dnnl_query_dst_md : dnnl_query_src_md, 1, written};
}
constexpr Role variance(bool written) {
  return {"variance", DNNL_ARG_VARIANCE, written ? dnnl_query_dst_md : dnnl_query_src_md, 2, written};
}

constexpr unsigned separate_parameters = dnnl_use_scale | dnnl_use_shift;
constexpr unsigned any_parameters = dnnl_use_scaleshift | separate_parameters;

template <class OpDesc>
constexpr bool is_batch = std::is_same_v<OpDesc, dnnl_batch_normalization_desc_t>;

template <class OpDesc>
constexpr const char* name = is_batch<OpDesc> ? "batch_normalization" : "layer_normalization";

Desc row_major_f32(const Dims& shape) {
  Desc desc = describe(shape.size(), shape.begin(), dnnl_f32);
  lay_out(desc, row_major_order(desc.ndims));
  return desc;
}

/// A descriptor with all that follows from its arguments. `diff_data` is null going forward, and `statistics` may be.
template <class OpDesc>
OpDesc described(dnnl_prop_kind_t direction, const Desc* diff_data, const Desc& data, const Desc* statistics,
                 float epsilon, unsigned flags) {
  const char* who = name<OpDesc>;
  const Dims shape = outline_of(data, "data").shape();
  require(2 <= shape.size() && shape.size() <= 5, who, "data is ", shape, "; its rank must be 2 to 5");
  const unsigned known = dnnl_use_global_stats | any_parameters | (is_batch<OpDesc> ? dnnl_fuse_norm_relu : 0);
  require((flags & ~known) == 0, who, "flags is ", flags, ", but it takes only the bits of ", known);
  require((flags & dnnl_use_scaleshift) == 0 || (flags & separate_parameters) == 0, who,
          "use_scaleshift cannot be combined with use_scale or use_shift");
  if (diff_data == nullptr) {
    checked_forward(direction);
  } else {
    require(direction == dnnl_backward || direction == dnnl_backward_data, "prop_kind", "it is ",
            Named{dnnl_prop_kind2str, direction}, ", not backward or backward_data");
    require(outline_of(*diff_data, "diff_data").shape() == shape, who, "diff_data is ", shape_of(*diff_data),
            " but data is ", shape, "; their shapes must match");
  }

  const int64_t width = shape[is_batch<OpDesc> ? 1 : shape.size() - 1];
  const Desc parameters = row_major_f32((flags & separate_parameters) != 0 ? Dims{width} : Dims{2, width});
  const Desc usual = is_batch<OpDesc> ? row_major_f32({width}) : describe(data.ndims - 1, data.dims, dnnl_f32);
  if (statistics == nullptr) statistics = &usual;
  require(outline_of(*statistics, "stat").shape() == shape_of(usual), who, "stat is ", shape_of(*statistics),
          " but data is ", shape, "; it must be ", shape_of(usual));
  return {is_batch<OpDesc> ? dnnl_batch_normalization : dnnl_layer_normalization,
          direction,
          data,
          diff_data != nullptr ? *diff_data : zero_desc,
          parameters,
          direction == dnnl_backward && (flags & any_parameters) != 0 ? parameters : zero_desc,
          *statistics,
          epsilon,
          flags};
}

/// The axes of `data` in the order of its layout, without the last.
Dims order_of_rows(const Desc& data) {
  Dims order;
  for (const int64_t axis : axis_order(data)) {
    if (axis != data.ndims - 1) order.push_back(axis);
  }
  return order;
}

const View* or_null(const std::optional<View>& view) { return view ? &*view : nullptr; }

/// A scale and a shift, or their gradients: two tensors, or the rows of one.
struct Pair {
  Pair(Execution& run, const Role& joined, const Role& first_role, const Role& second_role)
      : first(run.view_if_declared(first_role)), second(run.view_if_declared(second_role)) {
    if (const std::optional<View> both = run.view_if_declared(joined)) {
      const int64_t width = both->shape()[1];
      first = View(both->data<float>(), {width});
      second = View(both->data<float>() + width, {width});
    }
  }

  std::optional<View> first;
  std::optional<View> second;
};

template <class OpDesc>
class Normalization final : public Described<OpDesc> {
  using Described<OpDesc>::desc_;
  using Described<OpDesc>::declare;

 public:
  Normalization(const void* desc, const Request& request) : Described<OpDesc>(desc, request) {
    auto& [kind, direction, data, diff_data, parameters, diff_parameters, statistics, epsilon, flags] = desc_;
    // Clients may have written the fields.
    desc_ = described<OpDesc>(direction, forward() ? nullptr : &diff_data, data, &statistics, epsilon, flags);
    require_cpu(*this, name<OpDesc>);
    options_ = {.kind = is_batch<OpDesc> ? Norm::batch : Norm::layer,
                .epsilon = epsilon,
                .fixed_statistics = has(dnnl_use_global_stats),
                .relu = has(dnnl_fuse_norm_relu)};
    take_attributes();
    check_types();

    if (is_any(data)) lay_out(data, row_major_order(data.ndims));
    if (is_any(diff_data)) lay_out_like(diff_data, data);
    if (is_any(statistics)) lay_out(statistics, is_batch<OpDesc> ? Dims{0} : order_of_rows(data));
    declare_tensors(request);
  }

  void execute(Execution& run) const override {
    const View x = run.view(role::src);
    const std::optional<View> dy = run.view_if_declared(role::diff_dst);
    const View result = run.view(forward() ? role::dst : role::diff_src);
    const std::optional<View> means = run.view_if_declared(mean(writes_statistics()));
    const std::optional<View> variances = run.view_if_declared(variance(writes_statistics()));
    const std::optional<View> mask = run.view_if_declared(role::workspace(forward()));
    const Pair parameters(run, scale_shift, scale, shift);
    const Pair gradients(run, diff_scale_shift, diff_scale, diff_shift);

    Norm norm = options_;
    norm.context = run.context();
    norm.x = &x;
    norm.dy = or_null(dy);
    norm.result = &result;
    norm.scale = or_null(parameters.first);
    norm.shift = forward() ? or_null(parameters.second) : nullptr;
    norm.dscale = or_null(gradients.first);
    norm.dshift = or_null(gradients.second);
    norm.mean = or_null(means);
    norm.variance = or_null(variances);
    norm.relu_mask = or_null(mask);
    detail::normalize(norm);
  }

  const Desc* undeclared_desc(dnnl_query_t what, int index) const override {
    if (!is_batch<OpDesc> && what == dnnl_query_dst_md && index == 0) return &desc_.data_desc;
    if (what == dnnl_query_diff_weights_md && index == 0 && !forward()) return &desc_.data_scaleshift_desc;
    const bool by_argument =
        what == dnnl_query_exec_arg_md && (index == DNNL_ARG_SCALE_SHIFT || index == DNNL_ARG_SHIFT);
    return by_argument || (what == dnnl_query_weights_md && index == 0) ? &desc_.data_scaleshift_desc : nullptr;
  }

 private:
  bool has(unsigned flag) const { return (desc_.flags & flag) != 0; }
  bool forward() const { return is_forward(desc_.prop_kind); }
  bool writes_statistics() const { return desc_.prop_kind == dnnl_forward_training && !has(dnnl_use_global_stats); }

  void take_attributes() {
    dnnl_primitive_attr others = this->attr();
    std::vector<PostOp>& steps = others.post_ops.steps;
    if (is_batch<OpDesc> && forward() && !steps.empty()) {
      const auto* step = std::get_if<EltwiseStep>(&steps.front());
      require_support(steps.size() == 1 && step != nullptr && step->algorithm == dnnl_eltwise_relu && step->scale == 1,
                      name<OpDesc>, "the only post-op that it takes is one ReLU, with a scale of 1");
      if (!options_.relu) options_.relu_slope = step->alpha;
      options_.relu = true;
      steps.clear();
    }
    require_neutral(others, name<OpDesc>);
  }

  void check_types() const {
    const View x(nullptr, outline_of(desc_.data_desc, "data"));
    const View result(nullptr, outline_of(forward() ? desc_.data_desc : desc_.diff_data_desc, "diff_data"));
    const View statistics(nullptr, outline_of(desc_.stat_desc, "stat"));
    Norm norm = options_;
    norm.x = &x;
    norm.dy = forward() ? nullptr : &result;
    norm.result = &result;
    norm.mean = &statistics;
    detail::check_norm(norm);
  }

  void declare_tensors(const Request& request) {
    const Desc& data = desc_.data_desc;
    const bool inference = desc_.prop_kind == dnnl_forward_inference;
    declare(role::src, data);
    if (forward()) {
      declare(role::dst, data);
    } else {
      declare(role::diff_dst, desc_.diff_data_desc);
      declare(role::diff_src, desc_.diff_data_desc);
    }
    if (!inference || has(dnnl_use_global_stats)) {
      declare(mean(writes_statistics()), desc_.stat_desc);
      declare(variance(writes_statistics()), desc_.stat_desc);
    }
    if (has(dnnl_use_scaleshift)) declare(scale_shift, desc_.data_scaleshift_desc);
    // A backward pass reads no shift, and PyTorch gives it none.
    if (has(dnnl_use_scaleshift) && !forward()) this->need_only(this->parameters().back().bytes / 2);
    if (has(dnnl_use_scale)) declare(scale, desc_.data_scaleshift_desc);
    if (has(dnnl_use_shift)) declare(shift, desc_.data_scaleshift_desc);
    if (has(dnnl_use_shift) && !forward()) this->need_only(0);
    if (desc_.prop_kind == dnnl_backward) {
      if (has(dnnl_use_scaleshift)) declare(diff_scale_shift, desc_.diff_data_scaleshift_desc);
      if (has(dnnl_use_scale)) declare(diff_scale, desc_.diff_data_scaleshift_desc);
      if (has(dnnl_use_shift)) declare(diff_shift, desc_.diff_data_scaleshift_desc);
    }
    if (has(dnnl_fuse_norm_relu) && !inference) {
      // A byte for each element, in the order in which the forward pass has its data.
      const Desc* order = forward() || request.hint == nullptr ? &data : request.hinted(DNNL_ARG_WORKSPACE, data);
      require(order != nullptr, "hint", "fuse_norm_relu needs a forward pass that trains with that flag on data of ",
              shape_of(data));
      workspace_ = describe(data.ndims, data.dims, dnnl_u8);
      lay_out(workspace_, axis_order(*order));
      declare(role::workspace(forward()), workspace_);
    }
  }

  Norm options_ = {};
  Desc workspace_ = {};
};

using BatchDesc = dnnl_batch_normalization_desc_t;
using LayerDesc = dnnl_layer_normalization_desc_t;

template <class OpDesc>
dnnl_status_t initialize(OpDesc* desc, dnnl_prop_kind_t direction, std::optional<const Desc*> diff_data,
                         const Desc* data, const Desc* statistics, float epsilon, unsigned flags) {
  return guarded([&] {
    required(desc, "desc") = described<OpDesc>(direction, diff_data ? &required(*diff_data, "diff_data") : nullptr,
                                               required(data, "data"), statistics, epsilon, flags);
  });
}

}  // namespace

SharedOperation make_batch_normalization(const void* desc, const Request& request) {
  return std::make_shared<Normalization<BatchDesc>>(desc, request);
}

SharedOperation make_layer_normalization(const void* desc, const Request& request) {
  return std::make_shared<Normalization<LayerDesc>>(desc, request);
}

extern "C" {

dnnl_status_t dnnl_batch_normalization_forward_desc_init(BatchDesc* desc, dnnl_prop_kind_t prop_kind, const Desc* data,
                                                         float epsilon, unsigned flags) {
  return initialize(desc, prop_kind, std::nullopt, data, nullptr, epsilon, flags);
}

dnnl_status_t dnnl_batch_normalization_backward_desc_init(BatchDesc* desc, dnnl_prop_kind_t prop_kind,
                                                          const Desc* diff_data, const Desc* data, float epsilon,
                                                          unsigned flags) {
  return initialize(desc, prop_kind, diff_data, data, nullptr, epsilon, flags);
}

dnnl_status_t dnnl_layer_normalization_forward_desc_init(LayerDesc* desc, dnnl_prop_kind_t prop_kind, const Desc* data,
                                                         const Desc* stat, float epsilon, unsigned flags) {
  return initialize(desc, prop_kind, std::nullopt, data, stat, epsilon, flags);
}

dnnl_status_t dnnl_layer_normalization_backward_desc_init(LayerDesc* desc, dnnl_prop_kind_t prop_kind,
                                                          const Desc* diff_data, const Desc* data, const Desc* stat,
                                                          float epsilon, unsigned flags) {
  return initialize(desc, prop_kind, diff_data, data, stat, epsilon, flags);
}

}  // extern "C"
}  // namespace tenon::onednn
