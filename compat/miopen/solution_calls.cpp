#include <cstring>
#include <memory>

#include "solution.hpp"

using namespace tenon;
using namespace tenon::miopen;

miopenStatus_t miopenFindSolutions(miopenHandle_t handle, miopenProblem_t problem, miopenFindOptions_t /*options*/,
                                   miopenSolution_t* solutions, size_t* numSolutions, size_t maxSolutions) {
  return guarded([&] {
    required(handle, "handle").require_cpu("Find 2.0");
    const miopenSolution best(required(problem, "problem"));
    std::vector<std::unique_ptr<miopenSolution>> found;
    for (const std::uint64_t solver : best.solvers()) {
      if (found.size() < maxSolutions) found.push_back(std::make_unique<miopenSolution>(*problem, solver));
    }
    for (std::size_t i = 0; i < found.size(); ++i) {
      miopenSolution_t& place = (&required(solutions, "solutions"))[i];
      place = found[i].release();
    }
    report(numSolutions, found.size());
  });
}

miopenStatus_t miopenDestroySolution(miopenSolution_t solution) { return destroy(solution); }

miopenStatus_t miopenRunSolution(miopenHandle_t handle, miopenSolution_t solution, size_t nInputs,
                                 const miopenTensorArgument_t* tensors, void* /*workspace*/, size_t /*workspaceSize*/) {
  return guarded([&] {
    const miopenSolution& found = required(solution, "solution");
    const std::span records(&required(tensors, "tensors"), nInputs);
    std::optional<miopenProblem> changed;
    for (const miopenTensorArgument_t& record : records) {
      if (record.descriptor == nullptr || *record.descriptor == nullptr ||
          found.problem().has(record.id, **record.descriptor))
        continue;
      if (!changed) changed = found.problem();
      changed->describe(record.id, **record.descriptor);
    }
    if (!changed) return found.run(required(handle, "handle"), records);
    miopenSolution(std::move(*changed), found.solver()).run(required(handle, "handle"), records);
  });
}

miopenStatus_t miopenGetSolutionSize(miopenSolution_t solution, size_t* size) {
  return guarded([&] { required(size, "size") = saved(required(solution, "solution")).size(); });
}

miopenStatus_t miopenSaveSolution(miopenSolution_t solution, char* data) {
  return guarded([&] { std::ranges::copy(saved(required(solution, "solution")), &required(data, "data")); });
}

miopenStatus_t miopenLoadSolution(miopenSolution_t* solution, const char* data, size_t size) {
  return guarded([&] {
    miopenSolution_t& created = required(solution, "solution");
    created = new miopenSolution(loaded({&required(data, "data"), size}));
  });
}

miopenStatus_t miopenGetSolutionWorkspaceSize(miopenSolution_t solution, size_t* workspaceSize) {
  return guarded([&] {
    required(solution, "solution");
    required(workspaceSize, "workspaceSize") = 0;
  });
}

miopenStatus_t miopenGetSolutionTime(miopenSolution_t solution, float* time) {
  return guarded([&] { required(time, "time") = required(solution, "solution").milliseconds(); });
}

miopenStatus_t miopenGetSolutionSolverId(miopenSolution_t solution, uint64_t* solverId) {
  return guarded([&] { required(solverId, "solverId") = required(solution, "solution").solver(); });
}

miopenStatus_t miopenGetSolverIdConvAlgorithm(uint64_t solverId, miopenConvAlgorithm_t* result) {
  return guarded([&] { required(result, "result") = convolution_solver(solverId).algorithm; });
}

miopenStatus_t miopenGetSolverName(uint64_t solverId, char* nameBuf, size_t nameBufLen) {
  return guarded([&] {
    const char* const name =
        solverId == streaming_solver_id ? streaming_solver_name : convolution_solver(solverId).name;
    const std::size_t bytes = std::strlen(name) + 1;
    require_room(nameBufLen, static_cast<std::int64_t>(bytes), "nameBufLen");
    std::memcpy(&required(nameBuf, "nameBuf"), name, bytes);
  });
}

miopenStatus_t miopenGetSolverIdByName(const char* solverName, uint64_t* solverId) {
  return guarded([&] {
    const std::string_view name = &required(solverName, "solverName");
    std::uint64_t id = name == streaming_solver_name ? streaming_solver_id : 0;
    for (const ConvolutionSolver& solver : convolution_solvers) id = name == solver.name ? solver.id : id;
    required(solverId, "solverId") = id;
  });
}
