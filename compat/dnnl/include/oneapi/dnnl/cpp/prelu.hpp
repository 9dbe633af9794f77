#pragma once

#include "oneapi/dnnl/cpp/family.hpp"

namespace dnnl {

/// dst = src > 0 ? src : weights * src
struct prelu_forward : public primitive {
  struct desc {
    dnnl_prelu_desc_t data;

    desc(prop_kind direction, const memory::desc& src, const memory::desc& weights) {
      tenon_detail::describe(dnnl_prelu_forward_desc_init, data, direction, src, weights);
    }
  };

  TENON_DNNL_PRIMITIVE(prelu_forward, tenon_bases::forward_pd<desc, kind::prelu>)
};

/// diff_src and diff_weights together, from src, weights and diff_dst
struct prelu_backward : public primitive {
  struct desc {
    dnnl_prelu_desc_t data;

    desc(const memory::desc& src, const memory::desc& weights, const memory::desc& diff_data,
         const memory::desc& diff_weights) {
      tenon_detail::describe(dnnl_prelu_backward_desc_init, data, src, weights, diff_data, diff_weights);
    }
  };

  TENON_DNNL_PRIMITIVE(prelu_backward, tenon_bases::backward_pd<desc, prelu_forward, kind::prelu, prop_kind::backward>)
};

}  // namespace dnnl
