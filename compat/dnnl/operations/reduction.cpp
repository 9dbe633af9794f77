#include "dnnl/fusion.hpp"
#include "dnnl/requirements.hpp"
#include "dnnl/reusable.hpp"
#include "tenon/detail/reduce.hpp"

namespace tenon::onednn {
namespace {

constexpr const char* who = "reduction";

struct Algorithm {
  dnnl_alg_kind_t name;
  Reduction kind;
  float ReduceOptions::*eps = nullptr;
};

constexpr Algorithm algorithms[] = {
    {dnnl_reduction_max, Reduction::maximum},
    {dnnl_reduction_min, Reduction::minimum},
    {dnnl_reduction_sum, Reduction::sum},
    {dnnl_reduction_mul, Reduction::product},
    {dnnl_reduction_mean, Reduction::mean},
    {dnnl_reduction_norm_lp_max, Reduction::norm, &ReduceOptions::floor},
    {dnnl_reduction_norm_lp_sum, Reduction::norm, &ReduceOptions::epsilon},
    {dnnl_reduction_norm_lp_power_p_max, Reduction::power_sum, &ReduceOptions::floor},
    {dnnl_reduction_norm_lp_power_p_sum, Reduction::power_sum, &ReduceOptions::epsilon},
};

/// Sets all but the context and the epilogue.
void translate(const dnnl_reduction_desc_t& desc, ReduceOptions& options) {
  const Algorithm* found = std::find_if(std::begin(algorithms), std::end(algorithms),
                                        [&](const Algorithm& row) { return row.name == desc.alg_kind; });
  require(found != std::end(algorithms), who, "the algorithm is ", Named{dnnl_alg_kind2str, desc.alg_kind});
  options.kind = found->kind;
  options.p = desc.p;
  if (found->eps != nullptr) options.*found->eps = desc.eps;
}

void check(const dnnl_reduction_desc_t& desc, ReduceOptions& options) {
  translate(desc, options);
  detail::check_reduce(outline_of(desc.src_desc, "src"), outline_of(desc.dst_desc, "dst"), options);
  require(!is_any(desc.src_desc), who, "the format of src may not be any");
}

class Reduce final : public Described<dnnl_reduction_desc_t> {
 public:
  Reduce(const void* desc, const Request& request) : Described(desc, request) {
    require_cpu(*this, who);
    require_only_post_ops(attr(), who);
    options_.lend([&](ReduceOptions& options) {
      check(desc_, options);
      if (is_any(desc_.dst_desc)) lay_out_dst();
      declare(role::src, desc_.src_desc);
      declare(role::dst, desc_.dst_desc);
      declare_operands(desc_.dst_desc);
      Fusion(*this).append_steps(shape_of(desc_.dst_desc), options.epilogue);
      check(desc_, options);
    });
  }

  void execute(Execution& run) const override {
    options_.lend([&](ReduceOptions& options) {
      translate(desc_, options);
      options.context = run.context();
      options.epilogue.clear();
      if (fuses()) Fusion(run).append_steps(shape_of(desc_.dst_desc), options.epilogue);
      reduce(run.view(role::src), run.view(role::dst), options);
    });
  }

 private:
  // Like src, without the blocks of the reduced axes.
  void lay_out_dst() {
    const dnnl_blocking_desc_t& blocking = desc_.src_desc.format_desc.blocking;
    std::vector<Block> blocks;
    for (int i = 0; i < blocking.inner_nblks; ++i) {
      const auto axis = static_cast<int>(blocking.inner_idxs[i]);
      if (desc_.dst_desc.dims[axis] == desc_.src_desc.dims[axis]) blocks.push_back({axis, blocking.inner_blks[i]});
    }
    lay_out(desc_.dst_desc, axis_order(desc_.src_desc), blocks);
  }

  Reusable<ReduceOptions> options_;
};

}  // namespace

SharedOperation make_reduction(const void* desc, const Request& request) {
  return std::make_shared<Reduce>(desc, request);
}

extern "C" dnnl_status_t dnnl_reduction_desc_init(dnnl_reduction_desc_t* desc, dnnl_alg_kind_t algorithm,
                                                  const Desc* src, const Desc* dst, float p, float eps) {
  return guarded([&] {
    const dnnl_reduction_desc_t made{dnnl_reduction, algorithm, required(src, "src"), required(dst, "dst"), p, eps};
    ReduceOptions options;
    check(made, options);
    required(desc, "desc") = made;
  });
}

}  // namespace tenon::onednn
