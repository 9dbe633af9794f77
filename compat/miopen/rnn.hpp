#pragma once

#include <vector>

#include "descriptor.hpp"
#include "miopen/api/rnn.h"
#include "tenon/rnn.hpp"

struct miopenRNNDescriptor {
  int hidden = 0;
  int layers = 0;
  miopenRNNMode_t mode = miopenRNNTANH;
  miopenRNNInputMode_t input_mode = miopenRNNlinear;
  miopenRNNDirectionMode_t direction = miopenRNNunidirection;
  miopenRNNBiasMode_t bias_mode = miopenRNNNoBias;
  miopenRNNAlgo_t algorithm = miopenRNNdefault;
  miopenDataType_t type = miopenFloat;
  miopenDropoutDescriptor_t dropout = nullptr;
  miopenRNNPaddingMode_t padding = miopenRNNIONotPadded;

  std::int64_t directions() const { return direction == miopenRNNbidirection ? 2 : 1; }
  std::int64_t gates() const { return mode == miopenLSTM ? 4 : mode == miopenGRU ? 3 : 1; }
};

struct miopenSeqTensorDescriptor {
  miopenDataType_t type = miopenFloat;
  miopenRNNBaseLayout_t layout = miopenRNNDataUnknownLayout;
  std::int64_t steps = 0;
  std::int64_t width = 0;
  std::vector<std::int32_t> lengths;
};

namespace tenon::miopen {

using Sequences = miopenSeqTensorDescriptor;

/// Each refuses a descriptor that is null or has not been set.
const miopenRNNDescriptor& network_of(miopenRNNDescriptor_t descriptor);
const Sequences& sequences_of(miopenSeqTensorDescriptor_t descriptor, const char* name);

/// The same from a descriptor for each step.
Sequences sequences_of(const miopenRNNDescriptor& network, int steps, const miopenTensorDescriptor_t* descriptors,
                       const char* name);

/// The batch and the width of one step.
std::array<std::int64_t, 2> step_shape(miopenTensorDescriptor_t descriptor, miopenDataType_t type, const char* name);

/// Whether every sample has all the steps.
bool is_full(const Sequences& sequences);

/// [steps, batch, width], or [rows, width] where samples end early and are not padded.
Layout layout_of(const Sequences& sequences);

/// Where each parameter of a network lies among its weights.
class ParameterTable {
 public:
  /// All the gates of W, R or a bias.
  struct Block {
    std::int64_t offset;
    Layout layout;
  };

  ParameterTable(const miopenRNNDescriptor& network, std::int64_t inputs);

  /// As `miopenGetRNNParamsDescriptor` has it.
  const Layout& whole() const { return whole_; }

  /// `place` is directions * layer + direction. W is empty where the input skips it.
  Block matrices(std::int64_t place, bool recurrent) const;
  Block biases(std::int64_t place, bool recurrent) const;

  /// The engine's parameters, in a buffer that may be null.
  template <class AnyView>
  std::vector<RnnParameters<AnyView>> views(const View& weights) const;

 private:
  const miopenRNNDescriptor& network_;
  std::int64_t inputs_;  // The columns of the first layer's W.
  Layout whole_;
};

/// The client's weights, which may have any shape with enough elements.
void check_weights(const ParameterTable& table, miopenTensorDescriptor_t descriptor, const char* name);

}  // namespace tenon::miopen
