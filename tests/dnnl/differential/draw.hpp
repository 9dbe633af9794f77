#pragma once

#include <initializer_list>
#include <string>

#include "library.hpp"

namespace differential {

/// Random choices that depend on the seed alone, whatever the standard library.
class Draw {
 public:
  explicit Draw(uint64_t seed) : state_(seed) {}

  uint64_t bits();
  int integer(int low, int high) { return low + static_cast<int>(bits() % (high - low + 1)); }
  bool one_in(int count) { return integer(1, count) == 1; }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[bits() % choices.size()];
  }

  /// From 1 to `most`: often small, and often whole blocks.
  int size(int most);
  /// Of at most `most` elements. Now and then it is empty, or goes past a `most_rank` of 6.
  Dims shape(int least_rank, int most_rank, int most = 1500);
  /// A set of axes, by bit: often none, the channels, the last or all.
  int mask(int rank);

  Type float_type() {
    return one_of({dnnl_f32, dnnl_f32, dnnl_f32, dnnl_f32, dnnl_f32, dnnl_f32, dnnl_bf16, dnnl_f16});
  }
  Type type() { return one_in(3) ? one_of({dnnl_s32, dnnl_s8, dnnl_s8, dnnl_u8, dnnl_u8}) : float_type(); }

  /// Plain, permuted, with gaps, blocked or a sub-memory. It is described in `words`.
  Desc layout(const Dims& shape, Type type, std::string& words);

 private:
  dnnl_format_tag_t blocked_tag(int rank);
  Desc spaced(const Dims& shape, Type type, bool gaps, std::string& words);
  Desc part(const Dims& shape, Type type, std::string& words);

  uint64_t state_;
};

/// `shape` with a size of 1 on the axes that are not in `mask`.
Dims masked(Dims shape, int mask);

std::string to_string(const Dims& dims);

}  // namespace differential
