// Convolution and deconvolution. c/convolution.h has their formulas.
#pragma once

#include "oneapi/dnnl/cpp/primitive_desc.hpp"

namespace dnnl {
namespace detail {

/// The lists that end a constructor's arguments. `dilates` is null where it has none.
struct convolution_lists {
  const memory::dims& strides;
  const memory::dims* dilates;
  const memory::dims& padding_l;
  const memory::dims& padding_r;

  /// Calls a dilated `desc_init`, with the lists for `image` after `leading`.
  template <class Init, class... Leading>
  void describe(const memory::desc& image, Init init, Leading... leading) const {
    const dnnl_dims_t none = {};
    check_description(init(leading..., per_spatial_axis(strides, image),
                           dilates != nullptr ? per_spatial_axis(*dilates, image) : none,
                           per_spatial_axis(padding_l, image), per_spatial_axis(padding_r, image)));
  }
};

// The descriptors of each direction, for the kind that `init` describes.

template <decltype(dnnl_dilated_convolution_forward_desc_init)* init>
struct convolution_forward_desc {
  dnnl_convolution_desc_t data;

  convolution_forward_desc(prop_kind direction, algorithm method, const memory::desc& src, const memory::desc& weights,
                           const memory::desc& bias, const memory::desc& dst, const memory::dims& strides,
                           const memory::dims& dilates, const memory::dims& padding_l, const memory::dims& padding_r) {
    convolution_lists{strides, &dilates, padding_l, padding_r}.describe(src, init, &data, convert_to_c(direction),
                                                                        convert_to_c(method), &src.data, &weights.data,
                                                                        &bias.data, &dst.data);
  }
  convolution_forward_desc(prop_kind direction, algorithm method, const memory::desc& src, const memory::desc& weights,
                           const memory::desc& bias, const memory::desc& dst, const memory::dims& strides,
                           const memory::dims& padding_l, const memory::dims& padding_r) {
    convolution_lists{strides, nullptr, padding_l, padding_r}.describe(src, init, &data, convert_to_c(direction),
                                                                       convert_to_c(method), &src.data, &weights.data,
                                                                       &bias.data, &dst.data);
  }
  convolution_forward_desc(prop_kind direction, algorithm method, const memory::desc& src, const memory::desc& weights,
                           const memory::desc& dst, const memory::dims& strides, const memory::dims& dilates,
                           const memory::dims& padding_l, const memory::dims& padding_r)
      : convolution_forward_desc(direction, method, src, weights, memory::desc(), dst, strides, dilates, padding_l,
                                 padding_r) {}
  convolution_forward_desc(prop_kind direction, algorithm method, const memory::desc& src, const memory::desc& weights,
                           const memory::desc& dst, const memory::dims& strides, const memory::dims& padding_l,
                           const memory::dims& padding_r)
      : convolution_forward_desc(direction, method, src, weights, memory::desc(), dst, strides, padding_l, padding_r) {}
};

template <decltype(dnnl_dilated_convolution_backward_data_desc_init)* init>
struct convolution_data_desc {
  dnnl_convolution_desc_t data;

  convolution_data_desc(algorithm method, const memory::desc& diff_src, const memory::desc& weights,
                        const memory::desc& diff_dst, const memory::dims& strides, const memory::dims& dilates,
                        const memory::dims& padding_l, const memory::dims& padding_r) {
    convolution_lists{strides, &dilates, padding_l, padding_r}.describe(diff_src, init, &data, convert_to_c(method),
                                                                        &diff_src.data, &weights.data, &diff_dst.data);
  }
  convolution_data_desc(algorithm method, const memory::desc& diff_src, const memory::desc& weights,
                        const memory::desc& diff_dst, const memory::dims& strides, const memory::dims& padding_l,
                        const memory::dims& padding_r) {
    convolution_lists{strides, nullptr, padding_l, padding_r}.describe(diff_src, init, &data, convert_to_c(method),
                                                                       &diff_src.data, &weights.data, &diff_dst.data);
  }
};

template <decltype(dnnl_dilated_convolution_backward_weights_desc_init)* init>
struct convolution_weights_desc {
  dnnl_convolution_desc_t data;

  convolution_weights_desc(algorithm method, const memory::desc& src, const memory::desc& diff_weights,
                           const memory::desc& diff_bias, const memory::desc& diff_dst, const memory::dims& strides,
                           const memory::dims& dilates, const memory::dims& padding_l, const memory::dims& padding_r) {
    convolution_lists{strides, &dilates, padding_l, padding_r}.describe(
        src, init, &data, convert_to_c(method), &src.data, &diff_weights.data, &diff_bias.data, &diff_dst.data);
  }
  convolution_weights_desc(algorithm method, const memory::desc& src, const memory::desc& diff_weights,
                           const memory::desc& diff_bias, const memory::desc& diff_dst, const memory::dims& strides,
                           const memory::dims& padding_l, const memory::dims& padding_r) {
    convolution_lists{strides, nullptr, padding_l, padding_r}.describe(
        src, init, &data, convert_to_c(method), &src.data, &diff_weights.data, &diff_bias.data, &diff_dst.data);
  }
  convolution_weights_desc(algorithm method, const memory::desc& src, const memory::desc& diff_weights,
                           const memory::desc& diff_dst, const memory::dims& strides, const memory::dims& dilates,
                           const memory::dims& padding_l, const memory::dims& padding_r)
      : convolution_weights_desc(method, src, diff_weights, memory::desc(), diff_dst, strides, dilates, padding_l,
                                 padding_r) {}
  convolution_weights_desc(algorithm method, const memory::desc& src, const memory::desc& diff_weights,
                           const memory::desc& diff_dst, const memory::dims& strides, const memory::dims& padding_l,
                           const memory::dims& padding_r)
      : convolution_weights_desc(method, src, diff_weights, memory::desc(), diff_dst, strides, padding_l, padding_r) {}
};

}  // namespace detail

/// The three primitives of `name`, which is convolution or deconvolution.
#define TENON_DNNL_CONVOLUTIONS(name)                                                                                \
  struct name##_forward : public primitive {                                                                         \
    struct desc : public detail::convolution_forward_desc<dnnl_dilated_##name##_forward_desc_init> {                 \
      using convolution_forward_desc::convolution_forward_desc;                                                      \
    };                                                                                                               \
    struct primitive_desc : public detail::forward_pd<desc, kind::name> {                                            \
      using forward_pd::forward_pd;                                                                                  \
      memory::desc bias_desc() const { return weights_desc(1); }                                                     \
    };                                                                                                               \
    TENON_DNNL_PRIMITIVE(name##_forward)                                                                             \
  };                                                                                                                 \
  struct name##_backward_data : public primitive {                                                                   \
    struct desc : public detail::convolution_data_desc<dnnl_dilated_##name##_backward_data_desc_init> {              \
      using convolution_data_desc::convolution_data_desc;                                                            \
    };                                                                                                               \
    struct primitive_desc : public detail::backward_pd<desc, name##_forward, kind::name, prop_kind::backward_data> { \
      using backward_pd::backward_pd;                                                                                \
    };                                                                                                               \
    TENON_DNNL_PRIMITIVE(name##_backward_data)                                                                       \
  };                                                                                                                 \
  struct name##_backward_weights : public primitive {                                                                \
    struct desc : public detail::convolution_weights_desc<dnnl_dilated_##name##_backward_weights_desc_init> {        \
      using convolution_weights_desc::convolution_weights_desc;                                                      \
    };                                                                                                               \
    struct primitive_desc                                                                                            \
        : public detail::backward_pd<desc, name##_forward, kind::name, prop_kind::backward_weights> {                \
      using backward_pd::backward_pd;                                                                                \
      memory::desc diff_bias_desc() const { return diff_weights_desc(1); }                                           \
    };                                                                                                               \
    TENON_DNNL_PRIMITIVE(name##_backward_weights)                                                                    \
  };

TENON_DNNL_CONVOLUTIONS(convolution)
TENON_DNNL_CONVOLUTIONS(deconvolution)

#undef TENON_DNNL_CONVOLUTIONS

}  // namespace dnnl
