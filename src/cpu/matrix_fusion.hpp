#pragma once

#include "core/function_ref.hpp"
#include "core/matmul_problem.hpp"
#include "cpu/matrix_batch.hpp"

namespace tenon::cpu {

/// Points the `b` of `product` at a packed tensor.
void use_packed(MatrixProduct& product, const ConstView& packed);

/// Calls `visit(formula, operand, its type)` for each step that takes a product's sums to `c`. A step may have no
/// operand.
void for_each_step(const Fusion& fusion, const ConstView& c,
                   FunctionRef<void(const Formula&, const ConstView*, Type)> visit);

/// Gives a product the zero points, addends and steps that a `Fusion` comes to, and holds those steps.
class LoweredFusion {
 public:
  LoweredFusion(const Fusion& fusion, const ConstView& c, MatrixProduct& product, Batch& batch);

 private:
  void place(int slot, const ConstView* tensor);

  MatrixProduct& product_;
  Batch& batch_;
  union {
    MatrixStep steps_[max_product_steps];  // In a union, so that nothing clears them.
  };
};

}  // namespace tenon::cpu
