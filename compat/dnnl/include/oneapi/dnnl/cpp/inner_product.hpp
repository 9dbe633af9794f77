#pragma once

#include "oneapi/dnnl/cpp/family.hpp"

namespace dnnl {

/// dst[n, o] = bias[o] + sum over i of src[n, i] * weights[o, i]
struct inner_product_forward : public primitive {
  struct desc {
    dnnl_inner_product_desc_t data;

    desc(prop_kind direction, const memory::desc& src, const memory::desc& weights, const memory::desc& bias,
         const memory::desc& dst) {
      tenon_detail::describe(dnnl_inner_product_forward_desc_init, data, direction, src, weights, bias, dst);
    }
    desc(prop_kind direction, const memory::desc& src, const memory::desc& weights, const memory::desc& dst)
        : desc(direction, src, weights, memory::desc(), dst) {}
  };

  TENON_DNNL_PRIMITIVE(inner_product_forward,
                       tenon_bases::with_bias<tenon_bases::forward_pd<desc, kind::inner_product>>)
};

/// diff_src[n, i] = sum over o of diff_dst[n, o] * weights[o, i]
struct inner_product_backward_data : public primitive {
  struct desc {
    dnnl_inner_product_desc_t data;

    desc(const memory::desc& diff_src, const memory::desc& weights, const memory::desc& diff_dst) {
      tenon_detail::describe(dnnl_inner_product_backward_data_desc_init, data, diff_src, weights, diff_dst);
    }
  };

  TENON_DNNL_PRIMITIVE(inner_product_backward_data,
                       tenon_bases::backward_pd<desc, inner_product_forward, kind::inner_product>)
};

/// diff_weights[o, i] = sum over n of diff_dst[n, o] * src[n, i]; diff_bias[o] = sum over n of diff_dst[n, o]
struct inner_product_backward_weights : public primitive {
  struct desc {
    dnnl_inner_product_desc_t data;

    desc(const memory::desc& src, const memory::desc& diff_weights, const memory::desc& diff_bias,
         const memory::desc& diff_dst) {
      tenon_detail::describe(dnnl_inner_product_backward_weights_desc_init, data, src, diff_weights, diff_bias,
                             diff_dst);
    }
    desc(const memory::desc& src, const memory::desc& diff_weights, const memory::desc& diff_dst)
        : desc(src, diff_weights, memory::desc(), diff_dst) {}
  };

  TENON_DNNL_PRIMITIVE(inner_product_backward_weights,
                       tenon_bases::backward_weights_pd<desc, inner_product_forward, kind::inner_product>)
};

}  // namespace dnnl
