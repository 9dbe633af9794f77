#pragma once

#include "tenon/export.hpp"

namespace tenon {

/// The library's version, as "major.minor.patch".
TENON_API const char* version();

/// The instruction set of the CPU kernels: "baseline", "avx2" or "avx512".
///
/// It is the best that the CPU has and `TENON_ISA` allows, and is fixed by this call or by the first computation.
TENON_API const char* instruction_set();

/// Frees the scratch memory that the calling thread keeps between calls. A thread's exit does the same.
TENON_API void release_memory();

}  // namespace tenon
