#include "draw.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>
#include <string_view>

namespace differential {
namespace {

using Tags = std::vector<dnnl_format_tag_t>;

const Tags& tags_of_rank(int rank) {
  static const auto tags = [] {
    std::array<Tags, DNNL_MAX_NDIMS + 1> by_rank;
    for (int value = dnnl_a; value < dnnl_format_tag_last; ++value) {
      const auto tag = static_cast<dnnl_format_tag_t>(value);
      int last_axis = 0;
      for (const char letter : std::string_view(DNNL(fmt_tag2str)(tag)))
        last_axis = std::max(last_axis, std::tolower(letter) - 'a');
      if (last_axis < DNNL_MAX_NDIMS) by_rank[last_axis + 1].push_back(tag);
    }
    return by_rank;
  }();
  return tags[rank];
}

}  // namespace

// SplitMix64.
uint64_t Draw::bits() {
  uint64_t x = state_ += 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

int Draw::size(int most) {
  if (most >= 8 && one_in(4)) return 8 * integer(1, std::min(most / 8, 6));
  return integer(1, std::min(most, one_of({3, 9, 20, most})));
}

Dims Draw::shape(int least_rank, int most_rank, int most) {
  Dims dims(most_rank > 5 && one_in(20) ? integer(7, DNNL_MAX_NDIMS) : integer(least_rank, most_rank));
  for (int i = 0, rank = rank_of(dims); i < rank; ++i) {
    const int axis = (i + 1) % rank;  // The channels choose first.
    most /= static_cast<int>(dims[axis] = size(std::min(most, i == 0 || rank <= 2 ? 70 : 12)));
  }
  if (one_in(60)) dims[integer(0, rank_of(dims) - 1)] = 0;
  return dims;
}

int Draw::mask(int rank) {
  const int all = (1 << rank) - 1;
  return one_of({0, 0, 2, 2, all - all / 2, all, integer(0, all)}) & all;
}

dnnl_format_tag_t Draw::blocked_tag(int rank) {
  constexpr dnnl_format_tag_t by_channels[][2] = {
      {dnnl_aBc8b, dnnl_aBc16b}, {dnnl_aBcd8b, dnnl_aBcd16b}, {dnnl_aBcde8b, dnnl_aBcde16b}};
  if (3 <= rank && rank <= 5 && !one_in(3)) return by_channels[rank - 3][one_in(3) ? 1 : 0];
  return tags_of_rank(rank)[bits() % tags_of_rank(rank).size()];
}

Desc Draw::spaced(const Dims& shape, Type type, bool gaps, std::string& words) {
  const int rank = rank_of(shape);
  std::vector<int> order(rank);
  std::iota(order.begin(), order.end(), 0);
  const int style = integer(0, 3);
  if (style == 0 && rank > 2) std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  for (int i = 0; style == 1 && i < rank; ++i) std::swap(order[i], order[integer(i, rank - 1)]);
  Dims strides(rank);
  dnnl_dim_t stride = gaps && one_in(4) ? 2 : 1;
  for (int i = rank - 1; i >= 0; --i) {
    strides[order[i]] = stride;
    stride = stride * std::max<dnnl_dim_t>(shape[order[i]], 1) + (gaps ? one_of({0, 1, 5}) : 0);
  }
  for (const int axis : order) words += static_cast<char>('a' + axis);
  if (gaps) words += ":strides=" + to_string(strides);
  return strided(shape, type, strides.data());
}

Desc Draw::part(const Dims& shape, Type type, std::string& words) {
  const int rank = rank_of(shape);
  const dnnl_format_tag_t tag = one_in(3) ? blocked_tag(rank) : tags_of_rank(rank)[0];
  const Dims block = [&] {
    const Desc unit = tagged(Dims(rank, 1), type, tag);
    return Dims(unit.padded_dims, unit.padded_dims + rank);
  }();
  Dims whole = shape;
  Dims offsets(rank);
  for (int grown = integer(1, 2); grown > 0; --grown) {
    const int axis = integer(0, rank - 1);
    offsets[axis] = block[axis] * integer(0, 2);
    const bool more_follows = one_in(2) && shape[axis] % block[axis] == 0;
    whole[axis] = offsets[axis] + shape[axis] + (more_follows ? block[axis] : 0);
  }
  words += std::string(DNNL(fmt_tag2str)(tag)) + ":at=" + to_string(offsets) + ":of=" + to_string(whole);
  const Desc parent = tagged(whole, type, tag);
  Desc desc;
  CALL(memory_desc_init_submemory, &desc, &parent, shape.data(), offsets.data());
  return desc;
}

Desc Draw::layout(const Dims& shape, Type type, std::string& words) {
  const int kind = integer(1, 10);
  if (kind <= 6) return spaced(shape, type, kind == 6, words);
  if (kind == 7) return part(shape, type, words);
  const dnnl_format_tag_t tag = blocked_tag(rank_of(shape));
  words += DNNL(fmt_tag2str)(tag);
  return tagged(shape, type, tag);
}

Dims masked(Dims shape, int mask) {
  for (int axis = 0; axis < rank_of(shape); ++axis) {
    if ((mask >> axis & 1) == 0) shape[axis] = 1;
  }
  return shape;
}

std::string to_string(const Dims& dims) {
  std::string text;
  for (const dnnl_dim_t size : dims) text += (text.empty() ? "" : "x") + std::to_string(size);
  return text;
}

}  // namespace differential
