#pragma once

#include <initializer_list>
#include <random>

#include "support/array.hpp"

namespace tenon::test {

/// A source of test inputs. Low draws give the simplest ones, so that a failure shrinks well.
class Draw {
 public:
  virtual ~Draw() = default;

  /// A number in [low, high].
  virtual int64_t integer(int64_t low, int64_t high) = 0;

  bool flag() { return integer(0, 1) == 1; }
  int64_t seed() { return integer(0, 1 << 20); }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[integer(0, static_cast<int64_t>(choices.size()) - 1)];
  }

  /// A shape of at most `most` elements, with axes both short and long, and none empty.
  Dims shape(int least_rank, int most_rank, int64_t most);

  /// `shape` with some axes shortened to 1.
  Dims broadcast_from(const Dims& shape);

  /// Dense, or with its axes permuted, spaced out or reversed. No two elements share an address.
  Layout layout(Type type, const Dims& shape);
};

/// Draws from a seed alone, for programs without a test framework.
class SeededDraw final : public Draw {
 public:
  explicit SeededDraw(int64_t seed) : engine_(seed) {}

  int64_t integer(int64_t low, int64_t high) override { return std::uniform_int_distribution(low, high)(engine_); }

 private:
  std::mt19937_64 engine_;
};

}  // namespace tenon::test
