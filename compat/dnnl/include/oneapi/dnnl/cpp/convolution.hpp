// Convolution and deconvolution. c/convolution.h has their formulas.
#pragma once

#include "oneapi/dnnl/cpp/family.hpp"

namespace dnnl {
namespace tenon_detail {

/// The lists that end a constructor's arguments. `dilates` is null where it has none.
struct convolution_lists {
  const memory::dims& strides;
  const memory::dims* dilates;
  const memory::dims& padding_l;
  const memory::dims& padding_r;
};

/// Calls a dilated `desc_init`, with the lists for `image` after `leading`.
template <class Init, class... Leading>
void describe_convolution(const convolution_lists& lists, const memory::desc& image, Init init,
                          dnnl_convolution_desc_t& data, const Leading&... leading) {
  const dnnl_dims_t none = {};
  describe(init, data, leading..., per_spatial_axis(lists.strides, image),
           lists.dilates != nullptr ? per_spatial_axis(*lists.dilates, image) : none,
           per_spatial_axis(lists.padding_l, image), per_spatial_axis(lists.padding_r, image));
}

}  // namespace tenon_detail

/// Two constructors that start with `LEADING`, in parentheses: one with `dilates` and one without.
#define TENON_DNNL_DESCS(LEADING, ...)                                                          \
  desc(TENON_DNNL_UNWRAP LEADING, const memory::dims& strides, const memory::dims& dilates,     \
       const memory::dims& padding_l, const memory::dims& padding_r) {                          \
    tenon_detail::describe_convolution({strides, &dilates, padding_l, padding_r}, __VA_ARGS__); \
  }                                                                                             \
  desc(TENON_DNNL_UNWRAP LEADING, const memory::dims& strides, const memory::dims& padding_l,   \
       const memory::dims& padding_r) {                                                         \
    tenon_detail::describe_convolution({strides, nullptr, padding_l, padding_r}, __VA_ARGS__);  \
  }
#define TENON_DNNL_UNWRAP(...) __VA_ARGS__

/// The three primitives of `name`, which is convolution or deconvolution.
#define TENON_DNNL_CONVOLUTIONS(name)                                                                                  \
  struct name##_forward : public primitive {                                                                           \
    struct desc {                                                                                                      \
      dnnl_convolution_desc_t data;                                                                                    \
      TENON_DNNL_DESCS((prop_kind direction, algorithm method, const memory::desc& src, const memory::desc& weights,   \
                        const memory::desc& bias, const memory::desc& dst),                                            \
                       src, dnnl_dilated_##name##_forward_desc_init, data, direction, method, src, weights, bias, dst) \
      TENON_DNNL_DESCS((prop_kind direction, algorithm method, const memory::desc& src, const memory::desc& weights,   \
                        const memory::desc& dst),                                                                      \
                       src, dnnl_dilated_##name##_forward_desc_init, data, direction, method, src, weights, nullptr,   \
                       dst)                                                                                            \
    };                                                                                                                 \
    TENON_DNNL_PRIMITIVE(name##_forward, tenon_bases::with_bias<tenon_bases::forward_pd<desc, kind::name>>)            \
  };                                                                                                                   \
  struct name##_backward_data : public primitive {                                                                     \
    struct desc {                                                                                                      \
      dnnl_convolution_desc_t data;                                                                                    \
      TENON_DNNL_DESCS((algorithm method, const memory::desc& diff_src, const memory::desc& weights,                   \
                        const memory::desc& diff_dst),                                                                 \
                       diff_src, dnnl_dilated_##name##_backward_data_desc_init, data, method, diff_src, weights,       \
                       diff_dst)                                                                                       \
    };                                                                                                                 \
    TENON_DNNL_PRIMITIVE(name##_backward_data, tenon_bases::backward_pd<desc, name##_forward, kind::name>)             \
  };                                                                                                                   \
  struct name##_backward_weights : public primitive {                                                                  \
    struct desc {                                                                                                      \
      dnnl_convolution_desc_t data;                                                                                    \
      TENON_DNNL_DESCS((algorithm method, const memory::desc& src, const memory::desc& diff_weights,                   \
                        const memory::desc& diff_bias, const memory::desc& diff_dst),                                  \
                       src, dnnl_dilated_##name##_backward_weights_desc_init, data, method, src, diff_weights,         \
                       diff_bias, diff_dst)                                                                            \
      TENON_DNNL_DESCS((algorithm method, const memory::desc& src, const memory::desc& diff_weights,                   \
                        const memory::desc& diff_dst),                                                                 \
                       src, dnnl_dilated_##name##_backward_weights_desc_init, data, method, src, diff_weights,         \
                       nullptr, diff_dst)                                                                              \
    };                                                                                                                 \
    TENON_DNNL_PRIMITIVE(name##_backward_weights, tenon_bases::backward_weights_pd<desc, name##_forward, kind::name>)  \
  };

TENON_DNNL_CONVOLUTIONS(convolution)
TENON_DNNL_CONVOLUTIONS(deconvolution)

#undef TENON_DNNL_DESCS
#undef TENON_DNNL_UNWRAP
#undef TENON_DNNL_CONVOLUTIONS

}  // namespace dnnl
