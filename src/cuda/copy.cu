// Two kernels, each over a mover: an object that reads a value at a source offset and writes it at a destination's.

#include "cuda/convert.cuh"
#include "cuda/operators.hpp"
#include "cuda/walk.cuh"
#include "tenon/copy.hpp"

namespace tenon::cuda {
namespace {

enum Operand { dst_operand, src_operand };

// Reads that each thread has in flight at once.
constexpr int depth = 4;
// The side of a transposed square: a warp reads one of its rows and writes one of its columns.
constexpr int side = warp_threads;
// Below this on either axis, a square would be mostly empty, and the plain kernel's reads share cache lines anyway.
constexpr int64_t least_transposed = 8;

/// Moves `Bits`, a whole number of elements of `size` bytes.
template <class Bits>
struct Move {
  using Value = Bits;
  TENON_DEVICE_INLINE Value read(int64_t offset) const { return *reinterpret_cast<const Bits*>(src + offset * size); }
  TENON_DEVICE_INLINE void write(int64_t offset, Value value) const {
    *reinterpret_cast<Bits*>(dst + offset * size) = value;
  }

  const char* src;
  char* dst;
  int64_t size;
};

template <class Bits>
struct Repeat : Move<Bits> {
  TENON_DEVICE_INLINE Bits read(int64_t /*offset*/) const { return value; }

  Bits value;
};

template <class From, class To>
struct ConvertFloats {
  static constexpr int width = widest_access / sizeof(float);
  using Value = Pack<From, width>;
  TENON_DEVICE_INLINE Value read(int64_t offset) const { return load_pack<width>(src + offset); }
  TENON_DEVICE_INLINE void write(int64_t offset, const Value& value) const {
    Pack<To, width> converted;
#pragma unroll
    for (int i = 0; i < width; ++i) converted.at[i] = narrow<To>(widen(value.at[i]));
    store_pack(dst + offset, converted);
  }

  const From* src;
  To* dst;
};

struct ConvertAny {
  using Value = std::uint64_t;
  TENON_DEVICE_INLINE Value read(int64_t offset) const { return converted_bits(src, offset, from, to); }
  TENON_DEVICE_INLINE void write(int64_t offset, Value value) const { store_bits(dst, size_of(to), offset, value); }

  const void* src;
  void* dst;
  Type from;
  Type to;
};

template <class Mover>
struct CopyJob {
  Walk<2> walk;
  Mover mover;
};

template <class Mover>
TENON_KERNEL copy_kernel(const __grid_constant__ CopyJob<Mover> job) {
  const int64_t first = int64_t{blockIdx.x} * block_threads * depth + threadIdx.x;
  typename Mover::Value values[depth] = {};
  int64_t destinations[depth] = {};
#pragma unroll
  for (int i = 0; i < depth; ++i) {
    if (first + i * block_threads >= job.walk.count()) continue;
    const auto place = job.walk.locate(first + i * block_threads);
    values[i] = job.mover.read(place.offsets[src_operand]);
    destinations[i] = place.offsets[dst_operand];
  }
#pragma unroll
  for (int i = 0; i < depth; ++i) {
    if (first + i * block_threads < job.walk.count()) job.mover.write(destinations[i], values[i]);
  }
}

template <class Mover>
struct TransposeJob {
  Walk<2> squares;
  Divisor squares_across;
  Divisor squares_down;
  LoopAxis columns;  ///< The destination's fastest axis.
  LoopAxis rows;     ///< The source's.
  Mover mover;
};

template <class Mover>
TENON_KERNEL transpose_kernel(const __grid_constant__ TransposeJob<Mover> job) {
  __shared__ typename Mover::Value square[side][side + 1];  // The extra column spreads a column over all banks.
  const auto corner = job.squares.locate(blockIdx.x);
  const int64_t strip = job.squares_across.divide(blockIdx.x);
  const int64_t rows = job.rows.size - (strip - job.squares_down.divide(strip) * job.squares_down.value()) * side;
  const int64_t columns = job.columns.size - corner.column * side;
  const auto offset = [&](int operand, int row, int column) {
    return corner.offsets[operand] + row * job.rows.strides[operand] + column * job.columns.strides[operand];
  };
  const int lane = static_cast<int>(threadIdx.x % side);
  const int warp = static_cast<int>(threadIdx.x / side);
  constexpr int warps = block_threads / side;

#pragma unroll
  for (int i = 0; i < side / warps; ++i) {
    const int column = warp + i * warps;
    if (lane < rows && column < columns) square[column][lane] = job.mover.read(offset(src_operand, lane, column));
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < side / warps; ++i) {
    const int row = warp + i * warps;
    if (row < rows && lane < columns) job.mover.write(offset(dst_operand, row, lane), square[lane][row]);
  }
}

template <class Mover>
void copy_in_steps(LoopPlan plan, int64_t width, const Mover& mover, const Context& context) {
  plan.axes[0] = in_steps_of(plan.axes[0], width);
  const CopyJob<Mover> job{Walk<2>(plan), mover};
  launch(copy_kernel<Mover>, divide_up(job.walk.count(), block_threads * depth), job, context);
}

template <class Mover>
void copy_elements(LoopPlan plan, const Mover& mover, const Context& context) {
  const int fastest = fastest_axis(plan, src_operand);
  const bool transposing = fastest > 0 && plan.axes[0].strides[src_operand] != 0;
  if (!transposing || min(plan.axes[0].size, plan.axes[fastest].size) < least_transposed) {
    return copy_in_steps(plan, 1, mover, context);
  }
  move_inward(plan, fastest, 1);
  const LoopAxis columns = plan.axes[0];
  const LoopAxis rows = plan.axes[1];
  plan.axes[0] = in_steps_of(columns, side);
  plan.axes[1] = in_steps_of(rows, side);
  const TransposeJob<Mover> job{Walk<2>(plan), Divisor(plan.axes[0].size), Divisor(plan.axes[1].size), columns, rows,
                                mover};
  launch(transpose_kernel<Mover>, job.squares.count(), job, context);
}

int64_t common_width(const LoopPlan& plan, const ConstView& src, const View& dst, int64_t most) {
  return min(access_width(plan, src_operand, src.data(), size_of(src.type()), most),
             access_width(plan, dst_operand, dst.data(), size_of(dst.type()), most));
}

void move(const LoopPlan& plan, const ConstView& src, const View& dst, const Context& context) {
  const int64_t size = size_of(dst.type());
  const int64_t width = common_width(plan, src, dst, widest_access / size);
  with_bits(width * size, [&]<class Bits>(Bits /*tag*/) {
    const Move<Bits> mover{static_cast<const char*>(src.data()), static_cast<char*>(dst.data()), size};
    if constexpr (sizeof(Bits) < widest_access) {
      if (width == 1) return copy_elements(plan, mover, context);
    }
    copy_in_steps(plan, width, mover, context);
  });
}

void convert(const LoopPlan& plan, const ConstView& src, const View& dst, const Context& context) {
  constexpr int width = ConvertFloats<float, float>::width;
  if (!is_float(src.type()) || !is_float(dst.type()) || common_width(plan, src, dst, width) < width) {
    return copy_elements(plan, ConvertAny{src.data(), dst.data(), src.type(), dst.type()}, context);
  }
  with_float(src.type(), [&]<class From>(From /*tag*/) {
    with_float(dst.type(), [&]<class To>(To /*tag*/) {
      if constexpr (!std::is_same_v<From, To>) {
        const ConvertFloats<From, To> mover{static_cast<const From*>(src.data()), static_cast<To*>(dst.data())};
        copy_in_steps(plan, width, mover, context);
      }
    });
  });
}

}  // namespace

void copy(const ConstView& src, const View& dst, const Context& context) {
  if (dst.count() == 0) return;
  const LoopPlan plan = plan_loops(dst.shape(), {&dst, &src});
  src.type() == dst.type() ? move(plan, src, dst, context) : convert(plan, src, dst, context);
}

void fill(const View& dst, double value, const Context& context) {
  if (dst.count() == 0) return;
  const LoopPlan plan = plan_loops(dst.shape(), {&dst});
  const int64_t size = size_of(dst.type());
  const int64_t width = access_width(plan, dst_operand, dst.data(), size, widest_access / size);
  with_bits(width * size, [&]<class Bits>(Bits pattern) {
    tenon::fill(View(&pattern, Layout(dst.type(), {width})), value);
    copy_in_steps(plan, width, Repeat<Bits>{{nullptr, static_cast<char*>(dst.data()), size}, pattern}, context);
  });
}

}  // namespace tenon::cuda
