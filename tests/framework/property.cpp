#include "framework/property.hpp"

#include <rapidcheck.h>

#include <cstdlib>

namespace tenon::test {
namespace {

int64_t setting(const char* name, int64_t otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoll(value) : otherwise;
}

class ShrinkingDraw final : public Draw {
 public:
  int64_t integer(int64_t low, int64_t high) override {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
  }
};

}  // namespace

void check_property(int cases, const std::function<void(Draw&)>& property) {
  rc::detail::TestParams parameters;
  parameters.seed = setting("TENON_TEST_SEED", 1);
  parameters.maxSuccess = static_cast<int>(1 + cases * setting("TENON_TEST_PERCENT", 100) / 100);
  const auto run = [&] {
    ShrinkingDraw draw;
    property(draw);
  };
  const auto result = rc::detail::checkTestable(run, rc::detail::TestMetadata{}, parameters);
  if (rc::detail::FailureResult failure; result.match(failure)) {
    ADD_FAILURE() << "After " << failure.numSuccess << " good cases: " << failure.description;
  }
}

testing::AssertionResult refuses(const std::function<void()>& call, std::string_view words, ErrorKind kind) {
  try {
    call();
  } catch (const Error& error) {
    const bool as_expected = error.kind() == kind && std::string_view(error.what()).find(words) != std::string::npos;
    return testing::AssertionResult(as_expected)
           << "it threw kind " << static_cast<int>(error.kind()) << ", \"" << error.what() << '"';
  }
  return testing::AssertionFailure() << "it threw nothing";
}

}  // namespace tenon::test
