#include "logging.hpp"

#include <strings.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "guarded.hpp"

namespace tenon::miopen {
namespace {

bool logging() {
  static const bool enabled = [] {
    const char* const setting = std::getenv("MIOPEN_ENABLE_LOGGING");
    const auto spells = [&](const char* word) { return strcasecmp(setting, word) == 0; };
    constexpr const char* words_for_true[] = {"1", "on", "yes", "true", "enable", "enabled"};
    return setting != nullptr && std::ranges::any_of(words_for_true, spells);
  }();
  return enabled;
}

// Every line names its function, since the lines of several threads may alternate.
thread_local const char* current_function = "";

}  // namespace

void log_call(const char* function) noexcept {
  if (!logging()) return;
  current_function = function;
  std::fprintf(stderr, "MIOpen: %s\n", function);
}

void log_tensor(const char* name, const Layout& layout) {
  if (!logging()) return;
  const std::string tensor =
      detail::text(layout.type(), ' ', layout.shape(), ", strides ", detail::Listed{layout.strides()});
  std::fprintf(stderr, "MIOpen: %s: %s is %s\n", current_function, name, tensor.c_str());
}

}  // namespace tenon::miopen
