#include "fuzz/dnnl/draw.hpp"

#include <dnnl_debug.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <string_view>

namespace tenon::fuzz {
namespace {

int rank_of(const Shape& shape) { return static_cast<int>(shape.size()); }

/// Sums and products of extreme sizes wrap around, and so make more of them.
int64_t plus(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<std::uint64_t>(a) + b); }
int64_t times(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<std::uint64_t>(a) * b); }

const std::vector<dnnl_format_tag_t>& tags_of(int rank, bool blocked) {
  static std::vector<dnnl_format_tag_t> tags[DNNL_MAX_NDIMS + 1][2];
  for (int tag = tags[1][0].empty() ? dnnl_a : dnnl_format_tag_last; tag < dnnl_format_tag_last; ++tag) {
    const std::string_view name = dnnl_fmt_tag2str(static_cast<dnnl_format_tag_t>(tag));
    const std::size_t axes = std::min(name.find_first_of("123456789"), name.size());
    tags[axes][axes < name.size()].push_back(static_cast<dnnl_format_tag_t>(tag));
  }
  rank = std::clamp(rank, 1, DNNL_MAX_NDIMS);
  return tags[rank][blocked && !tags[rank][1].empty()];
}

}  // namespace

double count_of(const Shape& shape) { return std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<>()); }

bool succeeds(dnnl_status_t status) {
  expect(status <= dnnl_unimplemented, "a refusal is deliberate", tenon_last_error());
  return status == dnnl_success;
}

int64_t Draw::extreme() {
  if (one_in(2)) return one_of<int64_t>({0, 0, 0, -1, 1, DNNL_RUNTIME_DIM_VAL, INT64_MIN + 1, INT64_MAX});
  const int64_t near_a_power =
      (int64_t{1} << one_of({8, 15, 16, 24, 30, 31, 31, 32, 40, 52, 56, 57, 62})) - integer(0, 2);
  return one_in(8) ? -near_a_power : near_a_power;
}

int64_t Draw::size(int most) {
  if (rarely(64)) return extreme();
  const int usual = one_in(3) ? one_of({8, 16, 16, 32, 48, 64, 128, 256}) + one_of({-1, 0, 0, 1}) : integer(1, 7);
  return usual <= most ? usual : integer(1, std::max(most, 1));
}

Shape Draw::shape(int least_rank, int most_rank, int most_elements) {
  Shape sizes(rarely() ? integer(1, DNNL_MAX_NDIMS + 1) : integer(least_rank, most_rank));
  if (rank_of(sizes) < least_rank) sizes.resize(least_rank);  // Callers index it. `laid_out` spoils ranks downwards.
  for (const int axis : permutation(sizes.size())) {
    sizes[axis] = size(most_elements);
    most_elements /= static_cast<int>(std::clamp<int64_t>(sizes[axis], 1, INT32_MAX));
  }
  return sizes;
}

Shape Draw::broadcast(Shape shape) {
  const int kept = byte();
  for (int axis = 0; axis < rank_of(shape); ++axis) shape[axis] = (kept >> axis % 8 & 1) != 0 ? shape[axis] : 1;
  return shape;
}

int Draw::axis(const Shape& shape) { return static_cast<int>(spoilt(integer(0, std::max(rank_of(shape) - 1, 0)))); }

float Draw::real(float usual) {
  if (rarely(32)) return one_of({0.0F, -0.0F, -1.0F, 1e-42F, 3e9F, 3e38F, -3e38F, INFINITY, -INFINITY, NAN});
  return one_in(2) ? usual : static_cast<float>(integer(1, 16)) / 4;
}

dnnl_prop_kind_t Draw::forward() {
  if (rarely())
    return one_of({dnnl_prop_kind_undef, dnnl_backward, dnnl_backward_data, dnnl_backward_bias, dnnl_prop_kind_t(-1)});
  return one_of({dnnl_forward_training, dnnl_forward_training, dnnl_forward_inference});
}

dnnl_alg_kind_t Draw::algorithm(std::initializer_list<dnnl_alg_kind_t> valid) {
  return rarely() ? algorithm("") : one_of(valid);
}

dnnl_alg_kind_t Draw::algorithm(const char* prefix) {
#define ALGORITHM(name, value) std::pair<std::string_view, dnnl_alg_kind_t>{#name, dnnl_##name},
  static constexpr std::array algorithms = {ALGORITHM(alg_kind_undef, 0) TENON_DNNL_ALGORITHMS(ALGORITHM)};
#undef ALGORITHM
  if (rarely()) return one_in(2) ? algorithm("") : static_cast<dnnl_alg_kind_t>(extreme());
  std::vector<dnnl_alg_kind_t> valid;
  for (const auto& [name, value] : algorithms) {
    if (name.starts_with(prefix)) valid.push_back(value);
  }
  return valid[integer(0, static_cast<int>(valid.size()) - 1)];
}

std::vector<int> Draw::permutation(std::size_t rank) {
  std::vector<int> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  for (int i = static_cast<int>(rank) - 1; i > 0; --i) std::swap(axes[i], axes[integer(0, i)]);
  return axes;
}

Desc Draw::dense(const Shape& shape, DataType type) {
  Desc desc = {};
  succeeds(dnnl_memory_desc_init_by_strides(&desc, rank_of(shape), shape.data(), type, nullptr));
  return desc;
}

Desc Draw::by_tag(const Shape& shape, DataType type, bool blocked) {
  const std::vector<dnnl_format_tag_t>& tags = tags_of(rank_of(shape), blocked);
  auto tag = tags[integer(0, static_cast<int>(tags.size()) - 1)];
  if (rarely()) tag = static_cast<dnnl_format_tag_t>(spoilt(integer(0, dnnl_format_tag_last + 1)));
  if (blocked && 3 <= shape.size() && shape.size() <= 5 && one_in(2)) {  // The layouts that clients use most.
    constexpr dnnl_format_tag_t usual[][2] = {
        {dnnl_aBc8b, dnnl_aBc16b}, {dnnl_aBcd8b, dnnl_aBcd16b}, {dnnl_aBcde8b, dnnl_aBcde16b}};
    tag = usual[shape.size() - 3][integer(0, 1)];
  }
  Desc desc = {};
  succeeds(dnnl_memory_desc_init_by_tag(&desc, rank_of(shape), shape.data(), type, tag));
  return desc;
}

Desc Draw::by_strides(const Shape& shape, DataType type) {
  Shape strides(shape.size());
  int64_t stride = one_of({1, 1, 1, 2});
  for (const int axis : permutation(shape.size())) {
    strides[axis] = one_in(shape[axis] == 1 ? 4 : 32) ? extreme() : stride;
    stride = plus(times(stride, shape[axis]), one_of({0, 0, 1, 5}));
  }
  Desc desc = {};
  succeeds(dnnl_memory_desc_init_by_strides(&desc, rank_of(shape), shape.data(), type, strides.data()));
  return desc;
}

Desc Draw::part(const Shape& shape, DataType type) {
  Shape whole = shape;
  Shape offsets(shape.size());
  for (int cuts = shape.empty() ? 0 : integer(1, 2); cuts > 0; --cuts) {
    const int axis = integer(0, rank_of(shape) - 1);
    offsets[axis] = spoilt(one_of({0, 1, 2, 16}));
    whole[axis] = plus(plus(shape[axis], offsets[axis]), one_of({0, 0, 1, 3}));
  }
  const Desc parent = layout(whole, type);
  Desc desc = {};
  if (parent.ndims == rank_of(shape))
    succeeds(dnnl_memory_desc_init_submemory(&desc, &parent, shape.data(), offsets.data()));
  return desc;
}

Desc Draw::reshaped(const Shape& shape, DataType type) {
  Shape before;
  for (const int64_t size : shape) {
    const int change = integer(0, 5);
    if (change == 0 && !before.empty()) {
      before.back() = times(before.back(), size);
    } else if (change == 1) {
      const int64_t factor = size % 2 == 0 ? 2 : 1;
      before.insert(before.end(), {size / factor, factor});
    } else {
      before.push_back(spoilt(size));
    }
  }
  const Desc from = layout(before, type);
  Desc desc = {};
  succeeds(dnnl_memory_desc_reshape(&desc, &from, rank_of(shape), shape.data()));
  return desc;
}

Desc Draw::permuted(const Shape& shape, DataType type) {
  std::vector<int> axes = permutation(shape.size());
  Shape before;
  for (int& axis : axes) {
    before.push_back(shape[axis]);
    axis = static_cast<int>(spoilt(axis));
  }
  const Desc from = layout(before, type);
  Desc desc = {};
  succeeds(dnnl_memory_desc_permute_axes(&desc, &from, axes.data()));
  return desc;
}

Desc Draw::layout(const Shape& shape, DataType type) {
  Desc desc = {};
  switch (integer(0, 15)) {
    case 0:
      desc = part(shape, type);
      break;
    case 1:
      desc = reshaped(shape, type);
      break;
    case 2:
      desc = permuted(shape, type);
      break;
    case 3:
    case 4:
      desc = by_strides(shape, type);
      break;
    default:
      if (one_in(2)) desc = by_tag(shape, type, one_in(2));
  }
  if (desc.ndims == 0) desc = dense(shape, type);
  if (desc.ndims > 0 && rarely(100)) edit(desc);
  return desc;
}

// The fields are public, and clients write them.
void Draw::edit(Desc& desc) {
  dnnl_blocking_desc_t& blocking = desc.format_desc.blocking;
  const int axis = integer(0, desc.ndims - 1);
  const int block = std::clamp(blocking.inner_nblks, 0, DNNL_MAX_NDIMS - 1);
  const int64_t value = one_in(2) ? extreme() : integer(0, 40);
  switch (integer(0, 5)) {
    case 0:
      blocking.inner_nblks = one_in(8) ? static_cast<int>(value) : block + 1;
      blocking.inner_idxs[block] = spoilt(axis);
      blocking.inner_blks[block] = value;
      break;
    case 1:
      desc.format_kind = static_cast<dnnl_format_kind_t>(integer(-1, 5));
      break;
    default:
      *one_of({&desc.dims[axis], &desc.padded_dims[axis], &desc.padded_offsets[axis], &desc.offset0,
               &blocking.strides[axis]}) = value;
  }
}

const Desc* Draw::laid_out(const Shape& shape, DataType type) {
  Shape sizes = shape;
  if (!sizes.empty() && rarely()) one_in(2) ? sizes.pop_back() : void(sizes[integer(0, rank_of(sizes) - 1)] = size());
  Desc& desc = descs_.emplace_back(layout(sizes, type));
  if (rarely() && one_in(4)) one_in(2) ? void(desc.ndims = one_of({-1, 13, INT32_MAX})) : void(desc.extra.flags = 1);
  dnnl_memory_desc_get_size(&desc);
  expect(dnnl_memory_desc_equal(&desc, &desc) != 0, "a descriptor equals itself");
  return &desc;
}

const Desc* Draw::tensor(const Shape& shape, DataType type) {
  if (rarely()) return nullptr;
  Desc any = {};
  if (!one_in(4) ||
      !succeeds(dnnl_memory_desc_init_by_tag(&any, rank_of(shape), shape.data(), type, dnnl_format_tag_any)))
    return laid_out(shape, type);
  if (any.ndims > 0 && rarely()) edit(any);
  return &descs_.emplace_back(any);
}

}  // namespace tenon::fuzz
