// dst = (src - mean) / sqrt(variance + epsilon) * scale + shift
#pragma once

#include "oneapi/dnnl/cpp/family.hpp"

namespace dnnl {
namespace tenon_bases {

/// Adds the statistics, which are inputs or outputs, to a primitive descriptor.
template <class Base>
struct normalization_pd : public Base {
  using Base::Base;

  memory::desc mean_desc() const { return statistic(1); }
  memory::desc variance_desc() const { return statistic(2); }

 private:
  memory::desc statistic(int index) const {
    const memory::desc input = this->src_desc(index);
    return input.is_zero() ? this->dst_desc(index) : input;
  }
};

template <class Desc, primitive::kind kind>
using forward_normalization_pd = normalization_pd<forward_pd<Desc, kind>>;

template <class Desc, class Forward, primitive::kind kind>
using backward_normalization_pd =
    normalization_pd<backward_pd<Desc, Forward, kind, prop_kind::backward_data, prop_kind::backward>>;

}  // namespace tenon_bases

/// Over all axes but axis 1.
struct batch_normalization_forward : public primitive {
  struct desc {
    dnnl_batch_normalization_desc_t data;

    desc(prop_kind direction, const memory::desc& src, float epsilon, normalization_flags flags) {
      tenon_detail::describe(dnnl_batch_normalization_forward_desc_init, data, direction, src, epsilon, flags);
    }
  };

  TENON_DNNL_PRIMITIVE(batch_normalization_forward,
                       tenon_bases::forward_normalization_pd<desc, kind::batch_normalization>)
};

struct batch_normalization_backward : public primitive {
  struct desc {
    dnnl_batch_normalization_desc_t data;

    desc(prop_kind direction, const memory::desc& diff_data, const memory::desc& src, float epsilon,
         normalization_flags flags) {
      tenon_detail::describe(dnnl_batch_normalization_backward_desc_init, data, direction, diff_data, src, epsilon,
                             flags);
    }
  };

  TENON_DNNL_PRIMITIVE(
      batch_normalization_backward,
      tenon_bases::backward_normalization_pd<desc, batch_normalization_forward, kind::batch_normalization>)
};

/// Over the last axis.
struct layer_normalization_forward : public primitive {
  struct desc {
    dnnl_layer_normalization_desc_t data;

    desc(prop_kind direction, const memory::desc& src, const memory::desc& stat, float epsilon,
         normalization_flags flags) {
      tenon_detail::describe(dnnl_layer_normalization_forward_desc_init, data, direction, src, stat, epsilon, flags);
    }
    desc(prop_kind direction, const memory::desc& src, float epsilon, normalization_flags flags) {
      tenon_detail::describe(dnnl_layer_normalization_forward_desc_init, data, direction, src, nullptr, epsilon, flags);
    }
  };

  TENON_DNNL_PRIMITIVE(layer_normalization_forward,
                       tenon_bases::forward_normalization_pd<desc, kind::layer_normalization>)
};

struct layer_normalization_backward : public primitive {
  struct desc {
    dnnl_layer_normalization_desc_t data;

    desc(prop_kind direction, const memory::desc& diff_data, const memory::desc& src, const memory::desc& stat,
         float epsilon, normalization_flags flags) {
      tenon_detail::describe(dnnl_layer_normalization_backward_desc_init, data, direction, diff_data, src, stat,
                             epsilon, flags);
    }
    desc(prop_kind direction, const memory::desc& diff_data, const memory::desc& src, float epsilon,
         normalization_flags flags) {
      tenon_detail::describe(dnnl_layer_normalization_backward_desc_init, data, direction, diff_data, src, nullptr,
                             epsilon, flags);
    }
  };

  TENON_DNNL_PRIMITIVE(
      layer_normalization_backward,
      tenon_bases::backward_normalization_pd<desc, layer_normalization_forward, kind::layer_normalization>)
};

}  // namespace dnnl
