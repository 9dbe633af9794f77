#include "workload.hpp"

namespace bench {

// reorder fwd TYPE LAYOUT DIMS
Workload reorder(const Words& words) {
  const memory::dims dims = parse_dims(words.at(4));
  const memory::data_type type = parse_type(words[2]);
  const memory::format_tag from = plain_tag(dims.size(), words[3]);
  const memory::format_tag to = plain_tag(dims.size(), words[3] == "nchw" ? "nhwc" : "nchw");
  const auto create = [=](int64_t extra) {
    memory::dims grown = dims;
    grown[0] += extra;
    return instantiate<dnnl::reorder>({engine(), {grown, type, from}, engine(), {grown, type, to}});
  };
  const auto expected = [](const Values& in, int /*argument*/, int64_t position) {
    return in.at(DNNL_ARG_SRC)[position];
  };
  return {create, {DNNL_ARG_SRC}, {DNNL_ARG_DST}, expected};
}

}  // namespace bench
