#include <cmath>

#include "dnnl/algorithms.hpp"
#include "dnnl/fusion.hpp"
#include "dnnl/piecewise.hpp"
#include "dnnl/reusable.hpp"
#include "tenon/detail/elementwise.hpp"

namespace tenon::onednn {
namespace {

Activation function_of(const dnnl_eltwise_desc_t& desc) {
  Activation function = activation_of(desc.alg_kind, desc.alpha, desc.beta);
  // These two pass the gradient at their upper bound too.
  const bool closed = desc.alg_kind == dnnl_eltwise_clip || desc.alg_kind == dnnl_eltwise_bounded_relu;
  if (closed && !is_forward(desc.prop_kind)) function.beta = std::nextafter(function.beta, INFINITY);
  return function;
}

dnnl_eltwise_desc_t checked_eltwise(const dnnl_eltwise_desc_t& desc, Device device = {}) {
  const Layout data = outline_of(desc.data_desc, "data");
  if (is_forward(desc.prop_kind)) {
    detail::check_activation(function_of(desc), data, data, {}, device);
    return desc;
  }
  require(desc.alg_kind != dnnl_eltwise_round, "eltwise_round", "it has no backward pass");
  const Layout diff = outline_of(desc.diff_data_desc, "diff_data");
  detail::check_activation_backward(function_of(desc), data, diff, diff, uses_dst(desc.alg_kind), device);
  return desc;
}

class Eltwise final : public Described<dnnl_eltwise_desc_t> {
 public:
  Eltwise(const void* desc, const Request& request)
      : Described(desc, request),
        function_(function_of(checked_eltwise(desc_, engine()->device))),
        from_dst_(uses_dst(desc_.alg_kind)) {
    Desc& data = desc_.data_desc;
    Desc& diff_data = desc_.diff_data_desc;
    if (is_any(data)) lay_out(data, row_major_order(data.ndims));
    if (is_forward(desc_.prop_kind)) {
      require_only_post_ops(attr(), "eltwise");
      declare(role::src, data);
      declare(role::dst, data);
      declare_operands(data);
      if (fuses()) check_post_ops();
      return;
    }
    require_neutral(attr(), "eltwise");
    if (is_any(diff_data)) lay_out_like(diff_data, data);
    declare(saved(), data);
    declare(role::diff_dst, diff_data);
    declare(role::diff_src, diff_data);
  }

  void execute(Execution& run) const override { is_forward(desc_.prop_kind) ? forward(run) : backward(run); }

 private:
  const Role& saved() const { return from_dst_ ? role::saved_dst : role::src; }

  void check_post_ops() const {
    const Layout data = outline_of(desc_.data_desc, "data");
    Epilogue steps;
    Fusion(*this).append_steps(data.shape(), steps);
    detail::check_activation(function_, data, data, steps);
  }

  void forward(Execution& run) const {
    options_.lend([&](ActivationOptions& options) {
      options.context = run.context();
      options.epilogue.clear();
      if (fuses()) Fusion(run).append_steps(shape_of(desc_.data_desc), options.epilogue);
      Piecewise pieces(run, role::dst);
      const Buffer src = pieces.input(role::src);
      pieces.for_each(options.epilogue,
                      [&](auto view_of) { activation(function_, view_of(src), view_of(pieces.output()), options); });
    });
  }

  void backward(Execution& run) const {
    Piecewise pieces(run, role::diff_src);
    const Buffer data = pieces.input(saved());
    const Buffer diff_dst = pieces.input(role::diff_dst);
    Epilogue none;
    pieces.for_each(none, [&](auto view_of) {
      activation_backward(function_, view_of(data), view_of(diff_dst), view_of(pieces.output()),
                          {run.context(), from_dst_});
    });
  }

  Activation function_;
  bool from_dst_;
  Reusable<ActivationOptions> options_;
};

}  // namespace

SharedOperation make_eltwise(const void* desc, const Request& request) {
  return std::make_shared<Eltwise>(desc, request);
}

extern "C" {

dnnl_status_t dnnl_eltwise_forward_desc_init(dnnl_eltwise_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                             dnnl_alg_kind_t algorithm, const Desc* data, float alpha, float beta) {
  return guarded([&] {
    required(desc, "desc") = checked_eltwise(
        {dnnl_eltwise, checked_forward(prop_kind), algorithm, required(data, "data"), zero_desc, alpha, beta});
  });
}

dnnl_status_t dnnl_eltwise_backward_desc_init(dnnl_eltwise_desc_t* desc, dnnl_alg_kind_t algorithm,
                                              const Desc* diff_data, const Desc* data, float alpha, float beta) {
  return guarded([&] {
    required(desc, "desc") = checked_eltwise({dnnl_eltwise, dnnl_backward_data, algorithm, required(data, "data"),
                                              required(diff_data, "diff_data"), alpha, beta});
  });
}

}  // extern "C"
}  // namespace tenon::onednn
