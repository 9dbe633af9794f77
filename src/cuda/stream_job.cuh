#pragma once

// How the streaming kernel shares out a loop plan.
//
// An axis is "kept" if the parameter or the sum varies along it, and otherwise "reduced". A thread stays at one kept
// position, with its parameters and sums in registers, and steps through a chunk of the reduced positions. Everything
// here follows from shapes, strides and types, so neither addresses nor the GPU's size change the order of a sum.

#include <optional>

#include "cuda/elements.cuh"
#include "cuda/walk.cuh"

namespace tenon::cuda {

enum StreamOperand { first_operand, second_operand, result_operand, parameter_operand, sum_operand, stream_operands };
inline constexpr int data_operands = parameter_operand;

/// result = f(first, second, parameter), and sum = the total of g(first, second) over the axes where it is broadcast.
struct Streams {
  LoopPlan plan;
  Floats tensors[stream_operands];  ///< Those that a formula does not use, and unwanted outputs, are null.
  bool accumulate = false;
};

struct StreamJob {
  Floats tensors[stream_operands];
  bool accumulate;

  /// One of the two has the plan's innermost axis as its own, in steps of a packet.
  Walk<stream_operands> kept;
  Walk<data_operands> reduced;
  bool inner_is_kept;
  LoopAxis inner;
  int64_t origin[stream_operands];

  /// A block is `kept_lanes` by `reduced_lanes` threads, with neighbours next to each other on the innermost axis.
  int kept_lanes;
  int reduced_lanes;
  Divisor kept_blocks;
  int64_t chunks;
  int64_t chunk_length;
  int64_t sum_pitch;  ///< Between the sums of one chunk and the next.
};

/// The type that all data operands have, unless they differ.
std::optional<Type> common_type(const Streams& streams);

/// Elements in a packet: a full access, half of one, or 1.
int packet_width(const Streams& streams);

/// With `one_pass`, no sum is split among blocks.
StreamJob plan_job(const Streams& streams, int width, bool one_pass);

/// Points the sums of `streams` at `chunks` dense rows in `partials`, and gives the pass that adds those up.
Streams redirect_sums(Streams& streams, int64_t chunks, float* partials);

int64_t count_sums(const LoopPlan& plan);

}  // namespace tenon::cuda
