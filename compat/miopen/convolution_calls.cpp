// The Find and Immediate flows in each direction, and the bias.

#include "alike.hpp"
#include "convolution.hpp"
#include "staging.hpp"
#include "tenon/binary.hpp"
#include "tenon/reduce.hpp"

namespace tenon::miopen {
namespace {

using enum detail::ConvolutionPass::Direction;

/// The descriptors that every call of a direction takes. The tensors keep their forward meaning.
class Request {
 public:
  Request(miopenHandle_t handle, Convolution::Direction direction, miopenConvolutionDescriptor_t descriptor,
          miopenTensorDescriptor_t x, miopenTensorDescriptor_t w, miopenTensorDescriptor_t y)
      : handle_(required(handle, "handle")),
        direction_(direction),
        descriptor_(required(descriptor, "convDesc")),
        names_(convolution_names[direction]),
        x_(nullptr, layout_of(x, names_.x), handle_.device),
        w_(nullptr, layout_of(w, names_.w), handle_.device),
        y_(nullptr, layout_of(y, names_.y), handle_.device) {}

  Request& with_data(const void* x, const void* w, const void* y) {
    x_ = handle_.view(x_, x, names_.x);
    w_ = handle_.view(w_, w, names_.w);
    y_ = handle_.view(y_, y, names_.y);
    return *this;
  }

  void check(std::uint64_t id = convolution_solvers[0].id) const {
    handle_.require_cpu("convolution");
    convolution().check({.algorithm = convolution_solver(id).method});
  }

  void size_workspace(size_t* size, std::uint64_t id = convolution_solvers[0].id) const {
    check(id);
    required(size, "workSpaceSize") = 0;
  }

  void count_solutions(size_t* count) const {
    check();
    required(count, "solutionCount") = convolution().solvers().size();
  }

  void list_solutions(size_t most, size_t* count, miopenConvSolution_t* solutions) const {
    require(most > 0, "maxSolutionCount", "it is 0");
    list(most, required(count, "solutionCount"), &required(solutions, "solutions"),
         [](const ConvolutionSolver& solver, float time) {
           return miopenConvSolution_t{time, 0, solver.id, solver.algorithm};
         });
  }

  void find(int most, int* count, miopenConvAlgoPerf_t* results) const {
    require(most > 0, "requestAlgoCount", "it is ", most, " but must be positive");
    list(most, required(count, "returnedAlgoCount"), &required(results, "perfResults"),
         [](const ConvolutionSolver& solver, float time) {
           miopenConvAlgoPerf_t result = {.time = time};
           result.fwd_algo =
               static_cast<miopenConvFwdAlgorithm_t>(solver.algorithm);  // The union's enums agree on these.
           return result;
         });
  }

  void run(ConvolutionAlgorithm method, const void* alpha, const void* beta) {
    const Blend blend = blend_of(alpha, beta, x_.type());
    if (descriptor_.axes == 2) require_plain(blend, miopenStatusNotImplemented);
    run(method, blend);
  }

  void run(ConvolutionAlgorithm method, Blend blend = {}) {
    const Convolution checked = convolution();
    View& written = direction_ == forward ? y_ : direction_ == backward_data ? x_ : w_;
    handle_.run([&](const Context& context) {
      if (blend.is_plain()) return checked.run({.context = context, .algorithm = method});
      const View output = written;
      Staging staging(handle_.device, context);
      written = staging.temporary_like(output, output.type() == Type::i32 ? Type::i32 : Type::f32);
      checked.run({.context = context, .algorithm = method});
      scale_add(blend, written, output, context);
    });
  }

 private:
  Convolution convolution() const { return {descriptor_, direction_, x_, w_, y_}; }

  template <class Count, class Entry, class Describe>
  void list(size_t most, Count& count, Entry* entries, Describe describe) const {
    check();
    const Convolution problem = convolution();
    const std::span solvers = problem.solvers();
    count = static_cast<Count>(std::min(most, solvers.size()));
    for (const ConvolutionSolver& solver : solvers.first(count))
      *entries++ = describe(solver, problem.milliseconds(solver));
  }

  miopenHandle& handle_;
  Convolution::Direction direction_;
  const miopenConvolutionDescriptor& descriptor_;
  const ConvolutionNames& names_;
  View x_;
  View w_;
  View y_;
};

/// `bias` as [1, channels, 1...].
View per_channel(const View& bias, const char* name, const Layout& tensor, const char* tensor_name) {
  require(tensor.rank() >= 2, tensor_name, "it is ", tensor.shape(), " but must have an axis of channels");
  require_numeric(tensor.type(), tensor_name);
  require_type_of(tensor, tensor_name, bias, name);
  Dims shape = tensor.shape();
  for (int axis = 0; axis < shape.size(); ++axis) shape[axis] = axis == 1 ? shape[axis] : 1;
  return view_in_shape(bias, shape, name);
}

}  // namespace
}  // namespace tenon::miopen

using namespace tenon;
using namespace tenon::miopen;

miopenStatus_t miopenConvolutionForwardGetWorkSpaceSize(miopenHandle_t handle, miopenTensorDescriptor_t wDesc,
                                                        miopenTensorDescriptor_t xDesc,
                                                        miopenConvolutionDescriptor_t convDesc,
                                                        miopenTensorDescriptor_t yDesc, size_t* workSpaceSize) {
  return guarded([&] { Request(handle, forward, convDesc, xDesc, wDesc, yDesc).size_workspace(workSpaceSize); });
}

miopenStatus_t miopenFindConvolutionForwardAlgorithm(miopenHandle_t handle, miopenTensorDescriptor_t xDesc,
                                                     const void* x, miopenTensorDescriptor_t wDesc, const void* w,
                                                     miopenConvolutionDescriptor_t convDesc,
                                                     miopenTensorDescriptor_t yDesc, void* y, int requestAlgoCount,
                                                     int* returnedAlgoCount, miopenConvAlgoPerf_t* perfResults,
                                                     void* /*workSpace*/, size_t /*workSpaceSize*/,
                                                     bool /*exhaustiveSearch*/) {
  return guarded([&] {
    Request(handle, forward, convDesc, xDesc, wDesc, yDesc)
        .with_data(x, w, y)
        .find(requestAlgoCount, returnedAlgoCount, perfResults);
  });
}

miopenStatus_t miopenConvolutionForward(miopenHandle_t handle, const void* alpha, miopenTensorDescriptor_t xDesc,
                                        const void* x, miopenTensorDescriptor_t wDesc, const void* w,
                                        miopenConvolutionDescriptor_t convDesc, miopenConvFwdAlgorithm_t algo,
                                        const void* beta, miopenTensorDescriptor_t yDesc, void* y, void* /*workSpace*/,
                                        size_t /*workSpaceSize*/) {
  return guarded([&] {
    Request(handle, forward, convDesc, xDesc, wDesc, yDesc).with_data(x, w, y).run(method_of(algo), alpha, beta);
  });
}

miopenStatus_t miopenConvolutionForwardGetSolutionCount(miopenHandle_t handle, miopenTensorDescriptor_t wDesc,
                                                        miopenTensorDescriptor_t xDesc,
                                                        miopenConvolutionDescriptor_t convDesc,
                                                        miopenTensorDescriptor_t yDesc, size_t* solutionCount) {
  return guarded([&] { Request(handle, forward, convDesc, xDesc, wDesc, yDesc).count_solutions(solutionCount); });
}

miopenStatus_t miopenConvolutionForwardGetSolution(miopenHandle_t handle, miopenTensorDescriptor_t wDesc,
                                                   miopenTensorDescriptor_t xDesc,
                                                   miopenConvolutionDescriptor_t convDesc,
                                                   miopenTensorDescriptor_t yDesc, size_t maxSolutionCount,
                                                   size_t* solutionCount, miopenConvSolution_t* solutions) {
  return guarded([&] {
    Request(handle, forward, convDesc, xDesc, wDesc, yDesc).list_solutions(maxSolutionCount, solutionCount, solutions);
  });
}

miopenStatus_t miopenConvolutionForwardGetSolutionWorkspaceSize(miopenHandle_t handle, miopenTensorDescriptor_t wDesc,
                                                                miopenTensorDescriptor_t xDesc,
                                                                miopenConvolutionDescriptor_t convDesc,
                                                                miopenTensorDescriptor_t yDesc, uint64_t solution_id,
                                                                size_t* workSpaceSize) {
  return guarded(
      [&] { Request(handle, forward, convDesc, xDesc, wDesc, yDesc).size_workspace(workSpaceSize, solution_id); });
}

miopenStatus_t miopenConvolutionForwardCompileSolution(miopenHandle_t handle, miopenTensorDescriptor_t wDesc,
                                                       miopenTensorDescriptor_t xDesc,
                                                       miopenConvolutionDescriptor_t convDesc,
                                                       miopenTensorDescriptor_t yDesc, uint64_t solution_id) {
  return guarded([&] { Request(handle, forward, convDesc, xDesc, wDesc, yDesc).check(solution_id); });
}

miopenStatus_t miopenConvolutionForwardImmediate(miopenHandle_t handle, miopenTensorDescriptor_t wDesc, const void* w,
                                                 miopenTensorDescriptor_t xDesc, const void* x,
                                                 miopenConvolutionDescriptor_t convDesc, miopenTensorDescriptor_t yDesc,
                                                 void* y, void* /*workSpace*/, size_t /*workSpaceSize*/,
                                                 uint64_t solution_id) {
  return guarded([&] {
    Request(handle, forward, convDesc, xDesc, wDesc, yDesc)
        .with_data(x, w, y)
        .run(convolution_solver(solution_id).method);
  });
}

miopenStatus_t miopenConvolutionBackwardDataGetWorkSpaceSize(miopenHandle_t handle, miopenTensorDescriptor_t dyDesc,
                                                             miopenTensorDescriptor_t wDesc,
                                                             miopenConvolutionDescriptor_t convDesc,
                                                             miopenTensorDescriptor_t dxDesc, size_t* workSpaceSize) {
  return guarded(
      [&] { Request(handle, backward_data, convDesc, dxDesc, wDesc, dyDesc).size_workspace(workSpaceSize); });
}

miopenStatus_t miopenFindConvolutionBackwardDataAlgorithm(miopenHandle_t handle, miopenTensorDescriptor_t dyDesc,
                                                          const void* dy, miopenTensorDescriptor_t wDesc, const void* w,
                                                          miopenConvolutionDescriptor_t convDesc,
                                                          miopenTensorDescriptor_t dxDesc, void* dx,
                                                          int requestAlgoCount, int* returnedAlgoCount,
                                                          miopenConvAlgoPerf_t* perfResults, void* /*workSpace*/,
                                                          size_t /*workSpaceSize*/, bool /*exhaustiveSearch*/) {
  return guarded([&] {
    Request(handle, backward_data, convDesc, dxDesc, wDesc, dyDesc)
        .with_data(dx, w, dy)
        .find(requestAlgoCount, returnedAlgoCount, perfResults);
  });
}

miopenStatus_t miopenConvolutionBackwardData(miopenHandle_t handle, const void* alpha, miopenTensorDescriptor_t dyDesc,
                                             const void* dy, miopenTensorDescriptor_t wDesc, const void* w,
                                             miopenConvolutionDescriptor_t convDesc, miopenConvBwdDataAlgorithm_t algo,
                                             const void* beta, miopenTensorDescriptor_t dxDesc, void* dx,
                                             void* /*workSpace*/, size_t /*workSpaceSize*/) {
  return guarded([&] {
    Request(handle, backward_data, convDesc, dxDesc, wDesc, dyDesc)
        .with_data(dx, w, dy)
        .run(method_of(algo), alpha, beta);
  });
}

miopenStatus_t miopenConvolutionBackwardDataGetSolutionCount(miopenHandle_t handle, miopenTensorDescriptor_t dyDesc,
                                                             miopenTensorDescriptor_t wDesc,
                                                             miopenConvolutionDescriptor_t convDesc,
                                                             miopenTensorDescriptor_t dxDesc, size_t* solutionCount) {
  return guarded(
      [&] { Request(handle, backward_data, convDesc, dxDesc, wDesc, dyDesc).count_solutions(solutionCount); });
}

miopenStatus_t miopenConvolutionBackwardDataGetSolution(miopenHandle_t handle, miopenTensorDescriptor_t dyDesc,
                                                        miopenTensorDescriptor_t wDesc,
                                                        miopenConvolutionDescriptor_t convDesc,
                                                        miopenTensorDescriptor_t dxDesc, size_t maxSolutionCount,
                                                        size_t* solutionCount, miopenConvSolution_t* solutions) {
  return guarded([&] {
    Request(handle, backward_data, convDesc, dxDesc, wDesc, dyDesc)
        .list_solutions(maxSolutionCount, solutionCount, solutions);
  });
}

miopenStatus_t miopenConvolutionBackwardDataGetSolutionWorkspaceSize(miopenHandle_t handle,
                                                                     miopenTensorDescriptor_t dyDesc,
                                                                     miopenTensorDescriptor_t wDesc,
                                                                     miopenConvolutionDescriptor_t convDesc,
                                                                     miopenTensorDescriptor_t dxDesc,
                                                                     uint64_t solution_id, size_t* workSpaceSize) {
  return guarded([&] {
    Request(handle, backward_data, convDesc, dxDesc, wDesc, dyDesc).size_workspace(workSpaceSize, solution_id);
  });
}

miopenStatus_t miopenConvolutionBackwardDataCompileSolution(miopenHandle_t handle, miopenTensorDescriptor_t dyDesc,
                                                            miopenTensorDescriptor_t wDesc,
                                                            miopenConvolutionDescriptor_t convDesc,
                                                            miopenTensorDescriptor_t dxDesc, uint64_t solution_id) {
  return guarded([&] { Request(handle, backward_data, convDesc, dxDesc, wDesc, dyDesc).check(solution_id); });
}

miopenStatus_t miopenConvolutionBackwardDataImmediate(miopenHandle_t handle, miopenTensorDescriptor_t dyDesc,
                                                      const void* dy, miopenTensorDescriptor_t wDesc, const void* w,
                                                      miopenConvolutionDescriptor_t convDesc,
                                                      miopenTensorDescriptor_t dxDesc, void* dx, void* /*workSpace*/,
                                                      size_t /*workSpaceSize*/, uint64_t solution_id) {
  return guarded([&] {
    Request(handle, backward_data, convDesc, dxDesc, wDesc, dyDesc)
        .with_data(dx, w, dy)
        .run(convolution_solver(solution_id).method);
  });
}

miopenStatus_t miopenConvolutionBackwardWeightsGetWorkSpaceSize(miopenHandle_t handle, miopenTensorDescriptor_t dyDesc,
                                                                miopenTensorDescriptor_t xDesc,
                                                                miopenConvolutionDescriptor_t convDesc,
                                                                miopenTensorDescriptor_t dwDesc,
                                                                size_t* workSpaceSize) {
  return guarded(
      [&] { Request(handle, backward_weights, convDesc, xDesc, dwDesc, dyDesc).size_workspace(workSpaceSize); });
}

miopenStatus_t miopenFindConvolutionBackwardWeightsAlgorithm(miopenHandle_t handle, miopenTensorDescriptor_t dyDesc,
                                                             const void* dy, miopenTensorDescriptor_t xDesc,
                                                             const void* x, miopenConvolutionDescriptor_t convDesc,
                                                             miopenTensorDescriptor_t dwDesc, void* dw,
                                                             int requestAlgoCount, int* returnedAlgoCount,
                                                             miopenConvAlgoPerf_t* perfResults, void* /*workSpace*/,
                                                             size_t /*workSpaceSize*/, bool /*exhaustiveSearch*/) {
  return guarded([&] {
    Request(handle, backward_weights, convDesc, xDesc, dwDesc, dyDesc)
        .with_data(x, dw, dy)
        .find(requestAlgoCount, returnedAlgoCount, perfResults);
  });
}

miopenStatus_t miopenConvolutionBackwardWeights(miopenHandle_t handle, const void* alpha,
                                                miopenTensorDescriptor_t dyDesc, const void* dy,
                                                miopenTensorDescriptor_t xDesc, const void* x,
                                                miopenConvolutionDescriptor_t convDesc,
                                                miopenConvBwdWeightsAlgorithm_t algo, const void* beta,
                                                miopenTensorDescriptor_t dwDesc, void* dw, void* /*workSpace*/,
                                                size_t /*workSpaceSize*/) {
  return guarded([&] {
    Request(handle, backward_weights, convDesc, xDesc, dwDesc, dyDesc)
        .with_data(x, dw, dy)
        .run(method_of(algo), alpha, beta);
  });
}

miopenStatus_t miopenConvolutionBackwardWeightsGetSolutionCount(miopenHandle_t handle, miopenTensorDescriptor_t dyDesc,
                                                                miopenTensorDescriptor_t xDesc,
                                                                miopenConvolutionDescriptor_t convDesc,
                                                                miopenTensorDescriptor_t dwDesc,
                                                                size_t* solutionCount) {
  return guarded(
      [&] { Request(handle, backward_weights, convDesc, xDesc, dwDesc, dyDesc).count_solutions(solutionCount); });
}

miopenStatus_t miopenConvolutionBackwardWeightsGetSolution(miopenHandle_t handle, miopenTensorDescriptor_t dyDesc,
                                                           miopenTensorDescriptor_t xDesc,
                                                           miopenConvolutionDescriptor_t convDesc,
                                                           miopenTensorDescriptor_t dwDesc, size_t maxSolutionCount,
                                                           size_t* solutionCount, miopenConvSolution_t* solutions) {
  return guarded([&] {
    Request(handle, backward_weights, convDesc, xDesc, dwDesc, dyDesc)
        .list_solutions(maxSolutionCount, solutionCount, solutions);
  });
}

miopenStatus_t miopenConvolutionBackwardWeightsGetSolutionWorkspaceSize(miopenHandle_t handle,
                                                                        miopenTensorDescriptor_t dyDesc,
                                                                        miopenTensorDescriptor_t xDesc,
                                                                        miopenConvolutionDescriptor_t convDesc,
                                                                        miopenTensorDescriptor_t dwDesc,
                                                                        uint64_t solution_id, size_t* workSpaceSize) {
  return guarded([&] {
    Request(handle, backward_weights, convDesc, xDesc, dwDesc, dyDesc).size_workspace(workSpaceSize, solution_id);
  });
}

miopenStatus_t miopenConvolutionBackwardWeightsCompileSolution(miopenHandle_t handle, miopenTensorDescriptor_t dyDesc,
                                                               miopenTensorDescriptor_t xDesc,
                                                               miopenConvolutionDescriptor_t convDesc,
                                                               miopenTensorDescriptor_t dwDesc, uint64_t solution_id) {
  return guarded([&] { Request(handle, backward_weights, convDesc, xDesc, dwDesc, dyDesc).check(solution_id); });
}

miopenStatus_t miopenConvolutionBackwardWeightsImmediate(miopenHandle_t handle, miopenTensorDescriptor_t dyDesc,
                                                         const void* dy, miopenTensorDescriptor_t xDesc, const void* x,
                                                         miopenConvolutionDescriptor_t convDesc,
                                                         miopenTensorDescriptor_t dwDesc, void* dw, void* /*workSpace*/,
                                                         size_t /*workSpaceSize*/, uint64_t solution_id) {
  return guarded([&] {
    Request(handle, backward_weights, convDesc, xDesc, dwDesc, dyDesc)
        .with_data(x, dw, dy)
        .run(convolution_solver(solution_id).method);
  });
}

miopenStatus_t miopenConvolutionForwardBias(miopenHandle_t handle, const void* alpha, miopenTensorDescriptor_t bDesc,
                                            const void* b, const void* beta, miopenTensorDescriptor_t yDesc, void* y) {
  return guarded([&] {
    const View output = required(handle, "handle").view(yDesc, y, "y");
    const View bias = per_channel(handle->view(bDesc, b, "b"), "b", output, "y");
    const Blend blend = blend_of(alpha, beta);
    handle->run([&](const Context& context) {
      binary(Binary::add, output, bias, output,
             {context, static_cast<float>(blend.alpha + blend.beta), static_cast<float>(blend.alpha)});
    });
  });
}

miopenStatus_t miopenConvolutionBackwardBias(miopenHandle_t handle, const void* alpha, miopenTensorDescriptor_t dyDesc,
                                             const void* dy, const void* beta, miopenTensorDescriptor_t dbDesc,
                                             void* db) {
  return guarded([&] {
    const View diff_output = required(handle, "handle").view(dyDesc, dy, "dy");
    const View diff_bias = per_channel(handle->view(dbDesc, db, "db"), "db", diff_output, "dy");
    require_plain(blend_of(alpha, beta, diff_output.type()), miopenStatusUnknownError);
    handle->run([&](const Context& context) { reduce(diff_output, diff_bias, {context}); });
  });
}
