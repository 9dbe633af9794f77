#include "library.hpp"

#include <dlfcn.h>

#include <stdexcept>

namespace differential {

Library::Library(const char* path) : handle(dlopen(path, RTLD_NOW | RTLD_LOCAL)) {
  if (handle == nullptr) throw std::runtime_error(dlerror());
  in_use = this;
  CALL(set_primitive_cache_capacity, 0);  // No problem may depend on those before it.
  CALL(engine_create, &engine, dnnl_cpu, 0);
  CALL(stream_create, &stream, engine, dnnl_stream_default_flags);
}

void* Library::find(const char* name) const {
  void* function = dlsym(handle, name);
  if (function == nullptr) throw std::runtime_error(dlerror());
  return function;
}

Desc strided(const Dims& shape, Type type, const dnnl_dim_t* strides) {
  Desc desc;
  CALL(memory_desc_init_by_strides, &desc, rank_of(shape), shape.data(), type, strides);
  return desc;
}

Desc tagged(const Dims& shape, Type type, dnnl_format_tag_t tag) {
  Desc desc;
  CALL(memory_desc_init_by_tag, &desc, rank_of(shape), shape.data(), type, tag);
  return desc;
}

Desc opened(const Desc& desc, int axes) {
  Dims shape = shape_of(desc);
  for (int axis = 0; axis < desc.ndims; ++axis)
    shape[axis] = (axes >> axis & 1) != 0 ? DNNL_RUNTIME_DIM_VAL : shape[axis];
  return strided(shape, desc.data_type, Dims(desc.ndims, DNNL_RUNTIME_DIM_VAL).data());
}

}  // namespace differential
