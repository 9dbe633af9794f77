#pragma once

// Brings blocks from the caller's types and strides into the contiguous, padded words that the matrix kernels read.

#include "cpu/kernels/matrix_words.hpp"
#include "cpu/simd/block.hpp"

namespace tenon::cpu::TENON_TARGET {

// Each way to make words of an `Element` gives:
//
//   group                the terms in a word
//   run(from, count)     the words of up to a register's worth of neighbouring terms, and zeros
//   field(from, extent)  one term for each lane, in its low bits

template <class T>
struct ToFloats {
  using Element = T;
  static constexpr int group = 1;

  TENON_INLINE static I32 run(const T* from, int64_t count) { return field(from, Part(count)); }
  TENON_INLINE static I32 field(const T* from, auto extent) { return bits_as<I32>(load(from, extent)); }
};

template <class T>
struct ToBf16Pairs {
  using Element = T;
  static constexpr int group = 2;

  TENON_INLINE static I32 run(const T* from, int64_t count) {
    if constexpr (std::is_same_v<T, BFloat16>) return load_bytes(from, 2 * count);
    const int64_t first = min(count, lanes);
    return pack_bf16(load(from, Part(first)), load(from + first, Part(count - first)));
  }
  TENON_INLINE static I32 field(const T* from, auto extent) {
    if constexpr (std::is_same_v<T, BFloat16>) return widen(load_raw(reinterpret_cast<const uint16_t*>(from), extent));
    return widen(to_bf16(load(from, extent)));
  }
};

template <class T>
struct ToShortPairs {
  using Element = T;
  static constexpr int group = 2;

  TENON_INLINE static I32 run(const T* from, int64_t count) {
    const I32 bytes = load_bytes(from, count);
    Vector<uint16_t> pairs;
    __builtin_memcpy(&pairs, count == group * lanes ? static_cast<const void*>(from) : &bytes, sizeof pairs);
    return widen_pairs<T>(pairs);
  }
  TENON_INLINE static I32 field(const T* from, auto extent) { return widen(load_raw(from, extent)) & 0xffff; }
};

template <bool flip>
struct ToByteQuads {
  using Element = uint8_t;
  static constexpr int group = 4;

  TENON_INLINE static I32 run(const uint8_t* from, int64_t count) {
    const U32 signs = U32{} + 0x80808080;
    return load_bytes(from, count) ^ (flip ? load_bytes(&signs, count) : I32{});
  }
  TENON_INLINE static I32 field(const uint8_t* from, auto extent) {
    return widen(load_raw(from, extent)) ^ (flip ? 0x80 : 0);
  }
};

template <class To>
void pack_along(int64_t lines, int64_t depth, const void* elements, int64_t from_line, Word* to, int64_t to_line) {
  constexpr int run = lanes * To::group;
  const auto* from = static_cast<const typename To::Element*>(elements);
  int64_t line = 0;
  // Short lines that adjoin, such as the colours of pixels, are read along with their neighbours.
  if (depth < run && from_line == depth) {
    const I32 ones = splat(-1);
    const I32 own = load_bytes(&ones, depth * (word_bytes / To::group));
    for (; (lines - line) * depth >= run; ++line)
      store_raw(to + line * to_line, To::run(from + line * depth, run) & own, Whole{});
  }
  for (; line < lines; ++line) {
    const auto* terms = from + line * from_line;
    Word* words = to + line * to_line;
    int64_t left = depth;
#pragma GCC unroll 2
    for (; left >= run; left -= run, terms += run, words += lanes) store_raw(words, To::run(terms, run), Whole{});
    if (left > 0) store_raw(words, To::run(terms, left), Whole{});
  }
}

template <class To>
void pack_across(int64_t lines, int64_t depth, const void* elements, int64_t from_term, Word* to, int64_t to_word) {
  const auto* from = static_cast<const typename To::Element*>(elements);
  const auto pack_word = [&](int64_t k, int64_t terms) __attribute__((always_inline)) {
    const auto pack_vector = [&](int64_t line, auto extent) __attribute__((always_inline)) {
      U32 words{};
      TENON_UNROLL
      for (int term = 0; term < To::group; ++term) {
        if (term >= terms) break;
        words |= bits_as<U32>(To::field(from + (k + term) * from_term + line, extent)) << (32 / To::group * term);
      }
      store_raw(to + line, bits_as<I32>(words), Whole{});
    };
    for_each_vector(lines, pack_vector);
    to += to_word;
  };
  int64_t k = 0;
  for (; k + To::group <= depth; k += To::group) pack_word(k, To::group);
  if (To::group > 1 && k < depth) pack_word(k, depth - k);
}

template <class To>
inline constexpr WordPackers packers_of = {pack_along<To>, pack_across<To>};

inline WordPackers packers(Type from, WordFormat to, bool flip) {
  if constexpr (has_bf16_pairs) {
    if (to == WordFormat::bf16_pair) {
      return from == Type::f32 ? packers_of<ToBf16Pairs<float>> : packers_of<ToBf16Pairs<BFloat16>>;
    }
  }
  if constexpr (has_byte_quads) {
    if (to == WordFormat::byte_quad) return flip ? packers_of<ToByteQuads<true>> : packers_of<ToByteQuads<false>>;
  }
  if (to == WordFormat::i16_pair) {
    return from == Type::i8 ? packers_of<ToShortPairs<int8_t>> : packers_of<ToShortPairs<uint8_t>>;
  }
  if (from == Type::f32) return packers_of<ToFloats<float>>;
  return from == Type::bf16 ? packers_of<ToFloats<BFloat16>> : packers_of<ToFloats<Float16>>;
}

/// Transposes `width` runs of `height` words, which lie `stride` bytes apart.
template <class Width, class Height>
TENON_INLINE void transpose_square(const std::byte* from, int64_t stride, Width width, Height height, Word* to,
                                   int64_t to_row) {
  F32 square[lanes];
  TENON_UNROLL
  for (int i = 0; i < lanes; ++i) {
    square[i] = i < width.count ? bits_as<F32>(load_words(from, height)) : F32{};
    from += stride;
    conceal(from);
  }
  transpose(square);
  TENON_UNROLL
  for (int i = 0; i < lanes; ++i) {
    if (i < height.count) store_raw(to, bits_as<I32>(square[i]), Whole{});
    to += to_row;
    conceal(to);
  }
}

inline void move_words(int64_t rows, int64_t columns, WordMatrix from, Word* to, int64_t to_row) {
  if (from.column == word_bytes) {
    for (int64_t i = 0; i < rows; ++i) {
      for_each_vector(columns, [&](int64_t j, auto extent) {
        store_raw(to + i * to_row + j, load_words(from.at(i, 0) + j * word_bytes, extent), Whole{});
      });
    }
  } else if (from.row == word_bytes) {
    for (int64_t j = 0; j < columns; j += lanes) {
      int64_t i = 0;
      for (; j + lanes <= columns && i + lanes <= rows; i += lanes) {
        transpose_square(from.at(i, j), from.column, Whole{}, Whole{}, to + i * to_row + j, to_row);
      }
      for (; i < rows; i += lanes) {
        transpose_square(from.at(i, j), from.column, Part(min(lanes, columns - j)), Part(min(lanes, rows - i)),
                         to + i * to_row + j, to_row);
      }
    }
  } else {
    for (int64_t i = 0; i < rows; ++i) {
      store_raw(to + i * to_row + (columns - 1) / lanes * lanes, I32{}, Whole{});
      for (int64_t j = 0; j < columns; ++j) to[i * to_row + j] = load_word(from.at(i, j));
    }
  }
}

inline void unzip_bf16(int64_t rows, int64_t columns, WordMatrix from, Word* to, int64_t to_row) {
  for (int64_t i = 0; i < rows; ++i, to += 2 * to_row) {
    for (int64_t j = 0; j < columns; j += lanes) {
      const U32 pairs = bits_as<U32>(load_words(from.at(i, 0) + j * word_bytes));
      store_raw(to + j, bits_as<I32>(pairs << 16), Whole{});
      store_raw(to + to_row + j, bits_as<I32>(pairs & 0xffff0000), Whole{});
    }
  }
}

}  // namespace tenon::cpu::TENON_TARGET
