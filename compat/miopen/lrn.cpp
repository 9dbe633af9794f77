#include "tenon/lrn.hpp"

#include <tuple>

#include "alike.hpp"
#include "miopen/api/lrn.h"

struct miopenLRNDescriptor {
  miopenLRNMode_t mode = miopenLRNWithinChannel;
  unsigned size = 0;
  double alpha = 0;
  double beta = 0;
  double k = 0;
};

namespace tenon::miopen {
namespace {

LrnOptions options_for(const Layout& x, const miopenLRNDescriptor& lrn, const Context& context) {
  require(x.rank() == 4, "x", "it is ", x.shape(), " but must have 4 axes");
  require(lrn.k != 0, "lrnDesc", "its K is 0");
  return {.context = context,
          .size = lrn.size,
          .alpha = static_cast<float>(lrn.alpha),
          .beta = static_cast<float>(lrn.beta),
          .k = static_cast<float>(lrn.k),
          .within_channel = lrn.mode == miopenLRNWithinChannel,
          .longer_ahead = true};
}

}  // namespace
}  // namespace tenon::miopen

using namespace tenon;
using namespace tenon::miopen;

miopenStatus_t miopenCreateLRNDescriptor(miopenLRNDescriptor_t* lrnDesc) { return create(lrnDesc, "lrnDesc"); }

miopenStatus_t miopenDestroyLRNDescriptor(miopenLRNDescriptor_t lrnDesc) { return destroy(lrnDesc); }

miopenStatus_t miopenSetLRNDescriptor(miopenLRNDescriptor_t lrnDesc, miopenLRNMode_t mode, unsigned int lrnN,
                                      double lrnAlpha, double lrnBeta, double lrnK) {
  return guarded([&] {
    required(lrnDesc, "lrnDesc") = {checked(mode, miopenLRNWithinChannel, miopenLRNCrossChannel, "mode"), lrnN,
                                    lrnAlpha, lrnBeta, lrnK};
  });
}

miopenStatus_t miopenGetLRNDescriptor(miopenLRNDescriptor_t lrnDesc, miopenLRNMode_t* mode, unsigned int* lrnN,
                                      double* lrnAlpha, double* lrnBeta, double* lrnK) {
  return guarded([&] {
    const miopenLRNDescriptor& settings = required(lrnDesc, "lrnDesc");
    std::tie(required(mode, "mode"), required(lrnN, "lrnN"), required(lrnAlpha, "lrnAlpha"),
             required(lrnBeta, "lrnBeta"), required(lrnK, "lrnK")) =
        std::tie(settings.mode, settings.size, settings.alpha, settings.beta, settings.k);
  });
}

miopenStatus_t miopenLRNGetWorkSpaceSize(miopenTensorDescriptor_t yDesc, size_t* workSpaceSize) {
  return guarded([&] {
    const Layout y = layout_of(yDesc, "y");
    const std::int64_t floats = std::max(y.shape()[0] > 1 ? y.shape()[0] * y.strides()[0] : 0, yDesc->element_space);
    required(workSpaceSize, "workSpaceSize") = floats * sizeof(float);
  });
}

miopenStatus_t miopenLRNForward(miopenHandle_t handle, miopenLRNDescriptor_t lrnDesc, const void* /*alpha*/,
                                miopenTensorDescriptor_t xDesc, const void* x, const void* /*beta*/,
                                miopenTensorDescriptor_t yDesc, void* y, bool do_backward, void* workSpace) {
  return guarded([&] {
    const View input = required(handle, "handle").reals(xDesc, x, "x");
    const View output = view_like(*handle, input, "x", yDesc, y, "y");
    handle->run([&](const Context& context) {
      LrnOptions options = options_for(input, required(lrnDesc, "lrnDesc"), context);
      if (do_backward)
        options.normalizer = handle->view({Type::f32, output.shape(), output.strides()}, workSpace, "workSpace");
      lrn(input, output, options);
    });
  });
}

miopenStatus_t miopenLRNBackward(miopenHandle_t handle, miopenLRNDescriptor_t lrnDesc, const void* /*alpha*/,
                                 miopenTensorDescriptor_t yDesc, const void* /*y*/, miopenTensorDescriptor_t dyDesc,
                                 const void* dy, miopenTensorDescriptor_t xDesc, const void* x, const void* /*beta*/,
                                 miopenTensorDescriptor_t dxDesc, void* dx, const void* /*workSpace*/) {
  return guarded([&] {
    const View input = required(handle, "handle").reals(xDesc, x, "x");
    const View diff_output = view_like(*handle, input, "x", dyDesc, dy, "dy");
    const View diff_input = view_like(*handle, input, "x", dxDesc, dx, "dx");
    require_alike(input, "x", layout_of(yDesc, "y"), "y");
    handle->run([&](const Context& context) {
      lrn_backward(input, diff_output, diff_input, options_for(input, required(lrnDesc, "lrnDesc"), context));
    });
  });
}
