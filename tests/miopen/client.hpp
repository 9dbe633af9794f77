#pragma once

#include <gtest/gtest.h>
#include <miopen/miopen.h>

#include <stdexcept>
#include <string_view>
#include <vector>

#include "support/array.hpp"

namespace tenon::test {

/// Owns an object of the C API, and converts to it.
template <class Object, miopenStatus_t (*create)(Object**), miopenStatus_t (*destroy)(Object*)>
class Owned {
 public:
  Owned() { EXPECT_EQ(create(&object_), miopenStatusSuccess); }
  ~Owned() { destroy(object_); }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;

  operator Object*() const { return object_; }

 private:
  Object* object_ = nullptr;
};

using Handle = Owned<miopenHandle, miopenCreate, miopenDestroy>;

struct Descriptor : Owned<miopenTensorDescriptor, miopenCreateTensorDescriptor, miopenDestroyTensorDescriptor> {
  Descriptor() = default;
  explicit Descriptor(const Layout& layout) {
    // In the order of `Type`.
    constexpr miopenDataType_t types[] = {miopenFloat, miopenDouble, miopenBFloat16, miopenHalf,
                                          miopenInt64, miopenInt32,  miopenInt8};
    const std::vector<size_t> lengths(layout.shape().begin(), layout.shape().end());
    const std::vector<size_t> strides(layout.strides().begin(), layout.strides().end());
    EXPECT_EQ(miopenSetTensorDescriptorV2(*this, types[static_cast<int>(layout.type())], layout.rank(), lengths.data(),
                                          strides.data()),
              miopenStatusSuccess);
  }
};

/// Whether a call returned `expected`, with a message that contains `words`.
inline testing::AssertionResult failed(miopenStatus_t status, std::string_view words,
                                       miopenStatus_t expected = miopenStatusBadParm) {
  if (status == expected && std::string_view(tenon_last_error()).find(words) != std::string_view::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << miopenGetErrorString(status) << ": " << tenon_last_error();
}

inline void require_success(miopenStatus_t status) {
  if (status != miopenStatusSuccess) throw std::runtime_error(tenon_last_error());
}

}  // namespace tenon::test
