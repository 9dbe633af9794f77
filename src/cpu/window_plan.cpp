#include "cpu/window_plan.hpp"

#include <utility>

#include "cpu/kernels.hpp"

namespace tenon::cpu {
namespace {

// A box's sources and outputs. What is staged must stay well within L2.
constexpr int64_t box_elements = 32768;
constexpr int64_t row_elements = sizeof(SourceRow) / sizeof(float);
// The outputs of a row that are grouped at once, which bounds the tables of their lanes.
constexpr int64_t grouped_elements = 1024;
// Costs per vector, in taps of `across_channels`.
constexpr double permuted_tap_cost = 1.5;
constexpr double transpose_cost = 8;
constexpr double output_cost = 2;

int64_t last_source(const AxisTaps& axis, const Taps& taps) { return taps.first + (taps.count - 1) * axis.source_step; }

double plane_size(const WindowImage& image) {
  return static_cast<double>(image.sizes[WindowImage::depth] * image.sizes[WindowImage::height] *
                             image.sizes[WindowImage::width]);
}

double ratio(int64_t a, int64_t b) { return static_cast<double>(a) / static_cast<double>(b); }

bool has_stride(const WindowImage& image, int axis, int64_t stride) {
  return image.sizes[axis] <= 1 || image.strides[axis] == stride;
}

}  // namespace

WindowImage::WindowImage(const ConstView& tensor, int full_rank)
    : data(const_cast<void*>(tensor.data())), type(tensor.type()) {
  sizes.fill(1);
  // A single element may have more axes than the image.
  for (int axis = std::max(tensor.rank() - full_rank, 0); axis < tensor.rank(); ++axis) {
    const int full_axis = full_rank - tensor.rank() + axis;
    const int place = full_axis < depth ? full_axis : full_axis + rank - full_rank;
    sizes[place] = tensor.shape()[axis];
    strides[place] = sizes[place] > 1 ? tensor.strides()[axis] : 0;
  }
}

View WindowImage::view(const Box& box) const {
  Dims shape;
  int64_t offset = 0;
  for (int axis = 0; axis < rank; ++axis) {
    shape.push_back(sizes[axis] == 1 ? 1 : box[axis].size);
    offset += box[axis].begin * strides[axis];
  }
  return {advance(data, offset * size_of(type)), Layout(type, shape, {strides.begin(), strides.end()})};
}

WindowPlan::WindowPlan(const WindowProblem& problem, const AxisTaps* taps)
    : src(problem.src, problem.src.rank()), dst(problem.dst, problem.dst.rank()), axes(taps) {
  if (problem.indices != nullptr) indices = WindowImage(*problem.indices, problem.dst.rank());
  for (int axis = 0; axis < spatial_axes; ++axis) {
    for (const Taps& output : std::span(axes[axis].of, dst.sizes[WindowImage::depth + axis])) {
      most_taps[axis] = max(most_taps[axis], output.count);
      divides |= output.divisor != 1;
    }
  }
  if (problem.epilogue.empty()) merge_batch();
  choose_form(problem.fold);

  const auto find = [&](Type type) { return kernels().window.find(form, problem.fold, type, indices.type); };
  kernel = suits(src) ? find(src.type) : nullptr;
  stages_src = kernel == nullptr;
  if (stages_src) kernel = find(Type::f32);
  const bool stores_type = dst.type == Type::f32 || (dst.type == src.type && !stages_src);
  stages_dst = !stores_type || !suits(dst) || !problem.epilogue.empty();
  stages_indices = !suits(indices);
  choose_box();
}

bool WindowPlan::suits(const WindowImage& image) const {
  const bool channels_last = form == WindowForm::across_channels || interleaved > 1;
  return (!channels_last || has_stride(image, WindowImage::channel, 1)) &&
         (form == WindowForm::across_channels || has_stride(image, WindowImage::width, interleaved));
}

// Where each image continues the channels of the one before, all are channels of one image, and few fill a vector.
void WindowPlan::merge_batch() {
  const auto continues = [](const WindowImage& image) {
    return image.sizes[WindowImage::channel] == 1 ||
           has_stride(image, WindowImage::batch,
                      image.sizes[WindowImage::channel] * image.strides[WindowImage::channel]);
  };
  if (!continues(src) || !continues(dst) || !continues(indices)) return;
  for (WindowImage* image : {&src, &dst, &indices}) {
    if (image->sizes[WindowImage::channel] == 1)
      image->strides[WindowImage::channel] = image->strides[WindowImage::batch];
    image->sizes[WindowImage::channel] *= std::exchange(image->sizes[WindowImage::batch], 1);
  }
}

void WindowPlan::choose_form(WindowFold fold) {
  const int lanes = kernels().window.lanes;
  const int64_t channels = dst.sizes[WindowImage::channel];
  const int64_t width = dst.sizes[WindowImage::width];
  const bool channels_last = suits(src);
  if (channels_last && channels >= lanes) return;

  const int64_t turns = channels_last ? channels : 1;
  const int64_t reach = (most_taps[2] - 1) * axes[2].source_step + 1;
  if (reach * turns > 2 * lanes || most_taps[2] == 0) return;
  // A maximum cannot mask its lanes, so each needs a tap to repeat.
  const bool has_gap = std::any_of(axes[2].of, axes[2].of + width, [](const Taps& taps) { return taps.count == 0; });
  if (has_gap && (fold == WindowFold::max || fold == WindowFold::argmax)) return;

  const int64_t fitting = (2 * lanes / turns - reach) * width / src.sizes[WindowImage::width] + 1;
  const int64_t groups = divide_up(width * turns, min(lanes, fitting * turns));
  const auto taps = static_cast<double>(most_taps[0] * most_taps[1] * most_taps[2]);
  const bool rows_first = fold == WindowFold::sum || fold == WindowFold::max;
  const double permuted = rows_first ? static_cast<double>(most_taps[0] * most_taps[1] + most_taps[2]) : taps;
  const double along = plane_size(dst) * (permuted_tap_cost * permuted + output_cost) * ratio(groups, width * turns);
  const double transposes = channels_last ? 0 : transpose_cost * (plane_size(src) + plane_size(dst));
  const double across =
      (plane_size(dst) * (taps + output_cost) + transposes) * ratio(divide_up(channels, lanes), channels);
  if (along >= across) return;
  form = WindowForm::along_rows;
  interleaved = turns;
}

// Starts from a whole image and halves it. Rows stay whole and channels fill a bundle for as long as they can.
void WindowPlan::choose_box() {
  const bool along_rows = form == WindowForm::along_rows;
  box = dst.sizes;
  box[WindowImage::batch] = 1;
  if (along_rows) box[WindowImage::width] = min(box[WindowImage::width], grouped_elements / interleaved);
  const auto elements = [&] {
    double outputs = 1;
    double sources = 1;
    for (int axis = WindowImage::channel; axis < WindowImage::rank; ++axis) {
      outputs *= static_cast<double>(box[axis]);
      sources *= static_cast<double>(box[axis]) * ratio(src.sizes[axis], dst.sizes[axis]);
    }
    const int64_t rows = box[WindowImage::depth] * box[WindowImage::height];
    return outputs + sources +
           static_cast<double>(rows * row_elements) * static_cast<double>(most_taps[0] * most_taps[1]);
  };
  const auto shrink = [&](int axis, int64_t granule) {
    while (box[axis] > granule && elements() > box_elements) box[axis] = round_up(divide_up(box[axis], 2), granule);
  };
  const int64_t bundle = bundle_vectors * (along_rows && interleaved == 1 ? 1 : kernels().window.lanes);
  if (!has_stride(src, WindowImage::channel, 1)) shrink(WindowImage::channel, bundle);
  shrink(WindowImage::depth, 1);
  shrink(WindowImage::height, 1);
  shrink(WindowImage::width, along_rows ? most_lanes : 1);
  shrink(WindowImage::channel, bundle);
}

Range sources_of(const AxisTaps& axis, Range outputs) {
  int64_t begin = INT64_MAX;
  int64_t end = 0;
  for (const Taps& taps : std::span(axis.of + outputs.begin, outputs.size)) {
    if (taps.count == 0) continue;
    begin = min(begin, taps.first);
    end = max(end, last_source(axis, taps) + 1);
  }
  return end == 0 ? Range{0, 0} : Range{begin, end - begin};
}

}  // namespace tenon::cpu
