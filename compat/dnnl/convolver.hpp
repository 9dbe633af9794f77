#pragma once

#include "dnnl/execution.hpp"
#include "dnnl/layer.hpp"
#include "tenon/detail/convolution.hpp"

namespace tenon::onednn {

/// A deconvolution has the same descriptor.
using ConvolutionDesc = dnnl_convolution_desc_t;

/// One pass of a convolution or a deconvolution, in the engine's terms.
class Convolver {
 public:
  /// `desc` outlives this object.
  explicit Convolver(ConvolutionDesc& desc);

  const Layer<Desc*>& tensors() const { return tensors_; }
  const Layer<const Role*>& roles() const { return roles_; }

  /// Whether the engine runs it as a forward pass from `src` to `dst`, and so with attributes.
  bool runs_forward() const { return direction_ == detail::ConvolutionPass::forward; }

  /// Types wait for the primitive descriptor, as in oneDNN.
  void check_shapes() const;

  /// Checks the pass with the fusion in `options`, and completes them. Settles each `any`, and `convolution_auto`.
  void settle(ConvolutionOptions& options, dnnl_scratchpad_mode_t mode);

  /// What `run` takes: the client's tensor, or a stand-in for one with blocks that the engine does not read.
  static View image(Execution& run, const Role& role);
  View weights(Execution& run, const Role& role) const;

  /// Sets the algorithm in `options`.
  void run(const View& src, const View& weights, const View& dst, ConvolutionOptions& options) const;

 private:
  template <class Use>
  void with_outlines(ConvolutionOptions& options, std::optional<Type> type, Use use) const;
  Layout as_engine_has(const Layout& weights) const;
  bool pack(Desc& weights) const;
  /// Whether another layout would gain less than a reorder of the weights costs.
  bool suits_row_major(dnnl_scratchpad_mode_t mode) const;
  Dims unpacked_order() const;
  int reads_axis() const { return 2 * outputs_axis_ + 1 - writes_axis_; }

  ConvolutionDesc& desc_;
  Layer<const Role*> roles_;
  Layer<Desc*> tensors_;
  detail::ConvolutionPass::Direction direction_;
  bool transposed_;
  int outputs_axis_;  // Of the weights. That of the inputs follows it.
  int writes_axis_;   // The one of those two along which the engine's vectors run.
  ConvolutionGeometry geometry_;
  ConvolutionAlgorithm algorithm_ = ConvolutionAlgorithm::direct;
  bool packed_ = false;
  std::optional<Layout> weights_;  // Unless they need a stand-in.
};

/// The lists of a `desc_init`, each with a value for each spatial axis.
struct ConvolutionLists {
  const dnnl_dim_t* strides;
  const dnnl_dim_t* gaps;  ///< Between taps. Null for none.
  const dnnl_dim_t* padding_before;
  const dnnl_dim_t* padding_after;  ///< Null for `padding_before`.
};

/// A descriptor whose shapes are checked.
ConvolutionDesc describe_convolution(dnnl_primitive_kind_t kind, dnnl_prop_kind_t direction, dnnl_alg_kind_t algorithm,
                                     const Layer<const Desc*>& tensors, const ConvolutionLists& lists);

}  // namespace tenon::onednn
