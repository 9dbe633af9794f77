#include "miopen/api/pooling.h"

#include "alike.hpp"
#include "blend.hpp"
#include "lists.hpp"
#include "tenon/detail/pool.hpp"

/// Of each list, the first `axes` values count.
struct miopenPoolingDescriptor {
  int axes = 0;
  miopenPoolingMode_t mode = miopenPoolingMax;
  tenon::miopen::PerAxis window = {1, 1, 1};
  tenon::miopen::PerAxis padding = {0, 0, 0};
  tenon::miopen::PerAxis stride = {1, 1, 1};
  miopenIndexType_t index_type = miopenIndexUint8;
  miopenPoolingWorkspaceIndexMode_t index_mode = miopenPoolingWorkspaceIndexMask;
};

namespace tenon::miopen {
namespace {

using detail::PoolNumbering;

void set(miopenPoolingDescriptor_t descriptor, const miopenPoolingMode_t& mode, int axes, const int* window,
         const int* padding, const int* stride) {
  require_spatial_axes(axes, "nbDims");
  miopenPoolingDescriptor fresh = {
      .axes = axes,
      .mode = checked(mode, miopenPoolingMax, miopenPoolingAverageInclusive, "mode"),
      .index_mode = axes == 2 ? miopenPoolingWorkspaceIndexMask : miopenPoolingWorkspaceIndexImage};
  read_list(window, axes, "windowDimA", fresh.window);
  read_list(padding, axes, "padA", fresh.padding);
  read_list(stride, axes, "stridesA", fresh.stride);
  require_at_least(1, fresh.window, "the window");
  require_at_least(0, fresh.padding, "the padding");
  require_at_least(1, fresh.stride, "the stride");
  required(descriptor, "poolDesc") = fresh;
}

const miopenPoolingDescriptor& settings_of(miopenPoolingDescriptor_t descriptor) {
  require(required(descriptor, "poolDesc").axes > 0, "poolDesc", "it has not been set");
  return *descriptor;
}

/// The padding after grows until there is at least one output.
PoolWindow window_over(const Dims& x, const miopenPoolingDescriptor& pooling) {
  require(x.size() == pooling.axes + 2, "poolDesc", "it has ", pooling.axes, " spatial axes but the input is ", x);
  PoolWindow window;
  for (int axis = 0; axis < pooling.axes; ++axis) {
    const std::int64_t before = pooling.padding[axis];
    window.size.push_back(pooling.window[axis]);
    window.stride.push_back(pooling.stride[axis]);
    window.padding_before.push_back(before);
    window.padding_after.push_back(std::max(before, pooling.window[axis] - x[2 + axis] - before));
  }
  return window;
}

Dims pooled_shape(miopenPoolingDescriptor_t descriptor, miopenTensorDescriptor_t input) {
  const Dims x = layout_of(input, "tensorDesc").shape();
  return pool_shape(x, window_over(x, settings_of(descriptor)));
}

std::int64_t index_bytes(const miopenPoolingDescriptor& pooling) { return std::int64_t{1} << pooling.index_type; }

PoolNumbering numbering_of(const miopenPoolingDescriptor& pooling) {
  return pooling.index_mode == miopenPoolingWorkspaceIndexImage ? PoolNumbering::image : PoolNumbering::window;
}

/// The indices of max pooling in a workspace.
View indices_in(const miopenHandle& handle, const miopenPoolingDescriptor& pooling, const Layout& x,
                const PoolWindow& window, const Layout& y, void* workspace) {
  constexpr Type types[] = {Type::u8, Type::f16, Type::i32, Type::i64};  // The engine has no 16-bit integer.
  const View indices = handle.view({types[pooling.index_type], y.shape()}, workspace, "workSpace");
  detail::check_pool("pooling", x, window, y);
  const bool of_image = numbering_of(pooling) == PoolNumbering::image;
  const std::int64_t places =
      of_image ? x.count() / x.shape()[0] / x.shape()[1] : Layout(Type::u8, window.size).count();
  const std::int64_t most = pooling.index_type < miopenIndexUint32 ? (1 << 8 * index_bytes(pooling)) - 1 : INT32_MAX;
  require(places < most, "poolDesc", "its indices can count fewer than ", most, " places, but the ",
          of_image ? "image" : "window", " has ", places);
  return indices;
}

}  // namespace
}  // namespace tenon::miopen

using namespace tenon;
using namespace tenon::miopen;

miopenStatus_t miopenCreatePoolingDescriptor(miopenPoolingDescriptor_t* poolDesc) {
  return create(poolDesc, "poolDesc");
}

miopenStatus_t miopenDestroyPoolingDescriptor(miopenPoolingDescriptor_t poolDesc) { return destroy(poolDesc); }

miopenStatus_t miopenSet2dPoolingDescriptor(miopenPoolingDescriptor_t poolDesc, miopenPoolingMode_t mode,
                                            int windowHeight, int windowWidth, int pad_h, int pad_w, int stride_h,
                                            int stride_w) {
  return guarded([&] {
    set(poolDesc, mode, 2, PerAxis{windowHeight, windowWidth}.data(), PerAxis{pad_h, pad_w}.data(),
        PerAxis{stride_h, stride_w}.data());
  });
}

miopenStatus_t miopenSetNdPoolingDescriptor(miopenPoolingDescriptor_t poolDesc, miopenPoolingMode_t mode, int nbDims,
                                            const int* windowDimA, const int* padA, const int* stridesA) {
  return guarded([&] { set(poolDesc, mode, nbDims, windowDimA, padA, stridesA); });
}

miopenStatus_t miopenGet2dPoolingDescriptor(miopenPoolingDescriptor_t poolDesc, miopenPoolingMode_t* mode,
                                            int* windowHeight, int* windowWidth, int* pad_h, int* pad_w, int* stride_h,
                                            int* stride_w) {
  return guarded([&] {
    const miopenPoolingDescriptor& pooling = settings_of(poolDesc);
    require(pooling.axes == 2, "poolDesc", "it has 3 spatial axes; only the Nd call gives those");
    required(mode, "mode");
    store_all({{windowHeight, "windowHeight", pooling.window[0]},
               {windowWidth, "windowWidth", pooling.window[1]},
               {pad_h, "pad_h", pooling.padding[0]},
               {pad_w, "pad_w", pooling.padding[1]},
               {stride_h, "stride_h", pooling.stride[0]},
               {stride_w, "stride_w", pooling.stride[1]}});
    *mode = pooling.mode;
  });
}

miopenStatus_t miopenGetNdPoolingDescriptor(miopenPoolingDescriptor_t poolDesc, int nbDimsRequested,
                                            miopenPoolingMode_t* mode, int* nbDims, int* windowDimA, int* padA,
                                            int* stridesA) {
  return guarded([&] {
    const miopenPoolingDescriptor& pooling = settings_of(poolDesc);
    store_lists(nbDimsRequested, "nbDimsRequested", pooling.axes,
                {{windowDimA, "windowDimA", pooling.window},
                 {padA, "padA", pooling.padding},
                 {stridesA, "stridesA", pooling.stride}});
    report(mode, pooling.mode);
    report(nbDims, pooling.axes);
  });
}

miopenStatus_t miopenGetPoolingPaddingMode(miopenPoolingDescriptor_t poolDesc, miopenPaddingMode_t* paddingMode) {
  return guarded([&] {
    required(poolDesc, "poolDesc");
    required(paddingMode, "paddingMode") = miopenPaddingDefault;
  });
}

miopenStatus_t miopenSetPoolingIndexType(miopenPoolingDescriptor_t poolDesc, miopenIndexType_t index_type) {
  return guarded([&] {
    required(poolDesc, "poolDesc").index_type = checked(index_type, miopenIndexUint8, miopenIndexUint64, "index_type");
  });
}

miopenStatus_t miopenGetPoolingIndexType(miopenPoolingDescriptor_t poolDesc, miopenIndexType_t* index_type) {
  return guarded([&] { required(index_type, "index_type") = required(poolDesc, "poolDesc").index_type; });
}

miopenStatus_t miopenSetPoolingWorkSpaceIndexMode(miopenPoolingDescriptor_t poolDesc,
                                                  miopenPoolingWorkspaceIndexMode_t workspace_index) {
  return guarded([&] {
    required(poolDesc, "poolDesc").index_mode =
        checked(workspace_index, miopenPoolingWorkspaceIndexMask, miopenPoolingWorkspaceIndexImage, "workspace_index");
  });
}

miopenStatus_t miopenGetPoolingWorkSpaceIndexMode(miopenPoolingDescriptor_t poolDesc,
                                                  miopenPoolingWorkspaceIndexMode_t* workspace_index) {
  return guarded([&] { required(workspace_index, "workspace_index") = required(poolDesc, "poolDesc").index_mode; });
}

miopenStatus_t miopenGetPoolingForwardOutputDim(miopenPoolingDescriptor_t poolDesc, miopenTensorDescriptor_t tensorDesc,
                                                int* n, int* c, int* h, int* w) {
  return guarded([&] { store_shape(pooled_shape(poolDesc, tensorDesc), n, c, h, w); });
}

miopenStatus_t miopenGetPoolingNdForwardOutputDim(miopenPoolingDescriptor_t poolDesc,
                                                  miopenTensorDescriptor_t tensorDesc, int dims, int* tensorDimArr) {
  return guarded([&] {
    const Dims shape = pooled_shape(poolDesc, tensorDesc);
    require(dims == shape.size(), "dims", "it is ", dims, " but the output is ", shape);
    store_shape(shape, tensorDimArr, "tensorDimArr");
  });
}

miopenStatus_t miopenPoolingGetWorkSpaceSize(miopenTensorDescriptor_t yDesc, size_t* workSpaceSize) {
  return guarded([&] { required(workSpaceSize, "workSpaceSize") = layout_of(yDesc, "y").count(); });
}

miopenStatus_t miopenPoolingGetWorkSpaceSizeV2(miopenPoolingDescriptor_t poolDesc, miopenTensorDescriptor_t yDesc,
                                               size_t* workSpaceSize) {
  return guarded([&] {
    const miopenPoolingDescriptor& pooling = required(poolDesc, "poolDesc");
    const size_t bytes = layout_of(yDesc, "y").count() * index_bytes(pooling);
    required(workSpaceSize, "workSpaceSize") = pooling.mode == miopenPoolingMax ? bytes : 0;
  });
}

miopenStatus_t miopenPoolingForward(miopenHandle_t handle, miopenPoolingDescriptor_t poolDesc, const void* alpha,
                                    miopenTensorDescriptor_t xDesc, const void* x, const void* beta,
                                    miopenTensorDescriptor_t yDesc, void* y, bool do_backward, void* workSpace,
                                    size_t workSpaceSize) {
  return guarded([&] {
    const View input = required(handle, "handle").view(xDesc, x, "x");
    const View output = handle->view(yDesc, y, "y");
    const miopenPoolingDescriptor& pooling = settings_of(poolDesc);
    require_numeric(input.type(), "x");
    require_type_of(input, "x", output, "y");
    require_plain(blend_of(alpha, beta), miopenStatusUnknownError);
    const PoolWindow window = window_over(input.shape(), pooling);
    handle->run([&](const Context& context) {
      if (pooling.mode != miopenPoolingMax) {
        return average_pool(input, window, output, {context, pooling.mode == miopenPoolingAverageInclusive});
      }
      if (!do_backward) return max_pool(input, window, output, {}, {context});
      const View indices = indices_in(*handle, pooling, input, window, output, workSpace);
      require_room(workSpaceSize, output.count() * index_bytes(pooling), "workSpaceSize");
      detail::numbered_max_pool(input, window, output, indices, numbering_of(pooling), context);
    });
  });
}

miopenStatus_t miopenPoolingBackward(miopenHandle_t handle, miopenPoolingDescriptor_t poolDesc, const void* alpha,
                                     miopenTensorDescriptor_t yDesc, const void* /*y*/, miopenTensorDescriptor_t dyDesc,
                                     const void* dy, miopenTensorDescriptor_t xDesc, const void* /*x*/,
                                     const void* beta, miopenTensorDescriptor_t dxDesc, void* dx, void* workSpace) {
  return guarded([&] {
    const View diff_output = required(handle, "handle").view(dyDesc, dy, "dy");
    const View diff_input = handle->view(dxDesc, dx, "dx");
    const miopenPoolingDescriptor& pooling = settings_of(poolDesc);
    require_numeric(diff_output.type(), "dy");
    require_type_of(diff_output, "dy", diff_input, "dx");
    require_alike(diff_output, "dy", layout_of(yDesc, "y"), "y");
    require_alike(diff_input, "dx", layout_of(xDesc, "x"), "x");
    require_plain(blend_of(alpha, beta), miopenStatusUnknownError);
    const PoolWindow window = window_over(diff_input.shape(), pooling);
    handle->run([&](const Context& context) {
      if (pooling.mode != miopenPoolingMax) {
        return average_pool_backward(diff_output, window, diff_input,
                                     {context, pooling.mode == miopenPoolingAverageInclusive});
      }
      const View indices = indices_in(*handle, pooling, diff_input, window, diff_output, workSpace);
      detail::numbered_max_pool_backward(diff_output, indices, numbering_of(pooling), window, diff_input, context);
    });
  });
}
