#include <cstddef>
#include <cstring>

#include "dnnl/image_operation.hpp"
#include "dnnl/reusable.hpp"
#include "tenon/detail/pool.hpp"

namespace tenon::onednn {
namespace {

constexpr const char* name = "pooling";

using PoolingDesc = dnnl_pooling_v2_desc_t;

// The second version's descriptor is the first's, and then a dilation.
static_assert(offsetof(PoolingDesc, accum_data_type) == offsetof(dnnl_pooling_desc_t, accum_data_type));
constexpr std::size_t common_bytes = offsetof(PoolingDesc, accum_data_type) + sizeof(dnnl_data_type_t);

int spatial_rank(const Desc& src) { return std::clamp(src.ndims - 2, 0, max_rank); }

PoolWindow checked_window(const PoolingDesc& desc) {
  require(desc.alg_kind == dnnl_pooling_max || desc.alg_kind == dnnl_pooling_avg_include_padding ||
              desc.alg_kind == dnnl_pooling_avg_exclude_padding,
          name, "the algorithm is ", Named{dnnl_alg_kind2str, desc.alg_kind}, ", not a pooling one");
  const Layout x = outline_of(source_of(desc), "src");
  const auto list = [&](const dnnl_dims_t values) { return Dims(values, values + spatial_rank(source_of(desc))); };
  PoolWindow window{list(desc.kernel), list(desc.strides), {}, list(desc.padding[0]), list(desc.padding[1])};
  // oneDNN counts the gap between taps.
  for (const int64_t gap : list(desc.dilation)) window.dilation.push_back(std::min(gap, INT64_MAX - 1) + 1);
  detail::check_pool(name, x, window, outline_of(destination_of(desc), "dst"));
  return window;
}

class Pooling final : public ImageOperation<PoolingDesc> {
 public:
  Pooling(const void* desc, const Request& request) : ImageOperation(desc, request), window_(checked_window(desc_)) {
    declare_images(request, name);
    if (has_workspace()) declare_workspace(request);
    if (!fuses()) return;
    Epilogue steps;
    fuse(Fusion(*this), steps);
    detail::check_pool(name, outline_of(desc_.src_desc, "src"), window_, outline_of(desc_.dst_desc, "dst"), steps);
  }

  void execute(Execution& run) const override { is_forward(desc_.prop_kind) ? forward(run) : backward(run); }

 private:
  bool is_max() const { return desc_.alg_kind == dnnl_pooling_max; }
  bool counts_padding() const { return desc_.alg_kind == dnnl_pooling_avg_include_padding; }
  bool has_workspace() const { return is_max() && desc_.prop_kind != dnnl_forward_inference; }

  // The workspace holds the winning taps. A backward pass reads them in the layout that its hint writes.
  void declare_workspace(const Request& request) {
    const Desc& dst = destination_of(desc_);
    workspace_ = describe(dst.ndims, dst.dims, detail::pool_index_type(window_) == Type::u8 ? dnnl_u8 : dnnl_s32);
    if (is_forward(desc_.prop_kind)) {
      lay_out_like(workspace_, dst);
      return declare(role::workspace(true), workspace_);
    }
    const Desc* hinted = request.hinted(DNNL_ARG_WORKSPACE, dst);
    require_support(hinted != nullptr && hinted->data_type == workspace_.data_type, name,
                    "a backward maximum needs as its hint the forward_training pass of the same shapes");
    workspace_ = *hinted;
    declare(role::workspace(false), workspace_);
  }

  void forward(Execution& run) const {
    const Images images(run);
    options_.lend([&](Options& options) {
      if (is_max()) {
        options.max.context = run.context();
        fuse(Fusion(run), options.max.epilogue);
        const auto indices = has_workspace() ? std::optional(images[role::workspace(true)]) : std::nullopt;
        return max_pool(images[role::src], window_, images[role::dst], indices, options.max);
      }
      options.average.context = run.context();
      options.average.count_padding = counts_padding();
      fuse(Fusion(run), options.average.epilogue);
      average_pool(images[role::src], window_, images[role::dst], options.average);
    });
  }

  void backward(Execution& run) const {
    const Images images(run);
    const View dy = images[role::diff_dst];
    const View dx = images[role::diff_src];
    if (is_max()) return max_pool_backward(dy, images[role::workspace(false)], window_, dx, {run.context()});
    average_pool_backward(dy, window_, dx, {run.context(), counts_padding()});
  }

  struct Options {
    MaxPoolOptions max;
    AveragePoolOptions average;
  };

  PoolWindow window_;
  Desc workspace_ = {};
  Reusable<Options> options_;
};

/// The lists of a `desc_init`. Only pooling_v2 has a dilation.
struct Lists {
  const dnnl_dim_t* strides;
  const dnnl_dim_t* kernel;
  const dnnl_dim_t* padding_before;
  const dnnl_dim_t* padding_after;
  const dnnl_dim_t* dilation = nullptr;
};

template <class OpDesc>
void init(OpDesc* result, dnnl_prop_kind_t direction, dnnl_alg_kind_t algorithm, const Desc* src, const Desc* dst,
          const Lists& lists) {
  constexpr bool second_version = std::is_same_v<OpDesc, PoolingDesc>;
  PoolingDesc desc{second_version ? dnnl_pooling_v2 : dnnl_pooling, direction, algorithm};
  source_of(desc) = required(src, "src");
  destination_of(desc) = required(dst, "dst");
  const auto take = [&](const dnnl_dim_t* list, dnnl_dims_t to, const char* list_name) {
    std::copy_n(&required(list, list_name), spatial_rank(*src), to);
  };
  take(lists.strides, desc.strides, "strides");
  take(lists.kernel, desc.kernel, "kernel");
  take(lists.padding_before, desc.padding[0], "padding_l");
  take(lists.padding_after != nullptr ? lists.padding_after : lists.padding_before, desc.padding[1], "padding_r");
  if (lists.dilation != nullptr) take(lists.dilation, desc.dilation, "dilation");
  checked_window(desc);
  desc.accum_data_type =
      algorithm == dnnl_pooling_max && is_integer(src->data_type) ? src->data_type : accumulator_for(src->data_type);
  std::memcpy(&required(result, "desc"), &desc, second_version ? sizeof desc : common_bytes);
}

}  // namespace

SharedOperation make_pooling(const void* desc, const Request& request) {
  if (*static_cast<const dnnl_primitive_kind_t*>(desc) == dnnl_pooling_v2)
    return std::make_shared<Pooling>(desc, request);
  PoolingDesc second = {};
  std::memcpy(&second, desc, common_bytes);
  return std::make_shared<Pooling>(&second, request);
}

extern "C" {

dnnl_status_t dnnl_pooling_forward_desc_init(dnnl_pooling_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                             dnnl_alg_kind_t algorithm, const Desc* src, const Desc* dst,
                                             const dnnl_dims_t strides, const dnnl_dims_t kernel,
                                             const dnnl_dims_t padding_l, const dnnl_dims_t padding_r) {
  return guarded([&] {
    init(desc, checked_forward(prop_kind), algorithm, src, dst, {strides, kernel, padding_l, padding_r});
  });
}

dnnl_status_t dnnl_pooling_backward_desc_init(dnnl_pooling_desc_t* desc, dnnl_alg_kind_t algorithm,
                                              const Desc* diff_src, const Desc* diff_dst, const dnnl_dims_t strides,
                                              const dnnl_dims_t kernel, const dnnl_dims_t padding_l,
                                              const dnnl_dims_t padding_r) {
  return guarded([&] {
    init(desc, dnnl_backward_data, algorithm, diff_src, diff_dst, {strides, kernel, padding_l, padding_r});
  });
}

dnnl_status_t dnnl_pooling_v2_forward_desc_init(dnnl_pooling_v2_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                                dnnl_alg_kind_t algorithm, const Desc* src, const Desc* dst,
                                                const dnnl_dims_t strides, const dnnl_dims_t kernel,
                                                const dnnl_dims_t dilation, const dnnl_dims_t padding_l,
                                                const dnnl_dims_t padding_r) {
  return guarded([&] {
    init(desc, checked_forward(prop_kind), algorithm, src, dst, {strides, kernel, padding_l, padding_r, dilation});
  });
}

dnnl_status_t dnnl_pooling_v2_backward_desc_init(dnnl_pooling_v2_desc_t* desc, dnnl_alg_kind_t algorithm,
                                                 const Desc* diff_src, const Desc* diff_dst, const dnnl_dims_t strides,
                                                 const dnnl_dims_t kernel, const dnnl_dims_t dilation,
                                                 const dnnl_dims_t padding_l, const dnnl_dims_t padding_r) {
  return guarded([&] {
    init(desc, dnnl_backward_data, algorithm, diff_src, diff_dst, {strides, kernel, padding_l, padding_r, dilation});
  });
}

}  // extern "C"
}  // namespace tenon::onednn
