// The families whose tensors follow from one shape.

#include <algorithm>

#include "fuzz/dnnl/trial.hpp"

namespace tenon::fuzz {
namespace {

Shape any_shape(Draw& draw) { return draw.shape(1, draw.one_in(8) ? DNNL_MAX_NDIMS : 5); }
DataType usual_type(Draw& draw) { return draw.one_in(4) ? draw.any_type() : draw.float_type(); }

}  // namespace

void try_reorder(Trial& trial) {
  const Shape shape = any_shape(trial);
  const Desc* src = trial.laid_out(shape, trial.any_type());
  const bool compensated = trial.one_in(6);
  Desc dst = *trial.laid_out(shape, compensated && !trial.rarely() ? dnnl_s8 : trial.any_type());
  if (compensated) {
    const auto mask = [&] { return static_cast<int>(trial.spoilt(trial.one_of({0, 1, 1, 2, 3, 5}))); };
    dst.extra = {static_cast<std::uint64_t>(trial.spoilt(trial.one_of({1, 2, 3, 8, 9, 11}))), mask(), trial.real(0.5F),
                 mask()};
  }
  trial.run([&](dnnl_primitive_desc_t* pd, const_dnnl_primitive_attr_t attr) {
    return dnnl_reorder_primitive_desc_create(pd, src, cpu_engine(), &dst, cpu_engine(), attr);
  });
}

void try_sum(Trial& trial) {
  const Shape shape = any_shape(trial);
  std::vector<Desc> sources(trial.rarely() ? trial.one_of({0, 60}) : trial.integer(1, 5));
  std::vector<float> scales;
  for (Desc& source : sources) {
    source = *trial.laid_out(shape, usual_type(trial));
    scales.push_back(trial.real(1));
  }
  const Desc* dst = trial.one_in(4) ? nullptr : trial.tensor(shape, usual_type(trial));
  trial.run([&](dnnl_primitive_desc_t* pd, const_dnnl_primitive_attr_t attr) {
    return dnnl_sum_primitive_desc_create(pd, dst, static_cast<int>(sources.size()), scales.data(), sources.data(),
                                          attr, cpu_engine());
  });
}

void try_concat(Trial& trial) {
  Shape shape = trial.shape(1, 6, 200);
  const int axis = trial.axis(shape);
  int64_t& length = shape[std::clamp(axis, 0, static_cast<int>(shape.size()) - 1)];
  const DataType type = usual_type(trial);
  std::vector<Desc> sources(trial.rarely() ? trial.one_of({0, 60}) : trial.integer(1, 4));
  std::uint64_t total = 0;
  for (Desc& source : sources) {
    total += length = trial.one_in(16) ? 0 : trial.size(33);
    source = *trial.laid_out(shape, trial.one_in(8) ? trial.any_type() : type);
  }
  length = static_cast<int64_t>(total);
  const Desc* dst = trial.one_in(4) ? nullptr : trial.tensor(shape, type);
  trial.run([&](dnnl_primitive_desc_t* pd, const_dnnl_primitive_attr_t attr) {
    return dnnl_concat_primitive_desc_create(pd, dst, static_cast<int>(sources.size()), axis, sources.data(), attr,
                                             cpu_engine());
  });
}

void try_shuffle(Trial& trial) {
  const Shape shape = any_shape(trial);
  const int axis = trial.axis(shape);
  int64_t group = trial.size(8);
  while (0 <= axis && axis < std::ssize(shape) && 1 < group && group <= 8 && shape[axis] % group != 0) --group;
  const DataType type = trial.any_type();
  trial.run(dnnl_shuffle_forward_desc_init, trial.forward(), trial.laid_out(shape, type), axis, group);
  if (trial.one_in(2)) trial.run(dnnl_shuffle_backward_desc_init, trial.tensor(shape, type), axis, group);
}

void try_eltwise(Trial& trial) {
  const Shape shape = any_shape(trial);
  const DataType type = usual_type(trial);
  const Desc* data = trial.tensor(shape, type);
  const dnnl_alg_kind_t algorithm = trial.algorithm("eltwise");
  const float alpha = trial.real(0.25F);
  const float beta = trial.real(6);
  trial.run(dnnl_eltwise_forward_desc_init, trial.forward(), algorithm, data, alpha, beta);
  if (trial.one_in(2))
    trial.run(dnnl_eltwise_backward_desc_init, algorithm, trial.tensor(shape, type), data, alpha, beta);
}

void try_binary(Trial& trial) {
  const Shape shape = any_shape(trial);
  const Desc* a = trial.tensor(trial.one_in(6) ? trial.broadcast(shape) : shape, usual_type(trial));
  const Desc* b = trial.tensor(trial.one_in(2) ? trial.broadcast(shape) : shape, usual_type(trial));
  trial.run(dnnl_binary_desc_init, trial.algorithm("binary"), a, b, trial.tensor(shape, usual_type(trial)));
}

void try_prelu(Trial& trial) {
  const Shape shape = any_shape(trial);
  const Shape slopes = trial.broadcast(shape);
  const DataType type = usual_type(trial);
  const Desc* data = trial.tensor(shape, type);
  const Desc* weights = trial.tensor(slopes, usual_type(trial));
  trial.run(dnnl_prelu_forward_desc_init, trial.forward(), data, weights);
  if (trial.one_in(2)) return;
  const Desc* diff_data = trial.tensor(shape, type);
  trial.run(dnnl_prelu_backward_desc_init, data, weights, diff_data, trial.tensor(slopes, trial.float_type()));
}

void try_reduction(Trial& trial) {
  const Shape shape = any_shape(trial);
  const Desc* src = trial.laid_out(shape, usual_type(trial));
  const Desc* dst = trial.tensor(trial.broadcast(shape), usual_type(trial));
  trial.run(dnnl_reduction_desc_init, trial.algorithm("reduction"), src, dst, trial.real(2), trial.real(0));
}

void try_softmax(Trial& trial) {
  const Shape shape = any_shape(trial);
  const int axis = trial.axis(shape);
  const DataType type = trial.float_type();
  const Desc* data = trial.tensor(shape, type);
  const Desc* diff = trial.tensor(shape, type);
  if (trial.one_in(2)) {
    const bool plain = trial.one_in(2);
    trial.run(plain ? dnnl_softmax_forward_desc_init : dnnl_logsoftmax_forward_desc_init, trial.forward(), data, axis);
    return trial.run(plain ? dnnl_softmax_backward_desc_init : dnnl_logsoftmax_backward_desc_init, diff, data, axis);
  }
  const dnnl_alg_kind_t algorithm = trial.algorithm("softmax");
  const Desc* other = trial.tensor(shape, usual_type(trial));
  trial.run(dnnl_softmax_v2_forward_desc_init, trial.forward(), algorithm, data, other, axis);
  trial.run(dnnl_softmax_v2_backward_desc_init, algorithm, other, diff, data, axis);
}

void try_lrn(Trial& trial) {
  const Shape shape = trial.shape(2, 5);
  const DataType type = trial.float_type();
  const dnnl_alg_kind_t algorithm = trial.algorithm("lrn");
  const int64_t size = trial.one_in(16) ? trial.extreme() : trial.size(17);
  const float alpha = trial.real(1e-4F);
  const float beta = trial.real(0.75F);
  const float k = trial.real(1);
  trial.run(dnnl_lrn_forward_desc_init, trial.forward(), algorithm, trial.laid_out(shape, type), size, alpha, beta, k);
  if (trial.one_in(2)) return;
  const Desc* diff = trial.tensor(shape, type);
  trial.run(dnnl_lrn_backward_desc_init, algorithm, diff, trial.tensor(shape, type), size, alpha, beta, k);
}

void try_normalization(Trial& trial) {
  const Shape shape = trial.shape(2, 5);
  const DataType type = usual_type(trial);
  const Desc* data = trial.tensor(shape, type);
  const Desc* diff = trial.tensor(shape, type);
  const float epsilon = trial.real(1e-5F);
  const dnnl_prop_kind_t backward =
      trial.rarely() ? trial.forward() : trial.one_of({dnnl_backward, dnnl_backward_data});
  unsigned flags =
      trial.one_of<unsigned>({0, dnnl_use_scaleshift, dnnl_use_scale, dnnl_use_shift, dnnl_use_scale | dnnl_use_shift});
  flags = static_cast<unsigned>(trial.spoilt(flags | (trial.one_in(3) ? dnnl_use_global_stats : 0)));
  if (trial.one_in(2)) {
    flags |= trial.one_in(3) ? dnnl_fuse_norm_relu : 0;
    trial.run(dnnl_batch_normalization_forward_desc_init, trial.forward(), data, epsilon, flags);
    return trial.run(dnnl_batch_normalization_backward_desc_init, backward, diff, data, epsilon, flags);
  }
  const Desc* statistics = trial.one_in(3) ? nullptr : trial.tensor({shape.begin(), shape.end() - 1}, dnnl_f32);
  trial.run(dnnl_layer_normalization_forward_desc_init, trial.forward(), data, statistics, epsilon, flags);
  trial.run(dnnl_layer_normalization_backward_desc_init, backward, diff, data, statistics, epsilon, flags);
}

}  // namespace tenon::fuzz
