// Layer and RMS norm: each row is one thread's, which reads it from memory once.

#include <algorithm>
#include <bit>

#include "core/memory.hpp"
#include "core/threads.hpp"
#include "cpu/copy.hpp"
#include "cpu/kernels.hpp"
#include "cpu/kernels/norm.hpp"
#include "cpu/norm.hpp"
#include "cpu/tile_loop.hpp"

namespace tenon::cpu {
namespace {

// The gradients of the parameters are summed in chunks of at least this many elements and rows, which hides the cost of
// clearing and folding each,
constexpr int64_t least_chunk_elements = 32768;
constexpr int64_t least_chunk_rows = 8;
// and in at most this many.
constexpr int64_t most_chunks = 64;
// Rows that pass through a buffer do so about this many elements at a time.
constexpr int64_t staged_elements = 4096;

enum Operand { result, x, dy, mean, variance, operand_count };
constexpr int data_count = mean;

/// The axes of `layout` from `first` up to `last`.
Layout axes_of(const Layout& layout, int first, int last) {
  return {layout.type(),
          {layout.shape().begin() + first, layout.shape().begin() + last},
          {layout.strides().begin() + first, layout.strides().begin() + last}};
}

/// A data tensor whose rows the kernel cannot use where they lie, or cannot use in their type.
class StagedRows {
 public:
  StagedRows(const LoopPlan& row, Type stored, Type taken, bool written)
      : row_(row), copier_(written ? taken : stored, written ? stored : taken), written_(written) {}

  /// Moves `count` rows, which lie `stride` apart in the tensor and end to end in the buffer.
  void move(void* tensor, int64_t stride, void* buffer, int64_t count) const {
    LoopAxis axes[max_rank + 1];
    int rank = 0;
    const auto add = [&](int64_t size, int64_t in_buffer, int64_t in_tensor) {
      axes[rank++] = written_ ? LoopAxis{size, {in_tensor, in_buffer}} : LoopAxis{size, {in_buffer, in_tensor}};
    };
    for (const LoopAxis& axis : std::span(row_.axes, row_.rank)) {
      if (axis.size > 1) add(axis.size, axis.strides[0], axis.strides[1]);
    }
    add(count, loop_count(row_), stride);
    copier_(std::span(axes, rank), written_ ? buffer : tensor, written_ ? tensor : buffer);
  }

 private:
  LoopPlan row_;
  PlaneCopier copier_;
  bool written_;
};

class Rows {
 public:
  Rows(const Norm& norm, detail::Scratch& scratch)
      : views_{norm.result, norm.x, norm.dy, norm.mean, norm.variance},
        axis_(norm.axis < 0 ? norm.axis + norm.x->rank() : norm.axis),
        type_(norm.x->type() == norm.result->type() ? norm.x->type() : Type::f32),
        kernel_(kernels().row_norm.find(type_, norm.is_backward())) {
    plan_rows();
    const int64_t columns = norm.x->count() / count();
    model_ = {.columns = columns,
              .epsilon = norm.epsilon,
              .centered = norm.kind == Norm::layer,
              .fixed_statistics = norm.fixed_statistics,
              .inverse = norm.inverse,
              .traffic = choose_traffic(),
              .scale = floats_of(norm.scale, columns, 1, scratch),
              .shift = norm.is_backward() ? nullptr : floats_of(norm.shift, columns, 0, scratch)};
  }

  int64_t count() const { return loop_count(plan_); }
  int64_t columns() const { return model_.columns; }

  /// Runs rows [begin, end), and adds their terms to the sums that are not null.
  void run(int64_t begin, int64_t end, float* dscale = nullptr, float* dshift = nullptr) const {
    NormRows rows = model_;
    rows.dscale = dscale;
    rows.dshift = dshift;
    detail::Scratch scratch;
    void* buffers[data_count] = {};
    int64_t most = end - begin;
    for (int i = 0; i < data_count; ++i) {
      if (!staged_[i]) continue;
      most = divide_up(staged_elements, columns());
      buffers[i] = scratch.take<float>(most * columns());
    }
    for (; begin < end; begin += rows.count) {
      const LoopCursor cursor(plan_, 0, begin);
      rows.count = std::min({most, end - begin, plan_.axes[0].size - cursor.coordinate(0)});
      run_evenly_spaced(rows, cursor, buffers);
    }
  }

 private:
  void plan_rows() {
    std::optional<Layout> outer[operand_count];
    const Layout* layouts[operand_count] = {};
    for (int i = 0; i < operand_count; ++i) {
      if (views_[i] != nullptr) layouts[i] = &outer[i].emplace(axes_of(*views_[i], 0, axis_));
    }
    plan_ = plan_loops(layouts[x]->shape(), layouts);
    for (int i = 0; i < data_count; ++i) {
      if (views_[i] == nullptr) continue;
      const Layout row = axes_of(*views_[i], axis_, views_[i]->rank());
      const Layout dense(type_, row.shape());
      if (row.type() == type_ && row.strides() == dense.strides()) continue;
      staged_[i].emplace(plan_row_major(row.shape(), {&dense, &row}), row.type(), type_, i == result);
    }
  }

  Traffic choose_traffic() const {
    const ConstView& output = *views_[result];
    const int64_t size = size_of(type_);
    if (staged_[result] || output.data() == views_[views_[dy] != nullptr ? dy : x]->data()) return Traffic::cached;
    int64_t misalignment = reinterpret_cast<std::intptr_t>(output.data()) | output.count() / count() * size;
    for (int axis = 0; axis < axis_; ++axis) misalignment |= output.strides()[axis] * size;
    const bool large = output.count() * size * (views_[dy] != nullptr ? 3 : 2) >= least_streaming_bytes();
    return large && misalignment % cache_line == 0 ? Traffic::streamed : Traffic::prefetched;
  }

  void run_evenly_spaced(NormRows& rows, const LoopCursor& cursor, void* const* buffers) const {
    const int64_t* const strides = plan_.axes[0].strides;
    const auto address = [&](int i) -> void* {
      if (views_[i] == nullptr) return nullptr;
      return advance(const_cast<void*>(views_[i]->data()), cursor.offset(i) * size_of(views_[i]->type()));
    };
    const auto data = [&](int i) { return staged_[i] ? buffers[i] : address(i); };
    const auto stride = [&](int i) { return staged_[i] ? columns() : strides[i]; };
    const auto move = [&](int i) {
      if (staged_[i]) staged_[i]->move(address(i), strides[i], buffers[i], rows.count);
    };
    rows.result = {data(result), stride(result)};
    rows.x = {data(x), stride(x)};
    rows.dy = {data(dy), stride(dy)};
    rows.mean = {static_cast<float*>(address(mean)), strides[mean]};
    rows.variance = {static_cast<float*>(address(variance)), strides[variance]};
    move(x);
    move(dy);
    kernel_(rows);
    move(result);
  }

  const ConstView* views_[operand_count];
  int axis_;
  Type type_;
  RowNormKernels::Kernel kernel_;
  LoopPlan plan_;
  std::optional<StagedRows> staged_[data_count];
  NormRows model_;
};

}  // namespace

void normalize_rows(const Norm& norm) {
  detail::Scratch scratch;
  const Rows rows(norm, scratch);
  const int64_t elements = norm.x->count();
  const int threads = threads_for(norm.context, nanoseconds_to_move(elements * 4) * (norm.is_backward() ? 3 : 2));
  if (norm.dscale == nullptr && norm.dshift == nullptr) {
    return parallel_for(threads, rows.count(), [&](int64_t begin, int64_t end) { rows.run(begin, end); });
  }

  const int64_t wanted = min(elements / least_chunk_elements, rows.count() / least_chunk_rows);
  const auto chunks = static_cast<int64_t>(std::bit_floor<std::uint64_t>(std::clamp<int64_t>(wanted, 1, most_chunks)));
  const int64_t room = round_up(rows.columns(), cache_line / sizeof(float));
  float* const dscale = norm.dscale != nullptr ? scratch.take<float>(chunks * room) : nullptr;
  float* const dshift = norm.dshift != nullptr ? scratch.take<float>(chunks * room) : nullptr;
  const auto cleared = [&](float* sums, int64_t chunk) {
    return sums != nullptr ? std::fill_n(sums + chunk * room, room, 0.0F) - room : nullptr;
  };
  parallel_for(threads, chunks, [&](int64_t begin, int64_t end) {
    for (int64_t chunk = begin; chunk < end; ++chunk) {
      rows.run(rows.count() * chunk / chunks, rows.count() * (chunk + 1) / chunks, cleared(dscale, chunk),
               cleared(dshift, chunk));
    }
  });
  write_gradient(dscale, chunks, room, norm.dscale, norm.accumulate);
  write_gradient(dshift, chunks, room, norm.dshift, norm.accumulate);
}

}  // namespace tenon::cpu
