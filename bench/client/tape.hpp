#pragma once

#include <deque>

#include "workload.hpp"

namespace bench {

/// A computation on vectors in double precision, recorded so that it also gives every gradient.
class Tape {
 public:
  struct Vector {
    std::vector<double> value;
    std::vector<double> gradient;
  };

  /// Rows of `width` elements of an argument, `stride` apart.
  struct Rows {
    int argument;
    int64_t start;
    int64_t width;
    int64_t stride = width;
  };

  /// A value, and its derivatives by the two operands.
  struct Result {
    double value;
    double by_a;
    double by_b = 0;
  };

  /// An argument's number is this much below that of its gradient.
  static constexpr int to_gradient = DNNL_ARG_DIFF_SRC - DNNL_ARG_SRC;

  explicit Tape(const Values& inputs) : inputs_(&inputs) {}

  /// One row.
  Vector* read(const Rows& row);
  /// x times a matrix with a row for each element of x.
  Vector* multiply(Vector* x, const Rows& matrix);
  Vector* combine(Vector* a, Vector* b, Result (*formula)(double a, double b));
  /// Makes `y` a part of an output. If the inputs hold that output's gradient, `y` takes its part of it.
  void write(Vector* y, int argument, int64_t start);

  /// Runs once, after the last write.
  void propagate_back();
  /// The sum of what was written to an element of an output.
  double output(int argument, int64_t position) const;
  /// The gradient of an element of an input.
  double gradient(int argument, int64_t position) const;

 private:
  /// `y` is `x` times `rows`. In an output, there is no `x`.
  struct Use {
    Rows rows;
    const Vector* x;
    const Vector* y;
  };

  Vector* zeros(std::size_t size);

  const Values* inputs_;
  std::deque<Vector> vectors_;
  std::vector<Use> uses_;
  std::vector<std::function<void()>> backward_steps_;
};

}  // namespace bench
