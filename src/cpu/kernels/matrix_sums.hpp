#pragma once

// Adjusts a block of sums after the micro-kernel has stored it.

#include "cpu/kernels/matrix_words.hpp"

namespace tenon::cpu::TENON_TARGET {

template <class Sum>
void add_terms(int64_t rows, int64_t columns, Matrix<const Word> terms, Matrix<Word> sums) {
  for (int64_t i = 0; i < rows; ++i) {
    for_each_vector(columns, [&, from = terms.at(i, 0), row = sums.at(i, 0)](int64_t j, auto extent) {
      I32 term = splat(*from);
      if (terms.column == 1) {
        term = load_words(from + j, extent);
      } else if (terms.column != 0) {
#pragma GCC unroll 1
        for (int lane = 0; lane < extent.count; ++lane) term[lane] = from[(j + lane) * terms.column];
      }
      store_raw(row + j, bits_as<I32>(bits_as<Sum>(load_words(row + j, extent)) + bits_as<Sum>(term)), extent);
    });
  }
}

inline void subtract_products(int64_t rows, int64_t columns, const Word* x, const Word* y, Matrix<Word> sums) {
  for (int64_t i = 0; i < rows; ++i) {
    const U32 factor = bits_as<U32>(splat(x[i]));
    for_each_vector(columns, [&, row = sums.at(i, 0)](int64_t j, auto extent) {
      const U32 product = factor * bits_as<U32>(load_words(y + j, extent));
      store_raw(row + j, bits_as<I32>(bits_as<U32>(load_words(row + j, extent)) - product), extent);
    });
  }
}

}  // namespace tenon::cpu::TENON_TARGET
