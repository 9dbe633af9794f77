#pragma once

// What the adapter asks of a memory descriptor.

#include <algorithm>
#include <optional>
#include <span>

#include "dnnl/guard.hpp"
#include "tenon/view.hpp"

namespace tenon::onednn {

using Desc = dnnl_memory_desc_t;

/// An inner block: `size` consecutive positions of `axis`.
struct Block {
  int axis;
  int64_t size;
};

inline constexpr Desc zero_desc = {};

inline bool is_zero(const Desc& desc) { return desc.ndims == 0; }
inline bool is_any(const Desc& desc) { return desc.format_kind == dnnl_format_kind_any; }
inline bool is_empty(const Desc& desc) { return std::count(desc.dims, desc.dims + desc.ndims, 0) > 0; }
inline bool is_plain(const Desc& desc) { return desc.format_desc.blocking.inner_nblks == 0; }
inline Dims shape_of(const Desc& desc) { return {desc.dims, desc.dims + desc.ndims}; }
inline Dims strides_of(const Desc& desc) {
  return {desc.format_desc.blocking.strides, desc.format_desc.blocking.strides + desc.ndims};
}
inline Dims padded_shape_of(const Desc& desc) { return {desc.padded_dims, desc.padded_dims + desc.ndims}; }

inline bool is_integer(dnnl_data_type_t type) { return type >= dnnl_s32; }
Type type_from(dnnl_data_type_t type, const char* name);

/// Throws unless the fields of `desc`, which clients may have written, make sense. The zero descriptor passes.
void validate(const Desc& desc, const char* name);

/// Whether a size, a stride or the offset is left for execution.
bool has_runtime_values(const Desc& desc);

/// The product of the blocks of `axis`.
int64_t block_size(const Desc& desc, int axis);

/// How many elements `position` on `axis` adds to an element's offset.
int64_t offset_along(const Desc& desc, int axis, int64_t position);

/// The bytes from the data handle to the end of the last element, padding included.
int64_t extent_in_bytes(const Desc& desc);

/// Shape and type alone, for the engine's data-free checks. Refuses what has neither. `type` replaces its own.
Layout outline_of(const Desc& desc, const char* name, std::optional<Type> type = {});

/// The axes of `desc` from outermost to innermost. Row-major for `any`.
Dims axis_order(const Desc& desc);
Dims row_major_order(int rank);

/// Gives `desc`, whose shape is set, a layout with no gaps: `order` from outermost to innermost, then `blocks`.
void lay_out(Desc& desc, const Dims& order, std::span<const Block> blocks = {});

/// Lays `desc` out with the axis order and blocks of `model`.
void lay_out_like(Desc& desc, const Desc& model);

/// Whether `desc` is `model` in all but its offset.
bool has_layout(const Desc& desc, Desc model);

/// A descriptor of format `any`.
Desc describe(int rank, const int64_t* dims, dnnl_data_type_t type);

}  // namespace tenon::onednn
