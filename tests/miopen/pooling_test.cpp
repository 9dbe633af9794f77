#include "client.hpp"
#include "framework/property.hpp"
#include "support/harness.hpp"

namespace tenon::test {
namespace {

// Windows may be larger than the image, and may lie wholly in its padding.
TEST(MiopenPooling, GivesOneGradientWhateverTheFormOfItsIndices) {
  check_property(200, [](Draw& draw) {
    const auto axes = static_cast<int>(draw.integer(2, 3));
    Dims shape = {draw.integer(1, 3), draw.integer(1, 20)};
    int window[3], padding[3], stride[3], lengths[5];
    for (int axis = 0; axis < axes; ++axis) {
      shape.push_back(draw.integer(1, axes == 2 && axis == 1 ? 42 : 6));  // u8 can number 6x42 or 6x6x6 places.
      for (int* list : {window, stride}) list[axis] = static_cast<int>(draw.integer(1, 4));
      padding[axis] = static_cast<int>(draw.integer(0, 2));
    }
    const Handle handle;
    const Owned<miopenPoolingDescriptor, miopenCreatePoolingDescriptor, miopenDestroyPoolingDescriptor> pooling;
    require_success(miopenSetNdPoolingDescriptor(pooling, miopenPoolingMax, axes, window, padding, stride));
    const Layout image(Type::f32, shape);
    const Descriptor x(image);
    require_success(miopenGetPoolingNdForwardOutputDim(pooling, x, axes + 2, lengths));
    const Layout pooled(Type::f32, {lengths, lengths + axes + 2});
    const Descriptor y(pooled);
    const std::vector<Input> inputs = {{image, random_integers(shape, 0, 9, draw.seed())},
                                       {pooled, random_integers(pooled.shape(), 1, 9, draw.seed())}};

    const auto gradient = [&](int64_t type, int64_t mode) {
      require_success(miopenSetPoolingIndexType(pooling, static_cast<miopenIndexType_t>(type)));
      require_success(
          miopenSetPoolingWorkSpaceIndexMode(pooling, static_cast<miopenPoolingWorkspaceIndexMode_t>(mode)));
      const int64_t bytes = pooled.count() << type;
      const float one = 1, zero = 0;
      return run_checked(inputs, {{image}, {pooled}, {{Type::u8, {bytes}}}}, [&](const Views& in, const Views& out) {
        require_success(miopenPoolingForward(handle, pooling, &one, x, in[0].data(), &zero, y, out[1].data(), true,
                                             out[2].data(), bytes));
        require_success(miopenPoolingBackward(handle, pooling, &one, y, out[1].data(), y, in[1].data(), x, in[0].data(),
                                              &zero, x, out[0].data(), out[2].data()));
      })[0];
    };
    const int64_t type = draw.integer(0, 3);
    require_close("dx", gradient(type, draw.integer(0, 1)), gradient(0, 0));
  });
}

}  // namespace
}  // namespace tenon::test
