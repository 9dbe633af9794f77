#include "tenon/detail/lrn.hpp"

#include "dnnl/execution.hpp"
#include "dnnl/requirements.hpp"

namespace tenon::onednn {
namespace {

LrnOptions options_of(const dnnl_lrn_desc_t& desc, const Context& context = {}) {
  return {context,       desc.local_size, desc.lrn_alpha,
          desc.lrn_beta, desc.lrn_k,      desc.alg_kind == dnnl_lrn_within_channel};
}

const dnnl_lrn_desc_t& checked(const dnnl_lrn_desc_t& desc) {
  require(desc.alg_kind == dnnl_lrn_across_channels || desc.alg_kind == dnnl_lrn_within_channel, "lrn",
          "the algorithm is ", Named{dnnl_alg_kind2str, desc.alg_kind});
  const Layout x = outline_of(desc.data_desc, "data");
  if (is_forward(desc.prop_kind)) {
    require(!is_any(desc.data_desc), "lrn", "the format of data may not be any");
    detail::check_lrn(x, x, options_of(desc));
  } else {
    const Layout dy = outline_of(desc.diff_data_desc, "diff_data");
    detail::check_lrn_backward(x, dy, dy, options_of(desc));
  }
  return desc;
}

class Lrn final : public Described<dnnl_lrn_desc_t> {
 public:
  Lrn(const void* desc, const Request& request) : Described(desc, request) {
    checked(desc_);
    require_cpu(*this, "lrn");
    require_neutral(attr(), "lrn");
    Desc& data = desc_.data_desc;
    if (const Desc* hinted = request.hinted(DNNL_ARG_SRC, data); hinted != nullptr && is_any(data))
      lay_out_like(data, *hinted);
    if (is_any(data)) lay_out(data, axis_order(desc_.diff_data_desc));
    declare(role::src, data);
    if (is_forward(desc_.prop_kind)) {
      declare(role::dst, data);
      return;
    }
    if (is_any(desc_.diff_data_desc)) lay_out_like(desc_.diff_data_desc, data);
    declare(role::diff_dst, desc_.diff_data_desc);
    declare(role::diff_src, desc_.diff_data_desc);
  }

  void execute(Execution& run) const override {
    const LrnOptions options = options_of(desc_, run.context());
    if (is_forward(desc_.prop_kind)) return lrn(run.view(role::src), run.view(role::dst), options);
    lrn_backward(run.view(role::src), run.view(role::diff_dst), run.view(role::diff_src), options);
  }
};

}  // namespace

SharedOperation make_lrn(const void* desc, const Request& request) { return std::make_shared<Lrn>(desc, request); }

extern "C" {

dnnl_status_t dnnl_lrn_forward_desc_init(dnnl_lrn_desc_t* desc, dnnl_prop_kind_t prop_kind, dnnl_alg_kind_t algorithm,
                                         const Desc* data, dnnl_dim_t local_size, float alpha, float beta, float k) {
  return guarded([&] {
    required(desc, "desc") = checked(
        {dnnl_lrn, checked_forward(prop_kind), algorithm, required(data, "data"), {}, local_size, alpha, beta, k});
  });
}

dnnl_status_t dnnl_lrn_backward_desc_init(dnnl_lrn_desc_t* desc, dnnl_alg_kind_t algorithm, const Desc* diff_data,
                                          const Desc* data, dnnl_dim_t local_size, float alpha, float beta, float k) {
  return guarded([&] {
    required(desc, "desc") = checked({dnnl_lrn, dnnl_backward_data, algorithm, required(data, "data"),
                                      required(diff_data, "diff_data"), local_size, alpha, beta, k});
  });
}

}  // extern "C"
}  // namespace tenon::onednn
