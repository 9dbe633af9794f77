#include "cpu/window_loop.hpp"

#include <memory>
#include <utility>

#include "core/epilogue.hpp"
#include "core/threads.hpp"
#include "cpu/copy.hpp"
#include "cpu/elementwise.hpp"
#include "cpu/window_lanes.hpp"

namespace tenon::cpu {
namespace {

using detail::Scratch;
using Box = WindowImage::Box;

constexpr Context one_thread = {.max_threads = 1};

// Short planes are walked several at a time, so what comes soon is the same place in later ones.
int64_t ahead_bytes(const WindowPlan& plan, const WindowImage& image) {
  constexpr int64_t short_plane_bytes = 16384;
  const int64_t plane_bytes = image.strides[WindowImage::channel] * size_of(image.type);
  if (plan.form == WindowForm::across_channels || plan.interleaved > 1) return prefetch_bytes;
  if (plane_bytes <= 0 || plane_bytes > short_plane_bytes) return prefetch_bytes / 2;
  return round_up(prefetch_bytes, bundle_vectors * plane_bytes);
}

/// A box of a tensor where the kernel can use it: in the tensor, or in a buffer that stands in for that box.
class Operand {
 public:
  Operand(const WindowPlan& plan, const WindowImage& image, const Box& box, std::optional<Type> staged_type,
          Scratch& scratch)
      : image_(image), box_(box) {
    WindowImage::Sizes strides = image.strides;
    tensor_ = {image.data, image.type, 0, 0, {}, 0};
    if (staged_type) {
      const bool channels_last = plan.form == WindowForm::across_channels || plan.interleaved > 1;
      int64_t count = 1;
      for (const int axis : channels_last ? std::array{1, 4, 3, 2, 0} : std::array{4, 3, 2, 1, 0})
        strides[axis] = std::exchange(count, count * box[axis].size);
      tensor_ = {scratch.take<char>(count * size_of(*staged_type)), *staged_type, 0, 0, {}, 0};
      for (int axis = WindowImage::depth; axis < WindowImage::rank; ++axis)
        tensor_.origin -= box[axis].begin * strides[axis];
      const Dims shape = {1, box[1].size, box[2].size, box[3].size, box[4].size};
      if (count > 0) staged_.emplace(tensor_.data, Layout(*staged_type, shape, {strides.begin(), strides.end()}));
    } else {
      for (const int axis : {WindowImage::batch, WindowImage::channel})
        tensor_.origin += box[axis].begin * strides[axis];
    }
    tensor_.channel = strides[WindowImage::channel];
    std::copy_n(&strides[WindowImage::depth], spatial_axes, tensor_.strides);
    if (!staged_type) tensor_.ahead_bytes = ahead_bytes(plan, image);
  }

  operator const BoxTensor&() const { return tensor_; }

  void read() const {
    if (staged_) copy(image_.view(box_), *staged_, one_thread);
  }

  void write(std::span<const Step> steps = {}) const {
    if (!steps.empty()) return copy_with_epilogue(*staged_, image_.view(box_), steps, one_thread);
    if (staged_) copy(*staged_, image_.view(box_), one_thread);
  }

 private:
  const WindowImage& image_;
  const Box& box_;
  BoxTensor tensor_;
  std::optional<View> staged_;
};

/// The epilogue, with its tensors cut down to `box`.
std::span<const Step> steps_within(const WindowProblem& problem, const Box& box, Scratch& scratch) {
  if (problem.epilogue.empty()) return {};
  const std::span steps(scratch.take<Step>(std::ssize(problem.epilogue)), problem.epilogue.size());
  std::uninitialized_copy(problem.epilogue.begin(), problem.epilogue.end(), steps.begin());
  for (Step& step : steps) {
    if (auto* tensor = const_cast<ConstView*>(tensor_of(step)))
      *tensor = WindowImage(*tensor, problem.dst.rank()).view(box);
  }
  return steps;
}

int64_t row_offset(const BoxTensor& tensor, int64_t z, int64_t y) {
  return tensor.origin + z * tensor.strides[0] + y * tensor.strides[1];
}

const OutputRow* output_rows(const WindowPlan& plan, const Box& box, const BoxTensor& src, const BoxTensor& dst,
                             const BoxTensor& indices, Scratch& scratch) {
  const Range planes = box[WindowImage::depth];
  const Range lines = box[WindowImage::height];
  const AxisTaps depth = plan.axes[0];
  const AxisTaps height = plan.axes[1];
  auto* const rows = scratch.take<OutputRow>(planes.size * lines.size);
  auto* source = scratch.take<SourceRow>(planes.size * lines.size * plan.most_taps[0] * plan.most_taps[1]);
  const auto fresh_taps =
      static_cast<int32_t>(divide_up(plan.src.sizes[WindowImage::width], plan.dst.sizes[WindowImage::width]));
  OutputRow* row = rows;
  for (int64_t z = planes.begin; z < planes.begin + planes.size; ++z) {
    int64_t unread = 0;
    for (int64_t y = lines.begin; y < lines.begin + lines.size; ++y) {
      const Taps deep = depth.of[z];
      const Taps high = height.of[y];
      const SourceRow* const first = source;
      for (int64_t i = 0; i < deep.count; ++i) {
        for (int64_t j = 0; j < high.count; ++j) {
          const int64_t source_z = deep.first + i * depth.source_step;
          const int64_t source_y = high.first + j * height.source_step;
          *source++ = {row_offset(src, source_z, source_y), row_offset(indices, source_z, source_y),
                       deep.weights[i * depth.weight_step] * high.weights[j * height.weight_step],
                       static_cast<int32_t>(deep.number + i * depth.number_step + high.number + j * height.number_step),
                       source_y >= unread ? fresh_taps : 0};
        }
      }
      unread = max(unread, high.first + (high.count - 1) * height.source_step + 1);
      *row++ = {first,
                source,
                row_offset(dst, z, y),
                row_offset(indices, z, y),
                deep.number + high.number,
                deep.divisor * high.divisor};
    }
  }
  return rows;
}

void reduce_box(const WindowProblem& problem, const WindowPlan& plan, const Box& outputs,
                std::span<const LaneGroup> groups) {
  const bool routes = problem.fold == WindowFold::route;
  Box sources = outputs;
  if (plan.stages_src || (routes && plan.stages_indices)) {
    for (int axis = WindowImage::depth; axis < WindowImage::rank; ++axis)
      sources[axis] = sources_of(plan.axes[axis - WindowImage::depth], outputs[axis]);
  }
  Scratch scratch;
  const auto staged_if = [](bool stages, Type type) { return stages ? std::optional(type) : std::nullopt; };
  const Operand src(plan, plan.src, sources, staged_if(plan.stages_src, Type::f32), scratch);
  const Operand dst(plan, plan.dst, outputs, staged_if(plan.stages_dst, Type::f32), scratch);
  const Operand indices(plan, plan.indices, routes ? sources : outputs,
                        staged_if(plan.stages_indices, plan.indices.type), scratch);
  src.read();
  if (routes) indices.read();
  plan.kernel({
      .rows = output_rows(plan, outputs, src, dst, indices, scratch),
      .row_count = outputs[WindowImage::depth].size * outputs[WindowImage::height].size,
      .positions = outputs[WindowImage::width],
      .width = plan.axes[2],
      .channels = plan.interleaved > 1 ? 1 : outputs[WindowImage::channel].size,
      .src = src,
      .dst = dst,
      .indices = indices,
      .divides = plan.divides,
      .groups = groups.data(),
      .group_count = std::ssize(groups),
  });
  dst.write(steps_within(problem, outputs, scratch));
  if (!routes) indices.write();
}

}  // namespace

void reduce_windows(const WindowProblem& problem, const AxisTaps (&axes)[spatial_axes]) {
  const WindowPlan plan(problem, axes);
  // From the fastest to the slowest. Boxes of the same columns follow each other, since they share their groups.
  const bool along_rows = plan.form == WindowForm::along_rows;
  using enum WindowImage::Axis;
  const auto order =
      along_rows ? std::array{height, depth, channel, batch, width} : std::array{width, height, depth, channel, batch};
  WindowImage::Sizes counts;
  int64_t boxes = 1;
  for (const int axis : order) boxes *= counts[axis] = divide_up(plan.dst.sizes[axis], plan.box[axis]);

  const int64_t taps = min(plan.most_taps[0] * plan.most_taps[1] * plan.most_taps[2], most_lanes);
  const int64_t nanoseconds = nanoseconds_to_move(problem.src.count() * 2 + problem.dst.count() / 2 * (taps + 4));
  parallel_for(threads_for(problem.context, nanoseconds), boxes, [&](int64_t begin, int64_t end) {
    std::optional<Scratch> group_memory;
    std::span<const LaneGroup> groups;
    int64_t grouped_from = -1;
    for (int64_t number = begin; number < end; ++number) {
      Box box;
      int64_t rest = number;
      for (const int axis : order) {
        box[axis] = Range{0, plan.dst.sizes[axis]}.part(rest % counts[axis] * plan.box[axis], plan.box[axis]);
        rest /= counts[axis];
      }
      if (along_rows && std::exchange(grouped_from, box[width].begin) != box[width].begin)
        groups = lane_groups(plan, box[width], group_memory.emplace());
      reduce_box(problem, plan, box, groups);
    }
  });
}

}  // namespace tenon::cpu
