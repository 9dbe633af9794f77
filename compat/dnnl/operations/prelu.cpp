#include "tenon/prelu.hpp"

#include "dnnl/execution.hpp"
#include "tenon/copy.hpp"
#include "tenon/detail/prelu.hpp"

namespace tenon::onednn {
namespace {

/// The gradients are null in the forward direction.
void check(const Desc& data, const Desc& weights, const Desc* diff_data, const Desc* diff_weights, Device device = {}) {
  const Layout x = outline_of(data, "data");
  const Layout alpha = outline_of(weights, "weights");
  require(alpha.rank() == x.rank(), "prelu", "data is ", x.shape(), " but weights is ", alpha.shape(),
          "; their ranks must match");
  if (diff_data == nullptr) return detail::check_prelu(x, alpha, x, {}, device);
  const Layout dy = outline_of(*diff_data, "diff_data");
  const Layout dalpha = outline_of(*diff_weights, "diff_weights");
  detail::check_prelu_backward(x, alpha, dy, &dy, &dalpha, {}, device);
}

class Prelu final : public Described<dnnl_prelu_desc_t> {
 public:
  Prelu(const void* desc, const Request& request) : Described(desc, request) {
    auto& [kind, direction, data, weights, diff_data, diff_weights] = desc_;
    check(data, weights, is_forward(direction) ? nullptr : &diff_data, &diff_weights, engine()->device);
    require_neutral(attr(), "prelu");

    if (is_any(data)) lay_out(data, row_major_order(data.ndims));
    if (is_any(weights)) lay_out(weights, axis_order(data));
    declare(role::src, data);
    declare(role::weights, weights);
    if (is_forward(direction)) {
      declare(role::dst, data);
      return;
    }
    if (is_any(diff_data)) lay_out_like(diff_data, data);
    if (is_any(diff_weights)) lay_out_like(diff_weights, weights);
    declare(role::diff_dst, diff_data);
    declare(role::diff_src, diff_data);
    declare(role::diff_weights, diff_weights);
  }

  void execute(Execution& run) const override { is_forward(desc_.prop_kind) ? forward(run) : backward(run); }

  const Desc* undeclared_desc(dnnl_query_t what, int index) const override {
    return what == dnnl_query_dst_md && index == 0 ? &desc_.data_desc : nullptr;
  }

 private:
  static void forward(Execution& run) {
    for_each_piece([&](const View& x, const View& alpha, const View& y) { prelu(x, alpha, y, {run.context()}); },
                   run.buffer(role::src), run.plain(role::weights), run.buffer(role::dst));
  }

  // Blocked data comes in several pieces, whose shares of a slope's gradient add up in f32.
  void backward(Execution& run) const {
    const bool nested = blocks_nest({&desc_.data_desc, &desc_.diff_data_desc});
    const bool in_pieces = !is_plain(desc_.data_desc) || !is_plain(desc_.diff_data_desc);
    const Buffer diff_weights = in_pieces ? run.staged(role::diff_weights, dnnl_f32) : run.plain(role::diff_weights);
    if (in_pieces) fill(diff_weights.view(), 0, {run.context()});
    const PreluBackwardOptions options{.context = run.context(), .accumulate = in_pieces};
    for_each_piece([&](const View& x, const View& alpha, const View& dy, const View& dx,
                       const View& dalpha) { prelu_backward(x, alpha, dy, dx, dalpha, options); },
                   nested ? run.buffer(role::src) : run.plain(role::src), run.plain(role::weights),
                   run.buffer(role::diff_dst), run.buffer(role::diff_src), diff_weights);
  }
};

}  // namespace

SharedOperation make_prelu(const void* desc, const Request& request) { return std::make_shared<Prelu>(desc, request); }

extern "C" {

dnnl_status_t dnnl_prelu_forward_desc_init(dnnl_prelu_desc_t* desc, dnnl_prop_kind_t prop_kind, const Desc* data,
                                           const Desc* weights) {
  return guarded([&] {
    check(required(data, "data"), required(weights, "weights"), nullptr, nullptr);
    required(desc, "desc") = {dnnl_prelu, checked_forward(prop_kind), *data, *weights};
  });
}

dnnl_status_t dnnl_prelu_backward_desc_init(dnnl_prelu_desc_t* desc, const Desc* data, const Desc* weights,
                                            const Desc* diff_data, const Desc* diff_weights) {
  return guarded([&] {
    check(required(data, "data"), required(weights, "weights"), &required(diff_data, "diff_data"),
          &required(diff_weights, "diff_weights"));
    required(desc, "desc") = {dnnl_prelu, dnnl_backward, *data, *weights, *diff_data, *diff_weights};
  });
}

}  // extern "C"
}  // namespace tenon::onednn
