#include "dnnl/algorithms.hpp"
#include "dnnl/fusion.hpp"
#include "dnnl/piecewise.hpp"
#include "dnnl/reusable.hpp"
#include "tenon/detail/elementwise.hpp"

namespace tenon::onednn {
namespace {

void check(const dnnl_binary_desc_t& desc, const Epilogue& steps = {}, Device device = {}) {
  const Layout a = outline_of(desc.src_desc[0], "src");
  const Layout b = outline_of(desc.src_desc[1], "src_1");
  require(a.rank() == b.rank(), "binary", "src is ", a.shape(), " but src_1 is ", b.shape(),
          "; their ranks must match");
  detail::check_binary(binary_of(desc.alg_kind), a, b, outline_of(desc.dst_desc, "dst"), steps, device);
}

class BinaryOperation final : public Described<dnnl_binary_desc_t> {
 public:
  BinaryOperation(const void* desc, const Request& request)
      : Described(desc, request), kind_(binary_of(desc_.alg_kind)) {
    check(desc_, {}, engine()->device);
    check_attributes();
    auto& [a, b] = desc_.src_desc;
    Desc& dst = desc_.dst_desc;
    if (is_any(a)) lay_out(a, row_major_order(a.ndims));
    if (is_any(dst)) lay_out_like(dst, a);
    if (is_any(b)) shape_of(b) == shape_of(a) ? lay_out_like(b, a) : lay_out(b, axis_order(a));
    declare(role::src, a);
    declare(role::src_1, b);
    declare(role::dst, dst);
    declare_operands(dst);
    if (!fuses()) return;
    Epilogue steps;
    Fusion(*this).append_steps(shape_of(dst), steps);
    check(desc_, steps);
  }

  void execute(Execution& run) const override {
    options_.lend([&](BinaryOptions& options) {
      options.context = run.context();
      options.a_scale = scale_of(role::src, run);
      options.b_scale = scale_of(role::src_1, run);
      options.epilogue.clear();
      if (fuses()) Fusion(run).append_steps(shape_of(desc_.dst_desc), options.epilogue);
      Piecewise pieces(run, role::dst);
      const Buffer a = pieces.input(role::src);
      const Buffer b = pieces.input(role::src_1);
      pieces.for_each(options.epilogue,
                      [&](auto view_of) { binary(kind_, view_of(a), view_of(b), view_of(pieces.output()), options); });
    });
  }

 private:
  void check_attributes() const {
    dnnl_primitive_attr others = attr();
    others.source_scales = {};
    require_only_post_ops(others, "binary");
    for (const Scales& scales : attr().source_scales) {
      require_support(scales.mask() == 0 && scales.values().size() == 1, "binary", "a source has ",
                      scales.values().size(), " scales with mask ", scales.mask(), "; it takes one, with mask 0");
    }
  }

  float scale_of(const Role& source, const Execution& run) const {
    const Scales& scales = attr().source_scales[source.index];
    if (!scales.at_runtime()) return scales.values()[0];
    const Role given = role::of_attribute("a source's scale", DNNL_ARG_ATTR_INPUT_SCALES | source.arg);
    return *run.values(given, Layout(Type::f32, {1})).data<float>();
  }

  Binary::Kind kind_;
  Reusable<BinaryOptions> options_;
};

}  // namespace

SharedOperation make_binary(const void* desc, const Request& request) {
  return std::make_shared<BinaryOperation>(desc, request);
}

extern "C" dnnl_status_t dnnl_binary_desc_init(dnnl_binary_desc_t* desc, dnnl_alg_kind_t algorithm, const Desc* src_0,
                                               const Desc* src_1, const Desc* dst) {
  return guarded([&] {
    const dnnl_binary_desc_t described = {
        dnnl_binary, algorithm, {required(src_0, "src"), required(src_1, "src_1")}, required(dst, "dst")};
    check(described);
    required(desc, "desc") = described;
  });
}

}  // namespace tenon::onednn
