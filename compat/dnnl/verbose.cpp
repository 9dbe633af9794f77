#include <atomic>

#include "dnnl/guard.hpp"

namespace tenon::onednn {
namespace {

constinit std::atomic<int> verbose_level = 0;

}  // namespace

extern "C" dnnl_status_t dnnl_set_verbose(int level) {
  return guarded([&] {
    require(0 <= level && level <= 2, "level", "it is ", level, ", not 0, 1 or 2");
    verbose_level = level;
  });
}

}  // namespace tenon::onednn
