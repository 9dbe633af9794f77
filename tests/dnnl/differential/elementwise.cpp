#include "attributes.hpp"

namespace differential {
namespace {

constexpr Values quarters = {-4, 4, 0.25};

void eltwise(Trial& trial) {
  const Dims shape = trial.shape(1, 6);
  const Type type = trial.type();
  const auto [algorithm, alpha, beta, needs_positive] = draw_function(trial);
  trial.allow(known::integer_eltwise, is_integer(type)
                                          ? algorithm != dnnl_eltwise_relu && algorithm != dnnl_eltwise_linear
                                          : algorithm == dnnl_eltwise_round && type != dnnl_f32);
  const Values values = needs_positive ? Values{0.25, 4, 0.25} : quarters;
  const Desc data = trial.tensor("data", shape, type);
  dnnl_eltwise_desc_t desc;
  CALL(eltwise_forward_desc_init, &desc, trial.forward(), algorithm, &data, alpha, beta);
  if (is_integer(type) || trial.one_in(2)) {
    const Attributes attributes(trial, data, data, {.post_ops = true});
    trial.allow(known::eltwise_rank, (data.ndims == 1 || data.ndims > 5) && attributes.drawn);
    trial.allow(known::ignored_sum, attributes.count(dnnl_sum) > 0);
    trial.input(DNNL_ARG_SRC, data, values);
    trial.output(DNNL_ARG_DST, data, DNNL_ARG_SRC);
    return trial.run(trial.create(&desc, attributes.get()));
  }
  const Pd hint = trial.create(&desc);
  const Desc diff = trial.tensor("diff", shape, type, 4);
  CALL(eltwise_backward_desc_init, &desc, algorithm, &diff, &data, alpha, beta);
  const Attributes attributes(trial, diff, diff);
  trial.input(algorithm >= dnnl_eltwise_relu_use_dst_for_bwd ? DNNL_ARG_DST : DNNL_ARG_SRC, data, values);
  trial.input(DNNL_ARG_DIFF_DST, diff);
  trial.output(DNNL_ARG_DIFF_SRC, diff, DNNL_ARG_DIFF_DST);
  trial.run(trial.create(&desc, attributes.get(), hint));
}

void binary(Trial& trial) {
  const Dims shape = trial.shape(1, 6);
  const dnnl_alg_kind_t algorithm = draw_binary(trial);
  const int second_axes = trial.mask(rank_of(shape));
  const int first_axes = trial.one_in(8) ? ~second_axes | trial.mask(rank_of(shape)) : -1;
  const Type type = trial.type();
  const auto draw_type = [&] { return trial.one_in(3) ? trial.type() : type; };
  const Desc a = trial.tensor("src_0", masked(shape, first_axes), type);
  const Desc b = trial.tensor("src_1", masked(shape, second_axes), draw_type());
  const Desc dst = trial.tensor("dst", shape, draw_type(), 4);
  dnnl_binary_desc_t desc;
  CALL(binary_desc_init, &desc, algorithm, &a, &b, &dst);
  Attributes attributes(trial, a, dst, {.post_ops = true});
  if (trial.one_in(4)) attributes.draw_source_scale(trial.one_of({DNNL_ARG_SRC_1, DNNL_ARG_SRC_1, DNNL_ARG_SRC_0}));
  trial.input(DNNL_ARG_SRC_0, a);
  trial.input(DNNL_ARG_SRC_1, b, operand_values(algorithm));
  trial.output(DNNL_ARG_DST, dst, DNNL_ARG_SRC_0);
  trial.run(trial.create(&desc, attributes.get()));
}

void prelu(Trial& trial) {
  const Dims shape = trial.shape(1, 5);
  const Dims slopes = masked(shape, trial.mask(rank_of(shape)));
  const Type type = trial.type();
  const Type slope_type = trial.one_in(3) ? trial.type() : type;
  const Desc data = trial.tensor("data", shape, type);
  const Desc weights = trial.tensor("weights", slopes, slope_type);
  dnnl_prelu_desc_t desc;
  CALL(prelu_forward_desc_init, &desc, trial.forward(), &data, &weights);
  const Attributes attributes(trial, data, data);
  trial.input(DNNL_ARG_SRC, data);
  trial.input(DNNL_ARG_WEIGHTS, weights, quarters);
  if (trial.one_in(2)) {
    trial.output(DNNL_ARG_DST, data, DNNL_ARG_SRC);
    return trial.run(trial.create(&desc, attributes.get()));
  }
  trial.allow(known::no_terms, count_of(shape) == 0);
  trial.allow(known::useless_attribute, attributes.drawn);
  const Pd hint = trial.create(&desc);
  const Desc diff = trial.tensor("diff", shape, type);
  const Desc diff_weights = trial.tensor("diff_weights", slopes, slope_type, 4);
  CALL(prelu_backward_desc_init, &desc, &data, &weights, &diff, &diff_weights);
  trial.input(DNNL_ARG_DIFF_DST, diff);
  trial.output(DNNL_ARG_DIFF_SRC, diff);
  trial.output(DNNL_ARG_DIFF_WEIGHTS, diff_weights);
  trial.run(trial.create(&desc, attributes.get(), hint));
}

void reduction(Trial& trial) {
  const auto kind = static_cast<dnnl_alg_kind_t>(trial.integer(dnnl_reduction_max, dnnl_reduction_norm_lp_power_p_sum));
  const Dims shape = trial.shape(1, 6, kind == dnnl_reduction_mul ? 24 : 1500);
  if (kind >= dnnl_reduction_mean) trial.rounds();
  const Type type = trial.type();
  const Desc src = trial.tensor("src", shape, type);
  const Dims kept = masked(shape, trial.mask(rank_of(shape)) & ~(1 << trial.integer(0, rank_of(shape))));

  const Desc dst = trial.tensor("dst", kept, trial.one_in(3) ? trial.type() : type, 4);
  trial.allow(known::idle_reduction,
              shape_of(src) == shape_of(dst) || (is_integer(type) && kind > dnnl_reduction_mean));
  trial.allow(known::no_terms, count_of(shape) == 0);
  const float p = trial.say("p", trial.mostly(trial.one_of({1.0F, 2.0F, 2.5F}), {0.5F, 0.0F, -1.0F}));
  const float eps = trial.say("eps", trial.one_of({0.0F, 0.5F, 30.0F}));
  dnnl_reduction_desc_t desc;
  CALL(reduction_desc_init, &desc, trial.algorithm(kind), &src, &dst, p, eps);
  const Attributes attributes(trial, src, dst, {.post_ops = true});
  trial.input(DNNL_ARG_SRC, src, {-2, 2});
  trial.output(DNNL_ARG_DST, dst);
  trial.run(trial.create(&desc, attributes.get()));
}

const Family families[] = {
    {"eltwise", 2000, eltwise}, {"binary", 2000, binary}, {"prelu", 1000, prelu}, {"reduction", 1500, reduction}};

}  // namespace
}  // namespace differential
