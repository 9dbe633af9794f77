#include "ops/convolution_shapes.hpp"

#include <utility>

namespace tenon {
namespace {

using cpu::image_axes;
using detail::ConvolutionPass;
using detail::require;

constexpr ConvolutionNames all_names[2][3] = {
    {{"convolution", "src", "weights", "bias", "dst"},
     {"convolution_backward_data", "diff_src", "weights", "bias", "diff_dst"},
     {"convolution_backward_weights", "src", "diff_weights", "diff_bias", "diff_dst"}},
    {{"transposed_convolution", "src", "weights", "bias", "dst"},
     {"transposed_convolution_backward_data", "diff_src", "weights", "bias", "diff_dst"},
     {"transposed_convolution_backward_weights", "src", "diff_weights", "diff_bias", "diff_dst"}}};

/// A layer's checked `src`, weights and geometry. Its sweeps read the wide side and write the narrow one.
struct Layer {
  Layer(const ConvolutionNames& names, bool transposed, const Dims& src, const Dims& weights,
        const ConvolutionGeometry& geometry)
      : split(weights.size() == src.size() + 1 ? 1 : 0), dst(src) {
    check_image(names.who, names.src, src);
    check_channels(names, transposed, src, weights, geometry.groups);
    const int axes = src.size() - 2;
    check_per_axis(names.who, "the stride", geometry.stride, axes, 1);
    check_per_axis(names.who, "the dilation", geometry.dilation, axes, 1);
    check_per_axis(names.who, "the padding before", geometry.padding_before, axes, -max_spatial_size);
    check_per_axis(names.who, "the padding after", geometry.padding_after, axes, -max_spatial_size);

    sweeps[0].reads = sweeps[0].writes = src[0];
    for (int axis = 0; axis < axes; ++axis) {
      const auto value_or = [&](const Dims& list, int64_t absent) { return list.empty() ? absent : list[axis]; };
      cpu::Sweep& sweep = sweeps[image_axes - axes + axis];
      sweep = {.taps = weights[split + 2 + axis],
               .stride = value_or(geometry.stride, 1),
               .dilation = value_or(geometry.dilation, 1),
               .padding = value_or(geometry.padding_before, 0)};
      require(1 <= sweep.taps && sweep.taps <= max_spatial_size, names.who, names.weights, " is ", weights,
              "; along each spatial axis it must have at least 1 tap and under 2^31");
      const int64_t size = src[2 + axis];
      const int64_t padding = sweep.padding + value_or(geometry.padding_after, sweep.padding);
      const int64_t span = (sweep.taps - 1) * sweep.dilation + 1;
      if (transposed) {
        sweep.writes = size;
        sweep.reads = dst[2 + axis] = (size - 1) * sweep.stride + span - padding;
        require(size > 0, names.who, names.src, " is ", src, "; no spatial axis may be empty");
      } else {
        require(span <= size + padding, names.who, names.src, " is ", src, "; the filter spans ", span,
                " positions of axis ", 2 + axis, ", which has ", size + padding, " with its padding");
        sweep.reads = size;
        sweep.writes = dst[2 + axis] = (size + padding - span) / sweep.stride + 1;
      }
    }
  }

  void check_channels(const ConvolutionNames& names, bool transposed, const Dims& src, const Dims& weights,
                      int64_t groups) {
    const char* const who = names.who;
    require(weights.size() == src.size() + split, who, names.weights, " is ", weights, " but ", names.src, " is ", src,
            "; its rank must be ", src.size(), ", or ", src.size() + 1, " with an axis for the groups");
    const Layout bounded(Type::u8, weights);
    require(groups >= 1, who, "groups is ", groups, "; it must be at least 1");
    require(src[1] % groups == 0, who, names.src, " is ", src, "; its channels must be a multiple of the ", groups,
            " groups");
    require(split == 1 ? weights[0] == groups : weights[0] % groups == 0, who, names.weights, " is ", weights,
            " but groups is ", groups, "; its first axis must be ", split == 1 ? "" : "a multiple of ", groups);
    narrow = split == 1 ? weights[1] : weights[0] / groups;
    wide = weights[split + 1];
    const int read_axis = transposed ? split : split + 1;
    const int64_t expected = read_axis == 0 ? src[1] : src[1] / groups;
    require(weights[read_axis] == expected, who, names.weights, " is ", weights, " but ", names.src, " is ", src,
            " and groups is ", groups, "; its axis ", read_axis, " must be ", expected);
    const bool overflows = __builtin_mul_overflow(groups, transposed ? wide : narrow, &dst[1]);
    require(!overflows, who, names.weights, " is ", weights, "; in ", groups, " groups it has too many outputs");
  }

  int split;  ///< 1 if the weights have an axis for the groups.
  Dims dst;
  int64_t narrow = 0;  ///< The channels in a group.
  int64_t wide = 0;
  cpu::PerAxis<cpu::Sweep> sweeps;
};

void check_dst(const ConvolutionNames& names, const ConvolutionPass& pass, Layer& layer) {
  const Dims& given = pass.dst.shape();
  check_image(names.who, names.dst, given);
  bool matches = given.size() == layer.dst.size() && given[0] == layer.dst[0] && given[1] == layer.dst[1];
  for (int axis = 2; matches && axis < given.size(); ++axis) {
    cpu::Sweep& sweep = layer.sweeps[image_axes - given.size() + axis];
    const int64_t excess = given[axis] - layer.dst[axis];
    matches = 0 <= excess && excess < (pass.transposed ? sweep.stride : 1);
    sweep.reads += excess;
  }
  require(matches, names.who, names.dst, " is ", given, " but ", names.src, " is ", pass.src.shape(), " and ",
          names.weights, " is ", pass.weights.shape(), "; with this geometry it must be ", layer.dst,
          pass.transposed ? ", or longer by less than the stride" : "");
  if (const auto& bias = pass.options.bias) {
    require(bias->rank() == 1 && bias->shape()[0] == given[1], names.who, names.bias, " is ", bias->shape(), " but ",
            names.dst, " is ", given, "; it must be a vector of ", given[1]);
  }
}

cpu::Filters filters_of(const ConstView& weights, const Layer& layer) {
  const Dims& strides = weights.strides();
  cpu::Filters filters = {.data = const_cast<void*>(weights.data()),
                          .group = layer.split == 1 ? strides[0] : strides[0] * layer.narrow,
                          .output = strides[layer.split],
                          .input = strides[layer.split + 1],
                          .type = weights.type()};
  for (int axis = layer.split + 2; axis < weights.rank(); ++axis) {
    filters.tap[image_axes - weights.rank() + axis] = weights.shape()[axis] == 1 ? 0 : strides[axis];
  }
  return filters;
}

}  // namespace

const ConvolutionNames& names_of(const ConvolutionPass& pass) {
  return all_names[pass.transposed ? 1 : 0][pass.direction];
}

cpu::Convolution checked_convolution(const ConvolutionPass& pass) {
  const ConvolutionNames& names = names_of(pass);
  Layer layer(names, pass.transposed, pass.src.shape(), pass.weights.shape(), pass.geometry);
  check_dst(names, pass, layer);

  const ConstView& wide = pass.transposed ? pass.dst : pass.src;
  const ConstView& narrow = pass.transposed ? pass.src : pass.dst;
  cpu::Convolution convolution = {
      .groups = pass.geometry.groups,
      .inputs = layer.wide,
      .outputs = layer.narrow,
      .sweeps = layer.sweeps,
      .transposed = pass.direction == (pass.transposed ? ConvolutionPass::forward : ConvolutionPass::backward_data),
      .src = cpu::image_of(wide, wide.rank()),
      .weights = filters_of(pass.weights, layer),
      .dst = cpu::image_of(narrow, narrow.rank())};
  if (convolution.transposed) {
    std::swap(convolution.src, convolution.dst);
    std::swap(convolution.inputs, convolution.outputs);
    std::swap(convolution.weights.input, convolution.weights.output);
    for (cpu::Sweep& sweep : convolution.sweeps.values) std::swap(sweep.reads, sweep.writes);
  }
  return convolution;
}

Dims convolution_shape(const Dims& src, const Dims& weights, const ConvolutionGeometry& geometry) {
  return Layer(all_names[0][ConvolutionPass::forward], false, src, weights, geometry).dst;
}

Dims transposed_convolution_shape(const Dims& src, const Dims& weights, const ConvolutionGeometry& geometry) {
  const ConvolutionNames& names = all_names[1][ConvolutionPass::forward];
  const Dims dst = Layer(names, true, src, weights, geometry).dst;
  check_image(names.who, "with this padding, dst", dst);
  return dst;
}

}  // namespace tenon
