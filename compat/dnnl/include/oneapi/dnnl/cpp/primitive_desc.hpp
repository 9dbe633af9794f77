// What every primitive descriptor can do.
#pragma once

#include "oneapi/dnnl/cpp/attributes.hpp"

namespace dnnl {

struct primitive_desc_base : public handle<dnnl_primitive_desc_t> {
  using handle::handle;
  primitive_desc_base() = default;

  engine get_engine() const { return engine::query(*this); }
  engine scratchpad_engine() const {
    return engine(tenon_detail::ask<dnnl_engine_t>(get(), dnnl_query_scratchpad_engine), true);
  }
  const char* impl_info_str() const { return tenon_detail::ask<const char*>(get(), dnnl_query_impl_info_str); }

  primitive::kind get_kind() const {
    return static_cast<primitive::kind>(tenon_detail::ask<dnnl_primitive_kind_t>(get(), dnnl_query_primitive_kind));
  }

  primitive_attr get_primitive_attr() const {
    return tenon_detail::create("copying attributes failed", dnnl_primitive_attr_clone,
                                tenon_detail::read(dnnl_primitive_desc_get_attr, get()));
  }

  std::vector<uint8_t> get_cache_blob_id() const {
    const auto* first = tenon_detail::ask<const uint8_t*>(get(), dnnl_query_cache_blob_id);
    return std::vector<uint8_t>(first, first + query_s64(query::cache_blob_id_size_s64));
  }

  /// Zero if there is no answer.
  memory::dim query_s64(query what) const {
    memory::dim result = 0;
    dnnl_primitive_desc_query(get(), convert_to_c(what), 0, &result);
    return result;
  }

  /// The zero descriptor if the primitive has no such tensor.
  memory::desc query_md(query what, int index = 0) const {
    if (what <= query::some_md) DNNL_THROW_ERROR(dnnl_invalid_arguments, "the query is not for a memory descriptor");
    const dnnl_memory_desc_t* found = dnnl_primitive_desc_query_md(get(), convert_to_c(what), index);
    return found != nullptr ? memory::desc(*found) : memory::desc();
  }

// Two overloads rather than a default argument, since clients take the address of each.
#define TENON_DNNL_TENSOR(name)                                                           \
  memory::desc name##_desc(int index) const { return query_md(query::name##_md, index); } \
  memory::desc name##_desc() const { return query_md(query::name##_md); }

  TENON_DNNL_TENSOR(src)
  TENON_DNNL_TENSOR(weights)
  TENON_DNNL_TENSOR(dst)
  TENON_DNNL_TENSOR(diff_src)
  TENON_DNNL_TENSOR(diff_weights)
  TENON_DNNL_TENSOR(diff_dst)

#undef TENON_DNNL_TENSOR

  memory::desc workspace_desc() const { return query_md(query::workspace_md); }
  memory::desc scratchpad_desc() const { return query_md(query::scratchpad_md); }

 protected:
  using base = primitive_desc_base;

  /// Copies `pd`, which must be null, or of this kind and in one of these directions.
  primitive_desc_base(dnnl_primitive_desc_t pd, primitive::kind kind, prop_kind direction = prop_kind::undef)
      : primitive_desc_base(pd, kind, direction, direction) {}
  primitive_desc_base(dnnl_primitive_desc_t pd, primitive::kind kind, prop_kind direction, prop_kind other_direction) {
    if (pd == nullptr) return;
    reset_with_clone(pd);
    dnnl_prop_kind_t c_direction = dnnl_prop_kind_undef;
    dnnl_primitive_desc_query(pd, dnnl_query_prop_kind, 0, &c_direction);
    const auto found = static_cast<prop_kind>(c_direction);
    if (get_kind() != kind || (found != direction && found != other_direction)) {
      DNNL_THROW_ERROR(dnnl_invalid_arguments, "the primitive descriptor is of another kind or direction");
    }
  }

  void reset_with_clone(const_dnnl_primitive_desc_t pd) {
    reset(tenon_detail::create("copying a primitive descriptor failed", dnnl_primitive_desc_clone, pd));
  }
};

/// The descriptor of a primitive that has an operation descriptor. With `allow_empty`, a refusal leaves it empty.
struct primitive_desc : public primitive_desc_base {
  using primitive_desc_base::primitive_desc_base;
  primitive_desc() = default;

  primitive_desc(const_dnnl_op_desc_t operation, const primitive_attr* attr, const engine& on,
                 const_dnnl_primitive_desc_t hint, bool allow_empty = false) {
    dnnl_primitive_desc_iterator_t iterator = nullptr;
    tenon_detail::check(dnnl_primitive_desc_iterator_create(&iterator, operation,
                                                            attr != nullptr ? attr->get() : nullptr, on.get(), hint),
                        "creating a primitive descriptor failed", allow_empty);
    iterator_.reset(iterator);
    reset(dnnl_primitive_desc_iterator_fetch(iterator));
  }

  /// Moves on to the next implementation, if there is one.
  bool next_impl() {
    if (dnnl_primitive_desc_iterator_next(iterator_.get()) != dnnl_success) return false;
    reset(dnnl_primitive_desc_iterator_fetch(iterator_.get()));
    return true;
  }

 private:
  bool reserved_ __attribute__((unused)) = false;  // Keeps the layout that code built with oneDNN's header expects.
  handle<dnnl_primitive_desc_iterator_t> iterator_;
};

inline primitive::primitive(const primitive_desc& pd) : primitive(pd.get()) {}
inline primitive::primitive(const primitive_desc& pd, const std::vector<uint8_t>& blob) : primitive(pd.get(), blob) {}

}  // namespace dnnl
