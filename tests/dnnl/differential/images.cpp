#include "attributes.hpp"
#include "window.hpp"

namespace differential {
namespace {

/// Runs the forward pass that `describe(direction, src, dst)` gives, and at times the backward one.
template <class Describe>
void solve(Trial& trial, const Dims& from, const Dims& to, Describe describe) {
  const bool backward = trial.one_in(3);
  const Type type = backward ? trial.float_type() : trial.type();
  const Type dst_type = trial.one_in(5) && !backward ? trial.type() : type;
  const Desc src = trial.tensor("src", from, type);
  const Desc dst = trial.tensor("dst", to, dst_type, 3);
  const auto forward_desc = describe(backward ? dnnl_forward_training : trial.forward(), src, dst);
  const bool pools = forward_desc.primitive_kind != dnnl_resampling;
  const Attributes attributes(trial, src, dst, {.post_ops = !backward});
  trial.allow(known::ignored_sum, attributes.count(dnnl_sum) > 0 && (pools || attributes.count(dnnl_binary) > 0));
  const Pd forward = trial.create(&forward_desc, attributes.get());
  trial.input(DNNL_ARG_SRC, src, {-16, 16});
  trial.output(DNNL_ARG_DST, dst);
  trial.run(forward);
  if (!backward) return;
  const Desc diff_src = trial.tensor("diff_src", from, type, 3);
  const Desc diff_dst = trial.tensor("diff_dst", to, type, 6);
  const auto backward_desc = describe(dnnl_backward_data, diff_src, diff_dst);
  trial.input(DNNL_ARG_DIFF_DST, diff_dst);
  trial.output(DNNL_ARG_DIFF_SRC, diff_src);
  trial.run(trial.create(&backward_desc, nullptr, forward));
}

Dims draw_batch_and_channels(Trial& trial) { return {trial.one_in(60) ? 0 : trial.integer(1, 3), trial.size(24)}; }

void pooling(Trial& trial) {
  const dnnl_alg_kind_t algorithm = trial.algorithm(
      trial.one_of({dnnl_pooling_max, dnnl_pooling_avg_include_padding, dnnl_pooling_avg_exclude_padding}));
  if (algorithm != dnnl_pooling_max) trial.rounds();
  const bool second_version = trial.say("v2", trial.one_in(2));
  const int rank = trial.integer(1, 3);
  const Window window(trial, rank, second_version && trial.one_in(2));
  trial.allow(known::maximum_of_nothing, algorithm == dnnl_pooling_max && window.misses_image);
  for (int axis = 0; algorithm == dnnl_pooling_avg_exclude_padding && axis < rank; ++axis) {
    const dnnl_dim_t span = (window.kernel[axis] - 1) * (window.gaps[axis] + 1) + 1;
    trial.allow(known::average_of_padding, std::max(window.padding_before[axis], window.padding_after[axis]) >= span ||
                                               window.gaps[axis] >= window.inputs[axis]);
  }
  const Dims leading = draw_batch_and_channels(trial);
  const dnnl_dim_t* strides = window.strides.data();
  const dnnl_dim_t* kernel = window.kernel.data();
  const dnnl_dim_t* gaps = window.gaps.data();
  const dnnl_dim_t* before = window.padding_before.data();
  const dnnl_dim_t* after = window.padding_after.data();
  const auto first = [&](dnnl_prop_kind_t kind, const Desc& src, const Desc& dst) {
    dnnl_pooling_desc_t desc;
    kind == dnnl_backward_data
        ? CALL(pooling_backward_desc_init, &desc, algorithm, &src, &dst, strides, kernel, before, after)
        : CALL(pooling_forward_desc_init, &desc, kind, algorithm, &src, &dst, strides, kernel, before, after);
    return desc;
  };
  const auto second = [&](dnnl_prop_kind_t kind, const Desc& src, const Desc& dst) {
    dnnl_pooling_v2_desc_t desc;
    kind == dnnl_backward_data
        ? CALL(pooling_v2_backward_desc_init, &desc, algorithm, &src, &dst, strides, kernel, gaps, before, after)
        : CALL(pooling_v2_forward_desc_init, &desc, kind, algorithm, &src, &dst, strides, kernel, gaps, before, after);
    return desc;
  };
  const Dims from = window.after(leading, window.inputs);
  const Dims to = window.after(leading, window.outputs);
  second_version ? solve(trial, from, to, second) : solve(trial, from, to, first);
}

void resampling(Trial& trial) {
  const dnnl_alg_kind_t algorithm = trial.algorithm(trial.one_of({dnnl_resampling_nearest, dnnl_resampling_linear}));
  if (algorithm == dnnl_resampling_linear) trial.rounds(1e-3);  // oneDNN finds positions in f32.

  Dims from = draw_batch_and_channels(trial);
  Dims to = from;
  for (int rank = trial.integer(1, 3), axis = 0; axis < rank; ++axis) {
    for (Dims* shape : {&from, &to}) shape->push_back(trial.integer(1, rank == 1 ? 40 : 18 / rank));
  }
  solve(trial, from, to, [&](dnnl_prop_kind_t kind, const Desc& src, const Desc& dst) {
    dnnl_resampling_desc_t desc;
    kind == dnnl_backward_data ? CALL(resampling_backward_desc_init, &desc, algorithm, nullptr, &src, &dst)
                               : CALL(resampling_forward_desc_init, &desc, kind, algorithm, nullptr, &src, &dst);
    return desc;
  });
}

const Family families[] = {{"pooling", 2000, pooling}, {"resampling", 1000, resampling}};

}  // namespace
}  // namespace differential
