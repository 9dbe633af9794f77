#include "problem.hpp"

namespace client {
namespace {

using A = algorithm;

memory::dim count_of(const Dims& dims) {
  memory::dim count = 1;
  for (const memory::dim size : dims) count *= size;
  return count;
}

}  // namespace

void Problem::show_each(const char* family, int count, const std::function<void(Problem&)>& solve) {
  for (int seed = 0; seed < count; ++seed) {
    generator.seed(seed);
    Problem problem;
    problem << family << seed;
    try {
      solve(problem);
    } catch (const error& refusal) {
      std::cout << problem.words_.str() << " ~ refused " << refusal.what() << '\n';
    }
  }
}

Problem& Problem::operator<<(const Desc& desc) {
  *this << dnnl_dt2str(desc.data.data_type);
  for (int i = 0; i < desc.data.ndims; ++i)
    words_ << ',' << desc.data.dims[i] << ':' << desc.data.format_desc.blocking.strides[i];
  return *this;
}

template <class T>
void Problem::give(int arg, Type type, const std::vector<T>& values) {
  arguments_[arg] = memory({{static_cast<memory::dim>(values.size())}, type, Tag::a}, cpu);
  std::copy(values.begin(), values.end(), static_cast<T*>(arguments_[arg].get_data_handle()));
}

void Problem::draw_scales(int mask, memory::dim count, bool at_runtime) {
  *this << "scales" << mask << at_runtime;
  std::vector<float> scales(count);
  for (float& scale : scales) scale = one_of({0.125F, 0.5F, -0.25F, 2.0F});
  attr_.set_output_scales(mask, at_runtime ? std::vector<float>{DNNL_RUNTIME_F32_VAL} : scales);
  if (at_runtime) give(DNNL_ARG_ATTR_OUTPUT_SCALES, Type::f32, scales);
}

void Problem::draw_zero_points(int arg, int mask, memory::dim count, bool at_runtime) {
  *this << "zero_points" << arg << mask << at_runtime;
  std::vector<int32_t> points(count);
  for (int32_t& point : points) point = draw(-2, 3);
  attr_.set_zero_points(arg, mask, at_runtime ? std::vector<int32_t>{DNNL_RUNTIME_S32_VAL} : points);
  if (at_runtime) give(DNNL_ARG_ATTR_ZERO_POINTS | arg, Type::s32, points);
}

void Problem::draw_sum(Type dst) {
  const float scale = one_of({1.0F, 1.0F, 0.5F, -2.0F});
  const int zero_point = is_integer(dst) && one_in(3) ? draw(1, 3) : 0;
  const Type type = dst == Type::s8 && one_in(3) ? Type::u8 : Type::undef;
  *this << "sum" << scale << zero_point << static_cast<int>(type);
  steps_.append_sum(scale, zero_point, type);
}

// No algorithm comes twice in a list: oneDNN's JIT would give the second the parameters of the first.
void Problem::draw_eltwise(int left) {
  rounds_ = left == 1 && !one_in(3);
  const A exact = left == 3   ? one_of({A::eltwise_linear, A::eltwise_abs, A::eltwise_relu_use_dst_for_bwd})
                  : left == 2 ? one_of({A::eltwise_relu, A::eltwise_clip_v2, A::eltwise_clip_v2_use_dst_for_bwd})
                              : one_of({A::eltwise_bounded_relu, A::eltwise_clip, A::eltwise_round});
  const A rounding = one_of({A::eltwise_tanh,
                             A::eltwise_elu,
                             A::eltwise_square,
                             A::eltwise_sqrt,
                             A::eltwise_soft_relu,
                             A::eltwise_logistic,
                             A::eltwise_exp,
                             A::eltwise_gelu_tanh,
                             A::eltwise_swish,
                             A::eltwise_log,
                             A::eltwise_pow,
                             A::eltwise_gelu_erf,
                             A::eltwise_logsigmoid,
                             A::eltwise_mish,
                             A::eltwise_hardswish,
                             A::eltwise_tanh_use_dst_for_bwd,
                             A::eltwise_elu_use_dst_for_bwd,
                             A::eltwise_sqrt_use_dst_for_bwd,
                             A::eltwise_logistic_use_dst_for_bwd,
                             A::eltwise_exp_use_dst_for_bwd});
  const A formula = rounds_ ? rounding : exact;
  const float scale = one_of({1.0F, 1.0F, 4.0F});
  const float alpha = one_of({0.0F, 0.5F, 2.0F});
  const float beta = one_of({2.0F, 3.0F});
  *this << dnnl_alg_kind2str(convert_to_c(formula)) << scale << alpha << beta;
  // Keeps the argument where the formula is finite, and far from flat.
  const bool positive =
      formula == A::eltwise_log || formula == A::eltwise_sqrt || formula == A::eltwise_sqrt_use_dst_for_bwd;
  if (rounds_) steps_.append_eltwise(1, A::eltwise_clip, positive ? 0.25F : -4, 4);
  steps_.append_eltwise(scale, formula, alpha, beta);
}

void Problem::draw_binary(Dims dims) {
  const int all = (1 << dims.size()) - 1;
  // With some other broadcasts above rank 2, oneDNN on AVX2 writes outside its memory.
  const int mask = dims.size() == 2 ? draw(0, all) : one_of({0, all - all / 2, all});
  for (size_t axis = 0; axis < dims.size(); ++axis) dims[axis] = (mask >> axis & 1) != 0 ? dims[axis] : 1;
  const auto formula = static_cast<A>(draw(dnnl_binary_add, dnnl_binary_ne));
  const Desc operand(dims, one_of({Type::f32, Type::f32, Type::s8, Type::u8}), Dims());
  *this << dnnl_alg_kind2str(convert_to_c(formula)) << operand;

  std::vector<float> values(count_of(dims));
  for (float& value : values) value = static_cast<float>(formula == A::binary_div ? one_of({1, 2, 4}) : draw(-3, 3));
  arguments_[DNNL_ARG_ATTR_MULTIPLE_POST_OP(steps_.len()) | DNNL_ARG_SRC_1] =
      moved({{dims, Type::f32, Dims()}, cpu, values.data()}, operand);
  steps_.append_binary(formula, operand);
}

void Problem::draw_depthwise(Type weights, Type dst, memory::dim channels) {
  const int kernel = one_of({3, 3, 3, 5}), stride = draw(1, 2), padding = kernel / 2 - (one_in(5) ? 1 : 0);
  std::vector<float> scales(!is_integer(weights) ? 0 : one_in(2) ? channels : 1);
  for (float& scale : scales) scale = one_of({0.125F, 0.5F});
  *this << "depthwise" << kernel << stride << padding << scales.size() << static_cast<int>(dst);
  steps_.append_dw(weights, Type::f32, dst, kernel, stride, padding, scales.size() > 1 ? 1 << 1 : 0, scales);
}

// No PReLU: oneDNN 2.6 creates a product with that post-op, but refuses to execute it.
void Problem::draw_post_ops(const Dims& dst, Type type) {
  if (one_in(4)) draw_sum(type);
  for (int left = one_of({0, 1, 1, 2, 3}); left > 0; --left) one_in(2) ? draw_eltwise(left) : draw_binary(dst);
}

void Problem::show_values(const std::vector<float>& values, double tolerance) const {
  std::cout << words_.str() << " ~ " << tolerance;
  for (const float value : values) std::cout << ' ' << value;
  std::cout << '\n';
}

primitive_attr Problem::attr() {
  attr_.set_post_ops(steps_);
  return attr_;
}

void Problem::run(const primitive_desc_base& pd, const std::vector<std::pair<int, Desc>>& tensors, int shown) {
  for (const auto& tensor : tensors) {
    if (tensor.second.is_zero()) continue;
    const bool any = tensor.second.data.format_kind == dnnl_format_kind_any;
    // Without VNNI, oneDNN halves the weights of a signed source.
    arguments_[tensor.first] = random_memory(any ? pd.query_md(query::exec_arg_md, tensor.first) : tensor.second,
                                             tensor.first == DNNL_ARG_WEIGHTS ? 2 : 1);
  }
  stream order(cpu);
  primitive(pd.get()).execute(order, arguments_);
  order.wait();
  *this << "inputs" << dnnl_primitive_desc_query_s32(pd.get(), dnnl_query_num_of_inputs_s32, 0);
  show(arguments_[shown]);
}

void Problem::show(const memory& result) const {
  const Desc dst = result.get_desc();
  const memory plain = moved(result, {dst.dims(), Type::f32, Dims()});
  const double tolerance = !rounds_ ? 0 : is_integer(dst.data_type()) ? 1 : dst.data_type() == Type::bf16 ? 1e-2 : 1e-4;
  const auto* values = static_cast<const float*>(plain.get_data_handle());
  show_values({values, values + count_of(dst.dims())}, tolerance);
}

}  // namespace client
