// Activations, binary operators and sums.
#pragma once

#include "oneapi/dnnl/cpp/family.hpp"

namespace dnnl {

/// dst = formula(src)
struct eltwise_forward : public primitive {
  struct desc {
    dnnl_eltwise_desc_t data;

    desc(prop_kind direction, algorithm formula, const memory::desc& src, float alpha = 0, float beta = 0) {
      tenon_detail::describe(dnnl_eltwise_forward_desc_init, data, direction, formula, src, alpha, beta);
    }
  };

  TENON_DNNL_PRIMITIVE(eltwise_forward, tenon_bases::forward_pd<desc, kind::eltwise>)
};

/// diff_src = diff_dst * formula'(src), computed from dst where the formula's name says so
struct eltwise_backward : public primitive {
  struct desc {
    dnnl_eltwise_desc_t data;

    desc(algorithm formula, const memory::desc& diff_data, const memory::desc& saved, float alpha = 0, float beta = 0) {
      tenon_detail::describe(dnnl_eltwise_backward_desc_init, data, formula, diff_data, saved, alpha, beta);
    }
  };

  TENON_DNNL_PRIMITIVE(eltwise_backward, tenon_bases::backward_pd<desc, eltwise_forward, kind::eltwise>)
};

/// dst = src_0 `formula` src_1
struct binary : public primitive {
  struct desc {
    dnnl_binary_desc_t data;

    desc() = default;
    desc(algorithm formula, const memory::desc& src_0, const memory::desc& src_1, const memory::desc& dst) {
      tenon_detail::describe(dnnl_binary_desc_init, data, formula, src_0, src_1, dst);
    }
  };

  struct primitive_desc : public tenon_bases::undirected_pd<desc, kind::binary> {
    using forward_pd::forward_pd;
    memory::desc src0_desc() const { return src_desc(0); }
    memory::desc src1_desc() const { return src_desc(1); }
  };

  TENON_DNNL_CONSTRUCTORS(binary)
};

/// dst = the sum of scales[i] * sources[i]
struct sum : public primitive {
  struct primitive_desc : public primitive_desc_base {
    using primitive_desc_base::primitive_desc_base;
    primitive_desc() = default;
    primitive_desc(dnnl_primitive_desc_t pd) : primitive_desc_base(pd, primitive::kind::sum) {}

    primitive_desc(const memory::desc& dst, const std::vector<float>& scales, const std::vector<memory::desc>& sources,
                   const engine& on, const primitive_attr& attr = primitive_attr()) {
      create(&dst.data, scales, sources, on, attr);
    }
    primitive_desc(const std::vector<float>& scales, const std::vector<memory::desc>& sources, const engine& on,
                   const primitive_attr& attr = primitive_attr()) {
      create(nullptr, scales, sources, on, attr);
    }

   private:
    void create(const dnnl_memory_desc_t* dst, const std::vector<float>& scales,
                const std::vector<memory::desc>& sources, const engine& on, const primitive_attr& attr) {
      const int count = static_cast<int>(sources.size());
      validate_container_size(scales, "a sum needs one scale for each source", count, count);
      reset(tenon_detail::create("creating a sum failed", dnnl_sum_primitive_desc_create, dst, count, scales.data(),
                                 convert_to_c(sources).data(), attr.get(), on.get()));
    }
  };

  TENON_DNNL_CONSTRUCTORS(sum)
};

}  // namespace dnnl
