#include "dnnl/compensation.hpp"

#include <algorithm>

#include "dnnl/fusion.hpp"
#include "tenon/copy.hpp"
#include "tenon/reduce.hpp"

namespace tenon::onednn {
namespace {

/// A dense s32 tensor: `factor` times the sum of the weights over the axes that are not in the mask.
struct Sums {
  uint64_t flag;
  int dnnl_memory_extra_desc_t::*mask;
  float factor;
};

// In their order in memory.
constexpr Sums all_sums[] = {
    {dnnl_memory_extra_flag_compensation_conv_s8s8, &dnnl_memory_extra_desc_t::compensation_mask, -128},
    {dnnl_memory_extra_flag_compensation_conv_asymmetric_src, &dnnl_memory_extra_desc_t::asymm_compensation_mask, -1}};
constexpr uint64_t summed = all_sums[0].flag | all_sums[1].flag;

Layout padded_layout(const Desc& desc, const Sums& sums) {
  return {Type::i32, masked_shape(padded_shape_of(desc), desc.extra.*sums.mask)};
}

}  // namespace

int64_t with_compensation(const Desc& desc, int64_t bytes) {
  if ((desc.extra.flags & summed) == 0) return bytes;
  int64_t longest = 0;
  for (const Sums& sums : all_sums) {
    if ((desc.extra.flags & sums.flag) != 0) longest = std::max(longest, padded_layout(desc, sums).count());
  }
  // oneDNN 2.6 leaves room for three lists, whichever it uses.
  return 4 * ((bytes + 3) / 4 + 3 * longest);
}

void check_compensation(const Desc& desc, Device device) {
  require_support((desc.extra.flags & ~(summed | dnnl_memory_extra_flag_scale_adjust)) == 0, "dst", "its flags are ",
                  desc.extra.flags, "; only those for convolutions are supported");
  require_support(desc.data_type == dnnl_s8 && desc.offset0 == 0 && device == Device::cpu(), "dst",
                  "compensation needs s8 on the CPU, and no sub-memory");
}

void write_compensation(const ConstView& values, const Buffer& weights, const Context& context) {
  if (values.count() == 0) return;
  Desc bare = *weights.desc;
  bare.extra = {};
  auto* place = static_cast<std::int32_t*>(weights.handle) + (dnnl_memory_desc_get_size(&bare) + 3) / 4;
  for (const Sums& sums : all_sums) {
    if ((weights.desc->extra.flags & sums.flag) == 0) continue;
    const Layout padded = padded_layout(*weights.desc, sums);
    const Layout used(Type::i32, masked_shape(values.shape(), weights.desc->extra.*sums.mask), padded.strides());
    fill({place, padded}, 0, {context});
    reduce(values, {place, used}, {.context = context, .epilogue = {times(sums.factor)}});
    place += padded.count();
  }
}

}  // namespace tenon::onednn
