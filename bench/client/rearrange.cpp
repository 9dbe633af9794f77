#include <numeric>

#include "describe.hpp"

namespace bench {
namespace {

int64_t pixels_of(const memory::dims& dims) {
  return std::accumulate(dims.begin() + 2, dims.end(), int64_t{1}, std::multiplies());
}

}  // namespace

// concat fwd TYPE LAYOUT DIMS COUNT: so many tensors of DIMS, along the channels
Workload concat(const Words& words) {
  const memory::dims dims = parse_dims(words.at(4));
  std::vector<int> inputs(std::stoi(words.at(5)));
  std::iota(inputs.begin(), inputs.end(), DNNL_ARG_MULTIPLE_SRC);
  const auto create = [=](int64_t extra) {
    memory::dims grown = dims;
    grown[0] += extra;
    const std::vector sources(inputs.size(),
                              memory::desc(grown, parse_type(words[2]), plain_tag(dims.size(), words[3])));
#if DNNL_VERSION_MAJOR == 2
    return instantiate<dnnl::concat>({1, sources, engine()});
#else
    return instantiate<dnnl::concat>({engine(), 1, sources});
#endif
  };
  const auto expected = [=](const Values& in, int /*argument*/, int64_t position) -> double {
    const int64_t sample = dims[1] * pixels_of(dims);
    const int64_t piece = position / sample;
    return in.at(inputs[piece % std::ssize(inputs)])[piece / std::ssize(inputs) * sample + position % sample];
  };
  return {create, inputs, {DNNL_ARG_DST}, expected};
}

// shuffle fwd TYPE LAYOUT DIMS GROUPS
Workload shuffle(const Words& words) {
  const memory::dims dims = parse_dims(words.at(4));
  const int groups = std::stoi(words.at(5));
  const auto group_size = static_cast<int>(dims[1] / groups);
  const auto create = [=](int64_t extra) {
    memory::dims grown = dims;
    grown[0] += extra;
    const memory::desc data(grown, parse_type(words[2]), plain_tag(dims.size(), words[3]));
    constexpr auto training = dnnl::prop_kind::forward_training;
#if DNNL_VERSION_MAJOR == 2
    return instantiate<dnnl::shuffle_forward>({{training, data, 1, group_size}, engine()});
#else
    return instantiate<dnnl::shuffle_forward>({engine(), training, data, data, 1, group_size});
#endif
  };
  const auto expected = [=](const Values& in, int /*argument*/, int64_t position) -> double {
    const int64_t channel = position / pixels_of(dims) % dims[1];
    const int64_t source = channel % groups * group_size + channel / groups;
    return in.at(DNNL_ARG_SRC)[position + (source - channel) * pixels_of(dims)];
  };
  return {create, {DNNL_ARG_SRC}, {DNNL_ARG_DST}, expected};
}

}  // namespace bench
