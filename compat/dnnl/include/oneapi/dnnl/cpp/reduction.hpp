#pragma once

#include "oneapi/dnnl/cpp/primitive_desc.hpp"

namespace dnnl {

/// dst = src, reduced over the axes on which dst has size 1
struct reduction : public primitive {
  struct desc {
    dnnl_reduction_desc_t data;

    desc() = default;
    desc(algorithm formula, const memory::desc& src, const memory::desc& dst, float p, float eps) {
      detail::check_description(dnnl_reduction_desc_init(&data, convert_to_c(formula), &src.data, &dst.data, p, eps));
    }
  };

  struct primitive_desc : public detail::forward_pd<desc, kind::reduction, prop_kind::undef, prop_kind::undef> {
    using forward_pd::forward_pd;
  };

  TENON_DNNL_PRIMITIVE(reduction)
};

}  // namespace dnnl
