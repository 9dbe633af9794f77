#pragma once

#include <cstdint>
#include <iosfwd>
#include <type_traits>

#include "tenon/export.hpp"

namespace tenon {

/// The type of a tensor's elements. A `boolean` is one byte, and any value but zero is true.
enum class Type : std::uint8_t { f32, f64, bf16, f16, i64, i32, i8, u8, boolean };

/// Storage for the 16-bit floats. `copy` converts them.
struct BFloat16 {
  std::uint16_t bits;
};
struct Float16 {
  std::uint16_t bits;
};

/// Bytes per element.
[[gnu::always_inline]] constexpr std::int64_t size_of(Type type) {
  switch (type) {
    case Type::f64:
    case Type::i64:
      return 8;
    case Type::f32:
    case Type::i32:
      return 4;
    case Type::bf16:
    case Type::f16:
      return 2;
    default:
      return 1;
  }
}

/// The `Type` whose elements are stored as a `T`.
template <class T>
inline constexpr Type type_of = [] {
  using U = std::remove_cv_t<T>;
  if constexpr (std::is_same_v<U, float>) return Type::f32;
  if constexpr (std::is_same_v<U, double>) return Type::f64;
  if constexpr (std::is_same_v<U, BFloat16>) return Type::bf16;
  if constexpr (std::is_same_v<U, Float16>) return Type::f16;
  if constexpr (std::is_same_v<U, std::int64_t> || std::is_same_v<U, long long>) return Type::i64;
  if constexpr (std::is_same_v<U, std::int32_t>) return Type::i32;
  if constexpr (std::is_same_v<U, std::int8_t>) return Type::i8;
  if constexpr (std::is_same_v<U, std::uint8_t>) return Type::u8;
  if constexpr (std::is_same_v<U, bool>) return Type::boolean;
}();

TENON_API std::ostream& operator<<(std::ostream& out, Type type);

}  // namespace tenon
