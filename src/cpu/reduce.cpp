#include "cpu/reduce.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>

#include "core/threads.hpp"
#include "cpu/copy.hpp"
#include "cpu/elementwise.hpp"
#include "cpu/kernels.hpp"
#include "cpu/kernels/wide.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {
namespace {

// An element's position along the axis of an arg-min or arg-max moves through the loops like an offset.
enum Operand { x_operand, y_operand, position_operand };

// A plane is about this large, which hides the cost of starting it;
constexpr int64_t plane_elements = 16384;
// or this large if it passes through a buffer in L1.
constexpr int64_t staged_elements = 4096;
// Smaller planes cost more to start than to gather from longer axes.
constexpr int64_t least_plane_elements = 64;
// The totals of one plane stay in L1.
constexpr int64_t most_width = 2048;
// Rows are folded this many at a time, to fill a vector with their totals.
constexpr int64_t rows_per_vector = 16;
// Narrower rows are folded several side by side, as one row of up to this many.
constexpr int64_t least_width = 64;
constexpr int64_t widened_width = 512;
// Work is cut into tasks of at least this many elements, and into about this many to keep 64 threads evenly busy.
constexpr int64_t least_task_elements = 32768;
constexpr int64_t most_tasks = 256;
// A task of its own folds at least this many elements into each total, which bounds the partial totals.
constexpr int64_t least_task_depth = 64;
// No sum of this many 8-bit integers overflows an i32.
constexpr int64_t most_exact_depth = int64_t{1} << 23;

bool keeps_positions(Fold fold) { return fold == Fold::first_minimum || fold == Fold::first_maximum; }

Totals take_totals(detail::Scratch& scratch, int64_t count, int64_t words) {
  return {scratch.take<float>((count + totals_slack) * words), scratch.take<std::int32_t>(count + totals_slack)};
}

/// What is done to each element.
struct Folding {
  template <class Options>
  Folding(Fold kind, Type type, const Options& options, float power = 0)
      : fold(kind), parameters{power, options.magnitudes, options.nan_as.value_or(NAN)} {
    const bool wide = type == Type::f64;
    const bool prepared = options.magnitudes || options.nan_as;
    kernel = wide ? kernels().wide.find_fold(fold, prepared) : kernels().reduce.find(fold, type, prepared);
    total = wide ? Type::f64 : fold == Fold::exact_sum ? Type::i32 : Type::f32;
  }

  int64_t words() const { return size_of(total) / size_of(Type::f32); }

  Fold fold;
  FoldParameters parameters;
  FoldKernels kernel;
  Type total;
};

/// Folds x into y by planes, each of which spans a part of one kept axis (its width) and of one reduced axis (its
/// depth).
///
/// A group is the planes that share totals. Shapes, strides and types alone decide how it is cut into chunks.
class Reducer {
 public:
  /// Receives `count` complete totals, and their place in y.
  using Emit = FunctionRef<void(Totals totals, int64_t count, int64_t offset, int64_t stride)>;

  Reducer(const Folding& folding, const ConstView& x, const LoopPlan& plan)
      : x_(x), parameters_(folding.parameters), kernels_(folding.kernel), words_(folding.words()) {
    split_axes(plan);
    choose_plane(keeps_positions(folding.fold));
    groups_.axes[0] = in_steps_of(kept_, width_);
    steps_.axes[0] = in_steps_of(reduced_, depth_);
  }

  void run(const Context& context, Emit emit) const {
    const int64_t groups = loop_count(groups_);
    const int64_t steps = loop_count(steps_);
    const int64_t tasks = std::clamp<int64_t>(x_.count() / least_task_elements, 1, most_tasks);
    const int64_t chunks =
        std::clamp<int64_t>(steps * depth_ / least_task_depth, 1, min(divide_up(tasks, groups), steps));
    const int64_t room = round_up(width_, totals_slack);
    const auto complete = [&](Totals totals, const LoopCursor& group) {
      emit(totals, width_at(group), group.offset(y_operand), kept_.strides[y_operand]);
    };

    detail::Scratch shared;
    const Totals partials = take_totals(shared, chunks > 1 ? groups * chunks * room : 0, words_);
    const int threads = threads_for(context, nanoseconds_to_move(x_.count() * int64_t{sizeof(float)}) / 2);
    parallel_for(threads, groups * chunks, [&](int64_t begin, int64_t end) {
      detail::Scratch scratch;
      const Totals totals = take_totals(scratch, width_ * abreast_, words_);
      float* const buffer = staged_ ? scratch.take<float>(width_ * depth_ * words_) : nullptr;
      LoopCursor group(groups_, 0, begin / chunks);
      for (int64_t task = begin, chunk = begin % chunks; task < end; ++task) {
        fold(group, chunk * steps / chunks, (chunk + 1) * steps / chunks, buffer, totals);
        if (chunks == 1) {
          complete(totals, group);
        } else {
          kernels_.clear(partials.from(task * room, words_), width_);
          kernels_.merge(totals, partials.from(task * room, words_), width_at(group));
        }
        if (++chunk == chunks) chunk = 0;
        if (chunk == 0) group.next();
      }
    });

    LoopCursor group(groups_, 0, 0);
    for (int64_t i = 0; chunks > 1 && i < groups; ++i, group.next()) {
      merge_rows(partials.from(i * chunks * room, words_), chunks, room);
      complete(partials.from(i * chunks * room, words_), group);
    }
  }

 private:
  void split_axes(const LoopPlan& plan) {
    for (int axis = 0; axis < plan.rank; ++axis) {
      LoopPlan& side = plan.axes[axis].strides[y_operand] != 0 ? groups_ : steps_;
      if (plan.axes[axis].size > 1) side.axes[side.rank++] = plan.axes[axis];
    }
    std::ranges::copy(plan.offsets, groups_.offsets);
    for (LoopPlan* side : {&groups_, &steps_}) {
      if (side->rank == 0) side->axes[side->rank++] = {.size = 1};
    }
    for (LoopPlan* side : {&groups_, &steps_}) {
      if (groups_.axes[0].size * steps_.axes[0].size >= least_plane_elements) break;
      const LoopAxis* longest = std::ranges::max_element(side->axes, side->axes + side->rank, {}, &LoopAxis::size);
      move_inward(*side, static_cast<int>(longest - side->axes), 0);
    }
    kept_ = groups_.axes[0];
    reduced_ = steps_.axes[0];
  }

  void choose_plane(bool positions) {
    const auto pace = [](const LoopAxis& axis) {
      return axis.size == 1 ? INT64_MAX : std::abs(axis.strides[x_operand]);
    };
    const bool deep_runs = pace(reduced_) < pace(kept_);
    // Where a run would fill little of a vector, the plane is transposed. Only positions cannot go side by side.
    const auto sparse = [](const LoopAxis& run, const LoopAxis& other) { return run.size <= 4 && other.size >= 16; };
    along_ = deep_runs ? !sparse(reduced_, kept_) : positions && sparse(kept_, reduced_);
    staged_ = kernels_.type != x_.type() || (along_ ? reduced_ : kept_).strides[x_operand] != 1;

    const int64_t elements = staged_ ? staged_elements : plane_elements;
    if (deep_runs) {
      depth_ = min(reduced_.size, elements);
      width_ = min(kept_.size, std::clamp(elements / depth_, staged_ ? 1 : rows_per_vector, most_width));
      if (rows_per_vector < width_ && width_ < kept_.size) width_ -= width_ % rows_per_vector;
    } else {
      width_ = min(kept_.size, staged_ ? most_width / 2 : most_width);
      depth_ =
          min(reduced_.size, std::bit_floor<std::uint64_t>(max(elements / width_, staged_ ? 1 : least_task_depth)));
    }
    const bool dense = width_ == kept_.size && (staged_ || reduced_.strides[x_operand] == width_);
    if (!along_ && !positions && dense && width_ < least_width) {
      abreast_ = std::bit_floor<std::uint64_t>(std::clamp<int64_t>(depth_ / 4, 1, widened_width / width_));
    }
  }

  int64_t width_at(const LoopCursor& group) const { return min(width_, kept_.size - group.coordinate(0) * width_); }

  /// Sets `totals` to those of planes [begin, end) of `group`.
  void fold(const LoopCursor& group, int64_t begin, int64_t end, float* buffer, Totals totals) const {
    const int64_t width = width_at(group);
    kernels_.clear(totals, width * abreast_);
    LoopCursor step(steps_, 0, begin);
    for (int64_t i = begin; i < end; ++i, step.next()) {
      FoldPlane plane{
          .data = advance(x_.data(), (group.offset(x_operand) + step.offset(x_operand)) * size_of(x_.type())),
          .width = width,
          .depth = min(depth_, reduced_.size - step.coordinate(0) * depth_),
          .stride = (along_ ? kept_ : reduced_).strides[x_operand],
          .position = step.offset(position_operand),
          .parameters = parameters_,
      };
      if (staged_) stage(plane, buffer);
      along_ ? kernels_.along(plane, totals) : fold_across(plane, totals);
    }
    merge_rows(totals, abreast_, width);
  }

  void stage(FoldPlane& plane, float* buffer) const {
    const int64_t rows = along_ ? plane.width : plane.depth;
    const int64_t columns = along_ ? plane.depth : plane.width;
    const LoopAxis axes[] = {{columns, {1, (along_ ? reduced_ : kept_).strides[x_operand]}},
                             {rows, {columns, plane.stride}}};
    PlaneCopier(x_.type(), kernels_.type)(axes, plane.data, buffer);
    plane.data = buffer;
    plane.stride = columns;
  }

  void fold_across(const FoldPlane& plane, Totals totals) const {
    if (abreast_ == 1) return kernels_.across(plane, totals);
    const int64_t width = plane.width * abreast_;
    const int64_t depth = plane.depth / abreast_;
    if (depth > 0) kernels_.across({plane.data, width, depth, width, 0, parameters_}, totals);
    if (const int64_t rest = plane.depth % abreast_ * plane.width; rest > 0) {
      kernels_.across({advance(plane.data, depth * width * size_of(kernels_.type)), rest, 1, 0, 0, parameters_},
                      totals);
    }
  }

  /// Merges consecutive rows of totals into the first, pairwise.
  void merge_rows(Totals totals, int64_t rows, int64_t columns) const {
    for (; rows > 1; rows -= rows / 2)
      kernels_.merge(totals.from((rows - rows / 2) * columns, words_), totals, rows / 2 * columns);
  }

  const ConstView& x_;
  FoldParameters parameters_;
  FoldKernels kernels_;
  int64_t words_;  // The floats that a total takes the room of.
  LoopPlan groups_ = {};
  LoopPlan steps_ = {};  // Through the planes of one group.
  LoopAxis kept_ = {};
  LoopAxis reduced_ = {};
  int64_t width_ = 1;
  int64_t depth_ = 1;
  int64_t abreast_ = 1;  // How many rows are folded side by side.
  bool along_ = false;
  bool staged_ = false;
};

Fold fold_for(const ReduceOptions& options, Type type, int64_t depth) {
  switch (options.kind) {
    case Reduction::sum:
    case Reduction::mean:
      if (options.magnitudes || options.nan_as) return Fold::sum;
      return size_of(type) == 1 && depth <= most_exact_depth ? Fold::exact_sum : Fold::sum;
    case Reduction::product:
      return Fold::product;
    case Reduction::minimum:
      return Fold::minimum;
    case Reduction::maximum:
      return Fold::maximum;
    default:
      return options.p == 1 ? Fold::magnitudes : options.p == 2 ? Fold::squares : Fold::powers;
  }
}

std::optional<Finish> finish_for(const ReduceOptions& options, int64_t depth) {
  if (options.kind == Reduction::mean) return Finish{.divisor = static_cast<double>(depth)};
  if (options.kind != Reduction::power_sum && options.kind != Reduction::norm) return std::nullopt;
  return Finish{1, options.epsilon, options.floor, options.kind == Reduction::norm ? 1 / options.p : 1};
}

void reduce_without_epilogue(const ConstView& x, const View& y, const ReduceOptions& options) {
  const int64_t depth = x.count() / y.count();
  const Folding folding(fold_for(options, x.type(), depth), x.type(), options, options.p);
  const std::optional<Finish> finish = finish_for(options, depth);
  const bool converts = finish && folding.total == Type::i32;
  const Type result = converts ? Type::f32 : folding.total;
  if (depth == 0) {
    detail::Scratch scratch;
    const Totals total = take_totals(scratch, 1, folding.words());
    folding.kernel.clear(total, 1);
    if (finish) folding.kernel.finish(*finish, total, 1);
    return copy({total.values, Layout(result, {})}, y, options.context);
  }
  const PlaneCopier to_floats(Type::i32, Type::f32);
  const PlaneCopier to_y(result, y.type());
  Reducer(folding, x, plan_loops(x.shape(), {&x, &y}))
      .run(options.context, [&](Totals totals, int64_t count, int64_t offset, int64_t stride) {
        if (converts) to_floats({1, count, totals.values, 0, 1, totals.values, 0, 1});
        if (finish) folding.kernel.finish(*finish, totals, count);
        to_y({1, count, totals.values, 0, 1, advance(y.data(), offset * size_of(y.type())), 0, count > 1 ? stride : 1});
      });
}

}  // namespace

void reduce(const ConstView& x, const View& y, const ReduceOptions& options) {
  if (y.count() == 0) return;
  if (options.epilogue.empty()) return reduce_without_epilogue(x, y, options);
  detail::Scratch scratch;
  const View totals(scratch.take<float>(y.count()), y.shape());
  reduce_without_epilogue(x, totals, options);
  copy_with_epilogue(totals, y, options.epilogue, options.context);
}

void find_extremes(Fold extreme, const ConstView& x, int axis, const View& indices, const ArgOptions& options) {
  if (indices.count() == 0) return;
  // The planner would walk a descending axis backward, so the searched one joins the plan afterward.
  LoopPlan plan = plan_loops(indices.shape(), {&x, &indices});
  plan.axes[plan.rank++] = {x.shape()[axis], {x.strides()[axis], 0, 1}};
  const PlaneCopier to_indices(Type::i32, indices.type());
  const Folding folding(extreme, x.type(), options);
  Reducer(folding, x, plan).run(options.context, [&](Totals totals, int64_t count, int64_t offset, int64_t stride) {
    void* const first = advance(indices.data(), offset * size_of(indices.type()));
    to_indices({1, count, totals.positions, 0, 1, first, 0, count > 1 ? stride : 1});
  });
}

}  // namespace tenon::cpu
