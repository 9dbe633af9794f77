#include <cmath>

#include "describe.hpp"

namespace bench {
namespace {

constexpr int64_t size = 5;
constexpr float alpha = 0.5F;
constexpr float beta = 0.75F;
constexpr float k = 2;

Operation create(bool is_forward, dnnl::algorithm window, const memory::desc& data) {
#if DNNL_VERSION_MAJOR == 2
  const auto forward = forward_pd<dnnl::lrn_forward>({}, window, data, size, alpha, beta, k);
  if (!is_forward) return backward<dnnl::lrn_backward>(forward, window, data, data, size, alpha, beta, k);
#else
  const auto forward = forward_pd<dnnl::lrn_forward>({}, window, data, data, size, alpha, beta, k);
  if (!is_forward) return backward<dnnl::lrn_backward>(forward, window, data, data, data, size, alpha, beta, k);
#endif
  return instantiate<dnnl::lrn_forward>(forward);
}

/// alpha times the mean of `term` over the window around `position`, on axes [axis, end).
double over_window(const memory::dims& dims, int axis, int end, int64_t position,
                   const std::function<double(int64_t)>& term) {
  if (axis == end) return alpha * term(position);
  int64_t stride = 1;
  for (std::size_t inner = axis + 1; inner < dims.size(); ++inner) stride *= dims[inner];
  double sum = 0;
  for (int64_t step = -size / 2; step <= size / 2; ++step) {
    const int64_t place = position / stride % dims[axis] + step;
    if (0 <= place && place < dims[axis]) sum += over_window(dims, axis + 1, end, position + step * stride, term);
  }
  return sum / size;
}

}  // namespace

// lrn DIRECTION TYPE LAYOUT DIMS across|within
Workload lrn(const Words& words) {
  const memory::dims dims = parse_dims(words.at(4));
  const bool is_forward = words[1] == "fwd";
  const bool within = words.at(5) == "within";
  const auto creator = [=](bool forward) {
    return [=](int64_t extra) {
      memory::dims grown = dims;
      grown[0] += extra;
      return create(forward, within ? dnnl::algorithm::lrn_within_channel : dnnl::algorithm::lrn_across_channels,
                    {grown, parse_type(words[2]), plain_tag(dims.size(), words[3])});
    };
  };
  const auto expected = [=](const Values& in, int /*argument*/, int64_t position) {
    const std::vector<float>& x = in.at(DNNL_ARG_SRC);
    const auto around = [&](int64_t centre, const std::function<double(int64_t)>& term) {
      return over_window(dims, within ? 2 : 1, within ? static_cast<int>(dims.size()) : 2, centre, term);
    };
    const auto w = [&](int64_t centre) { return k + around(centre, [&](int64_t i) { return x[i] * x[i]; }); };
    if (is_forward) return x[position] * std::pow(w(position), -beta);
    const std::vector<float>& dy = in.at(DNNL_ARG_DIFF_DST);
    const double shared = around(position, [&](int64_t i) { return x[i] * dy[i] * std::pow(w(i), -beta - 1); });
    return dy[position] * std::pow(w(position), -beta) - 2 * beta * x[position] * shared;
  };
  if (is_forward) return {creator(true), {DNNL_ARG_SRC}, {DNNL_ARG_DST}, expected};
  Workload workload{creator(false), {DNNL_ARG_SRC, DNNL_ARG_DIFF_DST}, {DNNL_ARG_DIFF_SRC}, expected};
  workload.forward = [=] { return creator(true)(0); };
  return workload;
}

}  // namespace bench
