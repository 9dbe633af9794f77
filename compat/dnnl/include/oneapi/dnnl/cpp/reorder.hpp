#pragma once

#include "oneapi/dnnl/cpp/family.hpp"

namespace dnnl {

/// dst = src, in another layout or type, or on another engine
struct reorder : public primitive {
  struct primitive_desc : public primitive_desc_base {
    using primitive_desc_base::primitive_desc_base;
    primitive_desc() = default;
    primitive_desc(dnnl_primitive_desc_t pd) : primitive_desc_base(pd, primitive::kind::reorder) {}

    primitive_desc(const engine& src_engine, const memory::desc& src, const engine& dst_engine, const memory::desc& dst,
                   const primitive_attr& attr = primitive_attr(), bool allow_empty = false) {
      dnnl_primitive_desc_t pd = nullptr;
      tenon_detail::check(
          dnnl_reorder_primitive_desc_create(&pd, &src.data, src_engine.get(), &dst.data, dst_engine.get(), attr.get()),
          "creating a reorder failed", allow_empty);
      reset(pd);
    }

    primitive_desc(const memory& src, const memory& dst, const primitive_attr& attr = primitive_attr(),
                   bool allow_empty = false)
        : primitive_desc(src.get_engine(), src.get_desc(), dst.get_engine(), dst.get_desc(), attr, allow_empty) {}

    engine get_src_engine() const {
      return engine(tenon_detail::ask<dnnl_engine_t>(get(), dnnl_query_reorder_src_engine), true);
    }
    engine get_dst_engine() const {
      return engine(tenon_detail::ask<dnnl_engine_t>(get(), dnnl_query_reorder_dst_engine), true);
    }
  };

  TENON_DNNL_CONSTRUCTORS(reorder)
  reorder(const memory& src, const memory& dst, const primitive_attr& attr = primitive_attr())
      : reorder(primitive_desc(src, dst, attr)) {}

  using primitive::execute;
  void execute(const stream& order, const memory& src, const memory& dst) const {
    execute(order, {{DNNL_ARG_FROM, src}, {DNNL_ARG_TO, dst}});
  }
};

}  // namespace dnnl
