#include "tenon/resample.hpp"

#include "core/call.hpp"
#include "cpu/window.hpp"
#include "ops/image.hpp"
#include "tenon/detail/pool.hpp"

namespace tenon {
namespace {

using cpu::WindowFold;
using detail::require;

void check(const char* who, ImageNames names, const Layout& x, const Layout& y, const Epilogue& epilogue = {}) {
  check_image(who, names.x, x);
  check_image(who, names.y, y);
  require(x.rank() == y.rank() && x.shape()[0] == y.shape()[0] && x.shape()[1] == y.shape()[1], who, names.x, " is ",
          x.shape(), " but ", names.y, " is ", y.shape(), "; their ranks, batches and channels must match");
  require(x.count() > 0 || y.count() == 0, who, names.x, " is ", x.shape(), " but ", names.y, " is ", y.shape(),
          "; an empty axis has nothing to sample");
  check_epilogue(who, epilogue, names.y, y, {});
}

void check_interpolation(const char* who, Interpolation interpolation) {
  require(interpolation == Interpolation::nearest || interpolation == Interpolation::linear, who, "the interpolation (",
          static_cast<int>(interpolation), ") is neither nearest nor linear");
}

}  // namespace

void detail::check_resample(const char* who, const Layout& x, const Layout& y, const Epilogue& epilogue) {
  check(who, image_names, x, y, epilogue);
}

void resample(ConstView x, View y, const ResampleOptions& options) {
  constexpr const char* who = "resample";
  check(who, image_names, x, y, options.epilogue);
  check_interpolation(who, options.interpolation);
  const Call call(who, options.context, {{"x", x, Argument::input}, {"y", y, Argument::output}}, options.epilogue);
  call.require_cpu("resampling");
  // The greatest of one value is that value, with the sign of its zero.
  const WindowFold fold = options.interpolation == Interpolation::nearest ? WindowFold::max : WindowFold::sum;
  cpu::resample({fold, x, y, nullptr, options.epilogue, options.context}, options.interpolation,
                cpu::Direction::forward);
}

void resample_backward(ConstView dy, View dx, const ResampleBackwardOptions& options) {
  constexpr const char* who = "resample_backward";
  check(who, gradient_names, dx, dy);
  check_interpolation(who, options.interpolation);
  const Call call(who, options.context, {{"dy", dy, Argument::input}, {"dx", dx, Argument::output}});
  call.require_cpu("resampling");
  cpu::resample({WindowFold::sum, dy, dx, nullptr, {}, options.context}, options.interpolation,
                cpu::Direction::backward);
}

}  // namespace tenon
