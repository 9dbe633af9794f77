#pragma once

#include <dnnl.h>
#include <dnnl_debug.h>

#include <vector>

namespace differential {

using Desc = dnnl_memory_desc_t;
using Dims = std::vector<dnnl_dim_t>;
using Type = dnnl_data_type_t;

/// One of the two libraries, with its CPU engine. Both are loaded side by side, and calls go to the one in use.
struct Library {
  explicit Library(const char* path);

  void* find(const char* name) const;

  static inline const Library* in_use = nullptr;
  void* handle;
  dnnl_engine_t engine = nullptr;
  dnnl_stream_t stream = nullptr;
};

/// The function dnnl_`name` of the library in use.
#define DNNL(name) reinterpret_cast<decltype(&dnnl_##name)>(::differential::Library::in_use->find("dnnl_" #name))

/// What ends a trial when a call fails.
struct Refusal {
  dnnl_status_t status;
  const char* function;
};

inline void check(dnnl_status_t status, const char* function) {
  if (status != dnnl_success) throw Refusal{status, function};
}

/// Calls dnnl_`name`, and throws a `Refusal` if it fails.
#define CALL(name, ...) ::differential::check(DNNL(name)(__VA_ARGS__), #name)

inline bool is_integer(Type type) { return type >= dnnl_s32; }
inline bool is_forward(dnnl_prop_kind_t kind) {
  return kind == dnnl_forward_training || kind == dnnl_forward_inference;
}
inline Dims shape_of(const Desc& desc) { return {desc.dims, desc.dims + desc.ndims}; }
inline int rank_of(const Dims& shape) { return static_cast<int>(shape.size()); }

inline dnnl_dim_t count_of(const Dims& shape) {
  dnnl_dim_t count = 1;
  for (const dnnl_dim_t size : shape) count *= size;
  return count;
}

/// Null `strides` mean row-major.
Desc strided(const Dims& shape, Type type, const dnnl_dim_t* strides = nullptr);
Desc tagged(const Dims& shape, Type type, dnnl_format_tag_t tag);
/// `desc` with its strides, and the sizes on these axes, left for execution.
Desc opened(const Desc& desc, int axes);

}  // namespace differential
