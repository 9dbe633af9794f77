#include "tenon/reduce.hpp"

#include <cmath>
#include <tuple>

#include "alike.hpp"
#include "miopen/api/reduce.h"
#include "staging.hpp"
#include "tenon/kth_value.hpp"

struct miopenReduceTensorDescriptor {
  miopenReduceTensorOp_t operation = MIOPEN_REDUCE_TENSOR_ADD;
  miopenDataType_t computed_type = miopenFloat;
  miopenNanPropagation_t nans = MIOPEN_NOT_PROPAGATE_NAN;
  miopenReduceTensorIndices_t indices = MIOPEN_REDUCE_TENSOR_NO_INDICES;
  miopenIndicesType_t index_type = MIOPEN_32BIT_INDICES;
};

namespace tenon::miopen {
namespace {

constexpr int most_reduced_rank = 6;

ReduceOptions options_of(const miopenReduceTensorDescriptor& how) {
  using enum Reduction;
  // In the order of `miopenReduceTensorOp_t`.
  constexpr Reduction kinds[] = {sum, product, minimum, maximum, maximum, mean, power_sum, norm};
  ReduceOptions options = {.kind = kinds[how.operation],
                           .p = how.operation == MIOPEN_REDUCE_TENSOR_NORM1 ? 1.0F : 2.0F,
                           .magnitudes = how.operation == MIOPEN_REDUCE_TENSOR_AMAX};
  if (how.nans == MIOPEN_PROPAGATE_NAN) return options;
  if (options.kind == minimum) options.nan_as = INFINITY;
  if (options.kind == maximum) options.nan_as = options.magnitudes ? 0 : -INFINITY;
  return options;
}

/// Checks the tensors, and gives the bytes that the indices take.
std::int64_t index_bytes(const miopenReduceTensorDescriptor& how, const Layout& a, const Layout& c) {
  require(a.rank() <= most_reduced_rank, "A", "it is ", a.shape(), " but may have at most ", most_reduced_rank,
          " axes");
  require_broadcast(c, "C", a, "A");
  require(std::ranges::count(c.shape(), 1) > 0, "C", "it is ", c.shape(), ", so no axis is reduced");
  const bool searches = MIOPEN_REDUCE_TENSOR_MIN <= how.operation && how.operation <= MIOPEN_REDUCE_TENSOR_AMAX;
  if (!searches || how.indices == MIOPEN_REDUCE_TENSOR_NO_INDICES) return 0;
  require(how.index_type == MIOPEN_32BIT_INDICES, "reduceTensorDesc", "its indices must have 32 bits");
  return c.count() * size_of(Type::i32);
}

std::int64_t index_bytes(miopenHandle_t handle, miopenReduceTensorDescriptor_t how, miopenTensorDescriptor_t a,
                         miopenTensorDescriptor_t c) {
  required(handle, "handle");
  return index_bytes(required(how, "reduceTensorDesc"), layout_of(a, "A"), layout_of(c, "C"));
}

/// Reductions of one tensor, in doubles if floats would round it or the results.
class Reductions {
 public:
  Reductions(const ConstView& x, bool wide, const Context& context)
      : staging_(x.device(), context),
        x_(staging_.input(x, x.shape(), wide || is_wide(x.type()) ? Type::f64 : x.type())) {}

  void write(ReduceOptions options, const View& y, Blend blend = {}) {
    options.context = staging_.context();
    staging_.blend_into(y, blend, [&](const View& result) {
      reduce(x_, staging_.output(result, y.shape(), x_.type() == Type::f64 ? Type::f64 : result.type()), options);
    });
  }

  /// `indices` has the rank of x, with size 1 on the axes that are searched.
  void find(const ReduceOptions& options, const View& indices) {
    Dims order;
    Dims shape;
    for (const bool searched : {false, true}) {
      for (int axis = 0; axis < x_.rank(); ++axis) {
        if ((indices.shape()[axis] == 1) != searched) continue;
        order.push_back(axis);
        if (!searched) shape.push_back(indices.shape()[axis]);
      }
    }
    const View places = view_in_shape(indices, shape, "indices");
    shape.push_back(x_.count() / indices.count());
    // A NaN that is passed over must lose even to a magnitude of 0.
    const std::optional<float> nan_as = options.magnitudes && options.nan_as ? -1 : options.nan_as;
    (options.kind == Reduction::minimum ? arg_min : arg_max)(staging_.input(permuted(x_, order), shape), places,
                                                             {staging_.context(), -1, options.magnitudes, nan_as});
  }

 private:
  Staging staging_;
  View x_;
};

/// `result`, which lacks `axis` of x, with a size of 1 there.
Layout along(std::int32_t axis, const Layout& x, const Layout& result, const char* name) {
  require_axis(axis, "dim", x, "x");
  Dims shape = x.shape();
  shape[axis] = 1;
  return layout_in_shape(result, shape, name);
}

Reduction calculation_of(const miopenReduceCalculationOp_t& operation) {
  checked(operation, MIOPEN_REDUCE_CALCULATION_PROD, MIOPEN_REDUCE_CALCULATION_SUM, "reduceCalculationOp");
  return operation == MIOPEN_REDUCE_CALCULATION_SUM ? Reduction::sum : Reduction::product;
}

}  // namespace
}  // namespace tenon::miopen

using namespace tenon;
using namespace tenon::miopen;

miopenStatus_t miopenCreateReduceTensorDescriptor(miopenReduceTensorDescriptor_t* reduceTensorDesc) {
  return create(reduceTensorDesc, "reduceTensorDesc");
}

miopenStatus_t miopenDestroyReduceTensorDescriptor(miopenReduceTensorDescriptor_t reduceTensorDesc) {
  return destroy(reduceTensorDesc);
}

miopenStatus_t miopenSetReduceTensorDescriptor(miopenReduceTensorDescriptor_t reduceTensorDesc,
                                               miopenReduceTensorOp_t reduceTensorOp,
                                               miopenDataType_t reduceTensorCompType,
                                               miopenNanPropagation_t reduceTensorNanOpt,
                                               miopenReduceTensorIndices_t reduceTensorIndices,
                                               miopenIndicesType_t reduceTensorIndicesType) {
  return guarded([&] {
    operator_type(reduceTensorCompType, "reduceTensorCompType");
    required(reduceTensorDesc, "reduceTensorDesc") = {
        checked(reduceTensorOp, MIOPEN_REDUCE_TENSOR_ADD, MIOPEN_REDUCE_TENSOR_NORM2, "reduceTensorOp"),
        reduceTensorCompType,
        checked(reduceTensorNanOpt, MIOPEN_NOT_PROPAGATE_NAN, MIOPEN_PROPAGATE_NAN, "reduceTensorNanOpt"),
        checked(reduceTensorIndices, MIOPEN_REDUCE_TENSOR_NO_INDICES, MIOPEN_REDUCE_TENSOR_FLATTENED_INDICES,
                "reduceTensorIndices"),
        checked(reduceTensorIndicesType, MIOPEN_32BIT_INDICES, MIOPEN_8BIT_INDICES, "reduceTensorIndicesType")};
  });
}

miopenStatus_t miopenGetReduceTensorDescriptor(miopenReduceTensorDescriptor_t reduceTensorDesc,
                                               miopenReduceTensorOp_t* reduceTensorOp,
                                               miopenDataType_t* reduceTensorCompType,
                                               miopenNanPropagation_t* reduceTensorNanOpt,
                                               miopenReduceTensorIndices_t* reduceTensorIndices,
                                               miopenIndicesType_t* reduceTensorIndicesType) {
  return guarded([&] {
    const miopenReduceTensorDescriptor& how = required(reduceTensorDesc, "reduceTensorDesc");
    std::tie(required(reduceTensorOp, "reduceTensorOp"), required(reduceTensorCompType, "reduceTensorCompType"),
             required(reduceTensorNanOpt, "reduceTensorNanOpt"), required(reduceTensorIndices, "reduceTensorIndices"),
             required(reduceTensorIndicesType, "reduceTensorIndicesType")) =
        std::tie(how.operation, how.computed_type, how.nans, how.indices, how.index_type);
  });
}

miopenStatus_t miopenGetReductionIndicesSize(miopenHandle_t handle, miopenReduceTensorDescriptor_t reduceTensorDesc,
                                             miopenTensorDescriptor_t aDesc, miopenTensorDescriptor_t cDesc,
                                             size_t* sizeInBytes) {
  return guarded([&] { required(sizeInBytes, "sizeInBytes") = index_bytes(handle, reduceTensorDesc, aDesc, cDesc); });
}

miopenStatus_t miopenGetReductionWorkspaceSize(miopenHandle_t handle, miopenReduceTensorDescriptor_t reduceTensorDesc,
                                               miopenTensorDescriptor_t aDesc, miopenTensorDescriptor_t cDesc,
                                               size_t* sizeInBytes) {
  return guarded([&] {
    index_bytes(handle, reduceTensorDesc, aDesc, cDesc);
    required(sizeInBytes, "sizeInBytes") = 0;
  });
}

miopenStatus_t miopenReduceTensor(miopenHandle_t handle, miopenReduceTensorDescriptor_t reduceTensorDesc, void* indices,
                                  size_t indicesSizeInBytes, void* /*workspace*/, size_t /*workspaceSizeInBytes*/,
                                  const void* alpha, miopenTensorDescriptor_t aDesc, const void* A, const void* beta,
                                  miopenTensorDescriptor_t cDesc, void* C) {
  return guarded([&] {
    const View a = required(handle, "handle").view(aDesc, A, "A");
    const View c = handle->view(cDesc, C, "C");
    const miopenReduceTensorDescriptor& how = required(reduceTensorDesc, "reduceTensorDesc");
    const Blend blend = blend_of(alpha, beta, a.type());
    std::optional<View> places;
    if (const std::int64_t bytes = index_bytes(how, a, c); bytes > 0) {
      places = handle->view({Type::i32, c.shape()}, indices, "indices");
      require_room(indicesSizeInBytes, bytes, "indicesSizeInBytes");
    }
    handle->run([&](const Context& context) {
      Reductions reductions(a, is_wide(c.type()) || how.computed_type == miopenDouble, context);
      reductions.write(options_of(how), c, blend);
      if (places) reductions.find(options_of(how), *places);
    });
  });
}

miopenStatus_t miopenGetReduceCalculationWorkspaceSize(miopenHandle_t handle, miopenTensorDescriptor_t xDesc,
                                                       int32_t dim, miopenReduceCalculationOp_t reduceCalculationOp,
                                                       miopenTensorDescriptor_t reduceDesc, size_t* sizeInBytes) {
  return guarded([&] {
    required(handle, "handle");
    calculation_of(reduceCalculationOp);
    along(dim, layout_of(xDesc, "x"), layout_of(reduceDesc, "y"), "y");
    required(sizeInBytes, "sizeInBytes") = 0;
  });
}

miopenStatus_t miopenReduceCalculationForward(miopenHandle_t handle,
                                              miopenReduceCalculationNanPropagation_t nanPropagation,
                                              void* /*workspace*/, size_t /*workspaceSizeInBytes*/,
                                              miopenTensorDescriptor_t xDesc, const void* x, int32_t dim,
                                              miopenReduceCalculationOp_t reduceCalculationOp,
                                              miopenTensorDescriptor_t reduceDesc, void* y) {
  return guarded([&] {
    const View input = required(handle, "handle").view(xDesc, x, "x");
    const View output = handle->view(along(dim, input, layout_of(reduceDesc, "y"), "y"), y, "y");
    require_type_of(input, "x", output, "y");
    ReduceOptions options = {.kind = calculation_of(reduceCalculationOp)};
    checked(nanPropagation, MIOPEN_REDUCE_CALCULATION_NOT_PROPAGATE_NAN, MIOPEN_REDUCE_CALCULATION_PROPAGATE_NAN,
            "nanPropagation");
    if (nanPropagation == MIOPEN_REDUCE_CALCULATION_PROPAGATE_NAN) options.nan_as = 0;
    handle->run([&](const Context& context) { Reductions(input, false, context).write(options, output); });
  });
}

miopenStatus_t miopenReduceExtremeForward(miopenHandle_t handle, miopenTensorDescriptor_t xDesc, const void* x,
                                          int32_t dim, miopenReduceExtremeOp_t reduceExtremeOp,
                                          miopenTensorDescriptor_t yDesc, void* y, miopenTensorDescriptor_t indiceDesc,
                                          void* indice) {
  return guarded([&] {
    const View input = required(handle, "handle").view(xDesc, x, "x");
    const View places = handle->view(along(dim, input, layout_of(indiceDesc, "indice"), "indice"), indice, "indice");
    require(places.type() == Type::i32, "indice", "it is ", places.type(), " but must be i32");
    const auto operation =
        checked(reduceExtremeOp, MIOPEN_REDUCE_EXTREME_ARGMIN, MIOPEN_REDUCE_EXTREME_MAX, "reduceExtremeOp");
    const bool least = operation == MIOPEN_REDUCE_EXTREME_ARGMIN || operation == MIOPEN_REDUCE_EXTREME_MIN;
    const ReduceOptions options = {.kind = least ? Reduction::minimum : Reduction::maximum};
    std::optional<View> output;
    if (operation >= MIOPEN_REDUCE_EXTREME_MIN) {
      output = handle->view(along(dim, input, layout_of(yDesc, "y"), "y"), y, "y");
      require_type_of(input, "x", *output, "y");
    }
    handle->run([&](const Context& context) {
      Reductions reductions(input, false, context);
      if (output) reductions.write(options, *output);
      reductions.find(options, places);
    });
  });
}

miopenStatus_t miopenKthvalueForward(miopenHandle_t handle, miopenTensorDescriptor_t inputDesc, const void* input,
                                     miopenTensorDescriptor_t outputDesc, void* output,
                                     miopenTensorDescriptor_t indicesDesc, size_t* indices, size_t k, int32_t dim,
                                     bool keepDim) {
  return guarded([&] {
    const View x = required(handle, "handle").reals(inputDesc, input, "input");
    const int axis = -x.rank() <= dim && dim < 0 ? dim + x.rank() : dim;
    const auto result = [&](miopenTensorDescriptor_t descriptor, void* data, const char* name) {
      const Layout given = layout_of(descriptor, name);
      require(given.rank() == std::max(x.rank() - (keepDim ? 0 : 1), 1), name, "it is ", given.shape(),
              " but input is ", x.shape(), ", and keepDim is ", keepDim);
      return handle->view(along(axis, x, given, name), data, name);
    };
    const View values = result(outputDesc, output, "output");
    const View places = result(indicesDesc, indices, "indices");
    require_type_of(x, "input", values, "output");
    require(places.type() == Type::i64, "indices", "it is ", places.type(), " but must be i64");
    handle->run([&](const Context& context) {
      kth_value(x, static_cast<std::int64_t>(k), values, places, {context, axis});
    });
  });
}
