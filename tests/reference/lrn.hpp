#pragma once

#include "support/array.hpp"
#include "tenon/lrn.hpp"

namespace tenon::reference {

test::Array lrn_normalizer(test::Array x, const LrnOptions& options);
test::Array lrn(const test::Array& x, const LrnOptions& options);
test::Array lrn_backward(const test::Array& x, const test::Array& dy, const LrnOptions& options);

}  // namespace tenon::reference
