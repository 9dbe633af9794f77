#pragma once

#include "support/array.hpp"

namespace tenon::reference {

using std::int64_t;
using test::Array;

/// Any normalisation, by which statistic and which parameter each element of x uses.
struct Norm {
  static Norm batch(const Dims& shape);
  static Norm group(const Dims& shape, int64_t groups);
  static Norm layer(const Dims& shape, int axis);
  static Norm rms(const Dims& shape, int axis);

  struct Statistics {
    Array mean;
    Array variance;
  };

  struct Gradients {
    Array dx;
    Array dscale;
    Array dshift;
  };

  Statistics statistics_of(const Array& x) const;
  Array forward(const Array& x, const Statistics& statistics, const Array& scale, const Array& shift) const;
  /// With `fixed`, the statistics do not depend on x.
  Gradients backward(const Array& x, const Statistics& statistics, const Array& scale, const Array& dy,
                     bool fixed) const;

  Dims statistic_shape;
  Dims parameter_shape;
  /// From an element's row-major position.
  std::function<int64_t(int64_t)> statistic_of;
  std::function<int64_t(int64_t)> parameter_of;
  bool centered = true;
  double epsilon = 1e-5F;
};

}  // namespace tenon::reference
