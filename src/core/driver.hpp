#pragma once

#include <cstddef>

#include "core/getitem_problem.hpp"
#include "core/layer_product.hpp"
#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon {

/// The operators that more than one kind of device has. Their arguments are already checked.
struct Driver {
  void (*copy)(const ConstView& src, const View& dst, const Context& context);
  void (*fill)(const View& dst, double value, const Context& context);

  /// `alpha` and `dalpha` have the rank of `x`. An absent gradient is null.
  void (*prelu)(const ConstView& x, const ConstView& alpha, const View& y, const Context& context);
  void (*prelu_backward)(const ConstView& x, const ConstView& alpha, const ConstView& dy, const View* dx,
                         const View* dalpha, bool accumulate, const Context& context);

  void (*getitem)(const GetitemProblem& problem, const Context& context);
  /// Zeroes `cleared`, if there is one, and then adds into the table.
  void (*getitem_backward)(const GetitemProblem& problem, const View* cleared, const Context& context);

  /// No tensor of `layer` is empty.
  void (*multiply_layer)(const LayerProduct& layer, const Context& context);
  /// sums[o] = (accumulate ? sums[o] : 0) + sum over n of matrix[n, o]
  void (*sum_rows)(const ConstView& matrix, const View& sums, bool accumulate, const Context& context);
  void (*matmul)(const MatmulProblem& problem, const Context& context);
};

/// All that the CUDA library exports. Every function acts on the calling thread's current device.
struct CudaBackend {
  Driver driver;

  int (*device_count)();
  int (*current_device)();
  void (*select_device)(int index);

  void* (*allocate)(std::size_t bytes);
  void (*free)(void* memory);
  /// Scratch is usable by the work that is queued on `stream` between these two calls.
  void* (*take_scratch)(std::size_t bytes, void* stream);
  void (*return_scratch)(void* memory, void* stream);
  /// Gives unused scratch back, on every device.
  void (*release_scratch)();
  /// Between any two devices, the host included.
  void (*move_bytes)(const void* src, void* dst, std::size_t bytes, void* stream);

  void* (*create_stream)();
  void (*destroy_stream)(void* stream);
  void (*wait)(void* stream);
};

}  // namespace tenon
