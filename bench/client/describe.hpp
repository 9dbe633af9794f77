#pragma once

#include "workload.hpp"

namespace bench {

// oneDNN 2 describes an operation in a struct of its own; oneDNN 3 passes the same arguments after the engine.

template <class Primitive, class... Arguments>
auto forward_pd_for(dnnl::prop_kind kind, const dnnl::primitive_attr& attr, const Arguments&... arguments) {
#if DNNL_VERSION_MAJOR == 2
  return typename Primitive::primitive_desc({kind, arguments...}, attr, engine());
#else
  return typename Primitive::primitive_desc(engine(), kind, arguments..., attr);
#endif
}

template <class Primitive, class... Arguments>
auto forward_pd(const dnnl::primitive_attr& attr, const Arguments&... arguments) {
  return forward_pd_for<Primitive>(dnnl::prop_kind::forward_training, attr, arguments...);
}

template <class Primitive, class Hint, class... Arguments>
Operation backward(const Hint& hint, const Arguments&... arguments) {
#if DNNL_VERSION_MAJOR == 2
  return instantiate<Primitive>(typename Primitive::primitive_desc({arguments...}, engine(), hint));
#else
  return instantiate<Primitive>(typename Primitive::primitive_desc(engine(), arguments..., hint));
#endif
}

}  // namespace bench
