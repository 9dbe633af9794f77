#include "dnnl/buffer.hpp"

#include <algorithm>

#include "tenon/copy.hpp"

namespace tenon::onednn {
namespace {

/// The steps along `axis` at which some layout changes its stride, in ascending order from 1.
std::vector<int64_t> place_values(int axis, std::initializer_list<const Desc*> descs) {
  std::vector<int64_t> places = {1};
  for (const Desc* desc : descs) {
    const dnnl_blocking_desc_t& blocking = desc->format_desc.blocking;
    int64_t place = 1;
    for (int i = blocking.inner_nblks - 1; i >= 0; --i) {
      if (blocking.inner_idxs[i] == axis) places.push_back(place *= blocking.inner_blks[i]);
    }
  }
  std::sort(places.begin(), places.end());
  places.erase(std::unique(places.begin(), places.end()), places.end());
  return places;
}

/// Gives every piece one more digit. A piece that has no room for it is repeated instead.
void add_digit(std::vector<Piece>& pieces, int axis, int64_t count, int64_t step) {
  for (std::size_t i = pieces.size(); count > 1 && i-- > 0;) {
    if (pieces[i].counts.size() < max_rank) {
      pieces[i].counts.push_back(count);
      pieces[i].axes.push_back(axis);
      pieces[i].steps.push_back(step);
      continue;
    }
    for (int64_t repeat = 1; repeat < count; ++repeat) {
      pieces.push_back(pieces[i]);
      pieces.back().start[axis] += repeat * step;
    }
  }
}

/// The offset and layout of `piece` in a tensor of `sizes`, where position i on an axis lies `offset_along(axis, i)`
/// on.
template <class OffsetAlong>
std::pair<int64_t, Layout> locate(const Piece& piece, Type type, const Dims& sizes, OffsetAlong offset_along) {
  int64_t offset = 0;
  for (int axis = 0; axis < sizes.size(); ++axis)
    offset += sizes[axis] == 1 ? 0 : offset_along(axis, piece.start[axis]);
  Dims shape = piece.counts;
  Dims strides = piece.steps;
  for (int digit = 0; digit < shape.size(); ++digit) {
    const auto axis = static_cast<int>(piece.axes[digit]);
    if (sizes[axis] == 1) shape[digit] = 1;
    strides[digit] = sizes[axis] == 1 ? 0 : offset_along(axis, piece.steps[digit]);
  }
  return {offset, {type, shape, strides}};
}

}  // namespace

View Buffer::view() const {
  return view(Layout(type_from(desc->data_type, "memory"), shape_of(*desc), strides_of(*desc)));
}

View Buffer::view(const Piece& piece) const {
  const auto [offset, layout] = locate(piece, type_from(desc->data_type, "memory"), shape_of(*desc),
                                       [&](int axis, int64_t position) { return offset_along(*desc, axis, position); });
  return view(layout, offset);
}

ConstView piece_of(const ConstView& whole, const Piece& piece) {
  const auto [offset, layout] = locate(piece, whole.type(), whole.shape(),
                                       [&](int axis, int64_t position) { return position * whole.strides()[axis]; });
  return {static_cast<const char*>(whole.data()) + offset * size_of(whole.type()), layout, whole.device()};
}

bool blocks_nest(std::initializer_list<const Desc*> descs) {
  if (std::count_if(descs.begin(), descs.end(), [](const Desc* desc) { return !is_plain(*desc); }) <= 1) return true;
  for (int axis = 0; axis < (*descs.begin())->ndims; ++axis) {
    const std::vector<int64_t> places = place_values(axis, descs);
    const auto ragged = [](int64_t inner, int64_t outer) { return outer % inner != 0; };
    if (std::adjacent_find(places.begin(), places.end(), ragged) != places.end()) return false;
  }
  return true;
}

std::vector<Piece> cut(const Dims& first, const Dims& last, std::initializer_list<const Desc*> descs) {
  std::vector<Piece> pieces = {{.start = first}};
  for (int axis = 0; axis < first.size(); ++axis) {
    const std::vector<int64_t> places = place_values(axis, descs);
    std::vector<Piece> longer;
    // Counts from `first` to `last` as an odometer would, in the largest steps that are aligned and fit.
    for (int64_t position = first[axis]; position < last[axis];) {
      std::size_t level = places.size() - 1;
      while (position % places[level] != 0 || position + places[level] > last[axis]) --level;
      int64_t end = last[axis];
      if (level + 1 < places.size()) end = std::min(end, (position / places[level + 1] + 1) * places[level + 1]);
      const int64_t count = (end - position) / places[level];

      std::vector<Piece> run = pieces;
      for (Piece& piece : run) piece.start[axis] = position;
      add_digit(run, axis, count, places[level]);
      for (std::size_t inner = level; inner-- > 0;)
        add_digit(run, axis, places[inner + 1] / places[inner], places[inner]);
      longer.insert(longer.end(), run.begin(), run.end());
      position += count * places[level];
    }
    pieces = std::move(longer);
  }
  return pieces;
}

void copy(const Buffer& src, const Buffer& dst, const Context& context) {
  const auto move = src.device == dst.device ? tenon::copy : transfer;
  for_each_piece([&](const View& from, const View& to) { move(from, to, {context}); }, src, dst);
}

void zero_padding(const Buffer& buffer, const Context& context) {
  const Desc& desc = *buffer.desc;
  if (std::equal(desc.dims, desc.dims + desc.ndims, desc.padded_dims) || extent_in_bytes(desc) == 0) return;
  Dims first(zero_desc.dims, zero_desc.dims + desc.ndims);
  Dims last = padded_shape_of(desc);
  Desc whole = desc;  // An axis of size 1 would broadcast.
  std::copy_n(desc.padded_dims, desc.ndims, whole.dims);
  const Buffer padded = {&whole, buffer.handle, buffer.device};
  for (int axis = 0; axis < desc.ndims; ++axis) {
    first[axis] = desc.dims[axis];
    for (const Piece& piece : cut(first, last, {&desc})) fill(padded.view(piece), 0, {context});
    first[axis] = 0;
    last[axis] = desc.dims[axis];
  }
}

}  // namespace tenon::onednn
