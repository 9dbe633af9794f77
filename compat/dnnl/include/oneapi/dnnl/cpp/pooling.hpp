#pragma once

#include "oneapi/dnnl/cpp/primitive_desc.hpp"

namespace dnnl {

/// dst = the maximum or average of src in each window
struct pooling_forward : public primitive {
  struct desc {
    dnnl_pooling_desc_t data;

    desc(prop_kind direction, algorithm formula, const memory::desc& src, const memory::desc& dst,
         const memory::dims& strides, const memory::dims& kernel, const memory::dims& padding_l,
         const memory::dims& padding_r) {
      const auto list = [&](const memory::dims& values) { return detail::per_spatial_axis(values, src); };
      detail::check_description(dnnl_pooling_forward_desc_init(&data, convert_to_c(direction), convert_to_c(formula),
                                                               &src.data, &dst.data, list(strides), list(kernel),
                                                               list(padding_l), list(padding_r)));
    }
  };

  struct primitive_desc : public detail::forward_pd<desc, kind::pooling> {
    using forward_pd::forward_pd;
  };

  TENON_DNNL_PRIMITIVE(pooling_forward)
};

/// diff_src, from diff_dst and for a maximum the workspace
struct pooling_backward : public primitive {
  struct desc {
    dnnl_pooling_desc_t data;

    desc(algorithm formula, const memory::desc& diff_src, const memory::desc& diff_dst, const memory::dims& strides,
         const memory::dims& kernel, const memory::dims& padding_l, const memory::dims& padding_r) {
      const auto list = [&](const memory::dims& values) { return detail::per_spatial_axis(values, diff_src); };
      detail::check_description(dnnl_pooling_backward_desc_init(&data, convert_to_c(formula), &diff_src.data,
                                                                &diff_dst.data, list(strides), list(kernel),
                                                                list(padding_l), list(padding_r)));
    }
  };

  struct primitive_desc : public detail::backward_pd<desc, pooling_forward, kind::pooling, prop_kind::backward_data> {
    using backward_pd::backward_pd;
  };

  TENON_DNNL_PRIMITIVE(pooling_backward)
};

/// `pooling_forward`, with `dilation` positions left out between taps
struct pooling_v2_forward : public primitive {
  struct desc {
    dnnl_pooling_v2_desc_t data;

    desc(prop_kind direction, algorithm formula, const memory::desc& src, const memory::desc& dst,
         const memory::dims& strides, const memory::dims& kernel, const memory::dims& dilation,
         const memory::dims& padding_l, const memory::dims& padding_r) {
      const auto list = [&](const memory::dims& values) { return detail::per_spatial_axis(values, src); };
      detail::check_description(dnnl_pooling_v2_forward_desc_init(&data, convert_to_c(direction), convert_to_c(formula),
                                                                  &src.data, &dst.data, list(strides), list(kernel),
                                                                  list(dilation), list(padding_l), list(padding_r)));
    }
  };

  struct primitive_desc : public detail::forward_pd<desc, kind::pooling_v2> {
    using forward_pd::forward_pd;
  };

  TENON_DNNL_PRIMITIVE(pooling_v2_forward)
};

struct pooling_v2_backward : public primitive {
  struct desc {
    dnnl_pooling_v2_desc_t data;

    desc(algorithm formula, const memory::desc& diff_src, const memory::desc& diff_dst, const memory::dims& strides,
         const memory::dims& kernel, const memory::dims& dilation, const memory::dims& padding_l,
         const memory::dims& padding_r) {
      const auto list = [&](const memory::dims& values) { return detail::per_spatial_axis(values, diff_src); };
      detail::check_description(dnnl_pooling_v2_backward_desc_init(&data, convert_to_c(formula), &diff_src.data,
                                                                   &diff_dst.data, list(strides), list(kernel),
                                                                   list(dilation), list(padding_l), list(padding_r)));
    }
  };

  struct primitive_desc
      : public detail::backward_pd<desc, pooling_v2_forward, kind::pooling_v2, prop_kind::backward_data> {
    using backward_pd::backward_pd;
  };

  TENON_DNNL_PRIMITIVE(pooling_v2_backward)
};

/// dst = src, stretched to dst's size. Where there is no dst, `factors` give that size.
struct resampling_forward : public primitive {
  struct desc {
    dnnl_resampling_desc_t data;

    desc(prop_kind direction, algorithm formula, const memory::desc& src, const memory::desc& dst) {
      detail::check_description(dnnl_resampling_forward_desc_init(&data, convert_to_c(direction), convert_to_c(formula),
                                                                  nullptr, &src.data, &dst.data));
    }
    desc(prop_kind direction, algorithm formula, const std::vector<float>& factors, const memory::desc& src) {
      detail::check_description(dnnl_resampling_forward_desc_init(&data, convert_to_c(direction), convert_to_c(formula),
                                                                  detail::per_spatial_axis(factors, src), &src.data,
                                                                  nullptr));
    }
    desc(prop_kind direction, algorithm formula, const std::vector<float>& /*factors*/, const memory::desc& src,
         const memory::desc& dst)
        : desc(direction, formula, src, dst) {}
  };

  struct primitive_desc : public detail::forward_pd<desc, kind::resampling> {
    using forward_pd::forward_pd;
  };

  TENON_DNNL_PRIMITIVE(resampling_forward)
};

struct resampling_backward : public primitive {
  struct desc {
    dnnl_resampling_desc_t data;

    desc(algorithm formula, const memory::desc& diff_src, const memory::desc& diff_dst) {
      detail::check_description(
          dnnl_resampling_backward_desc_init(&data, convert_to_c(formula), nullptr, &diff_src.data, &diff_dst.data));
    }
    desc(algorithm formula, const std::vector<float>& /*factors*/, const memory::desc& diff_src,
         const memory::desc& diff_dst)
        : desc(formula, diff_src, diff_dst) {}
  };

  struct primitive_desc
      : public detail::backward_pd<desc, resampling_forward, kind::resampling, prop_kind::backward_data> {
    using backward_pd::backward_pd;
  };

  TENON_DNNL_PRIMITIVE(resampling_backward)
};

}  // namespace dnnl
