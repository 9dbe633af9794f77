// Batch and layer normalisation, with every flag.

#include "client.hpp"
#include "problem.hpp"

namespace client {
namespace {

using Flags = normalization_flags;
using Arguments = std::unordered_map<int, memory>;

Flags draw_flags() {
  return one_of({Flags::none, Flags::use_scale_shift, Flags::use_scale, Flags::use_shift,
                 Flags::use_scale | Flags::use_shift}) |
         (one_in(3) ? Flags::use_global_stats : Flags::none);
}

bool has(Flags flags, Flags flag) { return (flags & flag) != Flags::none; }

// oneDNN refuses backward_data with a scale or a shift.
prop_kind draw_direction(Flags flags) {
  return has(flags, ~Flags::use_global_stats) || one_in(2) ? prop_kind::backward : prop_kind::backward_data;
}

std::vector<float> values_of(const memory& data) {
  const memory plain = moved(data, {data.get_desc().dims(), Type::f32, Dims()});
  const auto* first = static_cast<const float*>(plain.get_data_handle());
  return {first, first + plain.get_desc().get_size() / sizeof(float)};
}

/// A forward pass and the backward pass that follows it, which share their arguments.
class Passes {
 public:
  Passes(Problem& problem, const Desc& data, Flags flags) : problem_(problem), data_(data), flags_(flags) {
    problem << data << static_cast<unsigned>(flags);
  }

  template <class Pd>
  void forward(const Pd& pd, bool training) {
    arguments_[DNNL_ARG_SRC] = random_memory(data_);
    add_parameters(false, pd.weights_desc());
    add_output(DNNL_ARG_DST, pd.dst_desc());
    if (has(flags_, Flags::use_global_stats)) {
      // With an epsilon of 1, the deviation is 2 and the results are exact.
      std::vector<float> variances(pd.variance_desc().get_size() / sizeof(float), 3);
      arguments_[DNNL_ARG_MEAN] = random_memory(pd.mean_desc());
      arguments_[DNNL_ARG_VARIANCE] = moved({pd.variance_desc(), cpu, variances.data()}, pd.variance_desc());
    } else if (training) {
      add_output(DNNL_ARG_MEAN, pd.mean_desc());
      add_output(DNNL_ARG_VARIANCE, pd.variance_desc());
    }
    if (!pd.workspace_desc().is_zero()) arguments_[DNNL_ARG_WORKSPACE] = memory(pd.workspace_desc(), cpu);
    run(pd);
  }

  template <class Pd>
  void backward(const Pd& pd, prop_kind direction) {
    arguments_[DNNL_ARG_DIFF_DST] = random_memory(pd.diff_dst_desc());
    add_output(DNNL_ARG_DIFF_SRC, pd.diff_src_desc());
    if (direction == prop_kind::backward) add_parameters(true, pd.diff_weights_desc());
    run(pd);
  }

  void show() const {
    std::vector<float> values;
    for (const int output : outputs_) {
      const std::vector<float> more = values_of(arguments_.at(output));
      values.insert(values.end(), more.begin(), more.end());
    }
    problem_.show_values(values, data_.data_type() == Type::bf16 ? 1e-2 : 1e-4);
  }

 private:
  void add_output(int argument, const Desc& desc) {
    arguments_[argument] = memory(desc, cpu);
    outputs_.push_back(argument);
  }

  void add_parameters(bool gradients, const Desc& desc) {
    const auto add = [&](Flags flag, int parameter, int gradient) {
      if (!has(flags_, flag)) return;
      if (gradients) return add_output(gradient, desc);
      arguments_[parameter] = random_memory(desc);
    };
    add(Flags::use_scale_shift, DNNL_ARG_SCALE_SHIFT, DNNL_ARG_DIFF_SCALE_SHIFT);
    add(Flags::use_scale, DNNL_ARG_SCALE, DNNL_ARG_DIFF_SCALE);
    add(Flags::use_shift, DNNL_ARG_SHIFT, DNNL_ARG_DIFF_SHIFT);
  }

  template <class Pd>
  void run(const Pd& pd) {
    problem_ << pd.mean_desc().get_size() << pd.weights_desc().get_size()
             << pd.query_md(query::exec_arg_md, DNNL_ARG_DIFF_SRC).get_size() << pd.dst_desc().get_size()
             << pd.workspace_desc().is_zero()
             << dnnl_primitive_desc_query_s32(pd.get(), dnnl_query_num_of_outputs_s32, 0);
    stream order(cpu);
    primitive(pd).execute(order, arguments_);
    order.wait();
  }

  Problem& problem_;
  Desc data_;
  Flags flags_;
  Arguments arguments_;
  std::vector<int> outputs_;
};

void solve_batch(Problem& problem) {
  const int rank = draw(2, 5);
  Dims dims = draw_dims(rank, 5);
  dims[1] = draw(1, 40);
  const Tag tags[][3] = {{Tag::nc, Tag::nc, Tag::nc},
                         {Tag::ncw, Tag::nwc, Tag::nCw16c},
                         {Tag::nchw, Tag::nhwc, Tag::nChw8c},
                         {Tag::ncdhw, Tag::ndhwc, Tag::nCdhw16c}};
  const Type type = one_of({Type::f32, Type::f32, Type::bf16, Type::s8});
  const Desc data(dims, type, tags[rank - 2][draw(0, 2)]);
  const bool training = type != Type::s8 && !one_in(4);
  const Flags flags = draw_flags() | (type == Type::s8 ? Flags::use_global_stats : Flags::none);
  // Only exact results leave no doubt about which side of a ReLU they are on.
  const bool fused = (!training || has(flags, Flags::use_global_stats)) && one_in(2);
  const Flags all = flags | (fused ? Flags::fuse_norm_relu : Flags::none);
  // On AVX-512, oneDNN gives zeros for the last channels of s8 data under a ReLU with a slope.
  const float slope = type == Type::s8 && dims[1] % 16 != 0 ? 0 : one_of({0.0F, 0.5F});
  post_ops steps;
  if (!training && !fused && one_in(2)) steps.append_eltwise(1, algorithm::eltwise_relu, slope, 0);
  primitive_attr attr;
  attr.set_post_ops(steps);

  Passes passes(problem << training << steps.len(), data, all);
  const batch_normalization_forward::primitive_desc forward(
      {training ? prop_kind::forward_training : prop_kind::forward_inference, data, 1, all}, attr, cpu);
  passes.forward(forward, training);
  if (training) {
    const prop_kind direction = draw_direction(flags);
    const Desc diff = one_in(2) ? data : Desc(dims, type, Tag::any);
    passes.backward(batch_normalization_backward::primitive_desc({direction, diff, data, 1, all}, cpu, forward),
                    direction);
  }
  passes.show();
}

void solve_layer(Problem& problem) {
  const int rank = draw(2, 4);
  Dims dims = draw_dims(rank, 5);
  dims.back() = draw(1, 90);
  const Tag tags[][2] = {{Tag::ab, Tag::ba}, {Tag::abc, Tag::bac}, {Tag::abcd, Tag::aBcd8b}};
  const Desc data(dims, one_of({Type::f32, Type::f32, Type::bf16}), tags[rank - 2][draw(0, 1)]);
  const Dims rows(dims.begin(), dims.end() - 1);
  // For `any`, oneDNN gives the statistics the blocks of the data.
  const Desc stat = data.data.format_desc.blocking.inner_nblks == 0 && one_in(2) ? Desc(rows, Type::f32, Tag::any)
                                                                                 : Desc(rows, Type::f32, Dims());
  const bool training = !one_in(4);
  const Flags flags = draw_flags();

  Passes passes(problem << training << stat, data, flags);
  const layer_normalization_forward::primitive_desc forward(
      {training ? prop_kind::forward_training : prop_kind::forward_inference, data, stat, 1, flags}, cpu);
  passes.forward(forward, training);
  if (training) {
    const prop_kind direction = draw_direction(flags);
    passes.backward(layer_normalization_backward::primitive_desc({direction, data, data, stat, 1, flags}, cpu, forward),
                    direction);
  }
  passes.show();
}

}  // namespace

void show_norms() {
  Problem::show_each("batch_norm", 200, solve_batch);
  Problem::show_each("layer_norm", 120, solve_layer);
}

}  // namespace client
