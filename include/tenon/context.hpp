#pragma once

namespace tenon {

/// How far a matrix product may round its f32 inputs. A permission, never a demand; each includes those before.
enum class MathMode { strict, tf32, bf16 };

/// How a call runs. Every options struct holds one.
struct Context {
  /// The `cudaStream_t` that work on a CUDA device is queued on; null is the default stream.
  void* stream = nullptr;
  /// The most CPU threads to use. Zero leaves it to OpenMP's setting, which is never exceeded.
  int max_threads = 0;
  MathMode math_mode = MathMode::strict;
};

}  // namespace tenon
