#include <algorithm>
#include <cmath>
#include <map>

#include "describe.hpp"

namespace bench {
namespace {

using A = dnnl::algorithm;

/// The row-major positions of the elements of `whole` that reduce to `position` of `part`.
std::vector<int64_t> reduced_to(int64_t position, const memory::dims& whole, const memory::dims& part) {
  std::vector<int64_t> positions = {0};
  int64_t stride = 1;
  for (std::size_t axis = whole.size(); axis-- > 0; stride *= whole[axis], position /= part[axis]) {
    const std::size_t inner = positions.size();
    for (int64_t& each : positions) each += position % part[axis] * stride;
    for (std::size_t i = 0; i < inner * (whole[axis] / part[axis] - 1); ++i) positions.push_back(positions[i] + stride);
  }
  return positions;
}

}  // namespace

// reduce fwd TYPE LAYOUT DIMS RESULT_DIMS sum|mean|max|norm
Workload reduce(const Words& words) {
  static const std::map<std::string, A> algorithms = {{"sum", A::reduction_sum},
                                                      {"mean", A::reduction_mean},
                                                      {"max", A::reduction_max},
                                                      {"norm", A::reduction_norm_lp_sum}};
  const memory::dims from = parse_dims(words.at(4));
  const memory::dims to = parse_dims(words.at(5));
  const A algorithm = algorithms.at(words.at(6));
  const memory::data_type type = parse_type(words[2]);
  const memory::format_tag tag = plain_tag(from.size(), words[3]);

  const auto create = [=](int64_t extra) {
    memory::dims grown_from = from;
    memory::dims grown_to = to;
    grown_from[0] += extra;
    if (to[0] > 1) grown_to[0] += extra;
    const memory::desc src(grown_from, type, tag);
    const memory::desc dst(grown_to, is_int8(type) ? memory::data_type::f32 : type, tag);
#if DNNL_VERSION_MAJOR == 2
    return instantiate<dnnl::reduction>({{algorithm, src, dst, 2, 0}, engine()});
#else
    return instantiate<dnnl::reduction>({engine(), algorithm, src, dst, 2, 0});
#endif
  };
  const auto expected = [=](const Values& in, int /*argument*/, int64_t position) {
    const std::vector<int64_t> positions = reduced_to(position, from, to);
    const std::vector<float>& x = in.at(DNNL_ARG_SRC);
    double total = algorithm == A::reduction_max ? -INFINITY : 0;
    for (const int64_t i : positions) {
      const double term = algorithm == A::reduction_norm_lp_sum ? x[i] * x[i] : x[i];
      total = algorithm == A::reduction_max ? std::max(total, term) : total + term;
    }
    if (algorithm == A::reduction_mean) return total / static_cast<double>(positions.size());
    return algorithm == A::reduction_norm_lp_sum ? std::sqrt(total) : total;
  };
  return {create, {DNNL_ARG_SRC}, {DNNL_ARG_DST}, expected};
}

}  // namespace bench
