#include "dnnl/execution.hpp"
#include "dnnl/requirements.hpp"
#include "tenon/detail/rearrange.hpp"

namespace tenon::onednn {
namespace {

// The engine takes the number of groups. To undo a shuffle into so many is to shuffle into groups of that size.
ChannelShuffleOptions inverse_of(const dnnl_shuffle_desc_t& desc, const Context& context = {}) {
  return {context, desc.group_size, desc.axis};
}

const dnnl_shuffle_desc_t& checked(const dnnl_shuffle_desc_t& desc) {
  require_axis(desc.axis, "shuffle");
  detail::check_channel_shuffle(outline_of(desc.data_desc, "data").shape(), inverse_of(desc));
  require(!is_forward(desc.prop_kind) || !is_any(desc.data_desc), "shuffle", "the format of data may not be any");
  return desc;
}

class Shuffle final : public Described<dnnl_shuffle_desc_t> {
 public:
  Shuffle(const void* desc, const Request& request) : Described(desc, request) {
    checked(desc_);
    require_cpu(*this, "shuffle");
    require_neutral(attr(), "shuffle");
    Desc& data = desc_.data_desc;
    if (const Desc* hinted = request.hinted(DNNL_ARG_DST, data); hinted != nullptr && is_any(data))
      lay_out_like(data, *hinted);
    if (is_any(data)) lay_out(data, row_major_order(data.ndims));
    declare(is_forward(desc_.prop_kind) ? role::src : role::diff_dst, data);
    declare(is_forward(desc_.prop_kind) ? role::dst : role::diff_src, data);
  }

  void execute(Execution& run) const override {
    const ChannelShuffleOptions inverse = inverse_of(desc_, run.context());
    if (is_forward(desc_.prop_kind)) return channel_shuffle_backward(run.view(role::src), run.view(role::dst), inverse);
    channel_shuffle(run.view(role::diff_dst), run.view(role::diff_src), inverse);
  }
};

}  // namespace

SharedOperation make_shuffle(const void* desc, const Request& request) {
  return std::make_shared<Shuffle>(desc, request);
}

extern "C" {

dnnl_status_t dnnl_shuffle_forward_desc_init(dnnl_shuffle_desc_t* desc, dnnl_prop_kind_t prop_kind, const Desc* data,
                                             int axis, dnnl_dim_t group_size) {
  return guarded([&] {
    required(desc, "desc") =
        checked({dnnl_shuffle, checked_forward(prop_kind), required(data, "data"), axis, group_size});
  });
}

dnnl_status_t dnnl_shuffle_backward_desc_init(dnnl_shuffle_desc_t* desc, const Desc* diff_data, int axis,
                                              dnnl_dim_t group_size) {
  return guarded([&] {
    required(desc, "desc") =
        checked({dnnl_shuffle, dnnl_backward_data, required(diff_data, "diff_data"), axis, group_size});
  });
}

}  // extern "C"
}  // namespace tenon::onednn
