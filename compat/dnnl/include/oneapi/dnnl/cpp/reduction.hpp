#pragma once

#include "oneapi/dnnl/cpp/family.hpp"

namespace dnnl {

/// dst = src, reduced over the axes on which dst has size 1
struct reduction : public primitive {
  struct desc {
    dnnl_reduction_desc_t data;

    desc() = default;
    desc(algorithm formula, const memory::desc& src, const memory::desc& dst, float p, float eps) {
      tenon_detail::describe(dnnl_reduction_desc_init, data, formula, src, dst, p, eps);
    }
  };

  TENON_DNNL_PRIMITIVE(reduction, tenon_bases::undirected_pd<desc, kind::reduction>)
};

}  // namespace dnnl
