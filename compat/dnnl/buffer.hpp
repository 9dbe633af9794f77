#pragma once

// Blocked layouts as the strided views that the engine takes.

#include <initializer_list>
#include <vector>

#include "dnnl/desc.hpp"
#include "tenon/context.hpp"

namespace tenon::onednn {

/// A box of a tensor in which blocked layouts are strided. Its axes are digits of the tensor's own: with blocks of 16,
/// channels 0 to 31 are 2 steps of 16 by 16 steps of 1.
struct Piece {
  Dims start;  ///< A position on each axis of the tensor.
  Dims counts;
  Dims axes;
  Dims steps;
};

/// A descriptor with its data.
struct Buffer {
  const Desc* desc;
  void* handle;
  Device device;

  /// The whole tensor, which must have no blocks.
  View view() const;
  /// A piece of a tensor that this one has the shape of, or broadcasts to.
  View view(const Piece& piece) const;
  /// Any strided view that starts `offset` elements from the first.
  View view(const Layout& layout, int64_t offset = 0) const {
    if (layout.count() == 0) return {nullptr, layout, device};
    return {static_cast<char*>(handle) + (desc->offset0 + offset) * size_of(layout.type()), layout, device};
  }
};

/// The part of `whole` that goes with a piece of the tensor that it broadcasts to, at the same rank.
ConstView piece_of(const ConstView& whole, const Piece& piece);

/// Whether the layouts' blocks divide each other, so that they can be cut into common pieces.
bool blocks_nest(std::initializer_list<const Desc*> descs);

/// Pieces that cover the positions from `first` up to `last`, in all of the layouts, whose blocks nest.
std::vector<Piece> cut(const Dims& first, const Dims& last, std::initializer_list<const Desc*> descs);

/// Pieces that cover all of `shape`.
inline std::vector<Piece> cut(const Dims& shape, std::initializer_list<const Desc*> descs) {
  return cut({zero_desc.dims, zero_desc.dims + shape.size()}, shape, descs);
}

/// Calls `visit` with a view of each buffer, for each piece of the first one. Without blocks that is one call.
template <class Visit, class... Buffers>
void for_each_piece(Visit visit, const Buffer& lead, const Buffers&... others) {
  if (is_plain(*lead.desc) && (is_plain(*others.desc) && ...)) return visit(lead.view(), others.view()...);
  for (const Piece& piece : cut(shape_of(*lead.desc), {lead.desc, others.desc...})) {
    visit(lead.view(piece), others.view(piece)...);
  }
}

/// dst = src, where their blocks nest. Between two devices it waits until dst is complete.
void copy(const Buffer& src, const Buffer& dst, const Context& context);

void zero_padding(const Buffer& buffer, const Context& context);

}  // namespace tenon::onednn
