#include "dnnl/piecewise.hpp"

#include <algorithm>

namespace tenon::onednn {
namespace {

bool have_same_blocks(const Desc& first, const Desc& second) {
  const dnnl_blocking_desc_t& a = first.format_desc.blocking;
  const dnnl_blocking_desc_t& b = second.format_desc.blocking;
  return std::equal(a.inner_blks, a.inner_blks + a.inner_nblks, b.inner_blks, b.inner_blks + b.inner_nblks) &&
         std::equal(a.inner_idxs, a.inner_idxs + a.inner_nblks, b.inner_idxs);
}

/// Whether `desc` is padded along an axis on which it is broadcast to `output`, where a piece would read the padding.
bool broadcasts_padding(const Desc& desc, const Desc& output) {
  for (int axis = 0; axis < desc.ndims; ++axis) {
    if (desc.dims[axis] != output.dims[axis] && desc.padded_dims[axis] != 1) return true;
  }
  return false;
}

}  // namespace

void cut_steps(const Epilogue& whole, const Piece& piece, Epilogue& part) {
  part = whole;
  for (Step& step : part) {
    if (auto* binary = std::get_if<Binary>(&step)) binary->operand = piece_of(binary->operand, piece);
    if (auto* prelu = std::get_if<Prelu>(&step)) prelu->alpha = piece_of(prelu->alpha, piece);
  }
}

Piecewise::Piecewise(Execution& run, const Role& output)
    : run_(run), output_(run.buffer(output)), blocked_(output_.desc) {}

Buffer Piecewise::input(const Role& role) {
  const Buffer buffer = run_.buffer(role);
  const Desc& desc = *buffer.desc;
  if (is_plain(*blocked_) && !is_plain(desc) && shape_of(desc) == shape_of(*blocked_)) blocked_ = &desc;
  const bool fits = (is_plain(desc) || have_same_blocks(desc, *blocked_)) && !broadcasts_padding(desc, *output_.desc);
  return fits ? buffer : run_.staged(role, desc.data_type);
}

}  // namespace tenon::onednn
