#include "reference/convert.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace tenon::reference {
namespace {

/// A 16-bit float: a sign, an exponent, and `fraction_bits` of fraction.
struct ShortFloat {
  explicit ShortFloat(Type type) : fraction_bits(type == Type::f16 ? 10 : 7), bias(type == Type::f16 ? 15 : 127) {}

  int exponent_of(double value) const { return std::max(std::ilogb(value), 1 - bias); }
  int infinity_bits() const { return (2 * bias + 1) << fraction_bits; }

  double round(double value) const {
    if (value == 0 || !std::isfinite(value)) return value;
    const int place = exponent_of(value) - fraction_bits;
    const double nearest = std::ldexp(std::nearbyint(std::ldexp(value, -place)), place);
    return std::abs(nearest) >= std::ldexp(2.0, bias) ? std::copysign(INFINITY, value) : nearest;
  }

  double decode(int bits) const {
    const int magnitude = bits & 0x7fff;
    const double sign = bits == magnitude ? 1 : -1;
    if (magnitude >= infinity_bits()) return magnitude == infinity_bits() ? sign * INFINITY : NAN;
    const int field = std::max(magnitude >> fraction_bits, 1);
    return sign * std::ldexp(magnitude - ((field - 1) << fraction_bits), field - bias - fraction_bits);
  }

  std::uint16_t encode(double value) const {
    const int sign = std::signbit(value) ? 0x8000 : 0;
    if (!std::isfinite(value)) return std::isnan(value) ? 0x7fff : sign | infinity_bits();
    const int exponent = exponent_of(value);
    const auto significand = static_cast<int>(std::ldexp(std::abs(value), fraction_bits - exponent));
    return sign | (((exponent + bias - 1) << fraction_bits) + significand);
  }

  int fraction_bits;
  int bias;
};

double saturated(double value, double low, double high) {
  return std::isnan(value) ? 0 : std::clamp(std::nearbyint(value), low, high);
}

template <class T>
T read(const void* element) {
  T value;
  std::memcpy(&value, element, sizeof value);
  return value;
}

template <class T>
void write(T value, void* element) {
  std::memcpy(element, &value, sizeof value);
}

}  // namespace

// clang-format off
double rounded(double value, Type type) {
  switch (type) {
    case Type::f64: return value;
    case Type::f32: return static_cast<float>(value);
    case Type::i64: return saturated(value, -0x1p63, 0x1p63);
    case Type::i32: return saturated(value, INT32_MIN, INT32_MAX);
    case Type::i8: return saturated(value, -128, 127);
    case Type::u8: return saturated(value, 0, 255);
    case Type::boolean: return value != 0 ? 1 : 0;
    default: return ShortFloat(type).round(value);
  }
}

double decode(const void* element, Type type) {
  switch (type) {
    case Type::f64: return read<double>(element);
    case Type::f32: return read<float>(element);
    case Type::i64: return static_cast<double>(read<std::int64_t>(element));
    case Type::i32: return read<std::int32_t>(element);
    case Type::i8: return read<std::int8_t>(element);
    case Type::u8: return read<std::uint8_t>(element);
    case Type::boolean: return read<std::uint8_t>(element) != 0 ? 1 : 0;
    default: return ShortFloat(type).decode(read<std::uint16_t>(element));
  }
}

void encode(double value, void* element, Type type) {
  value = rounded(value, type);
  switch (type) {
    case Type::f64: return write(value, element);
    case Type::f32: return write(static_cast<float>(value), element);
    case Type::i64: return write(value < 0x1p63 ? static_cast<std::int64_t>(value) : INT64_MAX, element);
    case Type::i32: return write(static_cast<std::int32_t>(value), element);
    case Type::i8: return write(static_cast<std::int8_t>(value), element);
    case Type::u8:
    case Type::boolean: return write(static_cast<std::uint8_t>(value), element);
    default: return write(ShortFloat(type).encode(value), element);
  }
}
// clang-format on

test::Array rounded(test::Array array, Type type) {
  for (double& value : array.values) value = rounded(value, type);
  return array;
}

}  // namespace tenon::reference
