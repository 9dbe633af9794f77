#include "reference/prelu.hpp"

namespace tenon::reference {

using test::Array;

Array prelu(const Array& x, const Array& alpha) {
  Array y(x.shape, 0.0);
  test::for_each_index(x.shape, [&](const Dims& i) { y[i] = x[i] > 0 ? x[i] : alpha[i] * x[i]; });
  return y;
}

PreluGradients prelu_backward(const Array& x, const Array& alpha, const Array& dy) {
  PreluGradients gradients{{x.shape, 0.0}, {alpha.shape, 0.0}};
  test::for_each_index(x.shape, [&](const Dims& i) {
    gradients.dx[i] = x[i] > 0 ? dy[i] : alpha[i] * dy[i];
    gradients.dalpha[i] += x[i] > 0 ? 0 : x[i] * dy[i];
  });
  return gradients;
}

}  // namespace tenon::reference
