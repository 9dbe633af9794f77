// Attributes and post-ops. c/attributes.h gives their formulas.
#pragma once

#include "oneapi/dnnl/cpp/primitive.hpp"

namespace dnnl {

namespace tenon_detail {

/// Calls a setter or a getter.
template <class Function, class... Arguments>
void attribute(Function function, const Arguments&... arguments) {
  call("accessing an attribute failed", function, arguments...);
}

/// Calls a setter whose last parameters are a count, a mask and values.
template <class T, class Setter, class... Leading>
void set_masked(int mask, const std::vector<T>& values, Setter setter, Leading... leading) {
  attribute(setter, leading..., static_cast<dnnl_dim_t>(values.size()), mask, values.data());
}

/// Calls the matching getter.
template <class T, class Getter, class... Leading>
void get_masked(int& mask, std::vector<T>& values, Getter getter, Leading... leading) {
  dnnl_dim_t count = 0;
  const T* first = nullptr;
  attribute(getter, leading..., &count, &mask, &first);
  values.assign(first, first + count);
}

/// Lends a C getter a plain enum to fill, and stores it in `target` at the end of the statement.
template <class Plain, class Scoped>
struct filled {
  explicit filled(Scoped& scoped) : target(scoped), value(static_cast<Plain>(0)) {}
  ~filled() { target = static_cast<Scoped>(value); }
  Plain* address() { return &value; }

  Scoped& target;
  Plain value;
};
using filled_type = filled<dnnl_data_type_t, memory::data_type>;
using filled_algorithm = filled<dnnl_alg_kind_t, algorithm>;

}  // namespace tenon_detail

struct post_ops : public handle<dnnl_post_ops_t> {
  using handle::handle;
  post_ops() : handle(tenon_detail::create("creating post-ops failed", dnnl_post_ops_create)) {}

  int len() const { return dnnl_post_ops_len(get()); }

  primitive::kind kind(int index) const {
    if (index >= len()) DNNL_THROW_ERROR(dnnl_invalid_arguments, "there is no post-op at that index");
    return static_cast<primitive::kind>(dnnl_post_ops_get_kind(get(), index));
  }

  void append_sum(float scale = 1.0F, memory::data_type type = memory::data_type::undef) { append_sum(scale, 0, type); }
  void append_sum(float scale, int32_t zero_point, memory::data_type type = memory::data_type::undef) {
    tenon_detail::attribute(dnnl_post_ops_append_sum_v3, get(), scale, zero_point, type);
  }
  void get_params_sum(int index, float& scale) const {
    tenon_detail::attribute(dnnl_post_ops_get_params_sum, get(), index, &scale);
  }
  void get_params_sum(int index, float& scale, memory::data_type& type) const {
    tenon_detail::attribute(dnnl_post_ops_get_params_sum_v2, get(), index, &scale,
                            tenon_detail::filled_type(type).address());
  }
  void get_params_sum(int index, float& scale, int32_t& zero_point, memory::data_type& type) const {
    tenon_detail::attribute(dnnl_post_ops_get_params_sum_v3, get(), index, &scale, &zero_point,
                            tenon_detail::filled_type(type).address());
  }

  void append_eltwise(float scale, algorithm formula, float alpha, float beta) {
    tenon_detail::attribute(dnnl_post_ops_append_eltwise, get(), scale, formula, alpha, beta);
  }
  void get_params_eltwise(int index, float& scale, algorithm& formula, float& alpha, float& beta) const {
    tenon_detail::attribute(dnnl_post_ops_get_params_eltwise, get(), index, &scale,
                            tenon_detail::filled_algorithm(formula).address(), &alpha, &beta);
  }

  void append_binary(algorithm formula, const memory::desc& operand) {
    tenon_detail::attribute(dnnl_post_ops_append_binary, get(), formula, operand);
  }
  void get_params_binary(int index, algorithm& formula, memory::desc& operand) const {
    const dnnl_memory_desc_t* c_operand = nullptr;
    tenon_detail::attribute(dnnl_post_ops_get_params_binary, get(), index,
                            tenon_detail::filled_algorithm(formula).address(), &c_operand);
    operand = *c_operand;
  }

  void append_prelu(int mask) { tenon_detail::attribute(dnnl_post_ops_append_prelu, get(), mask); }
  void get_params_prelu(int index, int& mask) const {
    tenon_detail::attribute(dnnl_post_ops_get_params_prelu, get(), index, &mask);
  }

  void append_dw(memory::data_type weights, memory::data_type bias, memory::data_type dst, memory::dim kernel,
                 memory::dim stride, memory::dim padding, int mask, const std::vector<float>& scales) {
    tenon_detail::set_masked(mask, scales, dnnl_post_ops_append_dw, get(), weights, bias, dst, kernel, stride, padding);
  }
  void append_dw_k3s1p1(memory::data_type weights, memory::data_type bias, memory::data_type dst, int mask,
                        const std::vector<float>& scales) {
    append_dw(weights, bias, dst, 3, 1, 1, mask, scales);
  }
  void append_dw_k3s2p1(memory::data_type weights, memory::data_type bias, memory::data_type dst, int mask,
                        const std::vector<float>& scales) {
    append_dw(weights, bias, dst, 3, 2, 1, mask, scales);
  }
  void get_params_dw(int index, memory::data_type& weights, memory::data_type& bias, memory::data_type& dst,
                     memory::dim& kernel, memory::dim& stride, memory::dim& padding, int& mask,
                     std::vector<float>& scales) const {
    tenon_detail::get_masked(mask, scales, dnnl_post_ops_get_params_dw, get(), index,
                             tenon_detail::filled_type(weights).address(), tenon_detail::filled_type(bias).address(),
                             tenon_detail::filled_type(dst).address(), &kernel, &stride, &padding);
  }
  void get_params_dw_k3s1p1(int index, memory::data_type& weights, memory::data_type& bias, memory::data_type& dst,
                            int& mask, std::vector<float>& scales) const {
    memory::dim unused = 0;
    get_params_dw(index, weights, bias, dst, unused, unused, unused, mask, scales);
  }
  void get_params_dw_k3s2p1(int index, memory::data_type& weights, memory::data_type& bias, memory::data_type& dst,
                            int& mask, std::vector<float>& scales) const {
    get_params_dw_k3s1p1(index, weights, bias, dst, mask, scales);
  }
};

struct primitive_attr : public handle<dnnl_primitive_attr_t> {
  using handle::handle;
  primitive_attr() : handle(tenon_detail::create("creating attributes failed", dnnl_primitive_attr_create)) {}
  primitive_attr(dnnl_primitive_attr_t attr) : handle(attr) {}

  void set_fpmath_mode(fpmath_mode mode) {
    tenon_detail::attribute(dnnl_primitive_attr_set_fpmath_mode, get(), convert_to_c(mode));
  }
  fpmath_mode get_fpmath_mode() const {
    return static_cast<fpmath_mode>(tenon_detail::read(dnnl_primitive_attr_get_fpmath_mode, get()));
  }

  void set_scratchpad_mode(scratchpad_mode mode) {
    tenon_detail::attribute(dnnl_primitive_attr_set_scratchpad_mode, get(), convert_to_c(mode));
  }
  scratchpad_mode get_scratchpad_mode() const {
    return static_cast<scratchpad_mode>(tenon_detail::read(dnnl_primitive_attr_get_scratchpad_mode, get()));
  }

  void set_output_scales(int mask, const std::vector<float>& scales) {
    tenon_detail::set_masked(mask, scales, dnnl_primitive_attr_set_output_scales, get());
  }
  void get_output_scales(int& mask, std::vector<float>& scales) const {
    tenon_detail::get_masked(mask, scales, dnnl_primitive_attr_get_output_scales, get());
  }

  void set_scales(int arg, int mask, const std::vector<float>& scales) {
    tenon_detail::set_masked(mask, scales, dnnl_primitive_attr_set_scales, get(), arg);
  }
  void get_scales(int arg, int& mask, std::vector<float>& scales) const {
    tenon_detail::get_masked(mask, scales, dnnl_primitive_attr_get_scales, get(), arg);
  }

  void set_zero_points(int arg, int mask, const std::vector<int32_t>& points) {
    tenon_detail::set_masked(mask, points, dnnl_primitive_attr_set_zero_points, get(), arg);
  }
  void get_zero_points(int arg, int& mask, std::vector<int32_t>& points) const {
    tenon_detail::get_masked(mask, points, dnnl_primitive_attr_get_zero_points, get(), arg);
  }

  void set_post_ops(const post_ops& steps) {
    tenon_detail::attribute(dnnl_primitive_attr_set_post_ops, get(), steps.get());
  }
  /// Borrowed from these attributes.
  post_ops get_post_ops() const {
    return post_ops(const_cast<dnnl_post_ops_t>(tenon_detail::read(dnnl_primitive_attr_get_post_ops, get())), true);
  }

  void set_rnn_data_qparams(float scale, float shift) {
    tenon_detail::attribute(dnnl_primitive_attr_set_rnn_data_qparams, get(), scale, shift);
  }
  void get_rnn_data_qparams(float& scale, float& shift) const {
    tenon_detail::attribute(dnnl_primitive_attr_get_rnn_data_qparams, get(), &scale, &shift);
  }

  void set_rnn_weights_qparams(int mask, const std::vector<float>& scales) {
    tenon_detail::set_masked(mask, scales, dnnl_primitive_attr_set_rnn_weights_qparams, get());
  }
  void get_rnn_weights_qparams(int& mask, std::vector<float>& scales) const {
    tenon_detail::get_masked(mask, scales, dnnl_primitive_attr_get_rnn_weights_qparams, get());
  }

  void set_rnn_weights_projection_qparams(int mask, const std::vector<float>& scales) {
    tenon_detail::set_masked(mask, scales, dnnl_primitive_attr_set_rnn_weights_projection_qparams, get());
  }
  void get_rnn_weights_projection_qparams(int& mask, std::vector<float>& scales) const {
    tenon_detail::get_masked(mask, scales, dnnl_primitive_attr_get_rnn_weights_projection_qparams, get());
  }
};

}  // namespace dnnl
