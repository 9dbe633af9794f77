// The promises of runtime_test.cpp, for recurrent networks.

#include "framework/property.hpp"
#include "support/harness.hpp"
#include "support/process.hpp"
#include "tenon/tenon.hpp"

namespace tenon::test {
namespace {

/// A stack of two layers in each direction, on zeros, in any of its passes.
class RnnWorkout {
 public:
  RnnWorkout(Rnn::Cell cell, Type type, const Dims& sequence)
      : network_{cell, Rnn::both_concat, true},
        matrix_(type, {cell == Rnn::lstm ? 4 : 3, sequence[2], sequence[2]}),
        gradient_(type, matrix_.shape()),
        x_(type, sequence),
        y_(type, {sequence[0], sequence[1], 2 * sequence[2]}),
        dx_(type, sequence),
        weights_(4, {matrix_.view(), matrix_.view()}) {
    fill(matrix_, 0);
    fill(x_, 0);
  }

  void add_workspace() { workspace_.emplace(Type::f32, Dims{rnn_workspace_size(network_, x_.shape(), weights_)}); }
  void infer() { rnn(network_, x_, weights_, y_); }
  void forward() { rnn(network_, x_, weights_, y_, {.workspace = workspace_.value().view()}); }
  void backward_data() { rnn_backward_data(network_, y_, weights_, workspace_.value(), dx_); }
  void backward_weights() {
    const RnnDiffWeights gradients[4] = {{.recurrent = gradient_.view()}};
    rnn_backward_weights(network_, x_, weights_, workspace_.value(), gradients);
  }

 private:
  Rnn network_;
  Tensor matrix_, gradient_, x_, y_, dx_;
  std::vector<RnnWeights> weights_;
  std::optional<Tensor> workspace_;
};

constexpr std::array rnn_passes = {&RnnWorkout::infer, &RnnWorkout::forward, &RnnWorkout::backward_data,
                                   &RnnWorkout::backward_weights};

TEST(NoWarmUp, AThousandRnnShapesLeaveNothingBehind) {
  const ThreadScope scope(1);
  const auto run = [](const Dims& size) {
    RnnWorkout workout(Rnn::lstm, Type::f32, {size[0] + 1, size[1] + 1, size[2] + 1});
    workout.add_workspace();
    for (const auto pass : rnn_passes) (workout.*pass)();
  };
  run({5, 10, 20});
  const int64_t heap = heap_in_use();
  for_each_index({5, 10, 20}, run);
  constexpr int64_t allocator_slack = 64 << 10;
  EXPECT_LE(heap_in_use(), heap + allocator_slack);
}

TEST(Scratch, OfRnnInferenceStopsGrowingWithTheSteps) {
  const ThreadScope scope(1);
  for (const auto& [cell, type] : {std::pair(Rnn::lstm, Type::f32), {Rnn::gru, Type::bf16}}) {
    RnnWorkout workout(cell, type, {4000, 64, 16});
    release_memory();
    const int64_t before = heap_in_use();
    workout.infer();
    EXPECT_LE(heap_in_use() - before, 8 << 20) << type;
  }
}

TEST(Scratch, OfAnRnnIsReusedByTheNextCall) {
  const ThreadScope scope(1);
  RnnWorkout workout(Rnn::lstm, Type::f32, {3, 5, 400});
  workout.add_workspace();
  for (const auto pass : rnn_passes) (workout.*pass)();
  const int64_t heap = heap_in_use();
  for (const auto pass : rnn_passes) (workout.*pass)();
  EXPECT_LE(heap_in_use(), heap + (16 << 10));
}

TEST(NoSlowPath, ALargeRnnIsSharedInEveryPass) {
#ifdef KMP_VERSION_MAJOR
  GTEST_SKIP() << "LLVM's OpenMP reuses the threads of earlier teams, so a new one does not show";
#endif
  for (const Dims& sequence : {Dims{8, 1, 400}, Dims{8, 800, 32}}) {
    RnnWorkout workout(Rnn::gru, Type::f32, sequence);
    workout.add_workspace();
    for (const auto pass : rnn_passes) EXPECT_TRUE(starts_threads([&] { (workout.*pass)(); })) << sequence;
  }
  EXPECT_FALSE(starts_threads([] { RnnWorkout(Rnn::lstm, Type::f32, {2, 2, 8}).infer(); }));
}

}  // namespace
}  // namespace tenon::test
