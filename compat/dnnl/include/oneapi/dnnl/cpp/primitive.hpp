// A primitive of any kind.
#pragma once

#include <unordered_map>

#include "oneapi/dnnl/cpp/memory.hpp"

namespace dnnl {

struct primitive_desc;

struct primitive : public handle<dnnl_primitive_t> {
  enum class kind { undef, TENON_DNNL_PRIMITIVE_KINDS(TENON_DNNL_SCOPED) };

  using handle::handle;
  primitive() = default;
  primitive(const_dnnl_primitive_desc_t pd)
      : handle(tenon_detail::create("creating a primitive failed", dnnl_primitive_create, pd)) {}
  primitive(const_dnnl_primitive_desc_t pd, const std::vector<uint8_t>& blob)
      : handle(tenon_detail::create("loading a primitive failed", dnnl_primitive_create_from_cache_blob, pd,
                                    blob.size(), blob.data())) {}
  inline primitive(const primitive_desc& pd);
  inline primitive(const primitive_desc& pd, const std::vector<uint8_t>& blob);

  const_dnnl_primitive_desc_t get_primitive_desc() const {
    return tenon_detail::read(dnnl_primitive_get_primitive_desc, get());
  }

  kind get_kind() const {
    return static_cast<kind>(tenon_detail::ask<dnnl_primitive_kind_t>(get_primitive_desc(), dnnl_query_primitive_kind));
  }

  std::vector<uint8_t> get_cache_blob() const {
    size_t size = 0;
    tenon_detail::check(dnnl_primitive_get_cache_blob(get(), &size, nullptr), "saving a primitive failed");
    std::vector<uint8_t> blob(size);
    tenon_detail::check(dnnl_primitive_get_cache_blob(get(), &size, blob.data()), "saving a primitive failed");
    return blob;
  }

  void execute(const stream& order, const std::unordered_map<int, memory>& arguments) const {
    std::vector<dnnl_exec_arg_t> list(arguments.size());
    dnnl_exec_arg_t* next = list.data();
    for (const auto& argument : arguments) *next++ = {argument.first, argument.second.get(true)};
    tenon_detail::check(dnnl_primitive_execute(get(), order.get(), static_cast<int>(list.size()), list.data()),
                        "executing a primitive failed");
  }
};

TENON_DNNL_CONVERT_TO_C(primitive::kind, dnnl_primitive_kind_t)

}  // namespace dnnl
