#include "cuda/stream_job.cuh"

#include <algorithm>
#include <bit>
#include <utility>

namespace tenon::cuda {
namespace {

// Several waves of blocks on the largest GPUs, so that the last wave matters little. Sums get fewer: each block's must
// be added up afterwards.
constexpr int64_t wanted_blocks = 16384;
constexpr int64_t wanted_summing_blocks = 4096;
// Steps that make a thread's set-up worth while.
constexpr int64_t least_steps = 4;
// A thread that takes no more steps than this is done sooner than a second launch would start.
constexpr int64_t one_pass_steps = 32;
// Lanes that cover one 32-byte sector of floats: a single pass spreads over as many blocks as that allows.
constexpr int64_t one_pass_kept_lanes = 8;

bool is_kept(const LoopAxis& axis) { return axis.strides[parameter_operand] != 0 || axis.strides[sum_operand] != 0; }

void arrange_block(StreamJob& job, bool one_pass) {
  const int64_t rows = divide_up(job.reduced.count(), least_steps);
  if (job.inner_is_kept) {
    const int64_t widest = max(one_pass ? one_pass_kept_lanes : warp_threads, block_threads / rows);
    job.kept_lanes = static_cast<int>(divide_up(job.kept.count(), divide_up(job.kept.count(), widest)));
    job.reduced_lanes = block_threads / job.kept_lanes;
  } else {
    job.reduced_lanes = static_cast<int>(
        std::bit_ceil<std::uint64_t>(min(max(rows, min(job.reduced.count(), warp_threads)), block_threads)));
    job.kept_lanes = block_threads / job.reduced_lanes;
  }
  job.kept_blocks = Divisor(divide_up(job.kept.count(), job.kept_lanes));
}

void cut_chunks(StreamJob& job, bool one_pass) {
  const bool sums = job.tensors[sum_operand].data != nullptr;
  const int64_t steps = divide_up(job.reduced.count(), job.reduced_lanes);
  const int64_t wanted = divide_up(sums ? wanted_summing_blocks : wanted_blocks, job.kept_blocks.value());
  const bool whole = one_pass || (sums && steps <= one_pass_steps);
  job.chunk_length = round_up(whole ? steps : divide_up(steps, wanted), least_steps) * job.reduced_lanes;
  job.chunks = divide_up(job.reduced.count(), job.chunk_length);
}

}  // namespace

std::optional<Type> common_type(const Streams& streams) {
  const Type type = streams.tensors[first_operand].type;
  const auto agrees = [&](const Floats& tensor) { return tensor.data == nullptr || tensor.type == type; };
  return std::all_of(streams.tensors, streams.tensors + data_operands, agrees) ? std::optional(type) : std::nullopt;
}

int packet_width(const Streams& streams) {
  const std::optional<Type> type = common_type(streams);
  if (!type) return 1;
  const LoopPlan& plan = streams.plan;
  int64_t strides = 0;
  for (int operand = 0; operand < data_operands; ++operand) {
    if (streams.tensors[operand].data == nullptr) continue;
    if (plan.axes[0].strides[operand] != 1) return 1;
    for (int axis = 1; axis < plan.rank; ++axis) strides |= plan.axes[axis].strides[operand];
  }
  const int64_t full = widest_access / size_of(*type);
  const int64_t width = power_of_two_in(strides, full);
  return static_cast<int>(width >= full / 2 ? width : 1);
}

StreamJob plan_job(const Streams& streams, int width, bool one_pass) {
  const LoopPlan& plan = streams.plan;
  StreamJob job{};
  std::copy_n(streams.tensors, stream_operands, job.tensors);
  std::copy_n(plan.offsets, stream_operands, job.origin);
  job.accumulate = streams.accumulate;
  job.inner = plan.axes[0];
  job.inner_is_kept = is_kept(job.inner);

  LoopAxis kept[max_rank];
  LoopAxis reduced[max_rank];
  const auto [kept_end, reduced_end] = std::partition_copy(plan.axes, plan.axes + plan.rank, kept, reduced, is_kept);
  (job.inner_is_kept ? kept : reduced)[0] = in_steps_of(job.inner, width);
  job.kept = Walk<stream_operands>(std::span(kept, kept_end));
  job.reduced = Walk<data_operands>(std::span(reduced, reduced_end));

  arrange_block(job, one_pass);
  cut_chunks(job, one_pass);
  job.sum_pitch = count_sums(plan);
  return job;
}

int64_t count_sums(const LoopPlan& plan) {
  int64_t count = 1;
  for (const LoopAxis& axis : std::span(plan.axes, plan.rank)) count *= is_kept(axis) ? axis.size : 1;
  return count;
}

Streams redirect_sums(Streams& streams, int64_t chunks, float* partials) {
  Streams fold{};
  fold.accumulate = std::exchange(streams.accumulate, false);
  fold.tensors[first_operand] = {partials, Type::f32};
  fold.tensors[sum_operand] = std::exchange(streams.tensors[sum_operand], fold.tensors[first_operand]);
  fold.plan.offsets[sum_operand] = std::exchange(streams.plan.offsets[sum_operand], 0);

  int64_t dense = 1;
  for (LoopAxis& axis : std::span(streams.plan.axes, streams.plan.rank)) {
    if (!is_kept(axis)) continue;
    LoopAxis& folded = fold.plan.axes[fold.plan.rank++] = {axis.size, {dense}};
    folded.strides[sum_operand] = std::exchange(axis.strides[sum_operand], dense);
    dense *= axis.size;
  }
  fold.plan.axes[fold.plan.rank++] = {chunks, {dense}};
  return fold;
}

}  // namespace tenon::cuda
