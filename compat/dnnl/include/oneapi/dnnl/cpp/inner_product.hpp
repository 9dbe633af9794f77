#pragma once

#include "oneapi/dnnl/cpp/primitive_desc.hpp"

namespace dnnl {

/// dst[n, o] = bias[o] + sum over i of src[n, i] * weights[o, i]
struct inner_product_forward : public primitive {
  struct desc {
    dnnl_inner_product_desc_t data;

    desc(prop_kind direction, const memory::desc& src, const memory::desc& weights, const memory::desc& bias,
         const memory::desc& dst) {
      detail::check_description(dnnl_inner_product_forward_desc_init(&data, convert_to_c(direction), &src.data,
                                                                     &weights.data, &bias.data, &dst.data));
    }
    desc(prop_kind direction, const memory::desc& src, const memory::desc& weights, const memory::desc& dst)
        : desc(direction, src, weights, memory::desc(), dst) {}
  };

  struct primitive_desc : public detail::forward_pd<desc, kind::inner_product> {
    using forward_pd::forward_pd;
    memory::desc bias_desc() const { return weights_desc(1); }
  };

  TENON_DNNL_PRIMITIVE(inner_product_forward)
};

/// diff_src[n, i] = sum over o of diff_dst[n, o] * weights[o, i]
struct inner_product_backward_data : public primitive {
  struct desc {
    dnnl_inner_product_desc_t data;

    desc(const memory::desc& diff_src_desc, const memory::desc& weights_desc, const memory::desc& diff_dst_desc) {
      detail::check_description(dnnl_inner_product_backward_data_desc_init(&data, &diff_src_desc.data,
                                                                           &weights_desc.data, &diff_dst_desc.data));
    }
  };

  struct primitive_desc
      : public detail::backward_pd<desc, inner_product_forward, kind::inner_product, prop_kind::backward_data> {
    using backward_pd::backward_pd;
  };

  TENON_DNNL_PRIMITIVE(inner_product_backward_data)
};

/// diff_weights[o, i] = sum over n of diff_dst[n, o] * src[n, i]; diff_bias[o] = sum over n of diff_dst[n, o]
struct inner_product_backward_weights : public primitive {
  struct desc {
    dnnl_inner_product_desc_t data;

    desc(const memory::desc& src, const memory::desc& diff_weights, const memory::desc& diff_bias,
         const memory::desc& diff_dst) {
      detail::check_description(dnnl_inner_product_backward_weights_desc_init(&data, &src.data, &diff_weights.data,
                                                                              &diff_bias.data, &diff_dst.data));
    }
    desc(const memory::desc& src, const memory::desc& diff_weights, const memory::desc& diff_dst)
        : desc(src, diff_weights, memory::desc(), diff_dst) {}
  };

  struct primitive_desc
      : public detail::backward_pd<desc, inner_product_forward, kind::inner_product, prop_kind::backward_weights> {
    using backward_pd::backward_pd;
    memory::desc diff_bias_desc() const { return diff_weights_desc(1); }
  };

  TENON_DNNL_PRIMITIVE(inner_product_backward_weights)
};

}  // namespace dnnl
