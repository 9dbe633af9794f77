#include <memory>

#include "describe.hpp"

namespace bench {
namespace {

Operation create(bool is_forward, const memory::desc& data, const memory::desc& alpha) {
#if DNNL_VERSION_MAJOR == 2
  const auto forward = forward_pd<dnnl::prelu_forward>({}, data, alpha);
  if (!is_forward) return backward<dnnl::prelu_backward>(forward, data, alpha, data, alpha);
#else
  const auto forward = forward_pd<dnnl::prelu_forward>({}, data, alpha, data);
  if (!is_forward) return backward<dnnl::prelu_backward>(forward, data, alpha, data, alpha, data);
#endif
  return instantiate<dnnl::prelu_forward>(forward);
}

}  // namespace

// prelu DIRECTION TYPE LAYOUT DIMS ALPHA_DIMS
Workload prelu(const Words& words) {
  const memory::dims dims = parse_dims(words.at(4));
  const memory::dims alpha_dims = parse_dims(words.at(5));
  const bool is_forward = words[1] == "fwd";
  const memory::data_type type = parse_type(words[2]);
  const memory::format_tag tag = plain_tag(dims.size(), words[3]);

  const auto create_with = [=](int64_t extra) {
    memory::dims grown = dims;
    memory::dims grown_alpha = alpha_dims;
    grown[0] += extra;
    if (alpha_dims[0] > 1) grown_alpha[0] += extra;
    return create(is_forward, {grown, type, tag}, {grown_alpha, type, tag});
  };
  const auto slope_of = [=](int64_t position) { return broadcast_position(position, dims, alpha_dims); };
  const auto gradients = std::make_shared<std::vector<double>>();
  const auto expected = [=](const Values& in, int argument, int64_t position) -> double {
    const std::vector<float>& x = in.at(DNNL_ARG_SRC);
    const std::vector<float>& alpha = in.at(DNNL_ARG_WEIGHTS);
    if (argument != DNNL_ARG_DIFF_WEIGHTS) {
      const double passed = in.at(argument == DNNL_ARG_DST ? DNNL_ARG_SRC : DNNL_ARG_DIFF_DST)[position];
      return x[position] > 0 ? passed : passed * alpha[slope_of(position)];
    }
    if (gradients->empty()) {
      const std::vector<float>& dy = in.at(DNNL_ARG_DIFF_DST);
      gradients->resize(alpha.size());
      for (int64_t i = 0; i < std::ssize(x); ++i) {
        if (x[i] <= 0) (*gradients)[slope_of(i)] += x[i] * dy[i];
      }
    }
    return (*gradients)[position];
  };
  if (is_forward) return {create_with, {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS}, {DNNL_ARG_DST}, expected};
  return {create_with,
          {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_DST},
          {DNNL_ARG_DIFF_SRC, DNNL_ARG_DIFF_WEIGHTS},
          expected};
}

}  // namespace bench
