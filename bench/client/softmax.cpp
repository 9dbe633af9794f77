#include <cmath>

#include "describe.hpp"

namespace bench {
namespace {

#if DNNL_VERSION_MAJOR == 2
using Forward = dnnl::softmax_v2_forward;
using Backward = dnnl::softmax_v2_backward;
#else
using Forward = dnnl::softmax_forward;
using Backward = dnnl::softmax_backward;
#endif

}  // namespace

// softmax DIRECTION TYPE LAYOUT DIMS [log] [channels]: along the last axis, or the channels.
Workload softmax(const Words& words) {
  const memory::dims dims = parse_dims(words.at(4));
  const bool is_forward = words[1] == "fwd";
  const bool logarithm = has_option(words, "log");
  const int axis = has_option(words, "channels") ? 1 : static_cast<int>(dims.size()) - 1;
  const memory::data_type type = parse_type(words[2]);
  const memory::format_tag tag = plain_tag(dims.size(), words[3]);

  const auto create = [=](int64_t extra) {
    memory::dims grown = dims;
    grown[0] += extra;
    const memory::desc data(grown, type, tag);
    const auto formula = logarithm ? dnnl::algorithm::softmax_log : dnnl::algorithm::softmax_accurate;
    const auto forward = forward_pd<Forward>({}, formula, data, data, axis);
    return is_forward ? instantiate<Forward>(forward) : backward<Backward>(forward, formula, data, data, data, axis);
  };
  const auto expected = [=](const Values& in, int /*argument*/, int64_t at) {
    int64_t stride = 1;
    for (std::size_t inner = axis + 1; inner < dims.size(); ++inner) stride *= dims[inner];
    const auto sum = [&](const auto& term) {
      const int64_t first = at - at / stride % dims[axis] * stride;
      double total = 0;
      for (int64_t i = 0; i < dims[axis]; ++i) total += term(first + i * stride);
      return total;
    };
    if (is_forward) {
      const std::vector<float>& x = in.at(DNNL_ARG_SRC);
      const double log_y = x[at] - std::log(sum([&](int64_t i) { return std::exp(x[i]); }));
      return logarithm ? log_y : std::exp(log_y);
    }
    const std::vector<float>& y = in.at(DNNL_ARG_DST);
    const std::vector<float>& dy = in.at(DNNL_ARG_DIFF_DST);
    if (logarithm) return dy[at] - std::exp(y[at]) * sum([&](int64_t i) { return dy[i]; });
    return y[at] * (dy[at] - sum([&](int64_t i) { return y[i] * dy[i]; }));
  };
  if (is_forward) return {create, {DNNL_ARG_SRC}, {DNNL_ARG_DST}, expected};
  return {create, {DNNL_ARG_DST, DNNL_ARG_DIFF_DST}, {DNNL_ARG_DIFF_SRC}, expected};
}

}  // namespace bench
