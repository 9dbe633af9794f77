#pragma once

// What every fuzz target shares.

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <random>
#include <span>

namespace tenon::fuzz {

using std::int64_t;

/// Stops the run, so that libFuzzer saves its input, unless a promise `holds`.
inline void expect(bool holds, const char* promise, const char* detail = "") {
  if (holds) return;
  std::fprintf(stderr, "Broken promise: %s. %s\n", promise, detail);
  std::abort();
}

/// libFuzzer's bytes as a series of choices. They are mixed with noise, which goes on past their end: the short and
/// repetitive inputs that it favours then choose as variously as any.
class Input {
 public:
  explicit Input(std::span<const std::uint8_t> bytes) : bytes_(bytes), is_wild_(one_in(5)) {}

  std::uint8_t byte() {
    const auto noise = static_cast<std::uint8_t>(noise_() >> 8);
    if (next_ == bytes_.size()) return noise;
    const std::uint8_t given = bytes_[next_++];
    digest_ = digest_ * 257 + given + 1;
    if (next_ == bytes_.size()) noise_.seed(digest_);
    return given ^ noise;
  }

  /// From `first` to `last`, which are less than 2^16 apart.
  int integer(int first, int last) {
    const int high = last - first < 256 ? 0 : byte();
    return first + (high << 8 | byte()) % (last - first + 1);
  }

  bool one_in(int times) { return integer(1, times) == 1; }

  /// For spoiling a choice. Most problems should come out valid, but some faults take several odd choices at once, so a
  /// few inputs spoil far more often.
  bool rarely(int times = 256) { return one_in(is_wild_ ? times / 8 : times); }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[integer(0, static_cast<int>(choices.size()) - 1)];
  }

 private:
  std::span<const std::uint8_t> bytes_;
  std::size_t next_ = 0;
  std::uint32_t digest_ = 0;
  std::minstd_rand noise_;
  bool is_wild_;
};

}  // namespace tenon::fuzz
