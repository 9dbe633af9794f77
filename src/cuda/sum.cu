#include "cuda/operators.hpp"
#include "cuda/stream.cuh"

namespace tenon::cuda {
namespace {

struct Sum {
  static constexpr int inputs = 1;
  static constexpr bool sums = true;
  static TENON_DEVICE_INLINE float result(float x, float /*second*/, float /*parameter*/) { return x; }
  static TENON_DEVICE_INLINE float term(float x, float /*second*/) { return x; }
};

}  // namespace

void fold_partials(const Streams& fold, const Context& context) {
  launch_streams<Sum>(fold, 1, plan_job(fold, 1, true), context);
}

void sum_rows(const ConstView& matrix, const View& sums, bool accumulate, const Context& context) {
  if (matrix.count() == 0) return accumulate ? void() : fill(sums, 0, context);
  Streams streams{
      plan_loops(matrix.shape(), {&matrix, nullptr, nullptr, nullptr, &sums}), {Floats(&matrix)}, accumulate};
  streams.tensors[sum_operand] = Floats(&sums);
  run_streams<Sum>(streams, context);
}

}  // namespace tenon::cuda
