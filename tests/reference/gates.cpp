#include "reference/gates.hpp"

#include <cmath>

namespace tenon::reference {

using test::Array;
using test::int64_t;

BothWays glu(const Array& x, const Array& dy, int axis) {
  BothWays result = {dy, x};
  test::for_each_index(dy.shape, [&](const Dims& a) {
    Dims b = a;
    b[axis] += dy.shape[axis];
    const double gate = 1 / (1 + std::exp(-x[b]));
    result.y[a] = x[a] * gate;
    result.dx[a] = dy[a] * gate;
    result.dx[b] = dy[a] * x[a] * gate * (1 - gate);
  });
  return result;
}

BothWays rope(const Array& x, const Array& cos, const Array& sin, const Array& dy) {
  BothWays result = {x, {x.shape, 0.0}};
  const int last = x.shape.size() - 1;
  test::for_each_index(x.shape, [&](const Dims& own) {
    Dims partner = own;
    partner[last] ^= 1;
    const double crossing = own[last] % 2 == 0 ? -sin[own] : sin[own];
    result.y[own] = x[own] * cos[own] + x[partner] * crossing;
    result.dx[own] += dy[own] * cos[own];
    result.dx[partner] += dy[own] * crossing;
  });
  return result;
}

}  // namespace tenon::reference
