#include "attributes.hpp"

namespace differential {
namespace {

constexpr Values fine = {-4, 4, 1.0 / 32};

void softmax(Trial& trial) {
  trial.rounds();
  const Dims shape = trial.shape(1, 6);
  const int axis = trial.axis(rank_of(shape));
  const bool logarithm = trial.say("log", trial.one_in(2));
  const bool second_version = trial.say("v2", trial.one_in(2));
  const bool forward = trial.one_in(2);
  const auto draw_type = [&] { return forward && trial.one_in(3) ? trial.type() : trial.float_type(); };
  const Desc src = trial.tensor("src", shape, draw_type());
  const Desc dst = second_version ? trial.tensor("dst", shape, draw_type(), 4) : src;
  const dnnl_alg_kind_t algorithm = trial.algorithm(logarithm ? dnnl_softmax_log : dnnl_softmax_accurate);
  const dnnl_prop_kind_t direction = trial.forward();
  dnnl_softmax_desc_t first;
  dnnl_softmax_v2_desc_t second;
  const void* desc = second_version ? static_cast<void*>(&second) : &first;
  check(second_version ? DNNL(softmax_v2_forward_desc_init)(&second, direction, algorithm, &src, &dst, axis)
        : logarithm    ? DNNL(logsoftmax_forward_desc_init)(&first, direction, &src, axis)
                       : DNNL(softmax_forward_desc_init)(&first, direction, &src, axis),
        "softmax_forward_desc_init");
  const Attributes attributes(trial, src, dst, {.scales = forward && trial.one_in(2)});
  if (forward) {
    trial.input(DNNL_ARG_SRC, src, {-4, 4, 0.25});
    trial.output(DNNL_ARG_DST, dst, DNNL_ARG_SRC);
    return trial.run(trial.create(desc, attributes.get()));
  }
  trial.allow(known::any_source, dst.format_kind == dnnl_format_kind_any);
  const Pd hint = trial.create(desc);
  const Desc diff_dst = trial.tensor("diff_dst", shape, trial.one_in(5) ? draw_type() : dst.data_type, 4);
  const Desc diff_src = second_version ? trial.tensor("diff_src", shape, src.data_type, 4) : diff_dst;
  check(second_version ? DNNL(softmax_v2_backward_desc_init)(&second, algorithm, &diff_src, &diff_dst, &dst, axis)
        : logarithm    ? DNNL(logsoftmax_backward_desc_init)(&first, &diff_dst, &dst, axis)
                       : DNNL(softmax_backward_desc_init)(&first, &diff_dst, &dst, axis),
        "softmax_backward_desc_init");
  trial.input(DNNL_ARG_DST, dst, logarithm ? Values{-4, 0, 0.25} : Values{0, 1, 1.0 / 32});
  trial.input(DNNL_ARG_DIFF_DST, diff_dst);
  trial.output(DNNL_ARG_DIFF_SRC, diff_src, DNNL_ARG_DIFF_DST);
  trial.run(trial.create(desc, attributes.get(), hint));
}

void lrn(Trial& trial) {
  trial.rounds();
  const Dims shape = trial.shape(2, 5, 600);
  const Type type = trial.float_type();
  const Desc data = trial.tensor("data", shape, type);
  const dnnl_alg_kind_t algorithm = trial.algorithm(trial.one_of({dnnl_lrn_across_channels, dnnl_lrn_within_channel}));
  const int size = trial.say("size", trial.one_of({1, 2, 3, 3, 4, 5, 5, 5}));
  const float alpha = trial.say("alpha", trial.one_of({1e-4F, 0.5F}));
  const float beta = trial.say("beta", trial.one_of({0.75F, 0.75F, 1.0F, 0.3F}));
  const float k = trial.say("k", trial.one_of({1.0F, 2.0F}));
  const bool backward = trial.one_in(2);
  dnnl_lrn_desc_t desc;
  CALL(lrn_forward_desc_init, &desc, backward ? dnnl_forward_training : trial.forward(), algorithm, &data, size, alpha,
       beta, k);
  const Attributes attributes(trial, data, data);
  const Pd forward = trial.create(&desc, attributes.get());
  const std::vector<double> values = trial.values(data, fine);
  trial.input_values(DNNL_ARG_SRC, data, values);
  trial.output(DNNL_ARG_DST, data);
  trial.run(forward);
  if (!backward) return;
  const Desc diff = trial.tensor("diff", shape, type, 4);
  CALL(lrn_backward_desc_init, &desc, algorithm, &diff, &data, size, alpha, beta, k);
  trial.input_values(DNNL_ARG_SRC, data, values);
  trial.input(DNNL_ARG_DIFF_DST, diff);
  trial.output(DNNL_ARG_DIFF_SRC, diff);
  trial.run(trial.create(&desc, nullptr, forward));
}

/// A batch or a layer normalisation.
class Normalization {
 public:
  Normalization(Trial& trial, bool batch)
      : trial_(trial),
        batch_(batch),
        shape_(trial.shape(2, 5)),
        width_(batch ? shape_[1] : shape_.back()),
        type_(trial.one_in(8) ? dnnl_s8 : trial.float_type()),
        data_(trial.tensor("data", shape_, type_)),
        statistics_(draw_statistics()),
        flags_(draw_flags()),
        epsilon_(trial.say("epsilon", trial.one_of({0.01F, 0.3F}))) {
    trial.rounds(3e-4);
    trial.allow(known::no_terms, count_of(shape_) == 0);
  }

  void solve() {
    const bool backward = !is_integer(type_) && trial_.one_in(2);
    const Pd hint = run_forward(backward ? dnnl_forward_training : trial_.forward());
    if (backward)
      run_backward(trial_.direction(trial_.one_of({dnnl_backward, dnnl_backward, dnnl_backward_data})), hint);
  }

 private:
  bool has(unsigned flag) const { return (flags_ & flag) != 0; }

  Desc draw_statistics() {
    if (batch_) return strided({width_}, dnnl_f32);
    return trial_.tensor("statistics", {shape_.begin(), shape_.end() - 1}, dnnl_f32, 2);
  }

  unsigned draw_flags() {
    unsigned flags = trial_.one_of<unsigned>(
        {0, dnnl_use_scaleshift, dnnl_use_scale, dnnl_use_shift, dnnl_use_scale | dnnl_use_shift});
    if (trial_.one_in(2)) flags |= dnnl_use_global_stats;
    if (trial_.one_in(batch_ ? 3 : 40)) flags |= dnnl_fuse_norm_relu;
    return trial_.say("flags", flags | trial_.mostly<unsigned>(0, {0x20, dnnl_use_scaleshift | dnnl_use_scale}));
  }

  void give_inputs(bool statistics) {
    trial_.input(DNNL_ARG_SRC, data_, fine);
    // Off the grid of the data, so that rounding does not decide the sign that a ReLU sees.
    if (statistics) trial_.input(DNNL_ARG_MEAN, statistics_, {-1, 1, 0.249});
    if (statistics) trial_.input(DNNL_ARG_VARIANCE, statistics_, {0.25, 4, 0.25});
    if (has(dnnl_use_scaleshift)) trial_.input(DNNL_ARG_SCALE_SHIFT, strided({2, width_}, dnnl_f32), fine);
    if (has(dnnl_use_scale)) trial_.input(DNNL_ARG_SCALE, strided({width_}, dnnl_f32), fine);
    if (has(dnnl_use_shift)) trial_.input(DNNL_ARG_SHIFT, strided({width_}, dnnl_f32), fine);
  }

  Pd run_forward(dnnl_prop_kind_t direction) {
    if (batch_) CALL(batch_normalization_forward_desc_init, &batch_desc_, direction, &data_, epsilon_, flags_);
    if (!batch_)
      CALL(layer_normalization_forward_desc_init, &layer_desc_, direction, &data_, &statistics_, epsilon_, flags_);
    const Attributes attributes(trial_, data_, data_);
    if (trial_.one_in(batch_ ? 5 : 50)) {
      trial_.allow(known::useless_attribute, batch_ && attributes.drawn);
      const float slope = trial_.say("relu", trial_.one_of({0.0F, 0.0F, 0.5F}));
      CALL(post_ops_append_eltwise, attributes.post_ops(), 1, dnnl_eltwise_relu, slope, 0);
      attributes.update();
    }
    Pd pd = trial_.create(desc(), attributes.get());
    give_inputs(has(dnnl_use_global_stats));
    trial_.output(DNNL_ARG_DST, data_, DNNL_ARG_SRC);
    if (direction == dnnl_forward_training && !has(dnnl_use_global_stats)) {
      trial_.output(DNNL_ARG_MEAN, statistics_);
      trial_.output(DNNL_ARG_VARIANCE, statistics_);
    }
    trial_.run(pd);
    return pd;
  }

  void run_backward(dnnl_prop_kind_t direction, const Pd& hint) {
    const Desc diff = trial_.tensor("diff", shape_, type_, 4);
    if (batch_) CALL(batch_normalization_backward_desc_init, &batch_desc_, direction, &diff, &data_, epsilon_, flags_);
    if (!batch_)
      CALL(layer_normalization_backward_desc_init, &layer_desc_, direction, &diff, &data_, &statistics_, epsilon_,
           flags_);
    give_inputs(true);
    trial_.input(DNNL_ARG_DIFF_DST, diff);
    trial_.output(DNNL_ARG_DIFF_SRC, diff, DNNL_ARG_DIFF_DST);
    if (direction == dnnl_backward) {
      if (has(dnnl_use_scaleshift)) trial_.output(DNNL_ARG_DIFF_SCALE_SHIFT, strided({2, width_}, dnnl_f32));
      if (has(dnnl_use_scale)) trial_.output(DNNL_ARG_DIFF_SCALE, strided({width_}, dnnl_f32));
      if (has(dnnl_use_shift)) trial_.output(DNNL_ARG_DIFF_SHIFT, strided({width_}, dnnl_f32));
    }
    trial_.run(trial_.create(desc(), nullptr, hint));
  }

  const void* desc() const { return batch_ ? static_cast<const void*>(&batch_desc_) : &layer_desc_; }

  Trial& trial_;
  bool batch_;
  Dims shape_;
  dnnl_dim_t width_;
  Type type_;
  Desc data_;
  Desc statistics_;
  unsigned flags_;
  float epsilon_;
  dnnl_batch_normalization_desc_t batch_desc_ = {};
  dnnl_layer_normalization_desc_t layer_desc_ = {};
};

const Family families[] = {{"softmax", 1500, softmax},
                           {"lrn", 500, lrn},
                           {"batch_normalization", 1200, [](Trial& trial) { Normalization(trial, true).solve(); }},
                           {"layer_normalization", 1000, [](Trial& trial) { Normalization(trial, false).solve(); }}};

}  // namespace
}  // namespace differential
