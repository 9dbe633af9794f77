#pragma once

#include "cpu/kernels/reduce.hpp"
#include "tenon/reduce.hpp"

namespace tenon::cpu {

void reduce(const ConstView& x, const View& y, const ReduceOptions& options);

/// `extreme` is `first_minimum` or `first_maximum`. `indices` has size 1 on `axis`.
void find_extremes(Fold extreme, const ConstView& x, int axis, const View& indices, const ArgOptions& options);

}  // namespace tenon::cpu
