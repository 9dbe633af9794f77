// Engines, streams and process-wide settings.
#pragma once

#include "oneapi/dnnl/cpp/enums.hpp"
#include "oneapi/dnnl/cpp/handle.hpp"

namespace dnnl {

namespace tenon_detail {

template <class Result>
Result ask(const_dnnl_primitive_desc_t pd, dnnl_query_t what) {
  Result result = Result();
  check(dnnl_primitive_desc_query(pd, what, 0, &result), "querying a primitive descriptor failed");
  return result;
}

}  // namespace tenon_detail

struct engine : public handle<dnnl_engine_t> {
  enum class kind { any = dnnl_any_engine, cpu = dnnl_cpu, gpu = dnnl_gpu };

  using handle::handle;
  engine() = default;
  engine(kind which, size_t index)
      : handle(tenon_detail::create("creating an engine failed", dnnl_engine_create,
                                    static_cast<dnnl_engine_kind_t>(which), index)) {}
  engine(const handle<dnnl_primitive_desc_t>& pd) : engine(query(pd)) {}

  static size_t get_count(kind which) { return dnnl_engine_get_count(static_cast<dnnl_engine_kind_t>(which)); }

  kind get_kind() const { return static_cast<kind>(tenon_detail::read(dnnl_engine_get_kind, get())); }

  template <class PrimitiveDesc>
  static engine query(const PrimitiveDesc& pd) {
    return engine(tenon_detail::ask<dnnl_engine_t>(pd.get(), dnnl_query_engine), true);
  }
};

TENON_DNNL_CONVERT_TO_C(engine::kind, dnnl_engine_kind_t)

struct stream : public handle<dnnl_stream_t> {
  enum class flags : unsigned {
    in_order = dnnl_stream_in_order,
    out_of_order = dnnl_stream_out_of_order,
    default_flags = dnnl_stream_default_flags,
  };

  using handle::handle;
  stream() = default;
  stream(const engine& on, flags order = flags::default_flags)
      : handle(tenon_detail::create("creating a stream failed", dnnl_stream_create, on.get(),
                                    static_cast<unsigned>(order))) {}

  engine get_engine() const { return engine(tenon_detail::read(dnnl_stream_get_engine, get()), true); }

  stream& wait() {
    tenon_detail::check(dnnl_stream_wait(get()), "waiting for a stream failed");
    return *this;
  }
};

TENON_DNNL_FLAG_OPERATORS(stream::flags)

using version_t = dnnl_version_t;
inline const version_t* version() { return dnnl_version(); }

inline fpmath_mode get_default_fpmath_mode() {
  return static_cast<fpmath_mode>(
      tenon_detail::create("reading the default mode failed", dnnl_get_default_fpmath_mode));
}
inline status set_default_fpmath_mode(fpmath_mode mode) {
  return static_cast<status>(dnnl_set_default_fpmath_mode(convert_to_c(mode)));
}

inline status set_verbose(int level) { return static_cast<status>(dnnl_set_verbose(level)); }

inline status set_max_cpu_isa(cpu_isa isa) {
  return static_cast<status>(dnnl_set_max_cpu_isa(static_cast<dnnl_cpu_isa_t>(isa)));
}
inline cpu_isa get_effective_cpu_isa() { return static_cast<cpu_isa>(dnnl_get_effective_cpu_isa()); }

inline status set_cpu_isa_hints(cpu_isa_hints hints) {
  return static_cast<status>(dnnl_set_cpu_isa_hints(static_cast<dnnl_cpu_isa_hints_t>(hints)));
}
inline cpu_isa_hints get_cpu_isa_hints() { return static_cast<cpu_isa_hints>(dnnl_get_cpu_isa_hints()); }

inline int get_primitive_cache_capacity() {
  return tenon_detail::create("reading the capacity failed", dnnl_get_primitive_cache_capacity);
}
inline void set_primitive_cache_capacity(int capacity) {
  tenon_detail::check(dnnl_set_primitive_cache_capacity(capacity), "setting the capacity failed");
}

inline status set_jit_dump(int enable) { return static_cast<status>(dnnl_set_jit_dump(enable)); }
inline status set_jit_profiling_flags(unsigned flags) {
  return static_cast<status>(dnnl_set_jit_profiling_flags(flags));
}
inline status set_jit_profiling_jitdumpdir(const std::string& directory) {
  return static_cast<status>(dnnl_set_jit_profiling_jitdumpdir(directory.c_str()));
}

}  // namespace dnnl
