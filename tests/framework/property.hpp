#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <string_view>

#include "support/draw.hpp"
#include "tenon/error.hpp"

namespace tenon::test {

/// Runs `property` on `cases` drawn inputs. It fails by throwing, and RapidCheck then shrinks the draws.
///
/// The seed is fixed. `TENON_TEST_SEED` picks another, and `TENON_TEST_PERCENT` scales the number of cases.
void check_property(int cases, const std::function<void(Draw&)>& property);

/// Whether `call` throws an `Error` of `kind` whose message contains `words`.
testing::AssertionResult refuses(const std::function<void()>& call, std::string_view words,
                                 ErrorKind kind = ErrorKind::invalid_argument);

}  // namespace tenon::test
