#pragma once

// The kernel under every streaming operator. An operator is a formula:
//
//   static constexpr int inputs;    1 or 2
//   static constexpr bool sums;     whether `term` is defined
//   static float result(float first, float second, float parameter);
//   static float term(float first, float second);    0 when both are 0

#include "cuda/packet.cuh"
#include "cuda/stream_job.cuh"
#include "tenon/detail/scratch.hpp"

namespace tenon::cuda {

/// A thread's place in its block.
struct Lane {
  TENON_DEVICE_INLINE explicit Lane(const StreamJob& job) {
    const int across = job.inner_is_kept ? job.kept_lanes : job.reduced_lanes;
    const int fast = static_cast<int>(threadIdx.x) % across;
    const int slow = static_cast<int>(threadIdx.x) / across;
    kept = job.inner_is_kept ? fast : slow;
    reduced = job.inner_is_kept ? slow : fast;
  }

  int kept;
  int reduced;
};

/// Adds up `sums` over the reduced lanes, as a fixed tree. The totals end in the threads whose reduced lane is 0.
template <int width>
TENON_DEVICE_INLINE void total_over_block(const StreamJob& job, Lane lane, float (&sums)[width]) {
  __shared__ float shared[width][block_threads];
  int least_span = 1;
  if (!job.inner_is_kept) {
#pragma unroll
    for (int i = 1; i < width; ++i) sums[0] += sums[i];
    for (int span = (job.reduced_lanes < warp_threads ? job.reduced_lanes : warp_threads) / 2; span > 0; span /= 2) {
      sums[0] += __shfl_down_sync(~0U, sums[0], span);
    }
    least_span = warp_threads;
  }
  const auto is_summed = [&](int i) { return i == 0 || job.inner_is_kept; };
  const int pitch = job.inner_is_kept ? job.kept_lanes : 1;
  for (int span = block_threads / 2; span >= least_span; span /= 2) {
    if (span >= job.reduced_lanes) continue;
#pragma unroll
    for (int i = 0; i < width; ++i) {
      if (is_summed(i) && span <= lane.reduced && lane.reduced < 2 * span) shared[i][threadIdx.x] = sums[i];
    }
    __syncthreads();
    const bool takes = lane.reduced < span && lane.reduced + span < job.reduced_lanes;
#pragma unroll
    for (int i = 0; i < width; ++i) {
      if (is_summed(i) && takes) sums[i] += shared[i][threadIdx.x + span * pitch];
    }
  }
}

template <class Formula, class T, int width>
TENON_KERNEL stream_kernel(const __grid_constant__ StreamJob job) {
  constexpr int depth = width == 1 ? 4 : 4 / Formula::inputs;  // Steps in flight at once.
  const Lane lane(job);
  const int64_t chunk = job.kept_blocks.divide(blockIdx.x);
  const int64_t kept = (blockIdx.x - chunk * job.kept_blocks.value()) * job.kept_lanes + lane.kept;
  const bool active = kept < job.kept.count() && lane.reduced < job.reduced_lanes;

  auto base = job.kept.locate(active ? kept : 0);
#pragma unroll
  for (int i = 0; i < stream_operands; ++i) base.offsets[i] += job.origin[i];
  const auto elements_at = [&](int64_t column) {
    return static_cast<int>(min(width, job.inner.size - column * width));
  };
  const int own_count = job.inner_is_kept ? elements_at(base.column) : 1;

  float parameters[width] = {};
  if (job.tensors[parameter_operand].data != nullptr) {
#pragma unroll
    for (int i = 0; i < width; ++i) {
      const int64_t offset = base.offsets[parameter_operand] + i * job.inner.strides[parameter_operand];
      parameters[i] = i < own_count ? job.tensors[parameter_operand].get(offset) : parameters[0];
    }
  }

  float sums[width] = {};
  const int64_t end = active ? min(job.reduced.count(), (chunk + 1) * job.chunk_length) : 0;
  for (int64_t first = chunk * job.chunk_length + lane.reduced; first < end; first += depth * job.reduced_lanes) {
    Packet<T, width> inputs[depth][2];
    int64_t destinations[depth] = {};
    int counts[depth] = {};
#pragma unroll
    for (int step = 0; step < depth; ++step) {
      if (first + step * job.reduced_lanes >= end) continue;
      const auto place = job.reduced.locate(first + step * job.reduced_lanes);
      counts[step] = job.inner_is_kept ? own_count : elements_at(place.column);
      destinations[step] = base.offsets[result_operand] + place.offsets[result_operand];
#pragma unroll
      for (int i = 0; i < Formula::inputs; ++i)
        inputs[step][i].load(job.tensors[i], base.offsets[i] + place.offsets[i], counts[step]);
    }
#pragma unroll
    for (int step = 0; step < depth; ++step) {
      Packet<T, width> result;
#pragma unroll
      for (int i = 0; i < width; ++i) {
        const float a = inputs[step][0].get(i);
        const float b = inputs[step][1].get(i);
        result.set(i, Formula::result(a, b, parameters[i]));
        if constexpr (Formula::sums) sums[i] += Formula::term(a, b);
      }
      if (counts[step] > 0 && job.tensors[result_operand].data != nullptr) {
        result.store(job.tensors[result_operand], destinations[step], counts[step]);
      }
    }
  }

  if constexpr (Formula::sums) {
    const Floats& totals = job.tensors[sum_operand];
    if (totals.data == nullptr) return;
    total_over_block(job, lane, sums);
#pragma unroll
    for (int i = 0; i < width; ++i) {
      if (!active || lane.reduced != 0 || i >= own_count) continue;
      const int64_t offset = base.offsets[sum_operand] + i * job.inner.strides[sum_operand] + chunk * job.sum_pitch;
      totals.set(offset, job.accumulate ? totals.get(offset) + sums[i] : sums[i]);
    }
  }
}

/// Sums `first` in one launch: the second stage of every sum that was split among blocks.
void fold_partials(const Streams& fold, const Context& context);

template <class Formula>
void launch_streams(const Streams& streams, int width, const StreamJob& job, const Context& context) {
  const int64_t blocks = job.kept_blocks.value() * job.chunks;
  const std::optional<Type> type = common_type(streams);
  if (!type) return launch(stream_kernel<Formula, Mixed, 1>, blocks, job, context);
  with_float(*type, [&]<class T>(T /*tag*/) {
    constexpr int full = widest_access / sizeof(T);
    if (width == full) return launch(stream_kernel<Formula, T, full>, blocks, job, context);
    if (width == full / 2) return launch(stream_kernel<Formula, T, full / 2>, blocks, job, context);
    launch(stream_kernel<Formula, T, 1>, blocks, job, context);
  });
}

/// Runs `Formula` over `streams`, in one launch, or two if its sums are long.
template <class Formula>
void run_streams(Streams streams, const Context& context) {
  const int width = packet_width(streams);
  const StreamJob job = plan_job(streams, width, false);
  if (job.chunks == 1 || streams.tensors[sum_operand].data == nullptr) {
    return launch_streams<Formula>(streams, width, job, context);
  }
  detail::DeviceScratch scratch(Device::cuda(current_device()), context);
  const Streams fold = redirect_sums(streams, job.chunks, scratch.take<float>(job.chunks * job.sum_pitch));
  launch_streams<Formula>(streams, width, plan_job(streams, width, false), context);
  fold_partials(fold, context);
}

}  // namespace tenon::cuda
