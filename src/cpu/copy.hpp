#pragma once

#include "core/loop_plan.hpp"
#include "cpu/kernels/copy.hpp"
#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon::cpu {

void copy(const ConstView& src, const View& dst, const Context& context);
void fill(const View& dst, double value, const Context& context);

/// Copies planes of any strides from one type to another, on the calling thread.
class PlaneCopier {
 public:
  PlaneCopier(Type from, Type to);

  void operator()(const PlaneCopy& plane) const;

  /// Copies a box that fits the cache, plane by plane. Each axis holds the stride of `dst`, then that of `src`.
  /// The distances ahead are those of `PlaneCopy`.
  void operator()(std::span<const LoopAxis> axes, const void* src, void* dst, int64_t src_ahead = 0,
                  int64_t dst_ahead = 0) const;

 private:
  void convert_staged(const PlaneCopy& plane) const;

  int64_t src_size_;
  int64_t dst_size_;
  CopyKernels::Kernel move_src_;
  CopyKernels::Kernel move_dst_;
  CopyKernels::Kernel convert_;  // Null between equal types.
};

}  // namespace tenon::cpu
