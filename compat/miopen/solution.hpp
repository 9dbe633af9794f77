#pragma once

#include <span>
#include <string>

#include "fusion.hpp"
#include "handle.hpp"
#include "problem.hpp"

namespace tenon::miopen {

/// It solves every problem without a convolution. Its id follows those of `convolution_solvers`, and never changes.
inline constexpr std::uint64_t streaming_solver_id = 3;
inline constexpr const char* streaming_solver_name = "Streaming";

}  // namespace tenon::miopen

/// A problem that has been checked, and the solver that runs it.
struct miopenSolution {
 public:
  /// Without a solver, it takes the best.
  explicit miopenSolution(miopenProblem problem, std::optional<std::uint64_t> solver = {});

  const miopenProblem& problem() const { return problem_; }
  std::uint64_t solver() const { return solver_; }

  /// Those that are worth offering, from the best on.
  std::vector<std::uint64_t> solvers() const;

  /// An estimate.
  float milliseconds() const;

  /// It passes over the records' descriptors.
  void run(miopenHandle& handle, std::span<const miopenTensorArgument_t> records) const;

 private:
  /// Calls `visit` with the convolution of a problem that has no other part.
  template <class Visit>
  auto with_convolution(Visit visit) const;

  void plan_chain();

  miopenProblem problem_;
  std::uint64_t solver_;
  /// Absent for a convolution or a softmax by itself.
  std::optional<miopenFusionPlanDescriptor> plan_;
  std::optional<tenon::Layout> output_;
};

namespace tenon::miopen {

/// The saved form. docs/miopen-fusion.md has its format.
std::string saved(const miopenSolution& solution);
miopenSolution loaded(std::string_view bytes);

}  // namespace tenon::miopen
