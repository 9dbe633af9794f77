#include "reference/dropout.hpp"

#include "client.hpp"
#include "support/guarded_tensor.hpp"

namespace tenon::test {
namespace {

TEST(MiopenDropout, DrawsFromTheSeedAndAppliesTheSameMaskBackward) {
  const Layout layout(Type::f32, {3, 5, 7}, {35, 1, 5});
  const Array values = random_integers(layout.shape(), 1, 9, 0);
  const Array mask = reference::dropout_mask(layout.shape(), 0.5, 42, 0);
  const Array expected = reference::masked_dropout(values, mask, 0.5);
  const Handle handle;
  const Descriptor descriptor(layout);
  const Owned<miopenDropoutDescriptor, miopenCreateDropoutDescriptor, miopenDestroyDropoutDescriptor> dropout;

  size_t size = 0;
  require_success(miopenDropoutGetStatesSize(handle, &size));
  std::vector<char> states(size);
  require_success(miopenSetDropoutDescriptor(dropout, handle, 0.5F, states.data(), size, 42, false, false,
                                             MIOPEN_RNG_PSEUDO_XORWOW));
  require_success(miopenDropoutGetReserveSpaceSize(descriptor, &size));
  const GuardedTensor x(layout, values), y(layout), reserve(Layout(Type::u8, layout.shape()));
  require_success(miopenDropoutForward(handle, dropout, descriptor, descriptor, x.view().data(), descriptor,
                                       y.view().data(), reserve.view().data(), size));
  require_close("y", y.read(), expected);
  require_close("reserve", reserve.read(), mask);

  for (void* const saved : {reserve.view().data(), static_cast<void*>(nullptr)}) {
    const GuardedTensor dx(layout);
    require_success(miopenDropoutBackward(handle, dropout, descriptor, descriptor, x.view().data(), descriptor,
                                          dx.view().data(), saved, size));
    require_close("dx", dx.read(), expected);
  }
}

}  // namespace
}  // namespace tenon::test
