// The reader of saved solutions. An input is tried as it stands, and then as edits to the words of a real solution,
// under a right checksum: nothing else would get past that.

#include <miopen/miopen.h>

#include <cstdio>
#include <cstdlib>
#include <span>
#include <utility>

#include "miopen/solution_blobs.hpp"

namespace tenon::test {
namespace {

using Words = std::vector<std::uint64_t>;

// Their last words are left to `seal`.
const Words& original(std::size_t number) {
  static const std::uint64_t magic = fused_solution_of_format_1[0];
  // clang-format off
  static const Words all[] = {
      fused_solution_of_format_1,
      // A transposed convolution's weight gradient.
      {magic, 1, 1, 1, 0, 2, 2, 1, 1, 0, 0, 0, 2, 2, 1, 1, 1, 1, 1, 0, 0, 0, 0, 1, 1, 3,
       1, 1, 4, 1, 2, 3, 3, 18, 9, 3, 1, 2, 1, 4, 2, 1, 2, 2, 4, 4, 2, 1, 3, 1, 4, 1, 1, 7, 6, 42, 42, 6, 1, 0},
      // A softmax.
      {magic, 1, 3, 1, 1, 0, 1, 1, 0, 0, 2, 44, 1, 4, 1, 2, 3, 3, 18, 9, 3, 1, 45, 1, 4, 1, 2, 3, 3, 18, 9, 3, 1, 0},
      // The gradient of a batch norm and of its ReLU.
      {magic, 1, 3, 2, 4, 1, 1, 0, 2, 54, 1, 3, 1, 2, 1, 2, 1, 1, 61, 0, 3, 4, 2, 3, 6, 3, 1, 2, 1, 3, 0, 0, 0, 0, 0},
  };
  // clang-format on
  return all[number % std::size(all)];
}

/// What loads must save again, to something that loads.
bool loads(const std::string& bytes) {
  miopenSolution_t solution = nullptr;
  const miopenStatus_t status = miopenLoadSolution(&solution, bytes.data(), bytes.size());
  if (status == miopenStatusInvalidValue || status == miopenStatusVersionMismatch) return false;
  size_t size = 0;
  float time = 0;
  if (status != miopenStatusSuccess || miopenGetSolutionSize(solution, &size) != miopenStatusSuccess) std::abort();
  std::string saved(size, 0);
  if (miopenSaveSolution(solution, saved.data()) != miopenStatusSuccess) std::abort();
  miopenDestroySolution(solution);
  if (miopenLoadSolution(&solution, saved.data(), saved.size()) != miopenStatusSuccess) std::abort();
  if (miopenGetSolutionTime(solution, &time) != miopenStatusSuccess) std::abort();
  miopenDestroySolution(solution);
  return true;
}

void edit(Words& words, std::span<const std::uint8_t, 3> how) {
  const auto place = words.begin() + 2 + how[0] % (std::ssize(words) - 2);
  const std::uint64_t power = std::uint64_t{1} << how[2] % 64;
  const std::uint64_t values[] = {how[2] % 8U, how[2] % 64U, *place + 1, *place - 1,
                                  power,       power - 1,    -power,     *place * power};
  if (how[1] < 240) {
    *place = values[how[1] % std::size(values)];
  } else if (how[1] % 2 == 0 || words.size() < 5) {
    words.insert(place, how[2] % 8U);
  } else {
    words.erase(place);
  }
}

bool loads_edited(std::span<const std::uint8_t> input) {
  Words words = original(input[0]);
  const std::size_t edits = std::min<std::size_t>((input.size() - 1) / 3, 1 + input[0] / 32);
  for (std::size_t i = 0; i < edits; ++i) edit(words, input.subspan(1 + 3 * i).first<3>());
  seal(words);
  return loads(bytes_of(words));
}

}  // namespace
}  // namespace tenon::test

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  for (const std::uint8_t number : {0, 1, 2, 3}) {
    if (!tenon::test::loads_edited({&number, 1})) std::abort();
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // Each refusal writes its reason to `stderr`. The sanitizers write to the descriptor itself.
  static std::FILE* const nowhere = std::fopen("/dev/null", "w");
  std::FILE* const shown = std::exchange(stderr, nowhere);
  tenon::test::loads({data, data + size});
  if (size > 0) tenon::test::loads_edited({data, size});
  stderr = shown;
  return 0;
}
