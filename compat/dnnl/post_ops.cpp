#include "dnnl/algorithms.hpp"
#include "dnnl/attributes.hpp"

namespace tenon::onednn {
namespace {

void append(dnnl_post_ops_t post_ops, PostOp step) {
  std::vector<PostOp>& steps = required(post_ops, "post_ops").steps;
  if (steps.size() == max_post_ops)
    fail(ErrorKind::out_of_memory, "post_ops", "there are already ", max_post_ops, " steps");
  steps.push_back(std::move(step));
}

template <class Step>
const Step& step_at(const_dnnl_post_ops_t post_ops, int index) {
  const dnnl_primitive_kind_t kind = dnnl_post_ops_get_kind(&required(post_ops, "post_ops"), index);
  require(kind == Step::kind, "index", "step ", index, " is ", Named{dnnl_prim_kind2str, kind}, ", not ",
          Named{dnnl_prim_kind2str, Step::kind});
  return std::get<Step>(post_ops->steps[index]);
}

}  // namespace

extern "C" {

dnnl_status_t dnnl_post_ops_create(dnnl_post_ops_t* post_ops) {
  return guarded([&] { give_new(post_ops); });
}

dnnl_status_t dnnl_post_ops_destroy(dnnl_post_ops_t post_ops) { return destroy(post_ops); }

int dnnl_post_ops_len(const_dnnl_post_ops_t post_ops) {
  return post_ops != nullptr ? static_cast<int>(post_ops->steps.size()) : 0;
}

dnnl_primitive_kind_t dnnl_post_ops_get_kind(const_dnnl_post_ops_t post_ops, int index) {
  dnnl_primitive_kind_t kind = dnnl_undefined_primitive;
  if (0 <= index && index < dnnl_post_ops_len(post_ops)) {
    guarded([&] { kind = std::visit([](const auto& step) { return step.kind; }, post_ops->steps[index]); });
  }
  return kind;
}

dnnl_status_t dnnl_post_ops_append_sum(dnnl_post_ops_t post_ops, float scale) {
  return dnnl_post_ops_append_sum_v3(post_ops, scale, 0, dnnl_data_type_undef);
}

dnnl_status_t dnnl_post_ops_append_sum_v2(dnnl_post_ops_t post_ops, float scale, dnnl_data_type_t type) {
  return dnnl_post_ops_append_sum_v3(post_ops, scale, 0, type);
}

dnnl_status_t dnnl_post_ops_append_sum_v3(dnnl_post_ops_t post_ops, float scale, int32_t zero_point,
                                          dnnl_data_type_t type) {
  return guarded([&] { append(post_ops, SumStep{scale, zero_point, type}); });
}

dnnl_status_t dnnl_post_ops_get_params_sum(const_dnnl_post_ops_t post_ops, int index, float* scale) {
  return dnnl_post_ops_get_params_sum_v3(post_ops, index, scale, nullptr, nullptr);
}

dnnl_status_t dnnl_post_ops_get_params_sum_v2(const_dnnl_post_ops_t post_ops, int index, float* scale,
                                              dnnl_data_type_t* type) {
  return dnnl_post_ops_get_params_sum_v3(post_ops, index, scale, nullptr, type);
}

dnnl_status_t dnnl_post_ops_get_params_sum_v3(const_dnnl_post_ops_t post_ops, int index, float* scale,
                                              int32_t* zero_point, dnnl_data_type_t* type) {
  return guarded([&] {
    const auto& step = step_at<SumStep>(post_ops, index);
    give(scale, step.scale);
    give(zero_point, step.zero_point);
    give(type, step.type);
  });
}

dnnl_status_t dnnl_post_ops_append_eltwise(dnnl_post_ops_t post_ops, float scale, dnnl_alg_kind_t algorithm,
                                           float alpha, float beta) {
  return guarded([&] {
    activation_of(algorithm, alpha, beta);
    append(post_ops, EltwiseStep{scale, algorithm, alpha, beta});
  });
}

dnnl_status_t dnnl_post_ops_get_params_eltwise(const_dnnl_post_ops_t post_ops, int index, float* scale,
                                               dnnl_alg_kind_t* algorithm, float* alpha, float* beta) {
  return guarded([&] {
    const auto& step = step_at<EltwiseStep>(post_ops, index);
    give(scale, step.scale);
    give(algorithm, step.algorithm);
    give(alpha, step.alpha);
    give(beta, step.beta);
  });
}

dnnl_status_t dnnl_post_ops_append_binary(dnnl_post_ops_t post_ops, dnnl_alg_kind_t algorithm, const Desc* operand) {
  return guarded([&] {
    binary_of(algorithm);
    outline_of(required(operand, "operand"), "operand");
    append(post_ops, BinaryStep{algorithm, *operand});
  });
}

dnnl_status_t dnnl_post_ops_get_params_binary(const_dnnl_post_ops_t post_ops, int index, dnnl_alg_kind_t* algorithm,
                                              const Desc** operand) {
  return guarded([&] {
    const auto& step = step_at<BinaryStep>(post_ops, index);
    give(algorithm, step.algorithm);
    give(operand, &step.operand);
  });
}

dnnl_status_t dnnl_post_ops_append_prelu(dnnl_post_ops_t post_ops, int mask) {
  return guarded([&] { append(post_ops, PreluStep{mask}); });
}

dnnl_status_t dnnl_post_ops_get_params_prelu(const_dnnl_post_ops_t post_ops, int index, int* mask) {
  return guarded([&] { give(mask, step_at<PreluStep>(post_ops, index).mask); });
}

dnnl_status_t dnnl_post_ops_append_dw(dnnl_post_ops_t post_ops, dnnl_data_type_t weights_type,
                                      dnnl_data_type_t bias_type, dnnl_data_type_t dst_type, dnnl_dim_t kernel,
                                      dnnl_dim_t stride, dnnl_dim_t padding, dnnl_dim_t count, int mask,
                                      const float* scales) {
  return guarded([&] {
    type_from(weights_type, "weights");
    type_from(dst_type, "dst");
    require(stride > 0 && 0 <= padding && padding < kernel, "kernel", "a kernel of ", kernel, " cannot have stride ",
            stride, " and padding ", padding);
    append(post_ops, DepthwiseStep{weights_type, bias_type, dst_type, kernel, stride, padding,
                                   count == 0 ? Scales() : Scales(count, mask, scales)});
  });
}

dnnl_status_t dnnl_post_ops_get_params_dw(const_dnnl_post_ops_t post_ops, int index, dnnl_data_type_t* weights_type,
                                          dnnl_data_type_t* bias_type, dnnl_data_type_t* dst_type, dnnl_dim_t* kernel,
                                          dnnl_dim_t* stride, dnnl_dim_t* padding, dnnl_dim_t* count, int* mask,
                                          const float** scales) {
  return guarded([&] {
    const auto& step = step_at<DepthwiseStep>(post_ops, index);
    give(weights_type, step.weights_type);
    give(bias_type, step.bias_type);
    give(dst_type, step.dst_type);
    give(kernel, step.kernel);
    give(stride, step.stride);
    give(padding, step.padding);
    step.scales.give_to(count, mask, scales);
  });
}

dnnl_status_t dnnl_post_ops_append_dw_k3s1p1(dnnl_post_ops_t post_ops, dnnl_data_type_t weights_type,
                                             dnnl_data_type_t bias_type, dnnl_data_type_t dst_type, dnnl_dim_t count,
                                             int mask, const float* scales) {
  return dnnl_post_ops_append_dw(post_ops, weights_type, bias_type, dst_type, 3, 1, 1, count, mask, scales);
}

dnnl_status_t dnnl_post_ops_get_params_dw_k3s1p1(const_dnnl_post_ops_t post_ops, int index,
                                                 dnnl_data_type_t* weights_type, dnnl_data_type_t* bias_type,
                                                 dnnl_data_type_t* dst_type, dnnl_dim_t* count, int* mask,
                                                 const float** scales) {
  return dnnl_post_ops_get_params_dw(post_ops, index, weights_type, bias_type, dst_type, nullptr, nullptr, nullptr,
                                     count, mask, scales);
}

dnnl_status_t dnnl_post_ops_append_dw_k3s2p1(dnnl_post_ops_t post_ops, dnnl_data_type_t weights_type,
                                             dnnl_data_type_t bias_type, dnnl_data_type_t dst_type, dnnl_dim_t count,
                                             int mask, const float* scales) {
  return dnnl_post_ops_append_dw(post_ops, weights_type, bias_type, dst_type, 3, 2, 1, count, mask, scales);
}

dnnl_status_t dnnl_post_ops_get_params_dw_k3s2p1(const_dnnl_post_ops_t post_ops, int index,
                                                 dnnl_data_type_t* weights_type, dnnl_data_type_t* bias_type,
                                                 dnnl_data_type_t* dst_type, dnnl_dim_t* count, int* mask,
                                                 const float** scales) {
  return dnnl_post_ops_get_params_dw(post_ops, index, weights_type, bias_type, dst_type, nullptr, nullptr, nullptr,
                                     count, mask, scales);
}

}  // extern "C"
}  // namespace tenon::onednn
