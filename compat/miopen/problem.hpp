#pragma once

#include <map>
#include <vector>

#include "activation.hpp"
#include "convolution.hpp"
#include "miopen/api/find.h"
#include "softmax.hpp"

namespace tenon::miopen {

/// One operator of a Find 2.0 problem. Each kind reads only its own settings.
struct ProblemPart {
  /// Saved solutions hold these values.
  enum Kind { convolution = 0, softmax = 1, activation = 2, bias = 3, batch_norm = 4, attention = 5 };

  Kind kind;
  miopenProblemDirection_t direction;
  miopenConvolutionDescriptor convolver = {};
  miopenSoftmaxDescriptor normalizer = {};
  miopenActivationDescriptor function = {};
  miopenBatchNormMode_t norm_mode = miopenBNSpatial;
  bool keeps_running_statistics = false;
  std::map<miopenTensorArgumentId_t, miopenTensorDescriptor> tensors = {};
};

/// Refuses a direction that the kind does not have.
void check_direction(const ProblemPart& part);

/// Refuses a value that names no tensor and no scalar.
miopenTensorArgumentId_t checked_id(const miopenTensorArgumentId_t& id);

inline constexpr std::size_t most_problem_parts = 64;

}  // namespace tenon::miopen

/// It is fused if it has several parts.
struct miopenProblem {
  /// Each part takes the descriptor, and reads only the ids of its kind.
  void describe(miopenTensorArgumentId_t id, const miopenTensorDescriptor& descriptor);
  /// Whether a part has just this descriptor for `id`.
  bool has(miopenTensorArgumentId_t id, const miopenTensorDescriptor& descriptor) const;

  std::vector<tenon::miopen::ProblemPart> parts;
};
