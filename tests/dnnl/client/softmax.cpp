#include "problem.hpp"

namespace client {
namespace {

/// Runs `pd` on random inputs, and prints what it says of itself, and its output.
void show_run(Problem& problem, const primitive_desc& pd, std::initializer_list<int> inputs, int output) {
  std::unordered_map<int, memory> arguments;
  for (const int input : inputs) arguments[input] = random_memory(pd.query_md(query::exec_arg_md, input), 0.5F);
  const Desc result = pd.query_md(query::exec_arg_md, output);
  arguments[output] = memory(result, cpu);
  stream order(cpu);
  primitive(pd).execute(order, arguments);
  order.wait();
  problem << result << dnnl_prim_kind2str(convert_to_c(pd.get_kind())) << pd.workspace_desc().is_zero()
          << dnnl_primitive_desc_query_s32(pd.get(), dnnl_query_num_of_inputs_s32, 0)
          << dnnl_primitive_desc_query_s32(pd.get(), dnnl_query_num_of_outputs_s32, 0);
  problem.allow_rounding();
  problem.show(arguments[output]);
}

Desc draw_data(Type type) {
  const int rank = one_of({2, 4});
  const Tag tag = rank == 2 ? one_of({Tag::ab, Tag::ba}) : one_of({Tag::nchw, Tag::nhwc, Tag::nChw8c, Tag::nChw16c});
  Dims dims = draw_dims(rank, rank == 2 ? 70 : 9);
  for (memory::dim& size : dims) ++size;
  return {dims, type, tag};
}

template <class Forward, class Backward>
void solve(Problem& problem) {
  const Desc data = draw_data(Type::f32);
  const int axis = draw(0, data.data.ndims - 1);
  problem << data << axis;
  const typename Forward::primitive_desc forward({prop_kind::forward_training, data, axis}, cpu);
  if (one_in(2)) return show_run(problem, forward, {DNNL_ARG_SRC}, DNNL_ARG_DST);
  const typename Backward::desc backward(one_in(2) ? data : Desc(data.dims(), Type::f32, Tag::any), data, axis);
  problem << backward.data.primitive_kind << backward.data.prop_kind;
  show_run(problem, typename Backward::primitive_desc(backward, cpu, forward), {DNNL_ARG_DST, DNNL_ARG_DIFF_DST},
           DNNL_ARG_DIFF_SRC);
}

void solve_v2(Problem& problem) {
  const bool is_forward = !one_in(3);
  const Desc src = draw_data(is_forward ? one_of({Type::f32, Type::bf16, Type::s8, Type::u8}) : Type::f32);
  const Desc dst(src.dims(), is_forward ? one_of({Type::f32, Type::s8, Type::u8}) : Type::f32, Tag::any);
  const int axis = draw(0, src.data.ndims - 1);
  const algorithm formula = one_of({algorithm::softmax_accurate, algorithm::softmax_log});
  problem << src << axis << dnnl_alg_kind2str(convert_to_c(formula));
  primitive_attr attr;
  if (is_integer(dst.data_type())) attr.set_output_scales(0, {formula == algorithm::softmax_log ? -8.0F : 127.0F});
  const softmax_v2_forward::primitive_desc forward({prop_kind::forward_training, formula, src, dst, axis}, attr, cpu);
  if (is_forward) return show_run(problem, forward, {DNNL_ARG_SRC}, DNNL_ARG_DST);
  show_run(problem, softmax_v2_backward::primitive_desc({formula, dst, dst, src, axis}, cpu, forward),
           {DNNL_ARG_DST, DNNL_ARG_DIFF_DST}, DNNL_ARG_DIFF_SRC);
}

}  // namespace

void show_softmaxes() {
  Problem::show_each("softmax", 30, solve<softmax_forward, softmax_backward>);
  Problem::show_each("logsoftmax", 30, solve<logsoftmax_forward, logsoftmax_backward>);
  Problem::show_each("softmax_v2", 80, solve_v2);
}

}  // namespace client
