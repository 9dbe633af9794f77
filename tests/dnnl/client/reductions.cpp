// Reductions, concatenation, channel shuffle and LRN.

#include "problem.hpp"

namespace client {
namespace {

using A = algorithm;

Tag draw_layout(size_t rank) {
  if (rank == 2) return one_of({Tag::ab, Tag::ba});
  if (rank == 3) return one_of({Tag::abc, Tag::acb, Tag::aBc8b});
  if (rank == 4) return one_of({Tag::abcd, Tag::acdb, Tag::aBcd8b, Tag::aBcd16b});
  return one_of({Tag::abcde, Tag::acdeb, Tag::aBcde16b});
}

/// Gives `pd` random inputs and a new output, and adds them to `arguments`.
memory execute(const primitive_desc_base& pd, const std::vector<int>& inputs, int output,
               std::unordered_map<int, memory>& arguments) {
  for (const int input : inputs) arguments[input] = random_memory(pd.query_md(query::exec_arg_md, input));
  arguments[output] = memory(pd.query_md(query::exec_arg_md, output), cpu);
  stream order(cpu);
  primitive(pd.get()).execute(order, arguments);
  order.wait();
  return arguments[output];
}

void solve_reduction(Problem& problem) {
  Dims from = draw_dims(draw(2, 5), 12);
  Dims to = from;
  for (memory::dim& size : to) size = one_in(2) ? 1 : size;
  // oneDNN insists on an axis to reduce.
  const int axis = draw(0, static_cast<int>(from.size()) - 1);
  from[axis] = draw(2, 40);
  to[axis] = 1;

  auto formula = static_cast<A>(draw(dnnl_reduction_max, dnnl_reduction_norm_lp_power_p_sum));
  if (formula == A::reduction_mul) {
    to = from;
    from[axis] = draw(2, 6);
    to[axis] = 1;
  }
  const bool exact = formula < A::reduction_mean;
  const Type type = exact ? one_of({Type::f32, Type::f32, Type::bf16, Type::s8, Type::u8}) : Type::f32;
  const Desc src(from, type, draw_layout(from.size()));
  const Desc dst(to, one_in(2) ? type : Type::f32, one_in(2) ? Tag::any : draw_layout(to.size()));
  const float p = one_of({1.0F, 2.0F, 2.5F});
  const float eps = one_of({0.0F, 0.5F, 30.0F});
  problem << dnnl_alg_kind2str(convert_to_c(formula)) << src << dst << p << eps;
  if (!exact) problem.allow_rounding();
  if (exact && type == Type::f32 && to.size() == 2) problem.draw_post_ops(to, Type::f32);
  problem.run(reduction::primitive_desc({formula, src, dst, p, eps}, problem.attr(), cpu),
              {{DNNL_ARG_SRC, src}, {DNNL_ARG_DST, dst}});
}

void solve_concat(Problem& problem) {
  Dims dims = draw_dims(draw(2, 5), 6);
  const int axis = one_in(2) ? 1 : draw(0, static_cast<int>(dims.size()) - 1);
  const Type type = one_of({Type::f32, Type::bf16, Type::s8});
  const Tag usual = draw_layout(dims.size());
  std::vector<Desc> sources(one_in(20) ? 60 : draw(1, 4));
  std::vector<int> inputs;
  memory::dim total = 0;
  for (Desc& source : sources) {
    total += dims[axis] = one_in(2) ? 16 : draw(1, 9);
    source = Desc(dims, type, one_in(4) ? draw_layout(dims.size()) : usual);
    inputs.push_back(DNNL_ARG_MULTIPLE_SRC + static_cast<int>(inputs.size()));
    problem << source;
  }
  dims[axis] = total;
  const Desc dst(dims, one_in(4) ? Type::f32 : type, one_in(3) ? Tag::any : usual);
  const auto pd =
      one_in(3) ? concat::primitive_desc(axis, sources, cpu) : concat::primitive_desc(dst, axis, sources, cpu);
  problem << axis << dst;
  std::unordered_map<int, memory> arguments;
  problem.show(execute(pd, inputs, DNNL_ARG_DST, arguments));
}

void solve_shuffle(Problem& problem) {
  Dims dims = draw_dims(draw(2, 5), 6);
  const int axis = one_in(2) ? 1 : draw(0, static_cast<int>(dims.size()) - 1);
  const int group_size = draw(1, 8);
  dims[axis] = memory::dim{group_size} * draw(1, 8);
  const Tag tag = draw_layout(dims.size());
  // On bf16 in blocks of 8, oneDNN's AVX-512 kernel writes outside its memory.
  const bool narrow_blocks = tag == Tag::aBc8b || tag == Tag::aBcd8b;
  const Desc data(dims, one_of({Type::f32, narrow_blocks ? Type::f32 : Type::bf16, Type::u8, Type::s32}), tag);
  problem << data << axis << group_size;
  const shuffle_forward::primitive_desc forward({prop_kind::forward_training, data, axis, group_size}, cpu);
  std::unordered_map<int, memory> arguments;
  if (one_in(2)) return problem.show(execute(forward, {DNNL_ARG_SRC}, DNNL_ARG_DST, arguments));
  const shuffle_backward::primitive_desc backward({data, axis, group_size}, cpu, forward);
  problem.show(execute(backward, {DNNL_ARG_DIFF_DST}, DNNL_ARG_DIFF_SRC, arguments));
}

void solve_lrn(Problem& problem) {
  Dims dims = draw_dims(draw(2, 5), 6);
  dims[1] = one_of({3, 7, 16, 20, 32});
  const Desc data(dims, Type::f32, draw_layout(dims.size()));
  const A window = one_of({A::lrn_across_channels, A::lrn_within_channel});
  const int size = one_of({5, 5, 3, 1, 4});
  const float beta = one_of({0.75F, 0.6F});
  const float k = one_of({1.0F, 2.0F});
  problem << dnnl_alg_kind2str(convert_to_c(window)) << data << size << beta << k;
  problem.allow_rounding();
  const lrn_forward::primitive_desc forward({prop_kind::forward_training, window, data, size, 0.5F, beta, k}, cpu);
  std::unordered_map<int, memory> arguments = {{DNNL_ARG_WORKSPACE, memory(forward.workspace_desc(), cpu)}};
  const memory dst = execute(forward, {DNNL_ARG_SRC}, DNNL_ARG_DST, arguments);
  if (one_in(2)) return problem.show(dst);
  problem << "backward";
  const lrn_backward::primitive_desc backward({window, data, data, size, 0.5F, beta, k}, cpu, forward);
  problem.show(execute(backward, {DNNL_ARG_DIFF_DST}, DNNL_ARG_DIFF_SRC, arguments));
}

}  // namespace

void show_reductions() {
  Problem::show_each("reduction", 200, solve_reduction);
  Problem::show_each("concat", 80, solve_concat);
  Problem::show_each("shuffle", 80, solve_shuffle);
  Problem::show_each("lrn", 120, solve_lrn);
}

}  // namespace client
