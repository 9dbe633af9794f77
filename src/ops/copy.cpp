#include "tenon/copy.hpp"

#include "core/call.hpp"
#include "core/epilogue.hpp"
#include "core/loop_plan.hpp"
#include "cpu/elementwise.hpp"
#include "tenon/detail/copy.hpp"
#include "tenon/detail/fail.hpp"

namespace tenon {

void detail::check_copy(const Layout& src, const Layout& dst, const CopyOptions& options, Device device) {
  require(broadcasts_to(src.shape(), dst.shape()), "copy", "src is ", src.shape(), " but dst is ", dst.shape(),
          "; src must broadcast to dst");
  check_epilogue("copy", options.epilogue, "dst", dst, device);
}

void copy(ConstView src, View dst, const CopyOptions& options) {
  detail::check_copy(src, dst, options, dst.device());
  const Call call("copy", options.context, {{"src", src, Argument::input_in_place}, {"dst", dst, Argument::output}},
                  options.epilogue);
  if (!options.epilogue.empty()) return cpu::copy_with_epilogue(src, dst, options.epilogue, options.context);
  call.driver().copy(src, dst, options.context);
}

void fill(View dst, double value, const CopyOptions& options) {
  detail::require_support(options.epilogue.empty(), "fill", "it takes no epilogue; copy from a single element instead");
  const Call call("fill", options.context, {{"dst", dst, Argument::output}});
  call.driver().fill(dst, value, options.context);
}

}  // namespace tenon
