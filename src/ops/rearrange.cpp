#include "tenon/rearrange.hpp"

#include <functional>
#include <memory>

#include "core/call.hpp"
#include "cpu/concat.hpp"
#include "cpu/copy.hpp"
#include "ops/parameter.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/detail/rearrange.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon {
namespace {

using detail::require;

template <class Input, class ShapeOf>
Dims joined_shape(std::span<const Input> inputs, int given_axis, ShapeOf shape_of) {
  constexpr const char* who = "concat";
  require(!inputs.empty(), who, "there are no inputs");
  const Dims& first = shape_of(inputs[0]);
  const int axis = checked_axis(who, given_axis, "input 0", first);
  Dims joined = first;
  int64_t total = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Dims& shape = shape_of(inputs[i]);
    joined[axis] = shape[axis];
    require(shape == joined, who, "input ", i, " is ", shape, " but input 0 is ", first,
            "; they may differ only on axis ", given_axis);
    require(shape[axis] >= 0 && !__builtin_add_overflow(total, shape[axis], &total), who, "input ", i, " is ", shape,
            ", which puts the size of axis ", given_axis, " out of range");
  }
  joined[axis] = total;
  return joined;
}

void check_groups(const char* who, const char* name, const Dims& shape, const ChannelShuffleOptions& options) {
  const int64_t channels = shape[checked_axis(who, options.axis, name, shape)];
  require(options.groups > 0 && channels % options.groups == 0, who, "groups is ", options.groups, " but axis ",
          options.axis, " of ", name, " (", shape, ") has size ", channels, "; it must be a divisor of that");
}

/// `tensor` with its channels as two axes: the group, and in a new last axis the place within it.
Layout in_groups(const Layout& tensor, const ChannelShuffleOptions& options, bool interleaved) {
  const int axis = from_start(options.axis, tensor.rank());
  Dims shape = tensor.shape();
  Dims strides = tensor.strides();
  const int64_t members = shape[axis] / options.groups;
  shape[axis] = options.groups;
  shape.push_back(members);
  strides.push_back(strides[axis]);
  if (interleaved && members > 1) strides[tensor.rank()] *= options.groups;
  if (!interleaved && options.groups > 1) strides[axis] *= members;
  return {tensor.type(), shape, strides};
}

/// One group of `tensor`, which has no room for another axis.
View group_of(const ConstView& tensor, int64_t group, const ChannelShuffleOptions& options, bool interleaved) {
  const int axis = from_start(options.axis, tensor.rank());
  Dims shape = tensor.shape();
  Dims strides = tensor.strides();
  shape[axis] /= options.groups;
  const int64_t offset = group * (interleaved ? 1 : shape[axis]) * strides[axis] * size_of(tensor.type());
  if (interleaved && shape[axis] > 1) strides[axis] *= options.groups;
  return {static_cast<char*>(const_cast<void*>(tensor.data())) + offset, Layout(tensor.type(), shape, strides)};
}

void shuffle(bool forward, const ConstView& from, const View& to, const ChannelShuffleOptions& options) {
  const char* who = forward ? "channel_shuffle" : "channel_shuffle_backward";
  const char* input = forward ? "x" : "dy";
  const char* output = forward ? "y" : "dx";
  check_groups(who, input, from.shape(), options);
  require(to.shape() == from.shape(), who, output, " is ", to.shape(), " but ", input, " is ", from.shape(),
          "; their shapes must match");
  const Call call(who, options.context, {{input, from, Argument::input}, {output, to, Argument::output}});
  call.require_cpu("a channel shuffle");
  if (to.count() == 0) return;
  if (to.rank() == max_rank) {
    for (int64_t group = 0; group < options.groups; ++group)
      cpu::copy(group_of(from, group, options, !forward), group_of(to, group, options, forward), options.context);
    return;
  }
  cpu::copy({from.data(), in_groups(from, options, !forward)}, {to.data(), in_groups(to, options, forward)},
            options.context);
}

}  // namespace

Dims concat_shape(std::span<const Dims> shapes, int axis) { return joined_shape(shapes, axis, std::identity()); }

void concat(std::span<const ConstView> inputs, View y, const ConcatOptions& options) {
  const Dims shape = joined_shape(inputs, options.axis, std::mem_fn(&ConstView::shape));
  require(y.shape() == shape, "concat", "y is ", y.shape(), " but the inputs make ", shape, " along axis ",
          options.axis);
  detail::Scratch scratch;
  const std::span arguments(scratch.take<Argument>(std::ssize(inputs) + 1), inputs.size() + 1);
  for (std::size_t i = 0; i < inputs.size(); ++i)
    std::construct_at(&arguments[i], "an input", inputs[i], Argument::input);
  std::construct_at(&arguments.back(), "y", y, Argument::output);
  const Call call("concat", options.context, arguments);
  call.require_cpu("concatenation");
  cpu::concat(inputs, from_start(options.axis, y.rank()), y, options.context);
}

void detail::check_channel_shuffle(const Dims& shape, const ChannelShuffleOptions& options) {
  check_groups("channel_shuffle", "x", shape, options);
}

void channel_shuffle(ConstView x, View y, const ChannelShuffleOptions& options) { shuffle(true, x, y, options); }

void channel_shuffle_backward(ConstView dy, View dx, const ChannelShuffleOptions& options) {
  shuffle(false, dy, dx, options);
}

}  // namespace tenon
