#pragma once

#include <cstdint>

#include "handle.hpp"
#include "miopen/api/dropout.h"

struct miopenDropoutDescriptor {
  float probability = 0;
  void* states = nullptr;
  unsigned long long given_seed = 0;  // Only to be given back: the draws follow `states`.
  bool use_mask = false;
  bool state_evo = false;
};

namespace tenon::miopen {

/// What `tenon::dropout` needs of a descriptor.
struct Dropout {
  double probability = 0;
  std::uint64_t seed = 0;
};

/// The seed is the one that the caller's states hold now. A null descriptor drops nothing.
Dropout dropout_of(const miopenDropoutDescriptor* descriptor, const miopenHandle& handle);

}  // namespace tenon::miopen
