// Descriptors for another look at the same memory: a part of it, another shape, or another order of axes.

#include <algorithm>

#include "dnnl/desc.hpp"

namespace tenon::onednn {
namespace {

Desc part_of(const Desc& parent, const Dims& sizes, const Dims& offsets) {
  require_support(!is_any(parent), "parent", "a tensor of format any has no parts");
  Desc part = parent;
  for (int axis = 0; axis < parent.ndims; ++axis) {
    const int64_t size = sizes[axis];
    const int64_t offset = offsets[axis];
    require_support(size != DNNL_RUNTIME_DIM_VAL && offset != DNNL_RUNTIME_DIM_VAL, "dims", "they must be known now");
    require(size >= 0 && offset >= 0 && size <= parent.dims[axis] - offset, "dims", size, " elements from ", offset,
            " do not fit in axis ", axis, " of ", shape_of(parent));
    const int64_t block = block_size(parent, axis);
    const bool reaches_end = offset + size == parent.dims[axis];
    require_support(offset % block == 0 && (reaches_end || size % block == 0 || size < block), "dims", size,
                    " elements from ", offset, " cut through the blocks of ", block, " on axis ", axis);
    part.dims[axis] = size;
    part.padded_dims[axis] = reaches_end ? parent.padded_dims[axis] - offset : size;
    part.offset0 += offset_along(parent, axis, offset);
  }
  return part;
}

/// Makes axis `to` of `desc` what axis `from` of `source` is.
void move_axis(const Desc& source, int from, Desc& desc, int to) {
  const dnnl_blocking_desc_t& blocking = source.format_desc.blocking;
  desc.dims[to] = source.dims[from];
  desc.padded_dims[to] = source.padded_dims[from];
  if (is_any(source)) return;
  desc.format_desc.blocking.strides[to] = blocking.strides[from];
  for (int i = 0; i < blocking.inner_nblks; ++i) {
    if (blocking.inner_idxs[i] == from) desc.format_desc.blocking.inner_idxs[i] = to;
  }
}

// Works outward from the innermost axis. A blocked or padded axis must reappear whole; a run of other axes that
// continue each other in memory may be cut anew.
void restride(const Desc& source, Desc& desc) {
  const auto refuse_unless = [&](bool possible) {
    if (!possible)
      fail(ErrorKind::invalid_argument, "dims", "reshaping this layout of ", shape_of(source), " to ", shape_of(desc),
           " would move data");
  };
  int to = desc.ndims - 1;
  int64_t stride = 1;
  int64_t unplaced = 1;  // Positions of the current run that no new axis covers yet.
  const auto place_while = [&](auto fits) {
    for (; to >= 0 && fits(desc.dims[to]); --to) {
      desc.format_desc.blocking.strides[to] = stride;
      stride *= desc.dims[to];
      unplaced /= desc.dims[to];
    }
  };

  for (int from = source.ndims - 1; from >= 0; --from) {
    const int64_t size = source.dims[from];
    const int64_t block = block_size(source, from);
    const int64_t own_stride = source.format_desc.blocking.strides[from];
    if (block > 1 || source.padded_dims[from] != size) {
      place_while([&](int64_t next) { return next == 1 && size != 1; });
      refuse_unless(unplaced == 1 && to >= 0 && desc.dims[to] == size);
      move_axis(source, from, desc, to--);
      stride = own_stride * (source.padded_dims[from] / block);
    } else if (size > 1) {
      refuse_unless(unplaced == 1 || own_stride == stride * unplaced);
      if (unplaced == 1) stride = own_stride;
      unplaced *= size;
      place_while([&](int64_t next) { return unplaced > 1 && unplaced % next == 0; });
    }
  }
  place_while([](int64_t /*next*/) { return true; });
}

Desc reshaped(const Desc& source, int rank, const int64_t* dims) {
  const Layout before = outline_of(source, "from");
  Desc desc = describe(rank, dims, source.data_type);
  const Layout after = outline_of(desc, "dims");
  require(before.count() == after.count(), "dims", before.shape(), " and ", after.shape(),
          " differ in their number of elements");
  desc.extra = source.extra;
  if (is_any(source)) return desc;

  lay_out(desc, row_major_order(rank));
  if (after.count() == 0) return desc;
  desc.offset0 = source.offset0;
  desc.format_desc.blocking = source.format_desc.blocking;
  std::fill_n(desc.format_desc.blocking.strides, max_rank, 0);
  restride(source, desc);
  return desc;
}

Desc permuted(const Desc& source, const Dims& permutation) {
  const Dims axes = row_major_order(source.ndims);
  require(std::is_permutation(axes.begin(), axes.end(), permutation.begin()), "permutation",
          detail::Listed{permutation}, " must name each of the ", source.ndims, " axes once");
  Desc desc = source;
  for (int axis = 0; axis < source.ndims; ++axis) move_axis(source, axis, desc, static_cast<int>(permutation[axis]));
  return desc;
}

/// One number for each axis of `desc`.
template <class T>
Dims per_axis(const T* values, const Desc& desc, const char* name) {
  return {&required(values, name), values + desc.ndims};
}

}  // namespace

extern "C" {

dnnl_status_t dnnl_memory_desc_init_submemory(Desc* desc, const Desc* parent, const dnnl_dims_t dims,
                                              const dnnl_dims_t offsets) {
  return guarded([&] {
    outline_of(required(parent, "parent"), "parent");
    required(desc, "desc") = part_of(*parent, per_axis(dims, *parent, "dims"), per_axis(offsets, *parent, "offsets"));
  });
}

dnnl_status_t dnnl_memory_desc_reshape(Desc* desc, const Desc* from, int ndims, const dnnl_dims_t dims) {
  return guarded([&] {
    required(desc, "desc") = is_zero(required(from, "from")) && ndims == 0 ? zero_desc : reshaped(*from, ndims, dims);
  });
}

dnnl_status_t dnnl_memory_desc_permute_axes(Desc* desc, const Desc* from, const int* permutation) {
  return guarded([&] {
    validate(required(from, "from"), "from");
    required(desc, "desc") = is_zero(*from) ? zero_desc : permuted(*from, per_axis(permutation, *from, "permutation"));
  });
}

}  // extern "C"
}  // namespace tenon::onednn
