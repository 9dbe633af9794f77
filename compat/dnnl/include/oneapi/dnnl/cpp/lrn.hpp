#pragma once

#include "oneapi/dnnl/cpp/primitive_desc.hpp"

namespace dnnl {

/// dst = src * (k + alpha * the mean of src^2 over a window)^-beta
struct lrn_forward : public primitive {
  struct desc {
    dnnl_lrn_desc_t data;

    desc(prop_kind direction, algorithm window, const memory::desc& src, memory::dim local_size, float alpha,
         float beta, float k = 1.0F) {
      detail::check_description(dnnl_lrn_forward_desc_init(&data, convert_to_c(direction), convert_to_c(window),
                                                           &src.data, local_size, alpha, beta, k));
    }
  };

  struct primitive_desc : public detail::forward_pd<desc, kind::lrn> {
    using forward_pd::forward_pd;
  };

  TENON_DNNL_PRIMITIVE(lrn_forward)
};

/// diff_src, from src and diff_dst
struct lrn_backward : public primitive {
  struct desc {
    dnnl_lrn_desc_t data;

    desc(algorithm window, const memory::desc& src, const memory::desc& diff_data, memory::dim local_size, float alpha,
         float beta, float k = 1.0F) {
      detail::check_description(dnnl_lrn_backward_desc_init(&data, convert_to_c(window), &diff_data.data, &src.data,
                                                            local_size, alpha, beta, k));
    }
  };

  struct primitive_desc : public detail::backward_pd<desc, lrn_forward, kind::lrn, prop_kind::backward_data> {
    using backward_pd::backward_pd;
  };

  TENON_DNNL_PRIMITIVE(lrn_backward)
};

}  // namespace dnnl
