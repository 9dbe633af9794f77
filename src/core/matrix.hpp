#pragma once

#include "core/math.hpp"
#include "tenon/types.hpp"

namespace tenon {

/// The indices in [begin, begin + size).
struct Range {
  int64_t begin;
  int64_t size;

  /// At most `most` of them, from `offset` past the first.
  Range part(int64_t offset, int64_t most) const { return {begin + offset, min(most, size - offset)}; }
};

/// Element (i, j) is data[i * row + j * column].
template <class T>
struct Matrix {
  T* data = nullptr;
  int64_t row = 0;
  int64_t column = 0;

  [[gnu::always_inline]] T* at(int64_t i, int64_t j) const { return data + i * row + j * column; }
  /// The part that starts at element (i, j).
  [[gnu::always_inline]] Matrix from(int64_t i, int64_t j) const { return {at(i, j), row, column}; }
  [[gnu::always_inline]] Matrix transposed() const { return {data, column, row}; }
  [[gnu::always_inline]] operator Matrix<const T>() const { return {data, row, column}; }
};

/// A matrix whose type is known only at run time. An absent one is null, with no strides.
struct AnyMatrix {
  void* data = nullptr;
  int64_t row = 0;
  int64_t column = 0;
  Type type = Type::f32;

  [[gnu::always_inline]] void* at(int64_t i, int64_t j) const {
    return advance(data, (i * row + j * column) * size_of(type));
  }
  [[gnu::always_inline]] AnyMatrix from(int64_t i, int64_t j) const { return {at(i, j), row, column, type}; }
  [[gnu::always_inline]] AnyMatrix transposed() const { return {data, column, row, type}; }

  template <class T>
  [[gnu::always_inline]] Matrix<T> as() const {
    return {static_cast<T*>(data), row, column};
  }
};

}  // namespace tenon
