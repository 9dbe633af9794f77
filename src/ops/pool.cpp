#include "tenon/pool.hpp"

#include <algorithm>

#include "core/call.hpp"
#include "cpu/reduce.hpp"
#include "cpu/window.hpp"
#include "ops/image.hpp"
#include "tenon/detail/pool.hpp"

namespace tenon {
namespace {

using cpu::WindowFold;
using detail::require;

/// The checked window along each spatial axis of `x`, with its defaults filled in.
cpu::Slides slides_of(const char* who, const char* name, const Dims& x, const PoolWindow& window) {
  const int axes = x.size() - 2;
  require(!window.size.empty(), who, "the window has no size");
  check_per_axis(who, "the window's size", window.size, axes, 1);
  check_per_axis(who, "the window's stride", window.stride, axes, 1);
  check_per_axis(who, "the window's dilation", window.dilation, axes, 1);
  check_per_axis(who, "the window's padding before", window.padding_before, axes, 0);
  check_per_axis(who, "the window's padding after", window.padding_after, axes, -max_spatial_size);

  cpu::Slides slides;
  int64_t taps = 1;
  for (int axis = 0; axis < axes; ++axis) {
    const auto value_or = [&](const Dims& list, int64_t absent) { return list.empty() ? absent : list[axis]; };
    cpu::Slide& slide = slides[cpu::spatial_axes - axes + axis];
    slide.inputs = x[2 + axis];
    slide.size = window.size[axis];
    slide.stride = value_or(window.stride, slide.size);
    slide.dilation = value_or(window.dilation, 1);
    slide.padding = value_or(window.padding_before, 0);
    const int64_t padded = slide.padding + slide.inputs + value_or(window.padding_after, slide.padding);
    const int64_t reach = (slide.size - 1) * slide.dilation + 1;
    require(reach <= padded, who, name, " is ", x, "; the window spans ", reach, " positions of axis ", 2 + axis,
            ", which has ", padded, " with its padding");
    slide.outputs = (padded - reach) / slide.stride + 1;
    taps *= slide.size;
    detail::require_support(taps <= INT32_MAX, who, "the window is ", window.size, "; it must have under 2^31 taps");
  }
  return slides;
}

Dims output_shape(Dims shape, const cpu::Slides& slides) {
  for (int axis = 2; axis < shape.size(); ++axis) shape[axis] = slides[slides.size() - shape.size() + axis].outputs;
  return shape;
}

cpu::Slides checked(const char* who, ImageNames names, const Layout& x, const PoolWindow& window, const Layout& y,
                    const Epilogue& epilogue = {}) {
  check_image(who, names.x, x);
  check_image(who, names.y, y);
  const cpu::Slides slides = slides_of(who, names.x, x.shape(), window);
  const Dims expected = output_shape(x.shape(), slides);
  require(y.shape() == expected, who, names.y, " is ", y.shape(), " but this window pools ", names.x, ", which is ",
          x.shape(), ", to ", expected);
  check_epilogue(who, epilogue, names.y, y, {});
  return slides;
}

void check_indices(const char* who, const Layout& indices, const char* name, const Layout& y,
                   const PoolWindow& window) {
  require(indices.shape() == y.shape(), who, "indices is ", indices.shape(), " but ", name, " is ", y.shape(),
          "; their shapes must match");
  require(indices.type() == Type::i32 || indices.type() == detail::pool_index_type(window), who, "indices is ",
          indices.type(), " and the window is ", window.size, "; it must be i32, or u8 for at most 256 taps");
}

/// Whether the one window is the whole image. That is a reduction, which needs no buffer and sums in chunks.
bool is_global(const cpu::Slides& slides) {
  return std::ranges::all_of(slides, [](const cpu::Slide& slide) {
    return slide.outputs == 1 && slide.size == slide.inputs && slide.dilation == 1 && slide.padding == 0;
  });
}

}  // namespace

void detail::check_pool(const char* who, const Layout& x, const PoolWindow& window, const Layout& y,
                        const Epilogue& epilogue) {
  checked(who, image_names, x, window, y, epilogue);
}

Type detail::pool_index_type(const PoolWindow& window) {
  int64_t taps = 1;
  for (const int64_t size : window.size) taps *= size;
  return taps <= UINT8_MAX + 1 ? Type::u8 : Type::i32;
}

void detail::numbered_max_pool(ConstView x, const PoolWindow& window, View y, View indices, PoolNumbering numbering,
                               const Context& context) {
  constexpr const char* who = "max_pool";
  const cpu::Slides slides = checked(who, image_names, x, window, y);
  const Call call(who, context,
                  {{"x", x, Argument::input}, {"y", y, Argument::output}, {"indices", indices, Argument::output}});
  call.require_cpu("pooling");
  cpu::pool({WindowFold::argmax, x, y, &indices, {}, context, numbering}, slides, cpu::Direction::forward);
}

void detail::numbered_max_pool_backward(ConstView dy, ConstView indices, PoolNumbering numbering,
                                        const PoolWindow& window, View dx, const Context& context) {
  constexpr const char* who = "max_pool_backward";
  const cpu::Slides slides = checked(who, gradient_names, dx, window, dy);
  const Call call(who, context,
                  {{"dy", dy, Argument::input}, {"indices", indices, Argument::input}, {"dx", dx, Argument::output}});
  call.require_cpu("pooling");
  cpu::pool({WindowFold::route, dy, dx, &indices, {}, context, numbering}, slides, cpu::Direction::backward);
}

Dims pool_shape(const Dims& x, const PoolWindow& window) {
  check_image("pool_shape", "x", x);
  return output_shape(x, slides_of("pool_shape", "x", x, window));
}

void max_pool(ConstView x, const PoolWindow& window, View y, std::optional<View> indices,
              const MaxPoolOptions& options) {
  constexpr const char* who = "max_pool";
  const cpu::Slides slides = checked(who, image_names, x, window, y, options.epilogue);
  if (indices) check_indices(who, *indices, "y", y, window);
  const Call call(who, options.context,
                  {{"x", x, Argument::input}, {"y", y, Argument::output}, {"indices", indices, Argument::output}},
                  options.epilogue);
  call.require_cpu("pooling");
  if (!indices && is_global(slides)) {
    return cpu::reduce(x, y, {.context = options.context, .kind = Reduction::maximum, .epilogue = options.epilogue});
  }
  cpu::pool({indices ? WindowFold::argmax : WindowFold::max, x, y, or_null(indices), options.epilogue, options.context},
            slides, cpu::Direction::forward);
}

void max_pool_backward(ConstView dy, ConstView indices, const PoolWindow& window, View dx,
                       const MaxPoolBackwardOptions& options) {
  constexpr const char* who = "max_pool_backward";
  const cpu::Slides slides = checked(who, gradient_names, dx, window, dy);
  check_indices(who, indices, "dy", dy, window);
  const Call call(who, options.context,
                  {{"dy", dy, Argument::input}, {"indices", indices, Argument::input}, {"dx", dx, Argument::output}});
  call.require_cpu("pooling");
  cpu::pool({WindowFold::route, dy, dx, &indices, {}, options.context}, slides, cpu::Direction::backward);
}

void average_pool(ConstView x, const PoolWindow& window, View y, const AveragePoolOptions& options) {
  constexpr const char* who = "average_pool";
  const cpu::Slides slides = checked(who, image_names, x, window, y, options.epilogue);
  const Call call(who, options.context, {{"x", x, Argument::input}, {"y", y, Argument::output}}, options.epilogue);
  call.require_cpu("pooling");
  if (is_global(slides)) {
    return cpu::reduce(x, y, {.context = options.context, .kind = Reduction::mean, .epilogue = options.epilogue});
  }
  cpu::pool({WindowFold::sum, x, y, nullptr, options.epilogue, options.context}, slides, cpu::Direction::forward,
            options.count_padding);
}

void average_pool_backward(ConstView dy, const PoolWindow& window, View dx, const AveragePoolBackwardOptions& options) {
  constexpr const char* who = "average_pool_backward";
  const cpu::Slides slides = checked(who, gradient_names, dx, window, dy);
  const Call call(who, options.context, {{"dy", dy, Argument::input}, {"dx", dx, Argument::output}});
  call.require_cpu("pooling");
  cpu::pool({WindowFold::sum, dy, dx, nullptr, {}, options.context}, slides, cpu::Direction::backward,
            options.count_padding);
}

}  // namespace tenon
