#include <cmath>
#include <memory>

#include "describe.hpp"

namespace bench {
namespace {

using Flags = dnnl::normalization_flags;

// The random variances lie in [-1, 1), and this keeps their sum with it positive.
constexpr float epsilon = 2;

template <class Forward, class Backward>
Operation create(bool is_forward, const memory::desc& data, Flags flags) {
#if DNNL_VERSION_MAJOR == 2
  const auto forward = forward_pd<Forward>({}, data, epsilon, flags);
  if (!is_forward) return backward<Backward>(forward, dnnl::prop_kind::backward, data, data, epsilon, flags);
#else
  const auto forward = forward_pd<Forward>({}, data, data, epsilon, flags);
  if (!is_forward) return backward<Backward>(forward, dnnl::prop_kind::backward, data, data, data, epsilon, flags);
#endif
  return instantiate<Forward>(forward);
}

/// The expected results, from sums that are taken once.
class Model {
 public:
  Model(const memory::dims& dims, bool by_rows) : by_rows_(by_rows), width_(by_rows ? dims.back() : dims[1]) {
    for (std::size_t axis = 2; axis < dims.size() && !by_rows; ++axis) inner_ *= dims[axis];
  }

  double expected(const Values& in, int argument, int64_t i) {
    if (first_.empty()) sum(in);
    if (argument == DNNL_ARG_MEAN) return first_[i];
    if (argument == DNNL_ARG_VARIANCE) return second_[i] - first_[i] * first_[i];
    if (argument == DNNL_ARG_DIFF_SCALE) return dscale_[i];
    if (argument == DNNL_ARG_DIFF_SHIFT) return dshift_[i];
    const int64_t s = statistic(i);
    const double scale = in.at(DNNL_ARG_SCALE)[parameter(i)];
    const bool given = in.count(DNNL_ARG_MEAN) > 0;
    const double mean = given ? in.at(DNNL_ARG_MEAN)[s] : first_[s];
    const double deviation = std::sqrt((given ? in.at(DNNL_ARG_VARIANCE)[s] : second_[s] - mean * mean) + epsilon);
    const double z = (in.at(DNNL_ARG_SRC)[i] - mean) / deviation;
    if (argument == DNNL_ARG_DST) return z * scale + in.at(DNNL_ARG_SHIFT)[parameter(i)];
    return (in.at(DNNL_ARG_DIFF_DST)[i] * scale - first_[s] - z * second_[s]) / deviation;
  }

 private:
  int64_t parameter(int64_t i) const { return i / inner_ % width_; }
  int64_t statistic(int64_t i) const { return by_rows_ ? i / width_ : parameter(i); }

  // Forward, the means of x and of its square. Backward, those of dy * scale and of its product with z.
  void sum(const Values& in) {
    const std::vector<float>& x = in.at(DNNL_ARG_SRC);
    const int64_t statistics = by_rows_ ? std::ssize(x) / width_ : width_;
    const double share = static_cast<double>(statistics) / static_cast<double>(x.size());
    const bool is_forward = in.count(DNNL_ARG_DIFF_DST) == 0;
    first_ = second_ = std::vector<double>(statistics);
    dscale_ = dshift_ = std::vector<double>(width_);
    for (int64_t i = 0; i < std::ssize(x); ++i) {
      const int64_t s = statistic(i);
      double term = x[i];
      double z = x[i];
      if (!is_forward) {
        const double dy = in.at(DNNL_ARG_DIFF_DST)[i];
        z = (x[i] - in.at(DNNL_ARG_MEAN)[s]) / std::sqrt(in.at(DNNL_ARG_VARIANCE)[s] + epsilon);
        term = dy * in.at(DNNL_ARG_SCALE)[parameter(i)];
        dscale_[parameter(i)] += dy * z;
        dshift_[parameter(i)] += dy;
      }
      first_[s] += term * share;
      second_[s] += term * z * share;
    }
  }

  bool by_rows_;
  int64_t width_;
  int64_t inner_ = 1;
  std::vector<double> first_, second_, dscale_, dshift_;
};

}  // namespace

// bnorm|lnorm DIRECTION TYPE LAYOUT DIMS [global], with a scale and a shift. `global` gives the forward statistics.
Workload norm(const Words& words) {
  const bool by_rows = words[0] == "lnorm";
  const bool is_forward = words[1] == "fwd";
  const bool given = is_forward && has_option(words, "global");
  const memory::dims dims = parse_dims(words.at(4));
  const memory::data_type type = parse_type(words[2]);
  const memory::format_tag tag = plain_tag(dims.size(), words[3]);
  const Flags flags = Flags::use_scale | Flags::use_shift | (given ? Flags::use_global_stats : Flags::none);

  const auto create_with = [=](int64_t extra) {
    memory::dims grown = dims;
    grown[0] += extra;
    const memory::desc data(grown, type, tag);
    if (by_rows)
      return create<dnnl::layer_normalization_forward, dnnl::layer_normalization_backward>(is_forward, data, flags);
    return create<dnnl::batch_normalization_forward, dnnl::batch_normalization_backward>(is_forward, data, flags);
  };
  const auto expected = [model = std::make_shared<Model>(dims, by_rows)](const Values& in, int argument, int64_t i) {
    return model->expected(in, argument, i);
  };
  Workload workload = {create_with,
                       {DNNL_ARG_SRC, DNNL_ARG_SCALE, is_forward ? DNNL_ARG_SHIFT : DNNL_ARG_DIFF_DST},
                       {DNNL_ARG_DST},
                       expected};
  if (!is_forward) {
    if (DNNL_VERSION_MAJOR == 2) workload.inputs.push_back(DNNL_ARG_SHIFT);  // Version 3 has no such input.
    workload.outputs = {DNNL_ARG_DIFF_SRC, DNNL_ARG_DIFF_SCALE, DNNL_ARG_DIFF_SHIFT};
  }
  std::vector<int>& statistics = is_forward && !given ? workload.outputs : workload.inputs;
  statistics.insert(statistics.end(), {DNNL_ARG_MEAN, DNNL_ARG_VARIANCE});
  return workload;
}

}  // namespace bench
