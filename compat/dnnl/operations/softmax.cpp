#include "tenon/softmax.hpp"

#include "dnnl/execution.hpp"
#include "dnnl/requirements.hpp"
#include "tenon/detail/softmax.hpp"

namespace tenon::onednn {
namespace {

using SoftmaxDesc = dnnl_softmax_v2_desc_t;

/// The first version has one tensor for both sides. It keeps its kind, and its fields keep their places.
SoftmaxDesc second_version(const dnnl_softmax_desc_t& first) {
  const dnnl_alg_kind_t algorithm = first.primitive_kind == dnnl_logsoftmax ? dnnl_softmax_log : dnnl_softmax_accurate;
  return {first.primitive_kind, first.prop_kind, first.data_desc, first.diff_desc,
          first.softmax_axis,   algorithm,       first.data_desc, first.diff_desc};
}

const SoftmaxDesc& second_version(const SoftmaxDesc& second) { return second; }

/// With a `type`, only the shapes are checked: an unsupported type is for the primitive descriptor to refuse.
void check(const SoftmaxDesc& desc, std::optional<Type> type = {}) {
  require(desc.alg_kind == dnnl_softmax_accurate || desc.alg_kind == dnnl_softmax_log, "alg_kind", "it is ",
          Named{dnnl_alg_kind2str, desc.alg_kind}, ", not a kind of softmax");
  const char* who = dnnl_prim_kind2str(desc.primitive_kind);
  const int axis = desc.softmax_axis;
  require_axis(axis, who);
  const Layout y = outline_of(desc.dst_desc, "dst", type);
  if (is_forward(desc.prop_kind)) return detail::check_softmax(who, outline_of(desc.src_desc, "src", type), y, axis);
  detail::check_softmax_backward(who, y, outline_of(desc.diff_dst_desc, "diff_dst", type),
                                 outline_of(desc.diff_src_desc, "diff_src", type), axis);
}

/// Gives each `any` the layout of the tensor before it, and the first that of any that has one.
void settle(std::initializer_list<Desc*> descs) {
  Desc& first = **descs.begin();
  for (const Desc* other : descs) {
    if (is_any(first) && !is_any(*other)) lay_out_like(first, *other);
  }
  if (is_any(first)) lay_out(first, row_major_order(first.ndims));
  const Desc* previous = &first;
  for (Desc* desc : descs) {
    if (is_any(*desc)) lay_out_like(*desc, *previous);
    previous = desc;
  }
}

class Softmax final : public Described<SoftmaxDesc> {
 public:
  Softmax(const void* desc, const Request& request) : Described(desc, request) {
    check(desc_);
    require_cpu(*this, "softmax");
    check_attributes();
    if (is_forward(prop_kind())) {
      settle({&desc_.src_desc, &desc_.dst_desc});
      declare(role::src, desc_.src_desc);
      declare(role::dst, desc_.dst_desc);
    } else {
      settle({&desc_.dst_desc, &desc_.diff_dst_desc, &desc_.diff_src_desc});
      if (kind() != dnnl_softmax_v2) desc_.src_desc = desc_.dst_desc;
      declare(role::saved_dst, desc_.dst_desc);
      declare(role::diff_dst, desc_.diff_dst_desc);
      declare(role::diff_src, desc_.diff_src_desc);
    }
  }

  void execute(Execution& run) const override {
    const int axis = desc_.softmax_axis;
    const bool logarithm = desc_.alg_kind == dnnl_softmax_log;
    if (is_forward(prop_kind())) {
      const auto forward = logarithm ? log_softmax : softmax;
      forward(run.view(role::src), run.view(role::dst), {run.context(), axis, scale(run)});
    } else {
      const auto backward = logarithm ? log_softmax_backward : softmax_backward;
      backward(run.view(role::saved_dst), run.view(role::diff_dst), run.view(role::diff_src), {run.context(), axis});
    }
  }

 private:
  void check_attributes() const {
    const Scales& scales = attr().output_scales;
    if (scales.is_neutral() || !is_forward(prop_kind())) return require_neutral(attr(), "softmax");
    require_support(scales.mask() == 0 && scales.values().size() == 1, "softmax", "it takes one scale, with mask 0");
    dnnl_primitive_attr others = attr();
    others.output_scales = {};
    require_neutral(others, "softmax");
  }

  float scale(const Execution& run) const {
    const Scales& scales = attr().output_scales;
    return scales.at_runtime() ? *run.values(role::output_scales, Layout(Type::f32, {1})).data<float>()
                               : scales.values()[0];
  }
};

template <class OpDesc>
void give_checked(OpDesc* result, const OpDesc& desc) {
  check(second_version(desc), Type::f32);
  required(result, "desc") = desc;
}

dnnl_status_t describe_forward(dnnl_softmax_desc_t* desc, dnnl_primitive_kind_t kind, dnnl_prop_kind_t prop_kind,
                               const Desc* data, int axis) {
  return guarded([&] { give_checked(desc, {kind, checked_forward(prop_kind), required(data, "data"), {}, axis}); });
}

dnnl_status_t describe_backward(dnnl_softmax_desc_t* desc, dnnl_primitive_kind_t kind, const Desc* diff_data,
                                const Desc* data, int axis) {
  return guarded([&] {
    give_checked(desc, {kind, dnnl_backward_data, required(data, "data"), required(diff_data, "diff_data"), axis});
  });
}

}  // namespace

SharedOperation make_softmax(const void* desc, const Request& request) {
  if (*static_cast<const dnnl_primitive_kind_t*>(desc) == dnnl_softmax_v2)
    return std::make_shared<Softmax>(desc, request);
  const SoftmaxDesc second = second_version(*static_cast<const dnnl_softmax_desc_t*>(desc));
  return std::make_shared<Softmax>(&second, request);
}

extern "C" {

dnnl_status_t dnnl_softmax_forward_desc_init(dnnl_softmax_desc_t* desc, dnnl_prop_kind_t prop_kind, const Desc* data,
                                             int axis) {
  return describe_forward(desc, dnnl_softmax, prop_kind, data, axis);
}

dnnl_status_t dnnl_softmax_backward_desc_init(dnnl_softmax_desc_t* desc, const Desc* diff_data, const Desc* data,
                                              int axis) {
  return describe_backward(desc, dnnl_softmax, diff_data, data, axis);
}

dnnl_status_t dnnl_logsoftmax_forward_desc_init(dnnl_logsoftmax_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                                const Desc* data, int axis) {
  return describe_forward(desc, dnnl_logsoftmax, prop_kind, data, axis);
}

dnnl_status_t dnnl_logsoftmax_backward_desc_init(dnnl_logsoftmax_desc_t* desc, const Desc* diff_data, const Desc* data,
                                                 int axis) {
  return describe_backward(desc, dnnl_logsoftmax, diff_data, data, axis);
}

dnnl_status_t dnnl_softmax_v2_forward_desc_init(dnnl_softmax_v2_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                                dnnl_alg_kind_t algorithm, const Desc* src, const Desc* dst, int axis) {
  return guarded([&] {
    give_checked(desc, {dnnl_softmax_v2, checked_forward(prop_kind), required(src, "src"), zero_desc, axis, algorithm,
                        required(dst, "dst"), zero_desc});
  });
}

dnnl_status_t dnnl_softmax_v2_backward_desc_init(dnnl_softmax_v2_desc_t* desc, dnnl_alg_kind_t algorithm,
                                                 const Desc* diff_src, const Desc* diff_dst, const Desc* dst,
                                                 int axis) {
  return guarded([&] {
    give_checked(desc, {dnnl_softmax_v2, dnnl_backward_data, zero_desc, required(diff_src, "diff_src"), axis, algorithm,
                        required(dst, "dst"), required(diff_dst, "diff_dst")});
  });
}

}  // extern "C"
}  // namespace tenon::onednn
