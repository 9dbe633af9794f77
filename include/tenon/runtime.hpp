#pragma once

#include "tenon/context.hpp"
#include "tenon/device.hpp"
#include "tenon/export.hpp"

namespace tenon {

/// The library's version, as "major.minor.patch".
TENON_API const char* version();

/// The instruction set of the CPU kernels: "baseline", "avx2", "avx2_vnni", "avx512", "avx512_vnni" or "avx512_bf16"
/// on x86-64, and "neon" or "neon_dot" on Arm.
///
/// It is the best that the CPU has and `TENON_ISA` allows, and is fixed by this call or by the first computation.
TENON_API const char* instruction_set();

/// The number of NVIDIA GPUs. It is 0 without a GPU, a driver or Tenon's CUDA library, and using one then says which.
TENON_API int cuda_device_count();

/// Waits until `device` has done all that was queued on the context's stream. The CPU queues nothing.
TENON_API void synchronize(Device device, const Context& context = {});

/// Frees the scratch memory that the calling thread keeps between calls, as its exit would, and the GPUs' idle scratch.
TENON_API void release_memory();

}  // namespace tenon
