// The promises that concern the process: no warm-up, bounded memory, and threads that are safe anywhere.

#include <omp.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <thread>

#include "framework/property.hpp"
#include "support/guarded_tensor.hpp"
#include "support/harness.hpp"
#include "support/process.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/tenon.hpp"

namespace tenon::test {
namespace {

/// Every operator, on a layer of the given size. Tensors are views of one pool, so the calls alone can allocate.
class Workout {
 public:
  explicit Workout(int64_t most_elements) : pitch_(most_elements), pool_(7 * pitch_, 0.1F), indices_(pitch_) {}

  /// Returns a number that depends on all the results.
  float run(int64_t batch, int64_t inputs, int64_t outputs) {
    const View x = slot(0, {batch, inputs});
    const View w = slot(1, {outputs, inputs});
    const View y = slot(2, {batch, outputs});
    const View dx = slot(3, {batch, inputs});
    const View dw = slot(4, {outputs, inputs});
    const View alpha = slot(5, {1, outputs});
    const View dalpha = slot(6, {1, outputs});
    const Subscript rows = {ConstView(indices_.data(), {batch})};
    fill(w, -0.3);
    fill(alpha, 0.7);
    getitem(w, rows, x);
    inner_product(x, w, y);
    prelu(y, alpha, y);
    prelu_backward(y, alpha, y, y, dalpha);
    for (const Type type : {Type::bf16, Type::i8}) {
      const View a(dx.data(), {type, {batch, inputs}});
      const View b(dw.data(), {type, {inputs, outputs}});
      copy(x, a);
      fill(b, 2);
      matmul(a, b, y, {.bias = alpha, .beta = 1, .epilogue = {Activation{Activation::relu, 0.3F}}});
    }
    inner_product_backward_data(y, w, dx);
    inner_product_backward_weights(x, y, dw);
    getitem_backward(dx, rows, dw, {.accumulate = true});
    copy(dw, View(w.data<float>(), {outputs, inputs}, {1, outputs}));
    return w.data<float>()[0];
  }

 private:
  View slot(int index, const Dims& shape) { return {&pool_[index * pitch_], shape}; }

  int64_t pitch_;
  std::vector<float> pool_;
  std::vector<std::int32_t> indices_;
};

/// The process' executable mappings: code made at run time would add to them.
std::string executable_memory() {
  std::ifstream maps("/proc/self/maps");
  std::string found;
  for (std::string line; std::getline(maps, line);) found += line[line.find(' ') + 3] == 'x' ? line : "";
  return found;
}

TEST(NoWarmUp, AHundredThousandShapesLeaveNothingBehind) {
  Workout workout(50 * 50);
  const std::string code = executable_memory();
  workout.run(50, 50, 40);
  const int64_t heap = heap_in_use();
  for_each_index({50, 50, 40}, [&](const Dims& size) { workout.run(size[0] + 1, size[1] + 1, size[2] + 1); });
  constexpr int64_t allocator_slack = 64 << 10;
  EXPECT_LE(heap_in_use(), heap + allocator_slack);
  EXPECT_EQ(executable_memory(), code);
}

TEST(Scratch, IsAtMostEightMebibytesAThreadAndCanBeReleased) {
  const ThreadScope scope(1);
  Workout workout(3 << 20);
  release_memory();
  const int64_t before = heap_in_use();
  for (const Dims& size : {Dims{8, 3000, 1000}, Dims{40000, 8, 70}, Dims{3, 900000, 3}, Dims{700, 700, 700}})
    workout.run(size[0], size[1], size[2]);
  EXPECT_LE(heap_in_use() - before, 8 << 20);
  release_memory();
  EXPECT_LE(heap_in_use() - before, 64 << 10);
}

TEST(Scratch, IsAtMostEightMebibytesAThreadInAProductOfAnyTypeAndLayout) {
  const ThreadScope scope(1);
  constexpr int64_t most_elements = 10 << 20;
  const std::vector<float> zeros(most_elements);
  std::vector<float> results(most_elements);
  const std::int32_t one = 1;
  release_memory();
  const int64_t before = heap_in_use();
  for (const Type type : {Type::f32, Type::f16, Type::bf16, Type::u8}) {
    Quantization shifted;
    if (type == Type::u8) shifted.zero_point = ConstView(&one, {});
    for (const Dims& size : {Dims{3300, 2, 3000}, Dims{20, 3000, 3300}, Dims{3300, 3000, 20}, Dims{2, 5000000, 2},
                             Dims{3000000, 3, 3}, Dims{3, 3, 3000000}}) {
      matmul({zeros.data(), {type, {size[0], size[1]}, {1, size[0]}}}, {zeros.data(), {type, {size[1], size[2]}}},
             {results.data(), {Type::bf16, {size[0], size[2]}}},
             {.a_quantization = shifted, .b_quantization = shifted});
      ASSERT_LE(heap_in_use() - before, 8 << 20) << type << ' ' << size;
    }
    const ConstView unmerged(zeros.data(), {type, {900, 3, 300}, {1200, 400, 1}});
    inner_product(unmerged, unmerged, {results.data(), {Type::bf16, {900, 900}}},
                  {.src_quantization = shifted, .weights_quantization = shifted});
    ASSERT_LE(heap_in_use() - before, 8 << 20) << type;
  }
}

/// Calls `run(name, call)` for the operators that stream [batch, channels, length] from `x` through `y`.
template <class Run>
void for_each_streaming_operator(const ConstView& x, const View& y, Run run) {
  const int64_t batch = x.shape()[0];
  const int64_t channels = x.shape()[1];
  const int64_t length = x.shape()[2];
  Tensor mean(Type::f32, {channels});
  Tensor variance(Type::f32, {channels});
  Tensor totals(Type::f32, {batch, channels, 1});
  const PoolWindow same_size = {.size = {3}, .stride = {1}, .padding_before = {1}, .padding_after = {1}};
  const View half(y.data(), Layout(y.type(), {batch, channels, length / 2}, y.strides()));
  run("softmax", [&] { softmax(x, y); });
  run("softmax_backward", [&] { softmax_backward(x, y, y); });
  run("batch_norm", [&] { batch_norm(x, y, mean.view(), variance.view()); });
  run("batch_norm_backward", [&] { batch_norm_backward(x, mean.view(), variance.view(), y, y, {}, {}); });
  run("group_norm", [&] { group_norm(x, 1, y, {}, {}); });
  run("layer_norm", [&] { layer_norm(x, y, {}, {}); });
  run("rms_norm", [&] { rms_norm(x, y, {}); });
  run("lrn", [&] { lrn(x, y); });
  run("max_pool", [&] { max_pool(x, same_size, y); });
  run("average_pool_backward", [&] { average_pool_backward(x, same_size, y); });
  run("a global average_pool", [&] { average_pool(x, {.size = {length}}, totals); });
  run("resample", [&] { resample(x, half); });
  run("reduce", [&] { reduce(x, totals); });
  run("concat", [&] { concat({x}, y); });
  run("dropout", [&] { dropout(x, 0.5, y); });
  run("kth_value", [&] { kth_value(x, 1, totals); });
  run("soft_margin_loss", [&] { soft_margin_loss(x, x, y); });
  const auto paired = [&](const ConstView& tensor) {
    return View(const_cast<void*>(tensor.data()),
                Layout(tensor.type(), {batch, channels, length / 2 * 2}, tensor.strides()));
  };
  run("glu", [&] { glu(paired(x), half); });
  run("rope", [&] { rope(paired(x), paired(x), paired(x), paired(y)); });
  const std::int32_t none = 0;
  const ConstView no_labels(&none, {channels}, {0});
  run("ctc_loss", [&] { ctc_loss(x, no_labels, no_labels, no_labels, mean, y); });
}

TEST(Scratch, OfAConvolutionIsAtMostSixteenMebibytesAThreadForAnyBatchAndImage) {
  const ThreadScope scope(1);
  std::vector<float> wide(5 << 20), narrow(wide.size()), filters(1 << 12);
  for (const Dims& shape : {Dims{8, 16, 60, 60}, Dims{80, 16, 60, 60}, Dims{1, 16, 3, 100000}}) {
    for (const auto& [type, groups, algorithm] : {std::tuple(Type::f32, 1, ConvolutionAlgorithm::winograd),
                                                  {Type::bf16, 1, ConvolutionAlgorithm::direct},
                                                  {Type::f32, 4, ConvolutionAlgorithm::direct},
                                                  {Type::f16, 16, ConvolutionAlgorithm::direct}}) {
      const View x(wide.data(), {type, shape});
      const View y(narrow.data(), {type, shape, {16 * shape[2] * shape[3], 1, 16 * shape[3], 16}});
      const View w(filters.data(), {type, {16, 16 / groups, 3, 3}});
      const ConvolutionGeometry same = {.padding_before = {1, 1}, .groups = groups};
      release_memory();
      const int64_t before = heap_in_use();
      convolution(x, w, same, y, {.algorithm = algorithm});
      convolution_backward_data(y, w, same, x, {.algorithm = algorithm});
      convolution_backward_weights(x, y, same, w, {.algorithm = algorithm});
      EXPECT_LE(heap_in_use() - before, 16 << 20) << type << ' ' << shape << " in " << groups << " groups";
    }
  }
}

TEST(Scratch, OfAStreamingOperatorIsSmallBesideItsTensors) {
  const ThreadScope scope(1);
  for (const Dims& strides : {Dims{1 << 20, 1 << 15, 1}, Dims{1 << 20, 1, 32}}) {
    std::vector<float> values(8 << 20);
    const Layout layout(Type::f32, {4, 32, 1 << 15}, strides);
    release_memory();
    const int64_t before = heap_in_use();
    const auto run = [&](const char* name, const std::function<void()>& call) {
      call();
      EXPECT_LE(heap_in_use() - before, 8 << 20) << name;
    };
    for_each_streaming_operator({values.data(), layout}, {values.data() + layout.count(), layout}, run);
  }
}

std::string described(const GuardedTensor& tensor) {
  return detail::text(tensor.view().type(), ':', tensor.view().shape(), detail::Listed{tensor.view().strides()});
}

TEST(NoSlowPath, LargeWorkIsSharedOnAnyLayoutAndTypeAndSmallWorkIsNot) {
#ifdef KMP_VERSION_MAJOR
  GTEST_SKIP() << "LLVM's OpenMP reuses the threads of earlier teams, so a new one does not show";
#endif
  check_property(40, [](Draw& draw) {
    const int64_t channels = draw.one_of({3, 10, 64});
    const auto require_shared = [](const std::string& name, const std::function<void()>& call) {
      if (!starts_threads(call)) throw std::runtime_error(name + " stayed on one thread");
    };
    const Type type = draw.one_of({Type::f32, Type::bf16, Type::f16});
    const Dims shape = {draw.integer(40, 50), channels, draw.integer(6000, 6300) / channels};
    const GuardedTensor x(draw.layout(type, shape));
    const GuardedTensor y(draw.layout(type, shape));
    const GuardedTensor alpha(draw.layout(Type::f32, draw.broadcast_from(shape)));
    const GuardedTensor dalpha(draw.layout(Type::f32, alpha.view().shape()));
    const GuardedTensor rows(Layout(Type::i64, {shape[0]}));
    require_shared("activation", [&] { activation({Activation::gelu}, x.view(), y); });
    require_shared("activation_backward", [&] { activation_backward({Activation::relu}, x.view(), y.view(), y); });
    require_shared("binary", [&] { binary(Binary::add, alpha.view(), x.view(), y); });
    require_shared("weighted_sum", [&] { weighted_sum(std::vector<Term>(7, {x.view()}), y); });
    for_each_streaming_operator(x.view(), y, require_shared);
    require_shared("copy", [&] { copy(x.view(), y); });
    require_shared("prelu", [&] { prelu(x.view(), alpha.view(), y); });
    require_shared("prelu_backward",
                   [&] { prelu_backward(x.view(), alpha.view(), y.view(), y.view(), dalpha.view()); });
    require_shared("getitem", [&] { getitem(x.view(), {rows.view()}, y); });
    require_shared("getitem_backward", [&] { getitem_backward(y.view(), {rows.view()}, x, {.accumulate = true}); });

    const Type factors = draw.one_of({type, Type::i8});
    const Dims deep = {shape[0], channels, shape[2] * 4 / size_of(factors)};  // As many bytes in any type.
    const GuardedTensor src(draw.layout(factors, deep));
    const GuardedTensor weights(draw.layout(factors, {draw.integer(1, 20), deep[1], deep[2]}));
    const GuardedTensor dst(draw.layout(Type::f32, {shape[0], weights.view().shape()[0]}));
    require_shared(detail::text("inner_product of ", described(src), " and ", described(weights)),
                   [&] { inner_product(src.view(), weights.view(), dst); });

    const GuardedTensor b(draw.layout(factors, {draw.one_of<int64_t>({1, shape[0]}), deep[2], draw.integer(1, 20)}));
    const GuardedTensor c(draw.layout(type, matmul_shape(deep, b.view().shape())));
    require_shared(detail::text("matmul of ", described(src), " and ", described(b)),
                   [&] { matmul(src.view(), b.view(), c); });
  });
  EXPECT_FALSE(starts_threads([] { Workout(64).run(8, 8, 8); }));
}

TEST(NoSlowPath, ALargeConvolutionIsSharedInEveryPass) {
#ifdef KMP_VERSION_MAJOR
  GTEST_SKIP() << "LLVM's OpenMP reuses the threads of earlier teams, so a new one does not show";
#endif
  check_property(12, [](Draw& draw) {
    const Type type = draw.one_of({Type::f32, Type::bf16});
    const ConvolutionGeometry same = {.padding_before = {1, 1}, .groups = draw.one_of({1, 8, 32})};
    const GuardedTensor x(draw.layout(type, {1, 32, 80, 80}));
    const GuardedTensor y(draw.layout(type, x.view().shape()));
    const GuardedTensor w(draw.layout(type, {32, 32 / same.groups, 3, 3}));
    if (!starts_threads([&] { convolution(x.view(), w.view(), same, y); }) ||
        !starts_threads([&] { convolution_backward_data(y.view(), w.view(), same, x); }) ||
        !starts_threads([&] { convolution_backward_weights(x.view(), y.view(), same, w); })) {
      throw std::runtime_error(detail::text(described(x), " in ", same.groups, " groups stayed on one thread"));
    }
  });
}

TEST(NoSlowPath, AFreshOutputIsAdvisedToGetHugePages) {
  if (!std::filesystem::exists("/sys/kernel/mm/transparent_hugepage") || std::getenv("TENON_TEST_PERCENT") != nullptr) {
    GTEST_SKIP() << "it needs a kernel with transparent huge pages, and no emulator in between";
  }
  const auto advised_mappings = [] {
    std::ifstream maps("/proc/self/smaps");
    return std::count(std::istream_iterator<std::string>(maps), {}, "hg");
  };
  constexpr int64_t count = 4 << 20;
  void* const memory = mmap(nullptr, 4 * count, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  auto* const floats = static_cast<float*>(memory);
  const auto before = advised_mappings();
  fill(View(floats, {count / 2}, {2}), 1);
  fill(View(floats, {count}), 1);
  EXPECT_EQ(advised_mappings(), before) << "it had gaps, and was then in use";
  madvise(memory, 4 * count, MADV_DONTNEED);
  fill(View(floats, {count}), 1);
  EXPECT_EQ(advised_mappings(), before + 1);
  munmap(memory, 4 * count);
}

TEST(WithoutAGpu, AskingForOneSaysWhyItIsAbsentAndTheCpuStillWorks) {
  if (cuda_device_count() > 0) GTEST_SKIP() << "this machine has a GPU";
  float value = 0;
  EXPECT_TRUE(refuses([] { return Tensor(Type::f32, {2}, Device::cuda()); }, "cuda: ", ErrorKind::device));
  EXPECT_TRUE(refuses([&] { fill({&value, Layout(Type::f32, {}), Device::cuda()}, 1); }, "cuda: ", ErrorKind::device));
  fill(View(&value, {}), 2);
  EXPECT_EQ(value, 2);
}

TEST(Threads, AnyThreadMayCallAtAnyTime) {
  const ThreadScope scope(3);
  const auto result = [] { return Workout(10000).run(90, 70, 100); };
  const float expected = result();
  std::vector<float> results(7);
  std::vector<std::thread> callers;
  for (int i = 3; i < 7; ++i) callers.emplace_back([&, i] { results[i] = result(); });
#pragma omp parallel for
  for (int i = 0; i < 3; ++i) results[i] = result();
  for (std::thread& caller : callers) caller.join();
  EXPECT_EQ(std::count(results.begin(), results.end(), expected), 7);
}

TEST(Threads, AForkedChildComputesWithoutItsParentsPool) {
  const ThreadScope scope(3);
  Workout workout(10000);
  const float expected = workout.run(90, 70, 100);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(workout.run(90, 70, 100) == expected ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Threads, WorkersRoundAsTheCallerDoes) {
  Workout workout(100000);
  const auto on = [&](int threads) {
    const ThreadScope scope(threads);
    workout.run(300, 300, 300);
    std::fesetround(FE_UPWARD);
    const float result = workout.run(300, 300, 300);
    std::fesetround(FE_TONEAREST);
    return result;
  };
  EXPECT_EQ(on(3), on(1));
}

}  // namespace
}  // namespace tenon::test
