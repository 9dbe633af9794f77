#pragma once

#include <array>
#include <span>

#include "descriptor.hpp"
#include "lists.hpp"
#include "miopen/api/convolution.h"
#include "tenon/detail/convolution.hpp"

/// Plain data. Of each list, the first `axes` values count.
struct miopenConvolutionDescriptor {
  using PerAxis = tenon::miopen::PerAxis;

  int axes = 2;
  bool transposed = false;
  PerAxis padding = {0, 0, 0};
  PerAxis stride = {1, 1, 1};
  PerAxis dilation = {1, 1, 1};
  PerAxis output_padding = {0, 0, 0};
  int groups = 1;
  /// By `miopenConvolutionAttrib_t`.
  std::array<int, 4> attributes = {-1, 0, miopenF8RoundingModeStochastic, miopenMathPedantic};
  miopenConvolutionFindMode_t find_mode = miopenConvolutionFindModeDefault;
};

namespace tenon::miopen {

/// Throws unless the setters could have made `descriptor`.
void check_descriptor(const miopenConvolutionDescriptor& descriptor);

/// The shape of y.
Dims output_shape(const miopenConvolutionDescriptor& descriptor, const Dims& x, const Dims& w);

/// A way to run any convolution. None needs a workspace.
struct ConvolutionSolver {
  std::uint64_t id;  ///< Clients store it, so it never changes.
  const char* name;
  miopenConvAlgorithm_t algorithm;
  ConvolutionAlgorithm method;
  /// Its time over that of the direct sums, roughly, where it is offered.
  float cost;
};

/// From the best on.
inline constexpr ConvolutionSolver convolution_solvers[] = {
    {2, "ConvWinograd", miopenConvolutionAlgoWinograd, ConvolutionAlgorithm::winograd, 0.5F},
    {1, "ConvDirect", miopenConvolutionAlgoDirect, ConvolutionAlgorithm::direct, 1}};

/// Throws if `id` is unknown.
const ConvolutionSolver& convolution_solver(std::uint64_t id);

/// The method for a value of any of the enums of algorithms, which agree on Winograd's.
template <class Algorithm>
ConvolutionAlgorithm method_of(const Algorithm& algorithm) {
  const int number = static_cast<int>(algorithm);
  require(0 <= number && number <= miopenConvolutionAlgoImplicitGEMM, "algo", number, " is no enumerator");
  return number == miopenConvolutionAlgoWinograd ? ConvolutionAlgorithm::winograd : ConvolutionAlgorithm::direct;
}

/// One direction of a convolution. x, w and y keep their forward meaning, each standing for itself or its gradient.
/// It refers to them, and they need data only for `run`.
///
/// The options give the context, the algorithm (a solver's `method`), and going forward a bias vector and an epilogue.
class Convolution {
 public:
  using Direction = detail::ConvolutionPass::Direction;

  /// Checks MIOpen's rules for the types and shapes.
  Convolution(const miopenConvolutionDescriptor& descriptor, Direction direction, const ConstView& x,
              const ConstView& w, const ConstView& y);

  /// Throws what `run` would, but for the data.
  void check(const ConvolutionOptions& options = {}) const;

  /// Checks the problem, and gives the solvers that are worth offering for it, from the best on.
  std::span<const ConvolutionSolver> solvers() const;

  /// An estimate from the number of multiplications.
  float milliseconds(const ConvolutionSolver& solver) const;

  void run(ConvolutionOptions options) const;

 private:
  detail::ConvolutionPass pass(const ConvolutionOptions& options) const;

  Direction direction_;
  bool transposed_;
  bool permits_tf32_;
  const ConstView& x_;
  const ConstView& w_;
  const ConstView& y_;
  ConvolutionGeometry geometry_;
};

/// What the calls of each direction name the tensors.
struct ConvolutionNames {
  const char* x;
  const char* w;
  const char* y;
};
inline constexpr ConvolutionNames convolution_names[] = {{"x", "w", "y"}, {"dx", "w", "dy"}, {"x", "dw", "dy"}};

}  // namespace tenon::miopen
