// Memory descriptors and memory objects.
#pragma once

#include <vector>

#include "oneapi/dnnl/cpp/runtime.hpp"

namespace dnnl {

struct memory : public handle<dnnl_memory_t> {
  using dim = dnnl_dim_t;
  using dims = std::vector<dim>;

  enum class data_type { undef, TENON_DNNL_DATA_TYPES(TENON_DNNL_SCOPED) };
  enum class format_kind { undef, any, blocked, wino, packed };

#define TENON_DNNL_TAG(name) name,
  enum class format_tag {
    undef,
    any,
    TENON_DNNL_LAYOUT_TAGS(TENON_DNNL_TAG) format_tag_last,
    TENON_DNNL_TAG_ALIASES(TENON_DNNL_SCOPED)
  };
#undef TENON_DNNL_TAG

  static dnnl_data_type_t convert_to_c(data_type type) { return static_cast<dnnl_data_type_t>(type); }
  static dnnl_format_tag_t convert_to_c(format_tag tag) { return static_cast<dnnl_format_tag_t>(tag); }
  static size_t data_type_size(data_type type) { return dnnl_data_type_size(convert_to_c(type)); }

  template <class T>
  static void validate_dims(const std::vector<T>& values, int min_size = 0) {
    validate_container_size(values, "a list needs one value for each axis, and a tensor has at most 12 axes", min_size,
                            DNNL_MAX_NDIMS);
  }

  /// With `allow_empty`, a request that the library refuses gives the zero descriptor instead of throwing.
  struct desc {
    dnnl_memory_desc_t data;

    desc() : data() {}
    desc(const dnnl_memory_desc_t& c_desc) : data(c_desc) {}

    desc(const memory::dims& sizes, memory::data_type type, format_tag tag, bool allow_empty = false) : data() {
      validate_dims(sizes);
      tenon_detail::check(
          dnnl_memory_desc_init_by_tag(&data, rank_of(sizes), sizes.data(), convert_to_c(type), convert_to_c(tag)),
          "describing memory by a tag failed", allow_empty);
    }

    desc(const memory::dims& sizes, memory::data_type type, const memory::dims& strides, bool allow_empty = false)
        : data() {
      validate_dims(sizes);
      if (!strides.empty()) validate_dims(strides, rank_of(sizes));
      tenon_detail::check(dnnl_memory_desc_init_by_strides(&data, rank_of(sizes), sizes.data(), convert_to_c(type),
                                                           strides.empty() ? nullptr : strides.data()),
                          "describing memory by strides failed", allow_empty);
    }

    desc submemory_desc(const memory::dims& sizes, const memory::dims& offsets, bool allow_empty = false) const {
      validate_dims(sizes, data.ndims);
      validate_dims(offsets, data.ndims);
      desc part;
      tenon_detail::check(dnnl_memory_desc_init_submemory(&part.data, &data, sizes.data(), offsets.data()),
                          "describing a sub-memory failed", allow_empty);
      return part;
    }

    desc reshape(const memory::dims& sizes, bool allow_empty = false) const {
      validate_dims(sizes, is_zero() ? 0 : 1);
      desc reshaped;
      tenon_detail::check(dnnl_memory_desc_reshape(&reshaped.data, &data, rank_of(sizes), sizes.data()),
                          "reshaping failed", allow_empty);
      return reshaped;
    }

    desc permute_axes(const std::vector<int>& permutation, bool allow_empty = false) const {
      validate_dims(permutation, data.ndims);
      desc permuted;
      tenon_detail::check(dnnl_memory_desc_permute_axes(&permuted.data, &data, permutation.data()),
                          "permuting axes failed", allow_empty);
      return permuted;
    }

    memory::data_type data_type() const { return static_cast<memory::data_type>(data.data_type); }
    memory::dims dims() const { return memory::dims(data.dims, data.dims + data.ndims); }
    size_t get_size() const { return dnnl_memory_desc_get_size(&data); }
    bool is_zero() const { return data.ndims == 0; }

    explicit operator bool() const { return !is_zero(); }
    bool operator==(const desc& other) const { return dnnl_memory_desc_equal(&data, &other.data) != 0; }
    bool operator!=(const desc& other) const { return !(*this == other); }

   private:
    static int rank_of(const memory::dims& sizes) { return static_cast<int>(sizes.size()); }
  };

  using handle::handle;
  memory() = default;
  memory(const desc& layout, const engine& on, void* buffer)
      : handle(tenon_detail::create("creating a memory object failed", dnnl_memory_create, &layout.data, on.get(),
                                    buffer)) {}
  memory(const desc& layout, const engine& on) : memory(layout, on, DNNL_MEMORY_ALLOCATE) {}

  desc get_desc() const { return *tenon_detail::read(dnnl_memory_get_memory_desc, get()); }
  engine get_engine() const { return engine(tenon_detail::read(dnnl_memory_get_engine, get()), true); }
  void* get_data_handle() const { return tenon_detail::read(dnnl_memory_get_data_handle, get()); }

  void set_data_handle(void* buffer, const stream& order) const {
    tenon_detail::check(dnnl_memory_set_data_handle_v2(get(), buffer, order.get(true)), "setting a data handle failed");
  }
  void set_data_handle(void* buffer) const { set_data_handle(buffer, stream()); }

  template <class T = void>
  T* map_data() const {
    return static_cast<T*>(tenon_detail::read(dnnl_memory_map_data, get()));
  }
  void unmap_data(void* mapped) const {
    tenon_detail::check(dnnl_memory_unmap_data(get(), mapped), "unmapping failed");
  }
};

#define TENON_DNNL_COMPARE_WITH_C(Scoped, Plain)                                     \
  inline bool operator==(Plain a, Scoped b) { return a == memory::convert_to_c(b); } \
  inline bool operator!=(Plain a, Scoped b) { return a != memory::convert_to_c(b); } \
  inline bool operator==(Scoped a, Plain b) { return memory::convert_to_c(a) == b; } \
  inline bool operator!=(Scoped a, Plain b) { return memory::convert_to_c(a) != b; }

TENON_DNNL_COMPARE_WITH_C(memory::data_type, dnnl_data_type_t)
TENON_DNNL_COMPARE_WITH_C(memory::format_tag, dnnl_format_tag_t)

#undef TENON_DNNL_COMPARE_WITH_C

inline std::vector<dnnl_memory_desc_t> convert_to_c(const std::vector<memory::desc>& descs) {
  std::vector<dnnl_memory_desc_t> c_descs(descs.size());
  for (size_t i = 0; i < descs.size(); ++i) c_descs[i] = descs[i].data;
  return c_descs;
}

namespace tenon_detail {

// An argument as the C API takes it.

template <class T>
const T& to_c(const T& value) {
  return value;
}
inline const dnnl_memory_desc_t* to_c(const memory::desc& desc) { return &desc.data; }
inline dnnl_data_type_t to_c(memory::data_type type) { return memory::convert_to_c(type); }
inline dnnl_prop_kind_t to_c(prop_kind direction) { return convert_to_c(direction); }
inline dnnl_alg_kind_t to_c(algorithm formula) { return convert_to_c(formula); }
inline dnnl_rnn_direction_t to_c(rnn_direction direction) { return convert_to_c(direction); }
inline unsigned to_c(rnn_flags flags) { return static_cast<unsigned>(flags); }
inline unsigned to_c(normalization_flags flags) { return static_cast<unsigned>(flags); }

/// Calls a C function, and throws `text` if it fails.
template <class Function, class... Arguments>
void call(const char* text, Function function, const Arguments&... arguments) {
  check(function(to_c(arguments)...), text);
}

}  // namespace tenon_detail

}  // namespace dnnl
