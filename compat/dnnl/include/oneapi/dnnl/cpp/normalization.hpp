// dst = (src - mean) / sqrt(variance + epsilon) * scale + shift
#pragma once

#include "oneapi/dnnl/cpp/primitive_desc.hpp"

namespace dnnl {
namespace detail {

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
    normalization_pd<backward_pd<Desc, Forward, kind, prop_kind::backward, prop_kind::backward_data>>;

}  // namespace detail

/// Over all axes but axis 1.
struct batch_normalization_forward : public primitive {
  struct desc {
    dnnl_batch_normalization_desc_t data;

    desc(prop_kind direction, const memory::desc& src, float epsilon, normalization_flags flags) {
      detail::check_description(dnnl_batch_normalization_forward_desc_init(&data, convert_to_c(direction), &src.data,
                                                                           epsilon, convert_to_c(flags)));
    }
  };

  struct primitive_desc : public detail::forward_normalization_pd<desc, kind::batch_normalization> {
    using normalization_pd::normalization_pd;
  };

  TENON_DNNL_PRIMITIVE(batch_normalization_forward)
};

struct batch_normalization_backward : public primitive {
  struct desc {
    dnnl_batch_normalization_desc_t data;

    desc(prop_kind direction, const memory::desc& diff_data, const memory::desc& src, float epsilon,
         normalization_flags flags) {
      detail::check_description(dnnl_batch_normalization_backward_desc_init(
          &data, convert_to_c(direction), &diff_data.data, &src.data, epsilon, convert_to_c(flags)));
    }
  };

  struct primitive_desc
      : public detail::backward_normalization_pd<desc, batch_normalization_forward, kind::batch_normalization> {
    using normalization_pd::normalization_pd;
  };

  TENON_DNNL_PRIMITIVE(batch_normalization_backward)
};

/// Over the last axis.
struct layer_normalization_forward : public primitive {
  struct desc {
    dnnl_layer_normalization_desc_t data;

    desc(prop_kind direction, const memory::desc& src, const memory::desc& stat, float epsilon,
         normalization_flags flags) {
      detail::check_description(dnnl_layer_normalization_forward_desc_init(&data, convert_to_c(direction), &src.data,
                                                                           &stat.data, epsilon, convert_to_c(flags)));
    }
    desc(prop_kind direction, const memory::desc& src, float epsilon, normalization_flags flags) {
      detail::check_description(dnnl_layer_normalization_forward_desc_init(&data, convert_to_c(direction), &src.data,
                                                                           nullptr, epsilon, convert_to_c(flags)));
    }
  };

  struct primitive_desc : public detail::forward_normalization_pd<desc, kind::layer_normalization> {
    using normalization_pd::normalization_pd;
  };

  TENON_DNNL_PRIMITIVE(layer_normalization_forward)
};

struct layer_normalization_backward : public primitive {
  struct desc {
    dnnl_layer_normalization_desc_t data;

    desc(prop_kind direction, const memory::desc& diff_data, const memory::desc& src, const memory::desc& stat,
         float epsilon, normalization_flags flags) {
      detail::check_description(dnnl_layer_normalization_backward_desc_init(
          &data, convert_to_c(direction), &diff_data.data, &src.data, &stat.data, epsilon, convert_to_c(flags)));
    }
    desc(prop_kind direction, const memory::desc& diff_data, const memory::desc& src, float epsilon,
         normalization_flags flags) {
      detail::check_description(dnnl_layer_normalization_backward_desc_init(
          &data, convert_to_c(direction), &diff_data.data, &src.data, nullptr, epsilon, convert_to_c(flags)));
    }
  };

  struct primitive_desc
      : public detail::backward_normalization_pd<desc, layer_normalization_forward, kind::layer_normalization> {
    using normalization_pd::normalization_pd;
  };

  TENON_DNNL_PRIMITIVE(layer_normalization_backward)
};

}  // namespace dnnl
