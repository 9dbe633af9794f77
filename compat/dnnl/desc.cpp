#include "dnnl/desc.hpp"

#include <algorithm>
#include <tuple>

namespace tenon::onednn {
namespace {

constexpr int64_t at_runtime = DNNL_RUNTIME_DIM_VAL;

// Below the engine's limit of 2^60 bytes for elements of any size here.
constexpr int64_t max_elements = int64_t{1} << 57;

bool is_within_limit(int64_t elements) { return -max_elements < elements && elements < max_elements; }

int64_t checked_product(int64_t a, int64_t b, const char* name) {
  int64_t product = 0;
  require(!__builtin_mul_overflow(a, b, &product) && is_within_limit(product), name, "it spans 2^57 elements or more");
  return product;
}

void validate_shape(int rank, const int64_t* dims, dnnl_data_type_t type, const char* name) {
  require(0 <= rank && rank <= max_rank, name, "its rank is ", rank, "; the limit is ", max_rank);
  if (rank == 0) return;
  require(dims != nullptr, name, "its sizes are null");
  type_from(type, name);
  int64_t count = 1;
  for (int axis = 0; axis < rank; ++axis) {
    require(dims[axis] >= 0 || dims[axis] == at_runtime, name, "axis ", axis, " has the negative size ", dims[axis]);
    count = checked_product(count, std::max<int64_t>(dims[axis], 1), name);
  }
}

void validate_blocking(const Desc& desc, const char* name) {
  const dnnl_blocking_desc_t& blocking = desc.format_desc.blocking;
  require(0 <= blocking.inner_nblks && blocking.inner_nblks <= max_rank, name, "it has ", blocking.inner_nblks,
          " blocks");
  int64_t tile = 1;
  for (int i = 0; i < blocking.inner_nblks; ++i) {
    const int64_t axis = blocking.inner_idxs[i];
    const int64_t size = blocking.inner_blks[i];
    require(0 <= axis && axis < desc.ndims && size > 0, name, "it has a block of size ", size, " on axis ", axis);
    tile = checked_product(tile, size, name);
  }
  if (has_runtime_values(desc)) return;

  require(0 <= desc.offset0 && desc.offset0 < max_elements, name, "its offset is ", desc.offset0);
  const bool empty = is_empty(desc);
  int64_t span = desc.offset0 + tile;
  for (int axis = 0; axis < desc.ndims; ++axis) {
    const int64_t padded = desc.padded_dims[axis];
    require(padded >= desc.dims[axis], name, "axis ", axis, " of size ", desc.dims[axis], " is padded to ", padded);
    require(blocking.strides[axis] >= 0 || empty, name, "axis ", axis, " has the negative stride ",
            blocking.strides[axis]);
    require_support(desc.padded_offsets[axis] == 0, name, "padding before an axis is not supported");
    const int64_t block = tile == 1 ? 1 : block_size(desc, axis);
    const int64_t steps = block == 1 ? padded - 1 : (padded - 1) / block;
    // The last element would not be the farthest, and so could not give the tensor's extent.
    require(steps == 0 || blocking.strides[axis] >= tile || padded % block == 0, name, "axis ", axis,
            " has blocks that overlap, and its padded size ", padded, " ends within one");
    if (steps > 0) span += checked_product(steps, blocking.strides[axis], name);
  }
  checked_product(span, 1, name);
}

}  // namespace

Type type_from(dnnl_data_type_t type, const char* name) {
  constexpr Type types[] = {Type::f16, Type::bf16, Type::f32, Type::i32, Type::i8, Type::u8};
  require(dnnl_f16 <= type && type <= dnnl_u8, name, "its data type is ", Named{dnnl_dt2str, type});
  return types[type - dnnl_f16];
}

void validate(const Desc& desc, const char* name) {
  validate_shape(desc.ndims, desc.dims, desc.data_type, name);
  if (is_zero(desc) || is_any(desc)) return;
  require(desc.format_kind != dnnl_format_kind_undef, name, "its format kind is undef");
  require_support(desc.format_kind == dnnl_blocked, name, "the format kind ",
                  Named{dnnl_fmt_kind2str, desc.format_kind}, " is not supported");
  validate_blocking(desc, name);
}

bool has_runtime_values(const Desc& desc) {
  const bool laid_out = desc.format_kind == dnnl_blocked;
  for (int axis = 0; axis < desc.ndims; ++axis) {
    if (desc.dims[axis] == at_runtime || (laid_out && desc.format_desc.blocking.strides[axis] == at_runtime))
      return true;
  }
  return desc.offset0 == at_runtime;
}

int64_t block_size(const Desc& desc, int axis) {
  const dnnl_blocking_desc_t& blocking = desc.format_desc.blocking;
  int64_t size = 1;
  for (int i = 0; i < blocking.inner_nblks; ++i) size *= blocking.inner_idxs[i] == axis ? blocking.inner_blks[i] : 1;
  return size;
}

int64_t offset_along(const Desc& desc, int axis, int64_t position) {
  const dnnl_blocking_desc_t& blocking = desc.format_desc.blocking;
  int64_t offset = 0;
  int64_t stride = 1;
  for (int i = blocking.inner_nblks - 1; i >= 0; stride *= blocking.inner_blks[i--]) {
    if (blocking.inner_idxs[i] != axis) continue;
    offset += position % blocking.inner_blks[i] * stride;
    position /= blocking.inner_blks[i];
  }
  // An axis with one position may have any stride, and an empty part may start just past it.
  return is_within_limit(blocking.strides[axis]) ? offset + position * blocking.strides[axis] : offset;
}

int64_t extent_in_bytes(const Desc& desc) {
  if (is_zero(desc)) return 0;
  int64_t last = desc.offset0;
  for (int axis = 0; axis < desc.ndims; ++axis) {
    if (desc.dims[axis] == 0) return 0;
    last += offset_along(desc, axis, desc.padded_dims[axis] - 1);
  }
  return (last + 1) * size_of(type_from(desc.data_type, "memory"));
}

Layout outline_of(const Desc& desc, const char* name, std::optional<Type> type) {
  validate(desc, name);
  require(!is_zero(desc), name, "it is the zero descriptor");
  require_support(!has_runtime_values(desc), name, "this primitive takes no run-time sizes or strides");
  return {type.value_or(type_from(desc.data_type, name)), shape_of(desc)};
}

Dims row_major_order(int rank) {
  Dims order;
  for (int axis = 0; axis < rank; ++axis) order.push_back(axis);
  return order;
}

Dims axis_order(const Desc& desc) {
  Dims order = row_major_order(desc.ndims);
  if (is_any(desc)) return order;
  // Equal strides come from an axis that takes no room, which lies inside the other.
  const auto key = [&](int64_t axis) {
    const bool takes_room = desc.padded_dims[axis] > block_size(desc, static_cast<int>(axis));
    return std::tuple(desc.format_desc.blocking.strides[axis], takes_room, -axis);
  };
  std::sort(order.begin(), order.end(), [&](int64_t a, int64_t b) { return key(a) > key(b); });
  return order;
}

void lay_out(Desc& desc, const Dims& order, std::span<const Block> blocks) {
  desc.format_kind = dnnl_blocked;
  desc.offset0 = 0;
  dnnl_blocking_desc_t& blocking = desc.format_desc.blocking = {};
  int64_t stride = 1;
  for (const Block& block : blocks) {
    blocking.inner_idxs[blocking.inner_nblks] = block.axis;
    blocking.inner_blks[blocking.inner_nblks++] = block.size;
    stride *= block.size;
  }
  for (int i = order.size() - 1; i >= 0; --i) {
    const auto axis = static_cast<int>(order[i]);
    blocking.strides[axis] = stride;
    desc.padded_offsets[axis] = 0;
    if (desc.dims[axis] == at_runtime) {
      stride = desc.padded_dims[axis] = at_runtime;
      continue;
    }
    const int64_t block = block_size(desc, axis);
    const int64_t count = block == 1 ? desc.dims[axis] : (desc.dims[axis] + block - 1) / block;
    desc.padded_dims[axis] = count * block;
    if (stride != at_runtime) stride = checked_product(stride, std::max<int64_t>(count, 1), "tensor");
  }
}

void lay_out_like(Desc& desc, const Desc& model) {
  const dnnl_blocking_desc_t& blocking = model.format_desc.blocking;
  Block blocks[max_rank];
  for (int i = 0; i < blocking.inner_nblks; ++i) {
    blocks[i] = {static_cast<int>(blocking.inner_idxs[i]), blocking.inner_blks[i]};
  }
  lay_out(desc, axis_order(model), std::span(blocks, blocking.inner_nblks));
}

bool has_layout(const Desc& desc, Desc model) {
  model.offset0 = desc.offset0;
  return dnnl_memory_desc_equal(&desc, &model) != 0;
}

Desc describe(int rank, const int64_t* dims, dnnl_data_type_t type) {
  validate_shape(rank, dims, type, "tensor");
  Desc desc{.ndims = rank, .data_type = type, .format_kind = dnnl_format_kind_any};
  std::copy_n(dims, rank, desc.dims);
  std::copy_n(dims, rank, desc.padded_dims);
  return desc;
}

}  // namespace tenon::onednn
