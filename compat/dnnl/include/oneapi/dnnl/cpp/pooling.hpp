#pragma once

#include "oneapi/dnnl/cpp/family.hpp"

namespace dnnl {

/// dst = the maximum or average of src in each window
struct pooling_forward : public primitive {
  struct desc {
    dnnl_pooling_desc_t data;

    desc(prop_kind direction, algorithm formula, const memory::desc& src, const memory::desc& dst,
         const memory::dims& strides, const memory::dims& kernel, const memory::dims& padding_l,
         const memory::dims& padding_r) {
      const auto list = [&](const memory::dims& values) { return tenon_detail::per_spatial_axis(values, src); };
      tenon_detail::describe(dnnl_pooling_forward_desc_init, data, direction, formula, src, dst, list(strides),
                             list(kernel), list(padding_l), list(padding_r));
    }
  };

  TENON_DNNL_PRIMITIVE(pooling_forward, tenon_bases::forward_pd<desc, kind::pooling>)
};

/// diff_src, from diff_dst and for a maximum the workspace
struct pooling_backward : public primitive {
  struct desc {
    dnnl_pooling_desc_t data;

    desc(algorithm formula, const memory::desc& diff_src, const memory::desc& diff_dst, const memory::dims& strides,
         const memory::dims& kernel, const memory::dims& padding_l, const memory::dims& padding_r) {
      const auto list = [&](const memory::dims& values) { return tenon_detail::per_spatial_axis(values, diff_src); };
      tenon_detail::describe(dnnl_pooling_backward_desc_init, data, formula, diff_src, diff_dst, list(strides),
                             list(kernel), list(padding_l), list(padding_r));
    }
  };

  TENON_DNNL_PRIMITIVE(pooling_backward, tenon_bases::backward_pd<desc, pooling_forward, kind::pooling>)
};

/// `pooling_forward`, with `dilation` positions left out between taps
struct pooling_v2_forward : public primitive {
  struct desc {
    dnnl_pooling_v2_desc_t data;

    desc(prop_kind direction, algorithm formula, const memory::desc& src, const memory::desc& dst,
         const memory::dims& strides, const memory::dims& kernel, const memory::dims& dilation,
         const memory::dims& padding_l, const memory::dims& padding_r) {
      const auto list = [&](const memory::dims& values) { return tenon_detail::per_spatial_axis(values, src); };
      tenon_detail::describe(dnnl_pooling_v2_forward_desc_init, data, direction, formula, src, dst, list(strides),
                             list(kernel), list(dilation), list(padding_l), list(padding_r));
    }
  };

  TENON_DNNL_PRIMITIVE(pooling_v2_forward, tenon_bases::forward_pd<desc, kind::pooling_v2>)
};

struct pooling_v2_backward : public primitive {
  struct desc {
    dnnl_pooling_v2_desc_t data;

    desc(algorithm formula, const memory::desc& diff_src, const memory::desc& diff_dst, const memory::dims& strides,
         const memory::dims& kernel, const memory::dims& dilation, const memory::dims& padding_l,
         const memory::dims& padding_r) {
      const auto list = [&](const memory::dims& values) { return tenon_detail::per_spatial_axis(values, diff_src); };
      tenon_detail::describe(dnnl_pooling_v2_backward_desc_init, data, formula, diff_src, diff_dst, list(strides),
                             list(kernel), list(dilation), list(padding_l), list(padding_r));
    }
  };

  TENON_DNNL_PRIMITIVE(pooling_v2_backward, tenon_bases::backward_pd<desc, pooling_v2_forward, kind::pooling_v2>)
};

/// dst = src, stretched to dst's size. Where there is no dst, `factors` give that size.
struct resampling_forward : public primitive {
  struct desc {
    dnnl_resampling_desc_t data;

    desc(prop_kind direction, algorithm formula, const memory::desc& src, const memory::desc& dst) {
      tenon_detail::describe(dnnl_resampling_forward_desc_init, data, direction, formula, nullptr, src, dst);
    }
    desc(prop_kind direction, algorithm formula, const std::vector<float>& factors, const memory::desc& src) {
      tenon_detail::describe(dnnl_resampling_forward_desc_init, data, direction, formula,
                             tenon_detail::per_spatial_axis(factors, src), src, nullptr);
    }
    desc(prop_kind direction, algorithm formula, const std::vector<float>& /*factors*/, const memory::desc& src,
         const memory::desc& dst)
        : desc(direction, formula, src, dst) {}
  };

  TENON_DNNL_PRIMITIVE(resampling_forward, tenon_bases::forward_pd<desc, kind::resampling>)
};

struct resampling_backward : public primitive {
  struct desc {
    dnnl_resampling_desc_t data;

    desc(algorithm formula, const memory::desc& diff_src, const memory::desc& diff_dst) {
      tenon_detail::describe(dnnl_resampling_backward_desc_init, data, formula, nullptr, diff_src, diff_dst);
    }
    desc(algorithm formula, const std::vector<float>& /*factors*/, const memory::desc& diff_src,
         const memory::desc& diff_dst)
        : desc(formula, diff_src, diff_dst) {}
  };

  TENON_DNNL_PRIMITIVE(resampling_backward, tenon_bases::backward_pd<desc, resampling_forward, kind::resampling>)
};

}  // namespace dnnl
