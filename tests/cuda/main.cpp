// usage: cuda_tests [--in-place] [--percent N] [--only NAME]
//
//   --in-place    let the device use the guarded host tensors themselves, as only the emulator can
//   --percent N   scale the number of drawn cases

#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

#include "cuda/cases.hpp"
#include "support/harness.hpp"

namespace tenon::test {
namespace {

class InPlace final : public TestDevice {
 public:
  View place(const ConstView& host) override { return {const_cast<void*>(host.data()), host, Device::cuda()}; }
  void finish() override { synchronize(Device::cuda()); }
};

/// Copies each tensor, gaps and all, to the end of an allocation of its own, at the alignment that it has on the host.
class Mirror final : public TestDevice {
 public:
  View place(const ConstView& host) override {
    if (host.count() == 0) return {nullptr, host, Device::cuda()};
    const int64_t size = size_of(host.type());
    int64_t below = 0;
    int64_t span = size;
    for (int axis = 0; axis < host.rank(); ++axis) {
      const int64_t reach = (host.shape()[axis] - 1) * host.strides()[axis] * size;
      below -= std::min<int64_t>(reach, 0);
      span += std::abs(reach);
    }
    auto* const first = static_cast<std::uint8_t*>(const_cast<void*>(host.data())) - below;
    const auto skew = static_cast<int64_t>(reinterpret_cast<std::uintptr_t>(first) % 256);
    Tensor memory(Type::u8, {skew + span}, Device::cuda());
    const View original(first, {span});
    const View mirror(memory.data<std::uint8_t>() + skew, original, Device::cuda());
    transfer(original, mirror);
    placed_.push_back({std::move(memory), mirror, original});
    return {mirror.data<std::uint8_t>() + below, host, Device::cuda()};
  }

  void finish() override {
    for (const Placed& tensor : std::exchange(placed_, {})) transfer(tensor.mirror, tensor.original);
  }

  void forget() { placed_.clear(); }

 private:
  struct Placed {
    Tensor memory;
    View mirror;
    View original;
  };
  std::vector<Placed> placed_;
};

int run(const std::vector<std::string>& words) {
  const auto option = [&](const char* name, const std::string& otherwise) {
    const auto found = std::find(words.begin(), words.end(), name);
    return found < words.end() - 1 ? found[1] : otherwise;
  };
  const char* scale = std::getenv("TENON_TEST_PERCENT");
  const int percent = std::stoi(option("--percent", scale != nullptr ? scale : "100"));
  const std::string only = option("--only", "");

  try {
    synchronize(Device::cuda());
  } catch (const Error& absence) {
    std::printf("Skipped: %s\n", absence.what());
    return 77;
  }
  InPlace in_place;
  Mirror mirror;
  set_test_device(std::count(words.begin(), words.end(), "--in-place") > 0 ? static_cast<TestDevice&>(in_place)
                                                                           : mirror);

  int passed = 0;
  int failed = 0;
  // The streams come first, so that the back end's one-time set-up happens while a graph is being captured.
  for (const auto family : {stream_cases, operator_cases, front_door_cases}) {
    for (const Case& test : family()) {
      if (std::string_view(test.name).find(only) == std::string_view::npos) continue;
      int seed = 0;
      try {
        do {
          SeededDraw draw(seed);
          test.run(draw);
        } while (++seed < test.repeats * percent / 100);
        std::printf("ok      %s\n", test.name);
        ++passed;
      } catch (const std::exception& failure) {
        std::printf("FAILED  %s, with seed %d: %s\n", test.name, seed, failure.what());
        mirror.forget();
        ++failed;
      }
      std::fflush(stdout);
    }
  }
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed == 0 && passed > 0 ? 0 : 1;
}

}  // namespace
}  // namespace tenon::test

int main(int argc, char** argv) try {
  setenv("TENON_DEVICE", "cuda", 1);
  return tenon::test::run({argv, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "cuda_tests: %s\n", error.what());
  return 2;
}
