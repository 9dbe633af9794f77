#include <algorithm>
#include <cmath>

#include "describe.hpp"

namespace bench {
namespace {

using dnnl::algorithm;
using Dims = memory::dims;

/// A source position with its weight, along one axis or in the whole row-major tensor.
struct Tap {
  int64_t source;
  double weight;
};
using Taps = std::vector<Tap>;

/// An operator that reads, for each output, a box of taps.
struct Sampling {
  Dims src;
  Dims dst;
  std::function<Taps(std::size_t axis, int64_t output)> along;
  bool takes_greatest;

  Taps taps_of(const Values& in, int64_t position) const {
    Taps taps = {{0, 1}};
    int64_t stride = 1;
    for (std::size_t axis = dst.size(); axis-- > 0; stride *= src[axis], position /= dst[axis]) {
      const int64_t output = position % dst[axis];
      Taps wider;
      for (const Tap& outer : axis < 2 ? Taps{{output, 1}} : along(axis, output)) {
        for (const Tap& inner : taps)
          wider.push_back({outer.source * stride + inner.source, outer.weight * inner.weight});
      }
      taps = wider;
    }
    if (!takes_greatest) return taps;
    const std::vector<float>& x = in.at(DNNL_ARG_SRC);
    const auto less = [&](const Tap& a, const Tap& b) { return x[a.source] < x[b.source]; };
    return {{std::max_element(taps.begin(), taps.end(), less)->source, 1}};
  }

  double expected(const Values& in, int argument, int64_t position) const {
    double sum = 0;
    if (argument == DNNL_ARG_DST) {
      for (const Tap& tap : taps_of(in, position)) sum += tap.weight * in.at(DNNL_ARG_SRC)[tap.source];
      return sum;
    }
    std::vector<int64_t> readers = {0};
    int64_t stride = 1;
    int64_t rest = position;
    for (std::size_t axis = src.size(); axis-- > 0; stride *= dst[axis], rest /= src[axis]) {
      const auto is_read = [&](const Tap& tap) { return tap.source == rest % src[axis]; };
      std::vector<int64_t> wider;
      for (int64_t output = 0; output < dst[axis]; ++output) {
        const Taps taps = axis < 2 ? Taps{{output, 1}} : along(axis, output);
        if (std::none_of(taps.begin(), taps.end(), is_read)) continue;
        for (const int64_t inner : readers) wider.push_back(output * stride + inner);
      }
      readers = wider;
    }
    for (const int64_t reader : readers) {
      for (const Tap& tap : taps_of(in, reader)) {
        if (tap.source == position) sum += tap.weight * in.at(DNNL_ARG_DIFF_DST)[reader];
      }
    }
    return sum;
  }
};

using Create = std::function<Operation(bool is_forward, const memory::desc& src, const memory::desc& dst)>;

Workload workload_of(const Words& words, const Sampling& sampling, const Create& create) {
  const memory::data_type type = parse_type(words[2]);
  const memory::format_tag tag = plain_tag(sampling.src.size(), words[3]);
  const auto create_with = [=](bool is_forward, int64_t extra) {
    Dims src = sampling.src;
    Dims dst = sampling.dst;
    dst[0] = src[0] += extra;
    return create(is_forward, {src, type, tag}, {dst, type, tag});
  };
  const bool is_forward = words[1] != "bwd";
  Workload workload = {[=](int64_t extra) { return create_with(is_forward, extra); },
                       {is_forward ? DNNL_ARG_SRC : DNNL_ARG_DIFF_DST},
                       {is_forward ? DNNL_ARG_DST : DNNL_ARG_DIFF_SRC},
                       [=](const Values& in, int argument, int64_t at) { return sampling.expected(in, argument, at); }};
  if (!is_forward && sampling.takes_greatest) workload.forward = [=] { return create_with(true, 0); };
  return workload;
}

}  // namespace

// maxpool|avgpool fwd|bwd|infer TYPE LAYOUT DIMS [SIZExSTRIDExPADDING]; by default 3x2x1. Averages leave padding out.
Workload pooling(const Words& words) {
  const Dims window = parse_dims(words.size() > 5 ? words[5] : "3x2x1");
  const int64_t size = window.at(0);
  const int64_t stride = window.at(1);
  const int64_t padding = window.at(2);
  const Dims dims = parse_dims(words.at(4));
  Dims pooled = dims;
  for (std::size_t axis = 2; axis < dims.size(); ++axis) pooled[axis] = (dims[axis] + 2 * padding - size) / stride + 1;

  const auto along = [=](std::size_t axis, int64_t output) {
    const int64_t begin = std::max<int64_t>(output * stride - padding, 0);
    const int64_t end = std::min(output * stride - padding + size, dims[axis]);
    Taps taps;
    for (int64_t source = begin; source < end; ++source)
      taps.push_back({source, 1.0 / static_cast<double>(end - begin)});
    return taps;
  };
  const bool is_max = words[0] == "maxpool";
  const auto kind = words[1] == "infer" ? dnnl::prop_kind::forward_inference : dnnl::prop_kind::forward_training;
  const auto create = [=](bool is_forward, const memory::desc& src, const memory::desc& dst) {
    const algorithm formula = is_max ? algorithm::pooling_max : algorithm::pooling_avg_exclude_padding;
    const auto each = [&](int64_t value) { return Dims(dims.size() - 2, value); };
    const auto with_lists = [&](auto use) {
      return use(formula, src, dst, each(stride), each(size), each(0), each(padding), each(padding));
    };
#if DNNL_VERSION_MAJOR == 2
    using Forward = dnnl::pooling_v2_forward;
    using Backward = dnnl::pooling_v2_backward;
    const auto forward = with_lists([&](const auto&... all) {
      return Forward::primitive_desc({kind, all...}, engine());
    });
#else
    using Forward = dnnl::pooling_forward;
    using Backward = dnnl::pooling_backward;
    const auto forward =
        with_lists([&](const auto&... all) { return Forward::primitive_desc(engine(), kind, all...); });
#endif
    if (is_forward) return instantiate<Forward>(forward);
    return with_lists([&](const auto&... all) { return backward<Backward>(forward, all...); });
  };
  return workload_of(words, {dims, pooled, along, is_max}, create);
}

// nearest|linear fwd|bwd TYPE LAYOUT DIMS NEW_SPATIAL_DIMS
Workload resampling(const Words& words) {
  const Dims dims = parse_dims(words.at(4));
  Dims resized = parse_dims(words.at(5));
  resized.insert(resized.begin(), {dims.at(0), dims.at(1)});
  const bool is_linear = words[0] == "linear";
  const auto along = [=](std::size_t axis, int64_t output) {
    const auto size = static_cast<double>(dims[axis]);
    const double centre = (static_cast<double>(output) + 0.5) * size / static_cast<double>(resized[axis]);
    if (!is_linear) return Taps{{static_cast<int64_t>(centre), 1}};
    const double place = std::clamp(centre - 0.5, 0.0, size - 1);
    const double rest = place - std::floor(place);
    return Taps{{static_cast<int64_t>(place), 1 - rest}, {static_cast<int64_t>(std::ceil(place)), rest}};
  };
  const auto create = [=](bool is_forward, const memory::desc& src, const memory::desc& dst) {
    const algorithm formula = is_linear ? algorithm::resampling_linear : algorithm::resampling_nearest;
    const auto forward = forward_pd<dnnl::resampling_forward>({}, formula, src, dst);
    return is_forward ? instantiate<dnnl::resampling_forward>(forward)
                      : backward<dnnl::resampling_backward>(forward, formula, src, dst);
  };
  return workload_of(words, {dims, resized, along, false}, create);
}

}  // namespace bench
