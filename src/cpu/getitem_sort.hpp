#pragma once

#include "core/math.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {

struct KeyedPlaces {
  int64_t* keys;
  int64_t* places;
};

/// Sorts by key and keeps equal keys in order. Keys are in [-1, key_count). The result is `lists` or lies in `scratch`.
KeyedPlaces sort_by_key(KeyedPlaces lists, int64_t count, int64_t key_count, int threads, detail::Scratch& scratch);

}  // namespace tenon::cpu
