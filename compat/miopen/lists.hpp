#pragma once

// The arrays of int through which descriptors take and give a value for each axis.

#include <algorithm>
#include <array>
#include <initializer_list>
#include <span>

#include "guarded.hpp"
#include "tenon/dims.hpp"

namespace tenon::miopen {

using PerAxis = std::array<int, 3>;

inline void require_spatial_axes(int axes, const char* name) {
  require(axes == 2 || axes == 3, name, "it is ", axes, "; there must be 2 or 3 spatial axes");
}

inline void require_at_least(int least, std::span<const int> values, const char* name) {
  for (const int value : values) require(value >= least, name, value, " is less than ", least);
}

/// Overwrites the first `axes` values of `list`, which has room for them.
inline void read_list(const int* values, int axes, const char* name, PerAxis& list) {
  std::copy_n(&required(values, name), axes, list.begin());
}

struct IntOutput {
  int* place;
  const char* name;
  std::int64_t value;
};

/// Stores all of the values, or none.
inline void store_all(std::initializer_list<IntOutput> outputs) {
  for (const auto& [place, name, value] : outputs) {
    required(place, name);
    require(value <= INT32_MAX, name, value, " does not fit an int");
  }
  for (const IntOutput& output : outputs) report(output.place, output.value);
}

struct ListOutput {
  int* place;
  const char* name;
  const PerAxis& list;
};

/// Stores the first `count` values of all of the lists, or of none. The arrays may be null if that is 0.
inline void store_lists(int count, const char* count_name, int axes, std::initializer_list<ListOutput> outputs) {
  require(0 <= count && count <= axes, count_name, "it is ", count, " but there are ", axes, " spatial axes");
  if (count == 0) return;
  for (const ListOutput& output : outputs) required(output.place, output.name);
  for (const ListOutput& output : outputs) std::copy_n(output.list.begin(), count, output.place);
}

inline void store_shape(const Dims& shape, int* lengths, const char* name) {
  require(*std::max_element(shape.begin(), shape.end()) <= INT32_MAX, name, shape, " does not fit ints");
  std::transform(shape.begin(), shape.end(), &required(lengths, name),
                 [](std::int64_t length) { return static_cast<int>(length); });
}

inline void store_shape(const Dims& shape, int* n, int* c, int* h, int* w) {
  require(shape.size() == 4, "the output", "it is ", shape, "; only the Nd call gives that rank");
  store_all({{n, "n", shape[0]}, {c, "c", shape[1]}, {h, "h", shape[2]}, {w, "w", shape[3]}});
}

}  // namespace tenon::miopen
