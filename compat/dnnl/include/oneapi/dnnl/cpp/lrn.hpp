#pragma once

#include "oneapi/dnnl/cpp/family.hpp"

namespace dnnl {

/// dst = src * (k + alpha * the mean of src^2 over a window)^-beta
struct lrn_forward : public primitive {
  struct desc {
    dnnl_lrn_desc_t data;

    desc(prop_kind direction, algorithm window, const memory::desc& src, memory::dim local_size, float alpha,
         float beta, float k = 1.0F) {
      tenon_detail::describe(dnnl_lrn_forward_desc_init, data, direction, window, src, local_size, alpha, beta, k);
    }
  };

  TENON_DNNL_PRIMITIVE(lrn_forward, tenon_bases::forward_pd<desc, kind::lrn>)
};

/// diff_src, from src and diff_dst
struct lrn_backward : public primitive {
  struct desc {
    dnnl_lrn_desc_t data;

    desc(algorithm window, const memory::desc& src, const memory::desc& diff_data, memory::dim local_size, float alpha,
         float beta, float k = 1.0F) {
      tenon_detail::describe(dnnl_lrn_backward_desc_init, data, window, diff_data, src, local_size, alpha, beta, k);
    }
  };

  TENON_DNNL_PRIMITIVE(lrn_backward, tenon_bases::backward_pd<desc, lrn_forward, kind::lrn>)
};

}  // namespace dnnl
