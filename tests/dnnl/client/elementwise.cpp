// Activations and their gradients, binary operators and sums.

#include "problem.hpp"

namespace client {
namespace {

Tag draw_layout() { return one_of({Tag::nchw, Tag::nhwc, Tag::nChw8c, Tag::nChw16c}); }
Dims draw_image() { return {draw(1, 3), draw(1, 20), draw(1, 4), draw(1, 4)}; }

algorithm draw_eltwise() {
  static std::vector<algorithm> all;
  for (int value = all.empty() ? 0 : dnnl_softmax_log; value < dnnl_softmax_log; ++value) {
    const std::string name = dnnl_alg_kind2str(static_cast<dnnl_alg_kind_t>(value));
    if (name.find("eltwise") == 0) all.push_back(static_cast<algorithm>(value));
  }
  return all[draw(0, static_cast<int>(all.size()) - 1)];
}

/// Multiples of a half, which meet every kink.
memory draw_halves(const Desc& desc, bool positive) {
  const memory plain({desc.dims(), Type::f32, Dims()}, cpu);
  std::generate_n(static_cast<float*>(plain.get_data_handle()), plain.get_desc().get_size() / 4,
                  [=] { return static_cast<float>(draw(positive ? 1 : -8, 8)) / 2; });
  return moved(plain, desc);
}

void solve_eltwise(Problem& problem) {
  const algorithm formula = draw_eltwise();
  const std::string name = dnnl_alg_kind2str(convert_to_c(formula));
  const Dims dims = draw_image();
  const Type type = one_of({Type::f32, Type::f32, Type::bf16});
  const Desc data(dims, type, draw_layout());
  const float alpha = one_of({0.0F, 0.5F, 2.0F});
  const float beta = one_of({2.0F, 3.0F});
  const bool is_forward = one_in(3) || formula == algorithm::eltwise_round;
  problem << name << data << alpha << beta << is_forward;
  problem.allow_rounding();

  const memory values = draw_halves(data, formula == algorithm::eltwise_log || name.find("sqrt") != std::string::npos);
  const memory result(data, cpu);
  stream order(cpu);
  const eltwise_forward::primitive_desc forward({prop_kind::forward_training, formula, data, alpha, beta}, cpu);
  if (is_forward) {
    eltwise_forward(forward).execute(order, {{DNNL_ARG_SRC, values}, {DNNL_ARG_DST, result}});
  } else {
    const eltwise_backward::primitive_desc backward({formula, data, data, alpha, beta}, cpu, forward);
    const int saved = name.find("use_dst") != std::string::npos ? DNNL_ARG_DST : DNNL_ARG_SRC;
    problem << backward.src_desc().is_zero() << backward.dst_desc().is_zero()
            << dnnl_primitive_desc_query_s32(backward.get(), dnnl_query_num_of_inputs_s32, 0);
    eltwise_backward(backward).execute(
        order, {{saved, values}, {DNNL_ARG_DIFF_DST, random_memory(data)}, {DNNL_ARG_DIFF_SRC, result}});
  }
  order.wait();
  problem.show(result);
}

void solve_fused_eltwise(Problem& problem) {
  const Dims dims = {draw(1, 9), draw(1, 70)};
  const Desc data(dims, one_of({Type::f32, Type::s8, Type::u8, Type::s32}), Tag::ab);
  const algorithm formula = one_of({algorithm::eltwise_relu, algorithm::eltwise_linear});
  problem << static_cast<int>(formula) << data;
  if (one_in(2)) problem.draw_binary(dims);
  problem.run(eltwise_forward::primitive_desc({prop_kind::forward_inference, formula, data, 2, 1}, problem.attr(), cpu),
              {{DNNL_ARG_SRC, data}, {DNNL_ARG_DST, data}});
}

void solve_binary(Problem& problem) {
  const Tag tag = draw_layout();
  Dims dims = draw_image();
  // Where blocks are padded, oneDNN may write past the end of dst.
  if (tag != Tag::nchw && tag != Tag::nhwc) dims[1] = one_of({16, 32});
  Dims operand_dims = dims;
  const int mask = one_of({15, 15, 0, 2, 3, 13});
  for (int axis = 0; axis < 4; ++axis) operand_dims[axis] = (mask >> axis & 1) != 0 ? dims[axis] : 1;
  auto formula = static_cast<algorithm>(draw(dnnl_binary_add, dnnl_binary_ne));
  if (formula == algorithm::binary_div) formula = algorithm::binary_sub;  // The data has zeros.
  const Type type = one_of({Type::f32, Type::f32, Type::bf16, Type::s8, Type::u8});
  const Desc a(dims, type, tag);
  const Desc b(operand_dims, type, mask == 15 ? tag : Tag::nchw);
  const Desc dst(dims, type, one_in(2) ? Tag::any : tag);
  problem << dnnl_alg_kind2str(convert_to_c(formula)) << a << b;
  if (one_in(3)) problem.draw_sum(Type::f32);
  if (one_in(3)) problem.draw_eltwise(2);
  primitive_attr attr = problem.attr();
  for (const int source : {DNNL_ARG_SRC_0, DNNL_ARG_SRC_1}) attr.set_scales(source, 0, {one_of({1.0F, 1.0F, 2.0F})});
  const binary::primitive_desc pd({formula, a, b, dst}, attr, cpu);
  problem << (pd.dst_desc() == a);
  problem.run(pd, {{DNNL_ARG_SRC_0, a}, {DNNL_ARG_SRC_1, b}, {DNNL_ARG_DST, dst}});
}

void solve_sum(Problem& problem) {
  const Dims dims = draw_image();
  const Type type = one_of({Type::f32, Type::f32, Type::bf16, Type::s8});
  std::vector<Desc> sources;
  std::vector<float> scales;
  std::vector<std::pair<int, Desc>> tensors;
  for (int i = 0, count = draw(1, 9); i < count; ++i) {
    sources.emplace_back(dims, type, draw_layout());
    scales.push_back(one_of({1.0F, 2.0F, -1.0F}));
    tensors.emplace_back(DNNL_ARG_MULTIPLE_SRC + i, sources.back());
    problem << sources.back() << scales.back();
  }
  const sum::primitive_desc pd(scales, sources, cpu);
  tensors.emplace_back(DNNL_ARG_DST, Desc(dims, type, Tag::any));
  problem << pd.dst_desc().get_size();
  problem.run(pd, tensors);
}

}  // namespace

void show_elementwise() {
  Problem::show_each("eltwise", 500, solve_eltwise);
  Problem::show_each("fused eltwise", 60, solve_fused_eltwise);
  Problem::show_each("binary", 300, solve_binary);
  Problem::show_each("sum", 80, solve_sum);
}

}  // namespace client
