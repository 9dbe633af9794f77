#include "cpu/matmul.hpp"

#include "cpu/matrix_fusion.hpp"

namespace tenon::cpu {

MatrixProduct product_of(const MatmulProblem& problem, Batch& batch) {
  const auto& [a, b, c, fusion, packed] = problem;
  MatrixProduct product = {
      .rows = c.shape()[c.rank() - 2],
      .columns = c.shape()[c.rank() - 1],
      .depth = a.shape()[a.rank() - 1],
      .a = matrix_of(a),
      .b = matrix_of(b),
      .c = matrix_of(c),
  };
  batch.follow(MatrixProduct::a_slot, a);
  batch.follow(MatrixProduct::c_slot, c);
  if (packed) {
    use_packed(product, b);
  } else {
    batch.follow(MatrixProduct::b_slot, b);
  }
  return product;
}

void matmul(const MatmulProblem& problem, const Context& context) {
  Batch batch(problem.c.shape());
  MatrixProduct product = product_of(problem, batch);
  const LoweredFusion steps(problem.fusion, problem.c, product, batch);
  multiply(product, batch, context);
}

}  // namespace tenon::cpu
