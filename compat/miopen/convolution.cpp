// A descriptor and three tensors as a pass of the engine's convolution.

#include "convolution.hpp"

#include <algorithm>

namespace tenon::miopen {
namespace {

// Clients only compare the times, so one figure serves all machines: about one core with AVX2.
constexpr float multiplications_per_millisecond = 4e7F;

/// MIOpen's output has at least one position along each axis, and may have `output_padding` more. The engine says both
/// with the padding after.
ConvolutionGeometry geometry_of(const miopenConvolutionDescriptor& descriptor, const Dims& x, const Dims& w) {
  const int rank = descriptor.axes + 2;
  require(x.size() == rank && w.size() == rank, "convDesc", "it has ", descriptor.axes,
          " spatial axes but the input is ", x, " and the filter is ", w, "; both must have rank ", rank);
  ConvolutionGeometry geometry = {.groups = descriptor.groups};
  for (int axis = 0; axis < descriptor.axes; ++axis) {
    const std::int64_t size = x[2 + axis];
    const std::int64_t taps = w[2 + axis];
    require(std::max(size, taps) <= INT32_MAX, "convDesc", "the input is ", x, " and the filter is ", w,
            "; a spatial size must be under 2^31");
    const std::int64_t stride = descriptor.stride[axis];
    const std::int64_t before = descriptor.padding[axis];
    const std::int64_t span = (taps - 1) * descriptor.dilation[axis] + 1;
    const std::int64_t extra = descriptor.output_padding[axis];
    require(!descriptor.transposed || extra < stride, "convDesc", "its output padding is ", extra,
            ", which must be less than its stride, ", stride);
    geometry.stride.push_back(stride);
    geometry.dilation.push_back(descriptor.dilation[axis]);
    geometry.padding_before.push_back(before);
    geometry.padding_after.push_back(descriptor.transposed
                                         ? std::min(before - extra, (size - 1) * stride + span - before - 1)
                                         : std::max(before, span - size - before));
  }
  return geometry;
}

Dims shape_of(bool transposed, const Dims& x, const Dims& w, const ConvolutionGeometry& geometry) {
  return (transposed ? transposed_convolution_shape : convolution_shape)(x, w, geometry);
}

struct Named {
  const char* name;
  const Layout& layout;
};

void check_types(Convolution::Direction direction, const Layout& x, const Layout& w, const Layout& y) {
  const ConvolutionNames& names = convolution_names[direction];
  // In the order of the directions that write them.
  const Named tensors[] = {{names.y, y}, {names.x, x}, {names.w, w}};
  const Named& written = tensors[direction];
  const Named& read = tensors[(direction + 1) % 3];
  const Named& other = tensors[(direction + 2) % 3];
  require_type_of(read.layout, read.name, other.layout, other.name);
  const Type type = read.layout.type();
  require(type != Type::i32 && type != Type::i64, read.name, "it is ", type, "; int8 is the only integer input");
  require(type != Type::i8 || direction != Convolution::Direction::backward_weights, read.name,
          "int8 has no weight gradient");
  const bool widens = type == Type::i8 && (written.layout.type() == Type::i32 || written.layout.type() == Type::f32);
  if (!widens) require_type_of(read.layout, read.name, written.layout, written.name);
}

}  // namespace

Dims output_shape(const miopenConvolutionDescriptor& descriptor, const Dims& x, const Dims& w) {
  return shape_of(descriptor.transposed, x, w, geometry_of(descriptor, x, w));
}

const ConvolutionSolver& convolution_solver(std::uint64_t id) {
  const auto* const solver = std::ranges::find(convolution_solvers, id, &ConvolutionSolver::id);
  require(solver != std::end(convolution_solvers), "solution_id", id, " names no solution");
  return *solver;
}

Convolution::Convolution(const miopenConvolutionDescriptor& descriptor, Direction direction, const ConstView& x,
                         const ConstView& w, const ConstView& y)
    : direction_(direction),
      transposed_(descriptor.transposed),
      permits_tf32_(descriptor.attributes[MIOPEN_CONVOLUTION_ATTRIB_MATH_TYPE] == miopenMathDefault),
      x_(x),
      w_(w),
      y_(y),
      geometry_(geometry_of(descriptor, x.shape(), w.shape())) {
  check_types(direction, x, w, y);
  const ConvolutionNames& names = convolution_names[direction];
  const Dims expected = shape_of(transposed_, x.shape(), w.shape(), geometry_);
  require(y.shape() == expected, names.y, "it is ", y.shape(), " but ", names.x, " is ", x.shape(), " and ", names.w,
          " is ", w.shape(), "; with this descriptor it must be ", expected);
}

detail::ConvolutionPass Convolution::pass(const ConvolutionOptions& options) const {
  // Only the engine's forward passes take int8, and the data's gradient is the forward pass of the opposite kind.
  if (direction_ == Direction::backward_data && w_.type() == Type::i8) {
    return {Direction::forward, !transposed_, y_, w_, x_, geometry_, options};
  }
  return {direction_, transposed_, x_, w_, y_, geometry_, options};
}

void Convolution::check(const ConvolutionOptions& options) const { detail::check_convolution(pass(options)); }

std::span<const ConvolutionSolver> Convolution::solvers() const {
  return std::span(convolution_solvers).subspan(detail::uses_winograd(pass({})) ? 0 : 1);
}

float Convolution::milliseconds(const ConvolutionSolver& solver) const {
  const ConstView& narrow = transposed_ ? x_ : y_;
  const std::int64_t pixels = narrow.count() / narrow.shape()[1];
  return solver.cost * static_cast<float>(pixels) * static_cast<float>(w_.count()) / multiplications_per_millisecond;
}

void Convolution::run(ConvolutionOptions options) const {
  if (permits_tf32_) options.context.math_mode = MathMode::tf32;
  detail::convolve(pass(options));
}

}  // namespace tenon::miopen
