// Random pooling and resampling problems.

#include "problem.hpp"

namespace client {
namespace {

using A = algorithm;

Tag draw_image_tag(std::size_t rank) {
  if (rank == 3) return one_of({Tag::ncw, Tag::nwc, Tag::nCw8c, Tag::nCw16c});
  if (rank == 4) return one_of({Tag::nchw, Tag::nhwc, Tag::nChw8c, Tag::nChw16c});
  return one_of({Tag::ncdhw, Tag::ndhwc, Tag::nCdhw8c, Tag::nCdhw16c});
}

/// The shapes of one problem. No window holds padding alone.
struct Shapes {
  explicit Shapes(bool dilates) : src{draw(1, 2), one_of({1, 3, 16, 21})}, pooled(src), resized(src) {
    for (int left = draw(1, 3); left > 0; --left) {
      const int size = draw(1, 3);
      const int gap = dilates ? draw(0, 1) : 0;
      const int reach = (size - 1) * (gap + 1) + 1;
      src.push_back(reach + draw(0, left == 1 ? 16 : 2));
      kernel.push_back(size);
      dilation.push_back(gap);
      strides.push_back(draw(1, 3));
      before.push_back(draw(0, size - 1));
      after.push_back(draw(0, size - 1));
      pooled.push_back((before.back() + src.back() + after.back() - reach) / strides.back() + 1);
      resized.push_back(draw(1, 2 * static_cast<int>(src.back())));
    }
  }

  Dims src, pooled, resized, kernel, dilation, strides, before, after;
};

void execute(const primitive_desc_base& pd, const std::unordered_map<int, memory>& arguments) {
  stream order(cpu);
  primitive(pd.get()).execute(order, arguments);
  order.wait();
}

void show_gradient(Problem& problem, const primitive_desc_base& forward, const primitive_desc_base& backward) {
  std::unordered_map<int, memory> arguments = {{DNNL_ARG_SRC, random_memory(forward.src_desc())},
                                               {DNNL_ARG_DST, memory(forward.dst_desc(), cpu)}};
  if (!forward.workspace_desc().is_zero()) arguments[DNNL_ARG_WORKSPACE] = memory(forward.workspace_desc(), cpu);
  execute(forward, arguments);
  arguments.erase(DNNL_ARG_SRC);
  arguments.erase(DNNL_ARG_DST);
  arguments[DNNL_ARG_DIFF_DST] = random_memory(backward.diff_dst_desc());
  arguments[DNNL_ARG_DIFF_SRC] = memory(backward.diff_src_desc(), cpu);
  execute(backward, arguments);
  problem << backward.diff_dst_desc() << backward.workspace_desc().get_size();
  problem.show(arguments[DNNL_ARG_DIFF_SRC]);
}

// oneDNN's results are wrong for some operands that vary along a spatial axis, and for a sum after pooling.
void draw_channel_post_ops(Problem& problem, const Dims& src) {
  Dims channels(src.size(), 1);
  channels[1] = src[1];
  for (int left = draw(0, 2); left > 0; --left) one_in(2) ? problem.draw_eltwise(left) : problem.draw_binary(channels);
}

A draw_pooling(Problem& problem, const Shapes& shapes) {
  const A formula =
      one_of({A::pooling_max, A::pooling_max, A::pooling_avg_include_padding, A::pooling_avg_exclude_padding});
  problem << dnnl_alg_kind2str(convert_to_c(formula));
  for (const Dims* list : {&shapes.kernel, &shapes.strides, &shapes.dilation, &shapes.before, &shapes.after}) {
    for (const memory::dim value : *list) problem << value;
  }
  return formula;
}

void pool_forward(Problem& problem) {
  const Shapes s(one_in(3));
  const Type type = one_of({Type::f32, Type::f32, Type::bf16, Type::s8, Type::u8, Type::s32});
  const Desc src(s.src, type, draw_image_tag(s.src.size()));
  const Desc dst(s.pooled, type, Tag::any);
  const A formula = draw_pooling(problem << src, s);
  if (formula == A::pooling_max) draw_channel_post_ops(problem, s.src);
  if (formula != A::pooling_max) problem.allow_rounding();
  const pooling_v2_forward::primitive_desc pd(
      {prop_kind::forward_inference, formula, src, dst, s.strides, s.kernel, s.dilation, s.before, s.after},
      problem.attr(), cpu);
  problem << pd.dst_desc();
  problem.run(pd, {{DNNL_ARG_SRC, src}, {DNNL_ARG_DST, dst}});
}

void pool_backward(Problem& problem) {
  const Shapes s(one_in(2));
  const Desc src(s.src, Type::f32, draw_image_tag(s.src.size()));
  const Desc any_src(s.src, Type::f32, Tag::any);
  const Desc dst(s.pooled, Type::f32, Tag::any);
  const A formula = draw_pooling(problem << src, s);
  problem.allow_rounding();
  if (s.dilation == Dims(s.dilation.size(), 0)) {
    const pooling_forward::primitive_desc forward(
        {prop_kind::forward_training, formula, src, dst, s.strides, s.kernel, s.before, s.after}, cpu);
    return show_gradient(problem, forward,
                         pooling_backward::primitive_desc(
                             {formula, any_src, dst, s.strides, s.kernel, s.before, s.after}, cpu, forward));
  }
  const pooling_v2_forward::primitive_desc forward(
      {prop_kind::forward_training, formula, src, dst, s.strides, s.kernel, s.dilation, s.before, s.after}, cpu);
  show_gradient(problem, forward,
                pooling_v2_backward::primitive_desc(
                    {formula, src, dst, s.strides, s.kernel, s.dilation, s.before, s.after}, cpu, forward));
}

void resample(Problem& problem) {
  const Shapes s(false);
  const bool backward = one_in(3);
  const Type type = backward ? Type::f32 : one_of({Type::f32, Type::f32, Type::s8, Type::u8});
  const Tag tag = draw_image_tag(s.src.size());
  const Desc src(s.src, type, tag);
  const Desc dst(s.resized, one_in(4) ? Type::f32 : type, tag);
  const A formula = one_of({A::resampling_nearest, A::resampling_linear});
  problem << src << dst << dnnl_alg_kind2str(convert_to_c(formula));
  if (formula == A::resampling_nearest && !backward) {
    if (one_in(4)) problem.draw_sum(dst.data_type());
    // Where it has no JIT kernel, oneDNN finds a channel's operand only in a row-major tensor.
    draw_channel_post_ops(problem, src == Desc(s.src, type, Dims()) ? s.src : Dims(s.src.size(), 1));
  }
  if (formula == A::resampling_linear) problem.allow_rounding();
  const resampling_forward::primitive_desc forward({prop_kind::forward_training, formula, src, dst}, problem.attr(),
                                                   cpu);
  if (!backward) return problem.run(forward, {{DNNL_ARG_SRC, src}, {DNNL_ARG_DST, dst}});
  show_gradient(problem, forward, resampling_backward::primitive_desc({formula, src, dst}, cpu, forward));
}

}  // namespace

void show_pooling() {
  Problem::show_each("pooling", 150, pool_forward);
  Problem::show_each("pooling_backward", 100, pool_backward);
  Problem::show_each("resampling", 150, resample);
  const Desc image({1, 2, 5, 7}, Type::f32, Tag::nhwc);
  const resampling_forward::desc scaled(prop_kind::forward_inference, A::resampling_linear, {1.5F, 0.7F}, image);
  std::cout << scaled.data.dst_desc.dims[2] << ' ' << scaled.data.dst_desc.dims[3] << ' ' << scaled.data.factors[0]
            << '\n';
}

}  // namespace client
