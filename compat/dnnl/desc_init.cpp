// Making, comparing and measuring memory descriptors.

#include <algorithm>
#include <charconv>
#include <string_view>

#include "dnnl/compensation.hpp"

namespace tenon::onednn {
namespace {

// A tag's name is its layout: "aBcd16b" is the axes 0, 1, 2, 3 and then a block of 16 on axis 1.
void lay_out_by_tag(Desc& desc, dnnl_format_tag_t tag) {
  require(dnnl_format_tag_any < tag && tag < dnnl_format_tag_last, "tag", tag, " is no format tag");
  const std::string_view name = dnnl_fmt_tag2str(tag);
  const char* next = name.data();
  const char* const end = next + name.size();

  Dims order;
  for (; next != end && *next > '9'; ++next) order.push_back(*next - (*next < 'a' ? 'A' : 'a'));
  require(order.size() == desc.ndims, "tag", name, " has ", order.size(), " axes but the tensor has ", desc.ndims);

  Block blocks[max_rank];
  int count = 0;
  for (; next != end; ++count) {
    next = std::from_chars(next, end, blocks[count].size).ptr;
    blocks[count].axis = *next++ - 'a';
  }
  lay_out(desc, order, std::span(blocks, count));
}

// Each stride must step over all of the axes inside it, unless it is 0 and broadcasts.
void require_nested(const Desc& desc) {
  if (has_runtime_values(desc) || extent_in_bytes(desc) == 0) return;
  const int64_t* strides = desc.format_desc.blocking.strides;
  const Dims order = axis_order(desc);
  int64_t inside = 1;
  for (int i = order.size() - 1; i >= 0; --i) {
    const int64_t axis = order[i];
    if (desc.dims[axis] == 1 || strides[axis] == 0) continue;
    if (strides[axis] < inside) {
      fail(ErrorKind::invalid_argument, "strides", detail::Listed{Dims(strides, strides + desc.ndims)},
           " make the axes of ", shape_of(desc), " run into each other");
    }
    inside = strides[axis] * desc.dims[axis];
  }
}

bool same_values(const int64_t* a, const int64_t* b, int count) {
  return std::equal(a, a + std::clamp(count, 0, max_rank), b);
}

bool same_blocking(const Desc& a, const Desc& b) {
  const dnnl_blocking_desc_t& x = a.format_desc.blocking;
  const dnnl_blocking_desc_t& y = b.format_desc.blocking;
  for (int axis = 0; axis < std::min(a.ndims, max_rank); ++axis) {
    if (a.padded_dims[axis] != 1 && x.strides[axis] != y.strides[axis]) return false;
  }
  return x.inner_nblks == y.inner_nblks && same_values(x.inner_blks, y.inner_blks, x.inner_nblks) &&
         same_values(x.inner_idxs, y.inner_idxs, x.inner_nblks);
}

// Each field counts only under the flag that gives it a meaning.
bool same_extra(const dnnl_memory_extra_desc_t& a, const dnnl_memory_extra_desc_t& b) {
  const auto unset = [&](unsigned flags) { return (a.flags & flags) == 0; };
  return a.flags == b.flags &&
         (unset(dnnl_memory_extra_flag_compensation_conv_s8s8 | dnnl_memory_extra_flag_rnn_u8s8_compensation) ||
          a.compensation_mask == b.compensation_mask) &&
         (unset(dnnl_memory_extra_flag_scale_adjust) || a.scale_adjust == b.scale_adjust) &&
         (unset(dnnl_memory_extra_flag_compensation_conv_asymmetric_src) ||
          a.asymm_compensation_mask == b.asymm_compensation_mask);
}

// The gap after the outermost axis' last element counts too, so a client may allocate rows times pitch.
size_t size_in_bytes(const Desc& desc) {
  validate(desc, "desc");
  if (is_zero(desc) || is_any(desc)) return 0;
  if (has_runtime_values(desc)) return is_empty(desc) ? 0 : DNNL_RUNTIME_SIZE_VAL;
  int64_t bytes = extent_in_bytes(desc);
  if (bytes == 0 || desc.offset0 != 0) return 0;
  for (int axis = 0; axis < desc.ndims; ++axis) {
    const int64_t steps = desc.padded_dims[axis] / block_size(desc, axis);
    if (steps > 1)
      bytes =
          std::max(bytes, steps * desc.format_desc.blocking.strides[axis] * size_of(type_from(desc.data_type, "desc")));
  }
  return with_compensation(desc, bytes);
}

}  // namespace

extern "C" {

size_t dnnl_data_type_size(dnnl_data_type_t type) {
  size_t size = 0;
  guarded([&] { size = size_of(type_from(type, "type")); });
  return size;
}

dnnl_status_t dnnl_memory_desc_init_by_tag(Desc* desc, int ndims, const dnnl_dims_t dims, dnnl_data_type_t type,
                                           dnnl_format_tag_t tag) {
  return guarded([&] {
    if (ndims == 0 || tag == dnnl_format_tag_undef) return void(required(desc, "desc") = zero_desc);
    Desc made = describe(ndims, dims, type);
    if (tag != dnnl_format_tag_any) lay_out_by_tag(made, tag);
    require(!is_any(made) || !has_runtime_values(made), "tag", "a tensor with run-time sizes cannot be any");
    required(desc, "desc") = made;
  });
}

dnnl_status_t dnnl_memory_desc_init_by_strides(Desc* desc, int ndims, const dnnl_dims_t dims, dnnl_data_type_t type,
                                               const dnnl_dims_t strides) {
  return guarded([&] {
    if (ndims == 0) return void(required(desc, "desc") = zero_desc);
    Desc made = describe(ndims, dims, type);
    if (strides == nullptr) {
      lay_out(made, row_major_order(ndims));
    } else {
      made.format_kind = dnnl_blocked;
      std::copy_n(strides, ndims, made.format_desc.blocking.strides);
      validate(made, "tensor");
      require_nested(made);
    }
    required(desc, "desc") = made;
  });
}

int dnnl_memory_desc_equal(const Desc* a, const Desc* b) {
  if (a == nullptr || b == nullptr) return a == b;
  if (a->ndims != b->ndims || is_zero(*a)) return a->ndims == b->ndims;
  return a->data_type == b->data_type && a->format_kind == b->format_kind && a->offset0 == b->offset0 &&
         same_values(a->dims, b->dims, a->ndims) && same_values(a->padded_dims, b->padded_dims, a->ndims) &&
         same_values(a->padded_offsets, b->padded_offsets, a->ndims) && same_extra(a->extra, b->extra) &&
         (a->format_kind != dnnl_blocked || same_blocking(*a, *b));
}

size_t dnnl_memory_desc_get_size(const Desc* desc) {
  size_t size = 0;
  guarded([&] { size = size_in_bytes(required(desc, "desc")); });
  return size;
}

}  // extern "C"
}  // namespace tenon::onednn
