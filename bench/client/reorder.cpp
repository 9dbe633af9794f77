#include "workload.hpp"

namespace bench {

// reorder fwd TYPE LAYOUT DIMS
Workload reorder(const Words& words) {
  const auto create = [=](int64_t extra) -> Operation {
    memory::dims dims = parse_dims(words.at(4));
    dims[0] += extra;
    const memory::desc src = describe(dims, parse_type(words[2]), words[3]);
    const memory::desc dst = describe(dims, parse_type(words[2]), words[3] == "nchw" ? "nhwc" : "nchw");
    return {dnnl::reorder(dnnl::reorder::primitive_desc(engine(), src, engine(), dst)),
            {{DNNL_ARG_SRC, src}},
            {{DNNL_ARG_DST, dst}}};
  };
  return {create, [](const Values& in, int /*argument*/, int64_t position) { return in.at(DNNL_ARG_SRC)[position]; }};
}

}  // namespace bench
