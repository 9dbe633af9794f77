#pragma once

#include "oneapi/dnnl/cpp/primitive_desc.hpp"

namespace dnnl {

/// dst = src > 0 ? src : weights * src
struct prelu_forward : public primitive {
  struct desc {
    dnnl_prelu_desc_t data;

    desc(prop_kind direction, const memory::desc& src, const memory::desc& weights) {
      detail::check_description(dnnl_prelu_forward_desc_init(&data, convert_to_c(direction), &src.data, &weights.data));
    }
  };

  struct primitive_desc : public detail::forward_pd<desc, kind::prelu> {
    using forward_pd::forward_pd;
  };

  TENON_DNNL_PRIMITIVE(prelu_forward)
};

/// diff_src and diff_weights together, from src, weights and diff_dst
struct prelu_backward : public primitive {
  struct desc {
    dnnl_prelu_desc_t data;

    desc(const memory::desc& src, const memory::desc& weights, const memory::desc& diff_data,
         const memory::desc& diff_weights) {
      detail::check_description(
          dnnl_prelu_backward_desc_init(&data, &src.data, &weights.data, &diff_data.data, &diff_weights.data));
    }
  };

  struct primitive_desc : public detail::backward_pd<desc, prelu_forward, kind::prelu, prop_kind::backward> {
    using backward_pd::backward_pd;
  };

  TENON_DNNL_PRIMITIVE(prelu_backward)
};

}  // namespace dnnl
