#include "convolution.hpp"
#include "lists.hpp"

namespace tenon::miopen {
namespace {

/// Checks `descriptor` as `edit` leaves it, and keeps that only if it passes.
template <class Edit>
void change(miopenConvolutionDescriptor_t descriptor, Edit edit) {
  miopenConvolutionDescriptor changed = required(descriptor, "convDesc");
  edit(changed);
  check_descriptor(changed);
  *descriptor = changed;
}

void initialise(miopenConvolutionDescriptor_t descriptor, int axes, const int* padding, const int* stride,
                const int* dilation, const miopenConvolutionMode_t& mode) {
  change(descriptor, [&](miopenConvolutionDescriptor& fresh) {
    require_spatial_axes(axes, "spatialDim");
    fresh = {.axes = axes,
             .transposed = checked(mode, miopenConvolution, miopenDepthwise, "c_mode") == miopenTranspose};
    read_list(padding, axes, "padA", fresh.padding);
    read_list(stride, axes, "strideA", fresh.stride);
    read_list(dilation, axes, "dilationA", fresh.dilation);
  });
}

void set_output_padding(miopenConvolutionDescriptor_t descriptor, int axes, const int* padding) {
  change(descriptor, [&](miopenConvolutionDescriptor& changed) {
    require(axes == changed.axes, "convDesc", "it has ", changed.axes, " spatial axes, not ", axes);
    read_list(padding, axes, "adjA", changed.output_padding);
  });
}

miopenConvolutionMode_t mode_of(const miopenConvolutionDescriptor& descriptor) {
  return descriptor.transposed ? miopenTranspose : miopenConvolution;
}

int& attribute(miopenConvolutionDescriptor& descriptor, const miopenConvolutionAttrib_t& which) {
  return descriptor
      .attributes[checked(which, MIOPEN_CONVOLUTION_ATTRIB_FP16_ALT_IMPL, MIOPEN_CONVOLUTION_ATTRIB_MATH_TYPE, "attr")];
}

void check_find_mode(const miopenConvolutionFindMode_t& mode) {
  checked(mode, miopenConvolutionFindModeNormal, miopenConvolutionFindModeTrustVerifyFull, "findMode");
  require(mode <= miopenConvolutionFindModeHybrid || mode >= miopenConvolutionFindModeDynamicHybrid, "findMode", mode,
          " is no enumerator");
}

Dims forward_shape(miopenConvolutionDescriptor_t descriptor, miopenTensorDescriptor_t input,
                   miopenTensorDescriptor_t filter) {
  const Layout x = layout_of(input, "inputTensorDesc");
  const Layout w = layout_of(filter, "filterDesc");
  require_type_of(x, "inputTensorDesc", w, "filterDesc");
  return output_shape(required(descriptor, "convDesc"), x.shape(), w.shape());
}

}  // namespace

void check_descriptor(const miopenConvolutionDescriptor& descriptor) {
  require_spatial_axes(descriptor.axes, "spatialDim");
  require_at_least(0, descriptor.padding, "the padding");
  require_at_least(1, descriptor.stride, "the stride");
  require_at_least(1, descriptor.dilation, "the dilation");
  require_at_least(0, descriptor.output_padding, "the output padding");
  require_at_least(1, {&descriptor.groups, 1}, "groupCount");
  for (int which = 0; const int value : descriptor.attributes) {
    const int least = which == MIOPEN_CONVOLUTION_ATTRIB_FP16_ALT_IMPL ? -1 : 0;
    require(least <= value && value <= 1, "value", "it is ", value, " but attribute ", which, " runs from ", least,
            " to 1");
    ++which;
  }
  check_find_mode(descriptor.find_mode);
}

}  // namespace tenon::miopen

using namespace tenon;
using namespace tenon::miopen;

miopenStatus_t miopenCreateConvolutionDescriptor(miopenConvolutionDescriptor_t* convDesc) {
  return create(convDesc, "convDesc");
}

miopenStatus_t miopenDestroyConvolutionDescriptor(miopenConvolutionDescriptor_t convDesc) { return destroy(convDesc); }

miopenStatus_t miopenInitConvolutionDescriptor(miopenConvolutionDescriptor_t convDesc, miopenConvolutionMode_t c_mode,
                                               int pad_h, int pad_w, int stride_h, int stride_w, int dilation_h,
                                               int dilation_w) {
  return guarded([&] {
    initialise(convDesc, 2, PerAxis{pad_h, pad_w}.data(), PerAxis{stride_h, stride_w}.data(),
               PerAxis{dilation_h, dilation_w}.data(), c_mode);
  });
}

miopenStatus_t miopenInitConvolutionNdDescriptor(miopenConvolutionDescriptor_t convDesc, int spatialDim,
                                                 const int* padA, const int* strideA, const int* dilationA,
                                                 miopenConvolutionMode_t c_mode) {
  return guarded([&] { initialise(convDesc, spatialDim, padA, strideA, dilationA, c_mode); });
}

miopenStatus_t miopenGetConvolutionDescriptor(miopenConvolutionDescriptor_t convDesc, miopenConvolutionMode_t* c_mode,
                                              int* pad_h, int* pad_w, int* stride_h, int* stride_w, int* dilation_h,
                                              int* dilation_w) {
  return guarded([&] {
    require(required(convDesc, "convDesc").axes == 2, "convDesc",
            "it has 3 spatial axes; only the Nd call gives those");
    miopenConvolutionMode_t& mode = required(c_mode, "c_mode");
    store_all({{pad_h, "pad_h", convDesc->padding[0]},
               {pad_w, "pad_w", convDesc->padding[1]},
               {stride_h, "stride_h", convDesc->stride[0]},
               {stride_w, "stride_w", convDesc->stride[1]},
               {dilation_h, "dilation_h", convDesc->dilation[0]},
               {dilation_w, "dilation_w", convDesc->dilation[1]}});
    mode = mode_of(*convDesc);
  });
}

miopenStatus_t miopenGetConvolutionNdDescriptor(miopenConvolutionDescriptor_t convDesc, int requestedSpatialDim,
                                                int* spatialDim, int* padA, int* strideA, int* dilationA,
                                                miopenConvolutionMode_t* c_mode) {
  return guarded([&] {
    const int axes = required(convDesc, "convDesc").axes;
    store_lists(requestedSpatialDim, "requestedSpatialDim", axes,
                {{padA, "padA", convDesc->padding},
                 {strideA, "strideA", convDesc->stride},
                 {dilationA, "dilationA", convDesc->dilation}});
    report(spatialDim, axes);
    report(c_mode, mode_of(*convDesc));
  });
}

miopenStatus_t miopenGetConvolutionSpatialDim(miopenConvolutionDescriptor_t convDesc, int* spatialDim) {
  return guarded([&] { required(spatialDim, "spatialDim") = required(convDesc, "convDesc").axes; });
}

miopenStatus_t miopenGetConvolutionPaddingMode(miopenConvolutionDescriptor_t convDesc,
                                               miopenPaddingMode_t* paddingMode) {
  return guarded([&] {
    required(convDesc, "convDesc");
    required(paddingMode, "paddingMode") = miopenPaddingDefault;
  });
}

miopenStatus_t miopenSetConvolutionGroupCount(miopenConvolutionDescriptor_t convDesc, int groupCount) {
  return guarded([&] { change(convDesc, [&](auto& changed) { changed.groups = groupCount; }); });
}

miopenStatus_t miopenGetConvolutionGroupCount(miopenConvolutionDescriptor_t convDesc, int* groupCount) {
  return guarded([&] { required(groupCount, "groupCount") = required(convDesc, "convDesc").groups; });
}

miopenStatus_t miopenSetTransposeConvOutputPadding(miopenConvolutionDescriptor_t convDesc, int adj_h, int adj_w) {
  return guarded([&] { set_output_padding(convDesc, 2, PerAxis{adj_h, adj_w}.data()); });
}

miopenStatus_t miopenSetTransposeConvNdOutputPadding(miopenConvolutionDescriptor_t convDesc, int spatialDim,
                                                     const int* adjA) {
  return guarded([&] { set_output_padding(convDesc, spatialDim, adjA); });
}

miopenStatus_t miopenSetConvolutionAttribute(miopenConvolutionDescriptor_t convDesc, miopenConvolutionAttrib_t attr,
                                             int value) {
  return guarded([&] { change(convDesc, [&](auto& changed) { attribute(changed, attr) = value; }); });
}

miopenStatus_t miopenGetConvolutionAttribute(miopenConvolutionDescriptor_t convDesc, miopenConvolutionAttrib_t attr,
                                             int* value) {
  return guarded([&] { required(value, "value") = attribute(required(convDesc, "convDesc"), attr); });
}

miopenStatus_t miopenSetConvolutionFindMode(miopenConvolutionDescriptor_t convDesc,
                                            miopenConvolutionFindMode_t findMode) {
  return guarded([&] {
    check_find_mode(findMode);
    required(convDesc, "convDesc").find_mode = findMode;
  });
}

miopenStatus_t miopenGetConvolutionFindMode(miopenConvolutionDescriptor_t convDesc,
                                            miopenConvolutionFindMode_t* findMode) {
  return guarded([&] { required(findMode, "findMode") = required(convDesc, "convDesc").find_mode; });
}

miopenStatus_t miopenGetConvolutionForwardOutputDim(miopenConvolutionDescriptor_t convDesc,
                                                    miopenTensorDescriptor_t inputTensorDesc,
                                                    miopenTensorDescriptor_t filterDesc, int* n, int* c, int* h,
                                                    int* w) {
  return guarded([&] { store_shape(forward_shape(convDesc, inputTensorDesc, filterDesc), n, c, h, w); });
}

miopenStatus_t miopenGetConvolutionNdForwardOutputDim(miopenConvolutionDescriptor_t convDesc,
                                                      miopenTensorDescriptor_t inputTensorDesc,
                                                      miopenTensorDescriptor_t filterDesc, int* nDim,
                                                      int* outputTensorDimA) {
  return guarded([&] {
    const Dims shape = forward_shape(convDesc, inputTensorDesc, filterDesc);
    int& rank = required(nDim, "nDim");
    store_shape(shape, outputTensorDimA, "outputTensorDimA");
    rank = shape.size();
  });
}
