#include "tenon/copy.hpp"

#include "core/call.hpp"
#include "core/loop_plan.hpp"
#include "tenon/detail/fail.hpp"

namespace tenon {

void copy(ConstView src, View dst, const CopyOptions& options) {
  detail::require(broadcasts_to(src.shape(), dst.shape()), "copy", "src is ", src.shape(), " but dst is ", dst.shape(),
                  "; src must broadcast to dst");
  const Call call("copy", options.context, {{"src", src, Argument::input_in_place}, {"dst", dst, Argument::output}});
  call.driver().copy(src, dst, options.context);
}

void fill(View dst, double value, const CopyOptions& options) {
  const Call call("fill", options.context, {{"dst", dst, Argument::output}});
  call.driver().fill(dst, value, options.context);
}

}  // namespace tenon
