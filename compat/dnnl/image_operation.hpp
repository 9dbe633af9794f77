#pragma once

// What pooling and resampling share: they map each channel of [batch, channels, spatial...] on its own.

#include "dnnl/fusion.hpp"

namespace tenon::onednn {

/// The tensors of one execution. Since channels are independent, a block of them serves as an image of its own, where
/// all tensors have the same blocks and no post-op has an operand. Other blocked tensors pass through a copy.
class Images {
 public:
  explicit Images(Execution& run);

  View operator[](const Role& role) const;

 private:
  Execution& run_;
  bool in_blocks_;
};

/// Refuses a GPU, and all attributes but the post-ops of a forward pass.
void check_image_request(const Operation& operation, const char* primitive);

/// An operation whose descriptor has src, dst and their gradients.
template <class OpDesc>
class ImageOperation : public Described<OpDesc> {
 protected:
  using Described<OpDesc>::desc_;

  ImageOperation(const void* desc, const Request& request) : Described<OpDesc>(desc, request) {}

  /// Settles and declares the tensors, once their shapes are checked. An `any` follows the tensor on the other side.
  void declare_images(const Request& request, const char* primitive) {
    check_image_request(*this, primitive);
    const bool forward = is_forward(desc_.prop_kind);
    Desc& from = forward ? desc_.src_desc : desc_.diff_dst_desc;
    Desc& to = forward ? desc_.dst_desc : desc_.diff_src_desc;
    const Desc* hinted = forward ? nullptr : request.hinted(DNNL_ARG_DST, from);
    if (is_any(from) && hinted != nullptr) lay_out_like(from, *hinted);
    if (is_any(from)) is_any(to) ? lay_out(from, row_major_order(from.ndims)) : lay_out_like(from, to);
    if (is_any(to)) lay_out_like(to, from);
    this->declare(forward ? role::src : role::diff_dst, from);
    this->declare(forward ? role::dst : role::diff_src, to);
    this->declare_operands(to);
  }

  /// Replaces `steps` with the post-ops.
  void fuse(const Fusion& fusion, Epilogue& steps) const {
    steps.clear();
    if (this->fuses()) fusion.append_steps(shape_of(desc_.dst_desc), steps);
  }
};

/// src or diff_src, whichever `desc` uses.
template <class OpDesc>
auto& source_of(OpDesc& desc) {
  return is_forward(desc.prop_kind) ? desc.src_desc : desc.diff_src_desc;
}

/// dst or diff_dst, whichever `desc` uses.
template <class OpDesc>
auto& destination_of(OpDesc& desc) {
  return is_forward(desc.prop_kind) ? desc.dst_desc : desc.diff_dst_desc;
}

}  // namespace tenon::onednn
