#include "dnnl/image_operation.hpp"
#include "dnnl/reusable.hpp"
#include "tenon/detail/pool.hpp"
#include "tenon/resample.hpp"

namespace tenon::onednn {
namespace {

constexpr const char* name = "resampling";

void check(const dnnl_resampling_desc_t& desc, const Epilogue& steps = {}) {
  require(desc.alg_kind == dnnl_resampling_nearest || desc.alg_kind == dnnl_resampling_linear, name,
          "the algorithm is ", Named{dnnl_alg_kind2str, desc.alg_kind}, ", not a resampling one");
  detail::check_resample(name, outline_of(source_of(desc), "src"), outline_of(destination_of(desc), "dst"), steps);
}

class Resampling final : public ImageOperation<dnnl_resampling_desc_t> {
 public:
  Resampling(const void* desc, const Request& request) : ImageOperation(desc, request) {
    check(desc_);
    declare_images(request, name);
    if (!fuses()) return;
    Epilogue steps;
    fuse(Fusion(*this), steps);
    check(desc_, steps);
  }

  void execute(Execution& run) const override {
    const Images images(run);
    const auto interpolation =
        desc_.alg_kind == dnnl_resampling_linear ? Interpolation::linear : Interpolation::nearest;
    if (!is_forward(desc_.prop_kind))
      return resample_backward(images[role::diff_dst], images[role::diff_src], {run.context(), interpolation});
    options_.lend([&](ResampleOptions& options) {
      options.context = run.context();
      options.interpolation = interpolation;
      fuse(Fusion(run), options.epilogue);
      resample(images[role::src], images[role::dst], options);
    });
  }

 private:
  Reusable<ResampleOptions> options_;
};

/// `src` with each spatial size times its factor, rounded down.
Desc scaled(const Desc& src, const float* factors) {
  Dims shape = outline_of(src, "src").shape();
  require(factors != nullptr, name, "it needs either dst or factors");
  for (int axis = 2; axis < shape.size(); ++axis) {
    const float size = static_cast<float>(shape[axis]) * factors[axis - 2];
    require(0 <= size && size < 0x1p31F, name, "src is ", shape_of(src), ", and the factor ", factors[axis - 2],
            " gives axis ", axis, " a size that is not in [0, 2^31)");
    shape[axis] = static_cast<int64_t>(size);
  }
  return describe(shape.size(), shape.begin(), src.data_type);
}

void init(dnnl_resampling_desc_t* result, dnnl_prop_kind_t direction, dnnl_alg_kind_t algorithm, const float* factors,
          const Desc* src, const Desc* dst) {
  dnnl_resampling_desc_t desc{dnnl_resampling, direction, algorithm};
  source_of(desc) = required(src, "src");
  const Desc& to = destination_of(desc) = dst != nullptr ? *dst : scaled(*src, factors);
  check(desc);
  for (int axis = 2; axis < to.ndims; ++axis) {
    const auto from = static_cast<double>(src->dims[axis]);
    desc.factors[axis - 2] = from > 0 ? static_cast<float>(static_cast<double>(to.dims[axis]) / from) : 1;
  }
  required(result, "desc") = desc;
}

}  // namespace

SharedOperation make_resampling(const void* desc, const Request& request) {
  return std::make_shared<Resampling>(desc, request);
}

extern "C" {

dnnl_status_t dnnl_resampling_forward_desc_init(dnnl_resampling_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                                dnnl_alg_kind_t algorithm, const float* factors, const Desc* src,
                                                const Desc* dst) {
  return guarded([&] { init(desc, checked_forward(prop_kind), algorithm, factors, src, dst); });
}

dnnl_status_t dnnl_resampling_backward_desc_init(dnnl_resampling_desc_t* desc, dnnl_alg_kind_t algorithm,
                                                 const float* factors, const Desc* diff_src, const Desc* diff_dst) {
  return guarded([&] { init(desc, dnnl_backward_data, algorithm, factors, diff_src, diff_dst); });
}

}  // extern "C"
}  // namespace tenon::onednn
