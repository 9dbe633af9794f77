#pragma once

#include "oneapi/dnnl/cpp/family.hpp"

namespace dnnl {

/// dst = the sources, end to end along an axis
struct concat : public primitive {
  struct primitive_desc : public primitive_desc_base {
    using primitive_desc_base::primitive_desc_base;
    primitive_desc() = default;
    primitive_desc(dnnl_primitive_desc_t pd) : primitive_desc_base(pd, primitive::kind::concat) {}

    primitive_desc(const memory::desc& dst, int axis, const std::vector<memory::desc>& sources, const engine& on,
                   const primitive_attr& attr = primitive_attr()) {
      create(&dst.data, axis, sources, on, attr);
    }
    primitive_desc(int axis, const std::vector<memory::desc>& sources, const engine& on,
                   const primitive_attr& attr = primitive_attr()) {
      create(nullptr, axis, sources, on, attr);
    }

   private:
    void create(const dnnl_memory_desc_t* dst, int axis, const std::vector<memory::desc>& sources, const engine& on,
                const primitive_attr& attr) {
      reset(tenon_detail::create("creating a concatenation failed", dnnl_concat_primitive_desc_create, dst,
                                 static_cast<int>(sources.size()), axis, convert_to_c(sources).data(), attr.get(),
                                 on.get()));
    }
  };

  TENON_DNNL_CONSTRUCTORS(concat)
};

/// dst = src, with an axis read as a matrix with rows of group_size, and transposed
struct shuffle_forward : public primitive {
  struct desc {
    dnnl_shuffle_desc_t data;

    desc(prop_kind direction, const memory::desc& src, int axis, int group_size) {
      tenon_detail::describe(dnnl_shuffle_forward_desc_init, data, direction, src, axis, group_size);
    }
  };

  struct primitive_desc : public dnnl::primitive_desc {
    primitive_desc() = default;
    primitive_desc(const desc& operation, const engine& on, const primitive_attr& attr = primitive_attr(),
                   bool allow_empty = false)
        : dnnl::primitive_desc(&operation.data, &attr, on, nullptr, allow_empty) {}
    primitive_desc(dnnl_primitive_desc_t pd)
        : dnnl::primitive_desc(pd, kind::shuffle, prop_kind::forward_training, prop_kind::forward_inference) {}
  };

  TENON_DNNL_CONSTRUCTORS(shuffle_forward)
};

/// diff_src = diff_dst, with the shuffle undone
struct shuffle_backward : public primitive {
  struct desc {
    dnnl_shuffle_desc_t data;

    desc(const memory::desc& diff_data, int axis, int group_size) {
      tenon_detail::describe(dnnl_shuffle_backward_desc_init, data, diff_data, axis, group_size);
    }
  };

  struct primitive_desc : public dnnl::primitive_desc {
    primitive_desc() = default;
    primitive_desc(const desc& operation, const engine& on, const shuffle_forward::primitive_desc& hint,
                   const primitive_attr& attr = primitive_attr(), bool allow_empty = false)
        : dnnl::primitive_desc(&operation.data, &attr, on, hint.get(), allow_empty) {}
    primitive_desc(dnnl_primitive_desc_t pd) : dnnl::primitive_desc(pd, kind::shuffle, prop_kind::backward_data) {}
  };

  TENON_DNNL_CONSTRUCTORS(shuffle_backward)
};

}  // namespace dnnl
