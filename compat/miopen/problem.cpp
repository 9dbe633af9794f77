// Describing a Find 2.0 problem, and the options of a search.

#include "problem.hpp"

struct miopenMhaDescriptor {
  float scale = 1;
};

/// With no search and no workspace, there is nothing for an option to change.
struct miopenFindOptions {};

namespace tenon::miopen {
namespace {

void create_problem(miopenProblem_t* problem, const ProblemPart& part) {
  check_direction(part);
  miopenProblem_t& created = required(problem, "problem");
  created = new miopenProblem{{part}};
}

}  // namespace

void check_direction(const ProblemPart& part) {
  const int direction =
      checked(part.direction, miopenProblemDirectionForward, miopenProblemDirectionInference, "direction");
  const bool exists = direction <= miopenProblemDirectionBackward ||
                      (direction == miopenProblemDirectionBackwardWeights && part.kind == ProblemPart::convolution) ||
                      (direction == miopenProblemDirectionInference && part.kind == ProblemPart::batch_norm);
  require(exists, "direction", "this operator has no direction ", direction);
}

miopenTensorArgumentId_t checked_id(const miopenTensorArgumentId_t& id) {
  const bool is_scalar = miopenTensorMhaMask <= id && id <= miopenScalarBatchnormEpsilon;
  return is_scalar ? id : checked(id, miopenTensorConvolutionX, miopenTensorBatchnormDY, "id");
}

}  // namespace tenon::miopen

using namespace tenon::miopen;

void miopenProblem::describe(miopenTensorArgumentId_t id, const miopenTensorDescriptor& descriptor) {
  for (ProblemPart& part : parts) part.tensors[checked_id(id)] = descriptor;
}

bool miopenProblem::has(miopenTensorArgumentId_t id, const miopenTensorDescriptor& descriptor) const {
  return std::ranges::any_of(parts, [&](const ProblemPart& part) {
    const auto found = part.tensors.find(id);
    return found != part.tensors.end() && found->second == descriptor;
  });
}

miopenStatus_t miopenCreateConvProblem(miopenProblem_t* problem, miopenConvolutionDescriptor_t operatorDesc,
                                       miopenProblemDirection_t direction) {
  return guarded([&] {
    create_problem(problem, {ProblemPart::convolution, direction, required(operatorDesc, "operatorDesc")});
  });
}

miopenStatus_t miopenCreateSoftmaxProblem(miopenProblem_t* problem, miopenSoftmaxDescriptor_t operatorDesc,
                                          miopenProblemDirection_t direction) {
  return guarded([&] {
    create_problem(
        problem,
        {.kind = ProblemPart::softmax, .direction = direction, .normalizer = required(operatorDesc, "operatorDesc")});
  });
}

miopenStatus_t miopenCreateActivationProblem(miopenProblem_t* problem, miopenActivationDescriptor_t operatorDesc,
                                             miopenProblemDirection_t direction) {
  return guarded([&] {
    create_problem(
        problem,
        {.kind = ProblemPart::activation, .direction = direction, .function = required(operatorDesc, "operatorDesc")});
  });
}

miopenStatus_t miopenCreateBiasProblem(miopenProblem_t* problem, miopenProblemDirection_t direction) {
  return guarded([&] { create_problem(problem, {ProblemPart::bias, direction}); });
}

miopenStatus_t miopenCreateBatchnormProblem(miopenProblem_t* problem, miopenBatchNormMode_t mode,
                                            bool runningMeanVariance, miopenProblemDirection_t direction) {
  return guarded([&] {
    create_problem(problem, {.kind = ProblemPart::batch_norm,
                             .direction = direction,
                             .norm_mode = checked(mode, miopenBNPerActivation, miopenBNSpatial, "mode"),
                             .keeps_running_statistics = runningMeanVariance});
  });
}

miopenStatus_t miopenCreateMhaProblem(miopenProblem_t* problem, miopenMhaDescriptor_t operatorDesc,
                                      miopenProblemDirection_t direction) {
  return guarded([&] {
    required(operatorDesc, "operatorDesc");
    create_problem(problem, {ProblemPart::attention, direction});
  });
}

miopenStatus_t miopenDestroyProblem(miopenProblem_t problem) { return destroy(problem); }

miopenStatus_t miopenSetProblemTensorDescriptor(miopenProblem_t problem, miopenTensorArgumentId_t id,
                                                miopenTensorDescriptor_t descriptor) {
  return guarded([&] { required(problem, "problem").describe(id, required(descriptor, "descriptor")); });
}

miopenStatus_t miopenFuseProblems(miopenProblem_t problem1, miopenProblem_t problem2) {
  return guarded([&] {
    std::vector<ProblemPart>& parts = required(problem1, "problem1").parts;
    const std::vector<ProblemPart> more = required(problem2, "problem2").parts;  // The two may be one.
    require(parts.size() + more.size() <= most_problem_parts, "problem1", "it may have at most ", most_problem_parts,
            " operators");
    parts.insert(parts.end(), more.begin(), more.end());
  });
}

miopenStatus_t miopenCreateMhaDescriptor(miopenMhaDescriptor_t* mhaDesc) { return create(mhaDesc, "mhaDesc"); }

miopenStatus_t miopenSetMhaDescriptor(miopenMhaDescriptor_t mhaDesc, float scale) {
  return guarded([&] { required(mhaDesc, "mhaDesc").scale = scale; });
}

miopenStatus_t miopenGetMhaDescriptor(miopenMhaDescriptor_t mhaDesc, float* scale) {
  return guarded([&] { required(scale, "scale") = required(mhaDesc, "mhaDesc").scale; });
}

miopenStatus_t miopenCreateFindOptions(miopenFindOptions_t* options) { return create(options, "options"); }

miopenStatus_t miopenDestroyFindOptions(miopenFindOptions_t options) { return destroy(options); }

miopenStatus_t miopenSetFindOptionTuning(miopenFindOptions_t options, int /*value*/) {
  return guarded([&] { required(options, "options"); });
}

miopenStatus_t miopenSetFindOptionResultsOrder(miopenFindOptions_t options, miopenFindResultsOrder_t value) {
  return guarded([&] {
    required(options, "options");
    checked(value, miopenFindResultsOrderByTime, miopenFindResultsOrderByWorkspaceSize, "value");
  });
}

miopenStatus_t miopenSetFindOptionWorkspaceLimit(miopenFindOptions_t options, size_t /*value*/) {
  return guarded([&] { required(options, "options"); });
}

miopenStatus_t miopenSetFindOptionPreallocatedWorkspace(miopenFindOptions_t options, void* /*buffer*/,
                                                        size_t /*size*/) {
  return guarded([&] { required(options, "options"); });
}

miopenStatus_t miopenSetFindOptionPreallocatedTensor(miopenFindOptions_t options, miopenTensorArgumentId_t id,
                                                     void* /*buffer*/) {
  return guarded([&] {
    required(options, "options");
    checked_id(id);
  });
}

miopenStatus_t miopenSetFindOptionAttachBinaries(miopenFindOptions_t options, unsigned /*attach*/) {
  return guarded([&] { required(options, "options"); });
}
