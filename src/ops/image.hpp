#pragma once

// Checks on tensors of the shape [batch, channels, spatial...].

#include "core/epilogue.hpp"
#include "tenon/detail/fail.hpp"

namespace tenon {

/// Keeps a product of two positions within 64 bits.
inline constexpr std::int64_t max_spatial_size = INT32_MAX;

inline void check_image(const char* who, const char* name, const Dims& shape) {
  detail::require(3 <= shape.size() && shape.size() <= 5, who, name, " is ", shape,
                  "; it must have a batch, channels and 1 to 3 spatial axes");
  detail::require(*std::min_element(shape.begin(), shape.end()) >= 0, who, name, " is ", shape,
                  "; no size may be negative");
  detail::require_support(*std::max_element(shape.begin() + 2, shape.end()) <= max_spatial_size, who, name, " is ",
                          shape, "; a spatial size must be under 2^31");
}

inline void check_image(const char* who, const char* name, const Layout& image) {
  check_image(who, name, image.shape());
  detail::require_support(computes_in_f32(image.type()), who, name, " is ", image.type(),
                          "; it must be f32, bf16, f16, i32, i8 or u8");
}

/// Throws unless `list` is empty, or has a value of at least `least` for each of the spatial axes.
inline void check_per_axis(const char* who, const char* name, const Dims& list, int axes, std::int64_t least) {
  detail::require(list.empty() || list.size() == axes, who, name, " is ", detail::Listed{list}, " but there are ", axes,
                  " spatial axes; it needs a value for each");
  for (const std::int64_t value : list) {
    detail::require(least <= value && value <= max_spatial_size, who, name, " is ", detail::Listed{list},
                    "; each value must be at least ", least, " and under 2^31");
  }
}

/// What a call names the tensors on the input's and the output's side of the forward operator.
struct ImageNames {
  const char* x;
  const char* y;
};
inline constexpr ImageNames image_names = {"x", "y"};
inline constexpr ImageNames gradient_names = {"dx", "dy"};

}  // namespace tenon
