#pragma once

// The tensors of a recurrent network's descriptor, as one table.

#include <string_view>

#include "dnnl/operation.hpp"
#include "tenon/rnn.hpp"

namespace tenon::onednn {

using RnnDesc = dnnl_rnn_desc_t;

/// A tensor and its gradient.
struct RnnTensor {
  enum Kind { source, parameter, result };
  enum Cells { all, lstm, augru };

  const char* name;
  const char* gradient_name;
  int arg;
  Kind kind;
  Desc RnnDesc::*value;
  Desc RnnDesc::*gradient;
  /// A letter for each axis; see `RnnSizes::along`.
  std::string_view axes;
  Cells cells = all;
  bool optional = true;

  /// Whether the descriptor's cell can have it.
  bool fits(const RnnDesc& desc) const;
  bool is_in(const RnnDesc& desc) const { return fits(desc) && !is_zero(desc.*value); }
  /// Whether it is one of the operands that decide the network's type.
  bool is_matrix() const;

  /// `index` counts the tensors of its kind that come before it.
  Role role(const RnnDesc& desc, int index = 0) const;
  Role gradient_role(int index = 0) const;
};

namespace rnn_tensor {

#define TENSOR(name, ARG, field, kind, ...)                                                                       \
  inline constexpr RnnTensor name {                                                                               \
#name, "diff_" #name, DNNL_ARG_##ARG, RnnTensor::kind, &RnnDesc::field##_desc, &RnnDesc::diff_##field##_desc, \
        __VA_ARGS__                                                                                               \
  }
TENSOR(src_layer, SRC_LAYER, src_layer, source, "tnx", RnnTensor::all, false);
TENSOR(src_iter, SRC_ITER, src_iter, source, "ldns");
TENSOR(src_iter_c, SRC_ITER_C, src_iter_c, source, "ldnh", RnnTensor::lstm);
// The descriptor has no field for the attention, so oneDNN lends it the peephole's.
TENSOR(attention, AUGRU_ATTENTION, weights_peephole, source, "tn1", RnnTensor::augru, false);
TENSOR(weights_layer, WEIGHTS_LAYER, weights_layer, parameter, "ldxgh", RnnTensor::all, false);
TENSOR(weights_iter, WEIGHTS_ITER, weights_iter, parameter, "ldsgh", RnnTensor::all, false);
TENSOR(weights_peephole, WEIGHTS_PEEPHOLE, weights_peephole, parameter, "ld3h", RnnTensor::lstm);
TENSOR(weights_projection, WEIGHTS_PROJECTION, weights_projection, parameter, "ldho", RnnTensor::lstm);
TENSOR(bias, BIAS, bias, parameter, "ldbh");
TENSOR(dst_layer, DST_LAYER, dst_layer, result, "tny", RnnTensor::all, false);
TENSOR(dst_iter, DST_ITER, dst_iter, result, "ldno");
TENSOR(dst_iter_c, DST_ITER_C, dst_iter_c, result, "ldnh", RnnTensor::lstm);
#undef TENSOR

/// In the order of the queries' indices.
inline constexpr const RnnTensor* all[] = {&src_layer,     &src_iter,     &src_iter_c,       &attention,
                                           &weights_layer, &weights_iter, &weights_peephole, &weights_projection,
                                           &bias,          &dst_layer,    &dst_iter,         &dst_iter_c};

}  // namespace rnn_tensor

/// The sizes that a descriptor's main tensors give.
struct RnnSizes {
  explicit RnnSizes(const RnnDesc& desc);

  int64_t along(char axis) const;

  int64_t steps, batch, layers, directions, gates, bias_gates;
  int64_t inputs, hidden;
  /// The widths of src_iter, dst_iter and dst_layer.
  int64_t state_inputs, outputs, joined_outputs;
};

/// The engine's name for the descriptor's cell and direction. Throws if it has none.
Rnn network_of(const RnnDesc& desc);

/// Throws what oneDNN does for a malformed descriptor, and `unsupported` for types that do not go together.
void check(const RnnDesc& desc);

}  // namespace tenon::onednn
