#include "attributes.hpp"

#include <algorithm>

namespace differential {

Function draw_function(Trial& trial) {
  const int kind = trial.integer(0, trial.is_exact() ? 9 : 5);
  dnnl_alg_kind_t algorithm = dnnl_eltwise_round;
  if (kind <= 3) {
    algorithm = trial.one_of({dnnl_eltwise_relu, dnnl_eltwise_relu, dnnl_eltwise_linear, dnnl_eltwise_abs,
                              dnnl_eltwise_clip, dnnl_eltwise_clip_v2, dnnl_eltwise_bounded_relu,
                              dnnl_eltwise_relu_use_dst_for_bwd, dnnl_eltwise_clip_v2_use_dst_for_bwd});
  } else if (kind <= 6) {
    algorithm = trial.one_of({dnnl_eltwise_tanh, dnnl_eltwise_elu, dnnl_eltwise_soft_relu, dnnl_eltwise_logistic,
                              dnnl_eltwise_gelu_tanh, dnnl_eltwise_gelu_erf, dnnl_eltwise_swish, dnnl_eltwise_mish,
                              dnnl_eltwise_logsigmoid, dnnl_eltwise_hardswish, dnnl_eltwise_tanh_use_dst_for_bwd,
                              dnnl_eltwise_elu_use_dst_for_bwd, dnnl_eltwise_logistic_use_dst_for_bwd});
  } else if (kind <= 8) {
    algorithm = trial.one_of({dnnl_eltwise_square, dnnl_eltwise_sqrt, dnnl_eltwise_exp, dnnl_eltwise_log,
                              dnnl_eltwise_pow, dnnl_eltwise_sqrt_use_dst_for_bwd, dnnl_eltwise_exp_use_dst_for_bwd});
  }
  if (4 <= kind && kind <= 8) trial.rounds();
  algorithm = trial.algorithm(algorithm);
  const float alpha = trial.say("alpha", trial.mostly(trial.one_of({0.0F, 0.5F, 0.5F, 1.0F, 2.0F}), {-1.0F}));
  const float beta = trial.say("beta", trial.one_of({2.0F, 2.0F, 2.0F, 3.0F, 3.0F, 3.0F, 1.0F, 0.5F, 0.0F, -1.0F}));
  return {algorithm, alpha, beta, kind == 7 || kind == 8};
}

dnnl_alg_kind_t draw_binary(Trial& trial) {
  const bool may_compare = trial.one_in(2) && trial.is_exact();
  const auto algorithm =
      static_cast<dnnl_alg_kind_t>(trial.integer(dnnl_binary_add, may_compare ? dnnl_binary_ne : dnnl_binary_sub));
  if (algorithm == dnnl_binary_div) trial.rounds();
  return trial.algorithm(algorithm);
}

Values operand_values(dnnl_alg_kind_t algorithm) { return {algorithm == dnnl_binary_div ? 1.0 : -3.0, 3}; }

Attributes::Attributes(Trial& trial) : trial_(trial) {
  dnnl_primitive_attr_t attr = nullptr;
  dnnl_post_ops_t steps = nullptr;
  CALL(primitive_attr_create, &attr);
  CALL(post_ops_create, &steps);
  attr_.reset(attr, DNNL(primitive_attr_destroy));
  post_ops_.reset(steps, DNNL(post_ops_destroy));
  if (trial.one_in(3))
    CALL(primitive_attr_set_scratchpad_mode, attr, trial.say("scratchpad", dnnl_scratchpad_mode_user));
  if (trial.one_in(20)) CALL(primitive_attr_set_fpmath_mode, attr, trial.say("fpmath", dnnl_fpmath_mode_bf16));
}

Attributes::Attributes(Trial& trial, const Desc& src, const Desc& dst, Takes takes) : Attributes(trial) {
  constexpr int seldom = 60;
  aliases_ = takes.aliases;
  if (trial.one_in(takes.scales ? 2 : seldom)) draw_scales(shape_of(dst));
  if (trial.one_in(seldom)) draw_source_scale(DNNL_ARG_SRC);
  if (trial.one_in(takes.zero_points ? 4 : seldom)) draw_zero_points(DNNL_ARG_SRC, shape_of(src));
  if (trial.one_in(takes.zero_points ? 10 : seldom)) draw_zero_points(DNNL_ARG_WEIGHTS, {1});
  if (trial.one_in(takes.zero_points ? 4 : seldom)) draw_zero_points(DNNL_ARG_DST, shape_of(dst));
  if (trial.one_in(takes.post_ops ? 2 : seldom / 2)) draw_post_ops(shape_of(dst), dst.data_type);
}

template <class T>
std::vector<T> Attributes::draw_values(int arg, dnnl_dim_t count, std::initializer_list<T> choices, T stand_in) {
  std::vector<T> values(std::max<dnnl_dim_t>(count, 1));
  for (T& value : values) value = trial_.one_of(choices);
  trial_.say("first", values[0]);
  drawn = true;
  if (!trial_.one_in(4)) return values;
  trial_.say("at", "execution");
  const Desc desc = strided({std::ssize(values)}, std::is_integral_v<T> ? dnnl_s32 : dnnl_f32);
  trial_.input_values(arg, desc, std::vector<double>(values.begin(), values.end()));
  return {stand_in};
}

void Attributes::draw_scales(const Dims& dst) {
  scales_mask = trial_.say("scales", trial_.mask(rank_of(dst)));
  const std::vector<float> scales = draw_values(DNNL_ARG_ATTR_OUTPUT_SCALES, count_for(dst, scales_mask, 4),
                                                {0.125F, 0.5F, -0.25F, 2.0F}, DNNL_RUNTIME_F32_VAL);
  CALL(primitive_attr_set_output_scales, get(), std::ssize(scales), scales_mask, scales.data());
}

void Attributes::draw_source_scale(int arg) {
  trial_.allow(known::two_kinds_of_scales, scales_mask >= 0);
  const std::vector<float> scale = draw_values(DNNL_ARG_ATTR_INPUT_SCALES | trial_.say("scale_of", arg), 1,
                                               {0.5F, -0.25F, 2.0F}, DNNL_RUNTIME_F32_VAL);
  CALL(primitive_attr_set_scales, get(), arg, 1, 0, scale.data());
}

void Attributes::draw_zero_points(int arg, const Dims& shape) {
  trial_.say("zero_points_of", arg);
  const int any_mask = trial_.mask(rank_of(shape));
  const int mask = trial_.say("mask", trial_.one_of({0, 0, 0, rank_of(shape) > 1 ? 2 : 0, any_mask}));
  zero_point_masks[arg == DNNL_ARG_SRC ? 0 : arg == DNNL_ARG_WEIGHTS ? 1 : 2] = mask;
  const std::vector<int32_t> points =
      draw_values(DNNL_ARG_ATTR_ZERO_POINTS | arg, count_for(shape, mask, 2), {-2, 1, 3}, DNNL_RUNTIME_S32_VAL);
  CALL(primitive_attr_set_zero_points, get(), arg, std::ssize(points), mask, points.data());
}

void Attributes::draw_sum(Type dst) {
  const float scale = trial_.say("sum", trial_.one_of({1.0F, 1.0F, 0.5F, -2.0F}));
  const int zero_point = trial_.one_in(is_integer(dst) ? 3 : 20) ? trial_.say("zero_point", 2) : 0;
  const bool retyped = trial_.one_in(4) && dst >= dnnl_s8;
  const Type type = retyped ? trial_.say("as", trial_.one_of({dnnl_s8, dnnl_u8})) : dnnl_data_type_undef;
  note(dnnl_alg_kind_undef);
  sum_zero_point |= zero_point != 0;
  CALL(post_ops_append_sum_v3, post_ops(), scale, zero_point, type);
}

void Attributes::draw_eltwise() {
  const float scale = trial_.say("eltwise", trial_.one_of({1.0F, 1.0F, 1.0F, 4.0F}));
  const Function function = draw_function(trial_);
  if (function.needs_positive) note(dnnl_eltwise_clip);
  note(function.algorithm);
  if (function.needs_positive) CALL(post_ops_append_eltwise, post_ops(), 1, dnnl_eltwise_clip, 0.25F, 4);
  CALL(post_ops_append_eltwise, post_ops(), scale, function.algorithm, function.alpha, function.beta);
}

void Attributes::draw_operand(const Dims& dst) {
  const dnnl_alg_kind_t algorithm = draw_binary(trial_);
  const Dims shape = masked(dst, trial_.mask(rank_of(dst)));
  const Type type = trial_.type();
  const Desc operand =
      trial_.one_in(2) ? trial_.row_major("operand", shape, type) : trial_.tensor("operand", shape, type);

  trial_.input(next_arg(DNNL_ARG_SRC_1), operand, operand_values(algorithm));
  CALL(post_ops_append_binary, post_ops(), algorithm, &operand);
}

void Attributes::draw_prelu(const Dims& dst) {
  const int mask = trial_.say("prelu", trial_.mask(rank_of(dst)));
  trial_.input(next_arg(DNNL_ARG_WEIGHTS), strided({count_of(masked(dst, mask))}, dnnl_f32), {-2, 2, 0.5});
  CALL(post_ops_append_prelu, post_ops(), mask);
}

void Attributes::draw_post_ops(const Dims& dst, Type type) {
  for (int left = trial_.one_of({1, 1, 2, 3}), first = left; left > 0; --left) {
    const int kind = trial_.integer(left == first ? -6 : 0, 20);
    kind <= 0 ? draw_sum(type) : kind <= 10 ? draw_eltwise() : kind < 20 ? draw_operand(dst) : draw_prelu(dst);
  }
  update();
  drawn = true;
}

void Attributes::note(dnnl_alg_kind_t formula) {
  trial_.allow(known::repeated_post_op, !formulas_.insert(formula).second);
}

int Attributes::count(dnnl_primitive_kind_t kind) const {
  int found = 0;
  for (int index = 0; index < DNNL(post_ops_len)(post_ops()); ++index)
    found += DNNL(post_ops_get_kind)(post_ops(), index) == kind ? 1 : 0;
  return found;
}

}  // namespace differential
