#include "tensor.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace differential {
namespace {

constexpr unsigned char untouched = 0x5b;

// Apart from the heap, which oneDNN's stray writes would damage.
unsigned char arena_bytes[256 << 20];
std::pmr::monotonic_buffer_resource arena(arena_bytes + (16 << 20), 128 << 20);

dnnl_dim_t offset_along(const dnnl_blocking_desc_t& blocking, int axis, dnnl_dim_t position) {
  dnnl_dim_t within = 0;
  dnnl_dim_t step = 1;
  for (int block = blocking.inner_nblks; block-- > 0; step *= blocking.inner_blks[block]) {
    if (blocking.inner_idxs[block] != axis) continue;
    const std::ldiv_t split = std::ldiv(position, blocking.inner_blks[block]);
    within += split.rem * step;
    position = split.quot;
  }
  return position * blocking.strides[axis] + within;
}

// An f16 has the bits of the f32 that is so much smaller.
constexpr float half_scale = 0x1p112F;

void store(Type type, double value, unsigned char* place) {
  const auto single = static_cast<float>(value);
  uint32_t word = is_integer(type) ? static_cast<int32_t>(value) : std::bit_cast<uint32_t>(single);
  if (type == dnnl_f16) word = (word >> 16 & 0x8000) | std::bit_cast<uint32_t>(std::abs(single) / half_scale) >> 13;
  if (type == dnnl_bf16) word >>= 16;
  std::memcpy(place, &word, type >= dnnl_s8 ? 1 : type >= dnnl_f32 ? 4 : 2);
}

double load(Type type, const unsigned char* place) {
  uint32_t word = 0;
  std::memcpy(&word, place, sizeof word);
  if (type == dnnl_f16) return std::bit_cast<float>((word & 0x8000) << 16 | (word & 0x7fff) << 13) * half_scale;
  if (!is_integer(type)) return std::bit_cast<float>(type == dnnl_bf16 ? word << 16 : word);
  return type == dnnl_s32 ? static_cast<int32_t>(word) : type == dnnl_s8 ? static_cast<int8_t>(word) : *place;
}

}  // namespace

Tensor::Tensor(const Desc& desc)
    : desc_(desc),
      element_size_(desc.ndims == 0 ? 0 : static_cast<dnnl_dim_t>(DNNL(data_type_size)(desc.data_type))),
      bytes_(&arena) {
  // A sub-memory reports no size.
  dnnl_dim_t last = desc.offset0;
  for (int axis = 0; desc.format_kind == dnnl_blocked && axis < desc.ndims; ++axis)
    last += offset_along(desc.format_desc.blocking, axis, std::max<dnnl_dim_t>(desc.padded_dims[axis] - 1, 0));
  const size_t size = std::max<size_t>(DNNL(memory_desc_get_size)(&desc), (last + 1) * element_size_);
  bytes_.assign((size / margin + 3) * margin, untouched);
  dnnl_memory_t memory = nullptr;
  CALL(memory_create, &memory, &desc, Library::in_use->engine, data());
  memory_.reset(memory, DNNL(memory_destroy));
}

void Tensor::release_all() { arena.release(); }

Dims Tensor::offsets(const dnnl_dim_t* sizes) const {
  Dims all(desc_.ndims == 0 ? 0 : 1, desc_.offset0 * element_size_);
  for (int axis = 0; axis < desc_.ndims; ++axis) {
    Dims longer(all.size() * sizes[axis]);
    for (dnnl_dim_t position = 0; position < sizes[axis]; ++position) {
      const dnnl_dim_t along = offset_along(desc_.format_desc.blocking, axis, position) * element_size_;
      for (size_t i = 0; i < all.size(); ++i) longer[i * sizes[axis] + position] = all[i] + along;
    }
    all = std::move(longer);
  }
  return all;
}

void Tensor::reorder_from(const Tensor& source) {
  const Library& library = *Library::in_use;
  dnnl_primitive_desc_t pd = nullptr;
  dnnl_primitive_t primitive = nullptr;
  CALL(reorder_primitive_desc_create, &pd, &source.desc_, library.engine, &desc_, library.engine, nullptr);
  CALL(primitive_create, &primitive, pd);
  const dnnl_exec_arg_t arguments[] = {{DNNL_ARG_FROM, source.memory()}, {DNNL_ARG_TO, memory()}};
  CALL(primitive_execute, primitive, library.stream, 2, arguments);
  CALL(primitive_destroy, primitive);
  CALL(primitive_desc_destroy, pd);
}

void Tensor::write(const std::vector<double>& values) {
  if (values.empty()) return;
  if (is_opaque()) {
    Tensor plain(strided(shape_of(desc_), desc_.data_type));
    plain.write(values);
    return reorder_from(plain);
  }
  for (const dnnl_dim_t offset : offsets(desc_.padded_dims)) std::fill_n(data() + offset, element_size_, 0);
  const double* value = values.data();
  for (const dnnl_dim_t offset : offsets(desc_.dims)) store(desc_.data_type, *value++, data() + offset);
}

std::vector<double> Tensor::read() {
  if (is_opaque()) return {data(), data() + DNNL(memory_desc_get_size)(&desc_)};
  std::vector<double> values;
  for (const dnnl_dim_t offset : offsets(desc_.dims)) values.push_back(load(desc_.data_type, data() + offset));
  return values;
}

const char* Tensor::damage() {
  if (is_opaque()) return nullptr;
  for (const dnnl_dim_t offset : offsets(desc_.dims)) std::fill_n(data() + offset, element_size_, 0);
  for (const dnnl_dim_t offset : offsets(desc_.padded_dims)) {
    if (load(desc_.data_type, data() + offset) != 0) return "its padding is not zero";
    std::fill_n(data() + offset, element_size_, untouched);
  }
  const bool intact = std::count(bytes_.begin(), bytes_.end(), untouched) == std::ssize(bytes_);
  return intact ? nullptr : "a byte outside it was written";
}

}  // namespace differential
