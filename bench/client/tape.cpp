#include "tape.hpp"

namespace bench {

Tape::Vector* Tape::zeros(std::size_t size) {
  return &vectors_.emplace_back(Vector{std::vector<double>(size), std::vector<double>(size)});
}

Tape::Vector* Tape::read(const Rows& row) {
  Vector* one = zeros(1);
  one->value = {1};
  return multiply(one, row);
}

Tape::Vector* Tape::multiply(Vector* x, const Rows& matrix) {
  Vector* y = zeros(matrix.width);
  const float* first = &inputs_->at(matrix.argument).at(matrix.start);
  for (int64_t i = 0; i < std::ssize(x->value); ++i) {
    const double factor = x->value[i];
#pragma omp simd
    for (int64_t j = 0; j < matrix.width; ++j) y->value[j] += factor * first[i * matrix.stride + j];
  }
  uses_.push_back({matrix, x, y});
  backward_steps_.emplace_back([=] {
    for (int64_t i = 0; i < std::ssize(x->value); ++i) {
      double sum = 0;
#pragma omp simd reduction(+ : sum)
      for (int64_t j = 0; j < matrix.width; ++j) sum += y->gradient[j] * first[i * matrix.stride + j];
      x->gradient[i] += sum;
    }
  });
  return y;
}

Tape::Vector* Tape::combine(Vector* a, Vector* b, Result (*formula)(double a, double b)) {
  Vector* y = zeros(a->value.size());
  for (std::size_t i = 0; i < y->value.size(); ++i) y->value[i] = formula(a->value[i], b->value[i]).value;
  backward_steps_.emplace_back([=] {
    for (std::size_t i = 0; i < y->value.size(); ++i) {
      const Result result = formula(a->value[i], b->value[i]);
      a->gradient[i] += result.by_a * y->gradient[i];
      b->gradient[i] += result.by_b * y->gradient[i];
    }
  });
  return y;
}

void Tape::write(Vector* y, int argument, int64_t start) {
  uses_.push_back({{argument, start, std::ssize(y->value)}, nullptr, y});
  const auto given = inputs_->find(argument + to_gradient);
  if (given == inputs_->end()) return;
  for (int64_t i = 0; i < std::ssize(y->value); ++i) y->gradient[i] += given->second.at(start + i);
}

void Tape::propagate_back() {
  for (; !backward_steps_.empty(); backward_steps_.pop_back()) backward_steps_.back()();
}

double Tape::output(int argument, int64_t position) const {
  double sum = 0;
  for (const auto& [rows, x, y] : uses_) {
    const int64_t offset = position - rows.start;
    if (rows.argument == argument && 0 <= offset && offset < rows.width) sum += y->value[offset];
  }
  return sum;
}

double Tape::gradient(int argument, int64_t position) const {
  double sum = 0;
  for (const auto& [rows, x, y] : uses_) {
    if (rows.argument != argument || position < rows.start) continue;
    const auto [row, column] = std::div(position - rows.start, rows.stride);
    if (row < std::ssize(x->value) && column < rows.width) sum += x->value[row] * y->gradient[column];
  }
  return sum;
}

}  // namespace bench
