// What each family's classes are made from. A primitive has a `desc`, which fills the C struct of its operation, and a
// `primitive_desc`, which is mostly one of the templates here.
#pragma once

#include "oneapi/dnnl/cpp/primitive_desc.hpp"

namespace dnnl {
namespace tenon_detail {

template <class Init, class Data, class... Arguments>
void describe(Init init, Data& data, const Arguments&... arguments) {
  call("describing an operation failed", init, &data, arguments...);
}

/// The values of `list`, which must have one for each spatial axis of `image`.
template <class T>
const T* per_spatial_axis(const std::vector<T>& list, const memory::desc& image) {
  memory::validate_dims(list, image.data.ndims - 2);
  return list.data();
}

}  // namespace tenon_detail

namespace tenon_bases {

/// A C descriptor that it copies must be of `kind`, and in one of the directions.
template <class Desc, primitive::kind kind, prop_kind direction = prop_kind::forward_training,
          prop_kind other_direction = prop_kind::forward_inference, class Base = primitive_desc>
struct forward_pd : public Base {
  forward_pd() = default;
  forward_pd(const Desc& desc, const engine& on, bool allow_empty = false)
      : Base(&desc.data, nullptr, on, nullptr, allow_empty) {}
  forward_pd(const Desc& desc, const primitive_attr& attr, const engine& on, bool allow_empty = false)
      : Base(&desc.data, &attr, on, nullptr, allow_empty) {}
  forward_pd(dnnl_primitive_desc_t pd) : Base(pd, kind, direction, other_direction) {}
};

template <class Desc, class Forward, primitive::kind kind, prop_kind direction = prop_kind::backward_data,
          prop_kind other_direction = direction, class Base = primitive_desc>
struct backward_pd : public Base {
  backward_pd() = default;
  backward_pd(const Desc& desc, const engine& on, const typename Forward::primitive_desc& hint,
              bool allow_empty = false)
      : Base(&desc.data, nullptr, on, hint.get(), allow_empty) {}
  backward_pd(const Desc& desc, const primitive_attr& attr, const engine& on,
              const typename Forward::primitive_desc& hint, bool allow_empty = false)
      : Base(&desc.data, &attr, on, hint.get(), allow_empty) {}
  backward_pd(dnnl_primitive_desc_t pd) : Base(pd, kind, direction, other_direction) {}
};

/// For a primitive that has no backward pass.
template <class Desc, primitive::kind kind>
using undirected_pd = forward_pd<Desc, kind, prop_kind::undef, prop_kind::undef>;

template <class Base>
struct with_bias : public Base {
  using Base::Base;
  memory::desc bias_desc() const { return this->weights_desc(1); }
};

template <class Desc, class Forward, primitive::kind kind>
struct backward_weights_pd : public backward_pd<Desc, Forward, kind, prop_kind::backward_weights> {
  using backward_pd<Desc, Forward, kind, prop_kind::backward_weights>::backward_pd;
  memory::desc diff_bias_desc() const { return this->diff_weights_desc(1); }
};

}  // namespace tenon_bases
}  // namespace dnnl

/// The constructors of the primitive `Name`, after its own `primitive_desc`.
#define TENON_DNNL_CONSTRUCTORS(Name)                     \
  Name() = default;                                       \
  Name(const primitive_desc& pd) : primitive(pd.get()) {} \
  Name(const primitive_desc& pd, const std::vector<uint8_t>& blob) : primitive(pd.get(), blob) {}

/// All of the primitive `Name` but its `desc`. The other arguments spell the base of its `primitive_desc`.
#define TENON_DNNL_PRIMITIVE(Name, ...)        \
  struct primitive_desc : public __VA_ARGS__ { \
    using tenon_base = __VA_ARGS__;            \
    using tenon_base::tenon_base;              \
  };                                           \
  TENON_DNNL_CONSTRUCTORS(Name)
