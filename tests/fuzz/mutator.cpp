// libFuzzer's own seed does not repeat a run: coverage steers it, and coverage varies with addresses and with every
// change of the code. Under TENON_FUZZ_SEED the inputs are instead a fixed series, which that number picks.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <random>

extern "C" {

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most, unsigned /*seed*/) {
  static const char* const seed = std::getenv("TENON_FUZZ_SEED");
  if (seed == nullptr) return LLVMFuzzerMutate(data, size, most);
  static std::mt19937 series(std::strtoul(seed, nullptr, 10));
  size = std::min<std::size_t>(most, 16);  // `Input` goes on from these.
  std::generate_n(data, size, [] { return static_cast<std::uint8_t>(series()); });
  return size;
}

}  // extern "C"
