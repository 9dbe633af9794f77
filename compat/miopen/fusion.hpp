#pragma once

// A chain of operators, for fusion plans and for the fused problems of Find 2.0.

#include <deque>
#include <optional>
#include <span>

#include "activation.hpp"
#include "convolution.hpp"
#include "miopen/api/fusion.h"

struct miopenFusionOpDescriptor {
  enum Kind { convolution, bias, activation, norm_inference, norm_training, norm_backward, activation_backward };

  Kind kind;
  /// The weights, the bias, or all parameters and statistics of a batch norm, which are floats if this is absent.
  std::optional<tenon::Layout> parameters = {};
  miopenConvolutionDescriptor convolver = {};
  miopenActivationMode_t activation_mode = miopenActivationPASTHRU;
  miopenBatchNormMode_t norm_mode = miopenBNSpatial;
  bool keeps_running_statistics = false;

  // The plan sets these.
  std::size_t place = 0;
  tenon::Dims output = {};
};

namespace tenon::miopen {

using FusedOperator = miopenFusionOpDescriptor;

/// What one operator is given for a run. Each kind reads only its own.
struct FusedArguments {
  /// Absent until they are set.
  std::optional<FusedOperator::Kind> kind = {};
  /// The mode is the operator's.
  miopenActivationDescriptor activation = {};
  const void* weights = nullptr;  ///< Or the scale of a batch norm.
  const void* bias = nullptr;
  /// From the forward pass: the input of a batch norm, or the output of an activation.
  const void* saved = nullptr;
  const void* mean = nullptr;
  const void* variance = nullptr;
  double epsilon = 0;
  void* running_mean = nullptr;
  void* running_variance = nullptr;
  double factor = 0;
  void* diff_scale = nullptr;
  void* diff_bias = nullptr;
};

}  // namespace tenon::miopen

struct miopenFusionPlanDescriptor {
  /// Checks an operator against the result so far.
  miopenFusionOpDescriptor& append(miopenFusionOpDescriptor next);

  /// Throws UnsupportedOp for a chain that cannot run.
  void compile();

  /// The solvers of its first convolution, from the best on, or nothing.
  std::span<const tenon::miopen::ConvolutionSolver> solvers() const;
  /// An estimate for that convolution.
  float milliseconds(const tenon::miopen::ConvolutionSolver& solver) const;

  const tenon::Dims& output_shape() const { return operators.empty() ? input.shape() : operators.back().output; }
  void check_output(const tenon::Layout& y) const;

  /// `x` has the shape and type of `input`, and there are arguments for each operator.
  void run(const tenon::ConstView& x, std::span<const tenon::miopen::FusedArguments> arguments, const tenon::View& y,
           const tenon::Context& context) const;

  tenon::Layout input;
  std::deque<miopenFusionOpDescriptor> operators = {};
  tenon::ConvolutionAlgorithm method = tenon::ConvolutionAlgorithm::fastest;
  bool compiled = false;
};

namespace tenon::miopen {

/// Makes `bias`, which broadcasts to the output, the next thing that `options` do.
void add_bias(const ConstView& bias, const Dims& output, ConvolutionOptions& options);

}  // namespace tenon::miopen
