#pragma once

// The attributes that quantise a recurrent network, and the reorders that prepare its tensors.

#include "dnnl/operations/rnn_tensors.hpp"
#include "tenon/detail/rnn.hpp"

namespace tenon::onednn {

bool has_rnn_quantization(const dnnl_primitive_attr& attr);

/// The attributes of a network in the engine's terms, as views into `attr`. Refuses those that it cannot take.
detail::RnnQuantization quantization_of(const dnnl_primitive_attr& attr, const RnnDesc& desc);

/// The steps of a reorder with such attributes. A dst of rank 3 is data, and one of rank 5 is weights. At rank 4 it is
/// a projection if it is s8 and has blocks, and otherwise a state.
void append_rnn_quantization(const dnnl_primitive_attr& attr, const Desc& src, const Desc& dst, Epilogue& steps);

}  // namespace tenon::onednn
