#include "dnnl/attributes.hpp"

#include <algorithm>

namespace tenon::onednn {
namespace {

int source_slot(int arg) {
  require(arg == DNNL_ARG_SRC_0 || arg == DNNL_ARG_SRC_1, "arg", "it is ", arg,
          "; only the first two sources have scales");
  return arg - DNNL_ARG_SRC_0;
}

template <class List>
bool all_neutral(const List& list) {
  return std::all_of(list.begin(), list.end(), [](const auto& values) { return values.is_neutral(); });
}

}  // namespace

int zero_point_slot(int arg) {
  require_support(arg == DNNL_ARG_SRC || arg == DNNL_ARG_WEIGHTS || arg == DNNL_ARG_DST, "arg", "it is ", arg,
                  "; only src, weights and dst have zero points");
  return arg == DNNL_ARG_SRC ? 0 : arg == DNNL_ARG_WEIGHTS ? 1 : 2;
}

bool has_fusion(const dnnl_primitive_attr& attr) {
  return !attr.output_scales.is_neutral() || !all_neutral(attr.zero_points) || !attr.post_ops.steps.empty();
}

void refuse_foreign_attributes(const dnnl_primitive_attr& attr, const char* primitive) {
  require_support(all_neutral(attr.source_scales), primitive, "scales on a source are not supported");
  require_support(attr.rnn_data_scale == 1 && attr.rnn_data_shift == 0 && attr.rnn_weights_scales.is_neutral() &&
                      attr.rnn_projection_scales.is_neutral(),
                  primitive, "a recurrent network's quantisation is not supported");
}

void require_only_post_ops(const dnnl_primitive_attr& attr, const char* primitive) {
  refuse_foreign_attributes(attr, primitive);
  require_support(attr.output_scales.is_neutral(), primitive, "scales are not supported");
  require_support(all_neutral(attr.zero_points), primitive, "zero points are not supported");
}

void require_neutral(const dnnl_primitive_attr& attr, const char* primitive) {
  require_only_post_ops(attr, primitive);
  require_support(attr.post_ops.steps.empty(), primitive, "post-ops are not supported");
}

extern "C" {

dnnl_status_t dnnl_primitive_attr_create(dnnl_primitive_attr_t* attr) {
  return guarded([&] { give_new(attr); });
}

dnnl_status_t dnnl_primitive_attr_clone(dnnl_primitive_attr_t* attr, const_dnnl_primitive_attr_t original) {
  return guarded([&] { give_new(attr, required(original, "original")); });
}

dnnl_status_t dnnl_primitive_attr_destroy(dnnl_primitive_attr_t attr) { return destroy(attr); }

dnnl_status_t dnnl_primitive_attr_set_fpmath_mode(dnnl_primitive_attr_t attr, dnnl_fpmath_mode_t mode) {
  return guarded([&] { required(attr, "attr").fpmath_mode = checked(mode); });
}

dnnl_status_t dnnl_primitive_attr_get_fpmath_mode(const_dnnl_primitive_attr_t attr, dnnl_fpmath_mode_t* mode) {
  return guarded([&] { required(mode, "mode") = required(attr, "attr").fpmath_mode; });
}

dnnl_status_t dnnl_primitive_attr_set_scratchpad_mode(dnnl_primitive_attr_t attr, dnnl_scratchpad_mode_t mode) {
  return guarded([&] {
    require(static_cast<unsigned>(mode) <= dnnl_scratchpad_mode_user, "mode", mode, " is no scratchpad mode");
    required(attr, "attr").scratchpad_mode = mode;
  });
}

dnnl_status_t dnnl_primitive_attr_get_scratchpad_mode(const_dnnl_primitive_attr_t attr, dnnl_scratchpad_mode_t* mode) {
  return guarded([&] { required(mode, "mode") = required(attr, "attr").scratchpad_mode; });
}

dnnl_status_t dnnl_primitive_attr_set_output_scales(dnnl_primitive_attr_t attr, dnnl_dim_t count, int mask,
                                                    const float* scales) {
  return guarded([&] { required(attr, "attr").output_scales = {count, mask, scales}; });
}

dnnl_status_t dnnl_primitive_attr_get_output_scales(const_dnnl_primitive_attr_t attr, dnnl_dim_t* count, int* mask,
                                                    const float** scales) {
  return guarded([&] { required(attr, "attr").output_scales.give_to(count, mask, scales); });
}

dnnl_status_t dnnl_primitive_attr_set_scales(dnnl_primitive_attr_t attr, int arg, dnnl_dim_t count, int mask,
                                             const float* scales) {
  return guarded([&] { required(attr, "attr").source_scales[source_slot(arg)] = {count, mask, scales}; });
}

dnnl_status_t dnnl_primitive_attr_get_scales(dnnl_primitive_attr_t attr, int arg, dnnl_dim_t* count, int* mask,
                                             const float** scales) {
  return guarded([&] { required(attr, "attr").source_scales[source_slot(arg)].give_to(count, mask, scales); });
}

dnnl_status_t dnnl_primitive_attr_set_zero_points(dnnl_primitive_attr_t attr, int arg, dnnl_dim_t count, int mask,
                                                  const int32_t* zero_points) {
  return guarded([&] { required(attr, "attr").zero_points[zero_point_slot(arg)] = {count, mask, zero_points}; });
}

dnnl_status_t dnnl_primitive_attr_get_zero_points(const_dnnl_primitive_attr_t attr, int arg, dnnl_dim_t* count,
                                                  int* mask, const int32_t** zero_points) {
  return guarded([&] { required(attr, "attr").zero_points[zero_point_slot(arg)].give_to(count, mask, zero_points); });
}

dnnl_status_t dnnl_primitive_attr_set_rnn_data_qparams(dnnl_primitive_attr_t attr, float scale, float shift) {
  return guarded([&] {
    required(attr, "attr").rnn_data_scale = scale;
    attr->rnn_data_shift = shift;
  });
}

dnnl_status_t dnnl_primitive_attr_get_rnn_data_qparams(const_dnnl_primitive_attr_t attr, float* scale, float* shift) {
  return guarded([&] {
    give(scale, required(attr, "attr").rnn_data_scale);
    give(shift, attr->rnn_data_shift);
  });
}

dnnl_status_t dnnl_primitive_attr_set_rnn_weights_qparams(dnnl_primitive_attr_t attr, dnnl_dim_t count, int mask,
                                                          const float* scales) {
  return guarded([&] { required(attr, "attr").rnn_weights_scales = {count, mask, scales}; });
}

dnnl_status_t dnnl_primitive_attr_get_rnn_weights_qparams(const_dnnl_primitive_attr_t attr, dnnl_dim_t* count,
                                                          int* mask, const float** scales) {
  return guarded([&] { required(attr, "attr").rnn_weights_scales.give_to(count, mask, scales); });
}

dnnl_status_t dnnl_primitive_attr_set_rnn_weights_projection_qparams(dnnl_primitive_attr_t attr, dnnl_dim_t count,
                                                                     int mask, const float* scales) {
  return guarded([&] { required(attr, "attr").rnn_projection_scales = {count, mask, scales}; });
}

dnnl_status_t dnnl_primitive_attr_get_rnn_weights_projection_qparams(const_dnnl_primitive_attr_t attr,
                                                                     dnnl_dim_t* count, int* mask,
                                                                     const float** scales) {
  return guarded([&] { required(attr, "attr").rnn_projection_scales.give_to(count, mask, scales); });
}

dnnl_status_t dnnl_primitive_attr_set_post_ops(dnnl_primitive_attr_t attr, const_dnnl_post_ops_t post_ops) {
  return guarded([&] { required(attr, "attr").post_ops = required(post_ops, "post_ops"); });
}

dnnl_status_t dnnl_primitive_attr_get_post_ops(const_dnnl_primitive_attr_t attr, const_dnnl_post_ops_t* post_ops) {
  return guarded([&] { required(post_ops, "post_ops") = &required(attr, "attr").post_ops; });
}

}  // extern "C"
}  // namespace tenon::onednn
