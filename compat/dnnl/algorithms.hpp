#pragma once

// The eltwise and binary algorithms, which serve both as primitives and as post-ops.

#include "dnnl/guard.hpp"
#include "tenon/epilogue.hpp"

namespace tenon::onednn {

/// Throws unless `algorithm` is an eltwise one that takes these parameters.
Activation activation_of(dnnl_alg_kind_t algorithm, float alpha, float beta);

/// Whether the gradient of an eltwise algorithm is computed from dst.
bool uses_dst(dnnl_alg_kind_t algorithm);

/// Throws unless `algorithm` is a binary one.
Binary::Kind binary_of(dnnl_alg_kind_t algorithm);

}  // namespace tenon::onednn
