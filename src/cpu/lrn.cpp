// LRN copies a box of x into a flat array of floats, with a gap of zeros after each axis that the window spans. A
// window is then a few fixed offsets, whatever the layout, and no kernel meets an edge or a short row.

#include "cpu/lrn.hpp"

#include <algorithm>
#include <cmath>

#include "core/threads.hpp"
#include "cpu/copy.hpp"
#include "cpu/kernels.hpp"
#include "cpu/kernels/lrn.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {
namespace {

// The last is no tensor. Its strides mark the window's axes, and keep the planner from merging them.
enum Operand { x_operand, result_operand, dy_operand, normalizer_operand, window_operand };

// The arrays of a box stay in L1, if the window allows.
constexpr int64_t box_elements = 4096;
// A box that cuts the window's axes is this many halos long on them, in total, so that little is computed twice.
constexpr int64_t least_halos = 32;
// A box takes whole vectors of the innermost axis.
constexpr int64_t run_multiple = 16;

/// How boxes cover one axis. Each loads the same number of positions, and stores those that it owns.
struct Cover {
  LoopAxis axis;
  int64_t radius;  ///< How far a window reaches ahead, which is no less than behind.
  int64_t halo;    ///< How far away an element still bears on a result.
  int64_t owned;
  int64_t pitch;  ///< The axis' stride in the arrays.

  int64_t loaded() const { return min(axis.size, owned + 2 * halo); }
  int64_t first_loaded(int64_t box) const { return std::clamp<int64_t>(box * owned - halo, 0, axis.size - loaded()); }
};

class Lrn {
 public:
  Lrn(const ConstView& x, const ConstView* dy, const View& result, const LrnOptions& options)
      : x_(x),
        dy_(dy),
        result_(result),
        normalizer_(dy == nullptr && options.normalizer ? &*options.normalizer : nullptr),
        behind_((options.size - 1) / 2) {
    const int first = options.within_channel ? 2 : 1;
    const int window_rank = options.within_channel ? x.rank() - 2 : 1;
    LoopAxis axes[max_rank];
    for (int i = 0; i < x.rank(); ++i) {
      const bool spanned = first <= i && i < first + window_rank;
      const auto stride_of = [&](const Layout* tensor) { return tensor != nullptr ? tensor->strides()[i] : 0; };
      axes[i] = {x.shape()[i], {x.strides()[i], result.strides()[i], stride_of(dy), stride_of(normalizer_), spanned}};
    }
    boxes_ = plan_loops(std::span(axes, x.rank()));
    choose_box(options.longer_ahead ? options.size / 2 : behind_, window_rank);
    response_ = {options.k, static_cast<float>(options.alpha / std::pow(options.size, window_rank)), options.beta};
  }

  void run(const Context& context) const {
    const int64_t bytes = x_.count() * int64_t{sizeof(float)} * (dy_ != nullptr ? 8 : 4);
    parallel_for(threads_for(context, nanoseconds_to_move(bytes)), loop_count(boxes_),
                 [&](int64_t begin, int64_t end) { run_boxes(begin, end); });
  }

 private:
  void choose_box(int64_t radius, int window_rank) {
    int64_t elements = 1;
    for (int i = 0; i < boxes_.rank; ++i) {
      Cover& cover = covers_[i];
      cover.axis = boxes_.axes[i];
      cover.radius = cover.axis.strides[window_operand] != 0 ? min(radius, cover.axis.size - 1) : 0;
      cover.halo = dy_ != nullptr ? 2 * cover.radius : cover.radius;
      const int64_t least = cover.halo > 0 ? cover.halo * (least_halos / window_rank) : i == 0 ? run_multiple : 1;
      cover.owned = min(cover.axis.size, least);
      elements *= cover.owned;
    }
    int64_t pitch = 1;
    for (int i = 0; i < boxes_.rank; ++i) {
      Cover& cover = covers_[i];
      elements /= cover.owned;
      const int64_t size = cover.axis.size;
      cover.owned = divide_up(size, max(size / max(cover.owned, box_elements / elements), 1));
      if (i == 0) cover.owned = min(size, round_up(cover.owned, run_multiple));
      elements *= cover.owned;
      boxes_.axes[i] = {.size = divide_up(size, cover.owned)};

      cover.pitch = pitch;
      pitch *= cover.loaded() + cover.radius;
      count_ += (cover.loaded() - 1) * cover.pitch;
      margin_ = max(margin_, cover.radius * cover.pitch);
    }
    count_ = round_up(count_, lrn_multiple);
    margin_ = round_up(margin_, run_multiple);
  }

  void run_boxes(int64_t begin, int64_t end) const {
    detail::Scratch scratch;
    const auto zeros = [&] {
      float* const array = scratch.take<float>(count_ + 2 * margin_);
      std::fill_n(array, count_ + 2 * margin_, 0.0F);
      return array + margin_;
    };
    float* const x = zeros();
    float* const shared = dy_ != nullptr ? zeros() : nullptr;
    float* const result = dy_ != nullptr ? zeros() : scratch.take<float>(count_);
    float* const normalizer = normalizer_ != nullptr ? scratch.take<float>(count_) : nullptr;
    const auto spanned = std::count_if(covers_, covers_ + boxes_.rank, [](const Cover& c) { return c.radius > 0; });
    float* const sums[] = {spanned > 1 ? zeros() : nullptr, spanned > 2 ? zeros() : nullptr};

    const LrnKernels& kernel = kernels().lrn;
    LoopCursor box(boxes_, 0, begin);
    LoopCursor next(boxes_, 0, begin + 1);
    for (int64_t i = begin; i < end; ++i, box.next(), next.next()) {
      load(box, x_, x_operand, x);
      Window window = window_over(x, true, sums);
      window.upcoming[0] = upcoming(next, x_, x_operand);
      if (dy_ == nullptr) {
        window.upcoming[1] = upcoming(box, result_, result_operand);
        kernel.forward(window, response_, x, result, normalizer, count_);
        if (normalizer != nullptr) store(box, normalizer, *normalizer_, normalizer_operand);
      } else {
        load(box, *dy_, dy_operand, result);
        window.upcoming[1] = upcoming(next, *dy_, dy_operand);
        kernel.split_gradient(window, response_, x, result, shared, count_);
        window = window_over(shared, false, sums);
        window.upcoming[0] = upcoming(box, result_, result_operand);
        kernel.join_gradient(window, response_, x, result, count_);
      }
      store(box, result, result_, result_operand);
    }
  }

  /// The first element of `tensor` that `box` loads.
  const void* start_of(const LoopCursor& box, const ConstView& tensor, Operand operand) const {
    int64_t offset = boxes_.offsets[operand];
    for (int i = 0; i < boxes_.rank; ++i) {
      offset += covers_[i].first_loaded(box.coordinate(i)) * covers_[i].axis.strides[operand];
    }
    return advance(tensor.data(), offset * size_of(tensor.type()));
  }

  /// Only a box that is one run of memory is prefetched.
  Upcoming upcoming(const LoopCursor& box, const ConstView& tensor, Operand operand) const {
    int64_t run = 1;
    for (const Cover& cover : std::span(covers_, boxes_.rank)) {
      if (cover.loaded() > 1 && cover.axis.strides[operand] != run) return {};
      run *= cover.loaded();
    }
    return {start_of(box, tensor, operand), size_of(tensor.type())};
  }

  /// Sums along all of the window's axes but the last, each into the next of `sums`, and gives what is left to do.
  /// Unless they are `squared`, the values are a gradient's, whose window is the mirror image.
  Window window_over(const float* values, bool squared, float* const* sums) const {
    Window window{.values = values, .squared = squared};
    for (const Cover& cover : std::span(covers_, boxes_.rank)) {
      if (cover.radius == 0) continue;
      if (window.stride > 0) {
        kernels().lrn.sum(window, *sums, count_);
        window = {.values = *sums++, .squared = false};
      }
      window.stride = cover.pitch;
      window.behind = min(behind_, cover.radius);
      window.ahead = cover.radius;
      if (!squared) std::swap(window.behind, window.ahead);
    }
    return window;
  }

  void load(const LoopCursor& box, const ConstView& tensor, Operand operand, float* array) const {
    LoopAxis axes[max_rank];
    for (int i = 0; i < boxes_.rank; ++i) {
      axes[i] = {covers_[i].loaded(), {covers_[i].pitch, covers_[i].axis.strides[operand]}};
    }
    PlaneCopier(tensor.type(), Type::f32)(std::span(axes, boxes_.rank), start_of(box, tensor, operand), array);
  }

  void store(const LoopCursor& box, const float* array, const View& tensor, Operand operand) const {
    LoopAxis axes[max_rank];
    int64_t offset = boxes_.offsets[operand];
    for (int i = 0; i < boxes_.rank; ++i) {
      const Cover& cover = covers_[i];
      const int64_t first = box.coordinate(i) * cover.owned;
      axes[i] = {min(cover.owned, cover.axis.size - first), {cover.axis.strides[operand], cover.pitch}};
      offset += first * cover.axis.strides[operand];
      array += (first - cover.first_loaded(box.coordinate(i))) * cover.pitch;
    }
    PlaneCopier(Type::f32, tensor.type())(std::span(axes, boxes_.rank), array,
                                          advance(tensor.data(), offset * size_of(tensor.type())));
  }

  const ConstView& x_;
  const ConstView* dy_;
  const View& result_;
  const View* normalizer_;
  int64_t behind_;
  Response response_ = {};
  LoopPlan boxes_;
  Cover covers_[max_rank] = {};
  int64_t count_ = 1;   // The floats of an array that the kernels compute.
  int64_t margin_ = 0;  // The zeros at each end of it.
};

}  // namespace

void lrn(const ConstView& x, const ConstView* dy, const View& result, const LrnOptions& options) {
  if (x.count() > 0) Lrn(x, dy, result, options).run(options.context);
}

}  // namespace tenon::cpu
