#pragma once

#include "oneapi/dnnl/cpp/family.hpp"

namespace dnnl {

/// dst = exp(src) / sum(exp(src))
struct softmax_forward : public primitive {
  struct desc {
    dnnl_softmax_desc_t data;

    desc() = default;
    desc(prop_kind direction, const memory::desc& src, int axis) {
      tenon_detail::describe(dnnl_softmax_forward_desc_init, data, direction, src, axis);
    }
  };

  TENON_DNNL_PRIMITIVE(softmax_forward, tenon_bases::forward_pd<desc, kind::softmax>)
};

/// diff_src = dst * (diff_dst - sum(dst * diff_dst))
struct softmax_backward : public primitive {
  struct desc {
    dnnl_softmax_desc_t data;

    desc() = default;
    desc(const memory::desc& diff_data, const memory::desc& dst, int axis) {
      tenon_detail::describe(dnnl_softmax_backward_desc_init, data, diff_data, dst, axis);
    }
  };

  TENON_DNNL_PRIMITIVE(softmax_backward, tenon_bases::backward_pd<desc, softmax_forward, kind::softmax>)
};

/// dst = src - log(sum(exp(src))). Its primitives report the kind `softmax`.
struct logsoftmax_forward : public primitive {
  struct desc {
    dnnl_logsoftmax_desc_t data;

    desc() = default;
    desc(prop_kind direction, const memory::desc& src, int axis) {
      tenon_detail::describe(dnnl_logsoftmax_forward_desc_init, data, direction, src, axis);
    }
  };

  TENON_DNNL_PRIMITIVE(logsoftmax_forward, tenon_bases::forward_pd<desc, kind::softmax>)
};

/// diff_src = diff_dst - exp(dst) * sum(diff_dst)
struct logsoftmax_backward : public primitive {
  struct desc {
    dnnl_logsoftmax_desc_t data;

    desc() = default;
    desc(const memory::desc& diff_data, const memory::desc& dst, int axis) {
      tenon_detail::describe(dnnl_logsoftmax_backward_desc_init, data, diff_data, dst, axis);
    }
  };

  TENON_DNNL_PRIMITIVE(logsoftmax_backward, tenon_bases::backward_pd<desc, logsoftmax_forward, kind::softmax>)
};

/// Softmax or its logarithm, with a type and a layout for each tensor
struct softmax_v2_forward : public primitive {
  struct desc {
    dnnl_softmax_v2_desc_t data;

    desc() = default;
    desc(prop_kind direction, algorithm formula, const memory::desc& src, const memory::desc& dst, int axis) {
      tenon_detail::describe(dnnl_softmax_v2_forward_desc_init, data, direction, formula, src, dst, axis);
    }
  };

  TENON_DNNL_PRIMITIVE(softmax_v2_forward, tenon_bases::forward_pd<desc, kind::softmax_v2>)
};

/// diff_src from dst and diff_dst
struct softmax_v2_backward : public primitive {
  struct desc {
    dnnl_softmax_v2_desc_t data;

    desc() = default;
    desc(algorithm formula, const memory::desc& diff_src, const memory::desc& diff_dst, const memory::desc& dst,
         int axis) {
      tenon_detail::describe(dnnl_softmax_v2_backward_desc_init, data, formula, diff_src, diff_dst, dst, axis);
    }
  };

  TENON_DNNL_PRIMITIVE(softmax_v2_backward, tenon_bases::backward_pd<desc, softmax_v2_forward, kind::softmax_v2>)
};

}  // namespace dnnl
