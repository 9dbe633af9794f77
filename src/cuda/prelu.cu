#include "cuda/operators.hpp"
#include "cuda/stream.cuh"

namespace tenon::cuda {
namespace {

struct Prelu {
  static constexpr int inputs = 1;
  static constexpr bool sums = false;
  static TENON_DEVICE_INLINE float result(float x, float /*second*/, float alpha) { return x > 0 ? x : alpha * x; }
};

struct PreluBackward {
  static constexpr int inputs = 2;
  static constexpr bool sums = true;
  static TENON_DEVICE_INLINE float result(float x, float dy, float alpha) { return x > 0 ? dy : alpha * dy; }
  static TENON_DEVICE_INLINE float term(float x, float dy) { return x > 0 ? 0 : x * dy; }
};

}  // namespace

void prelu(const ConstView& x, const ConstView& alpha, const View& y, const Context& context) {
  if (x.count() == 0) return;
  run_streams<Prelu>({plan_loops(x.shape(), {&x, nullptr, &y, &alpha}), {Floats(&x), {}, Floats(&y), Floats(&alpha)}},
                     context);
}

void prelu_backward(const ConstView& x, const ConstView& alpha, const ConstView& dy, const View* dx, const View* dalpha,
                    bool accumulate, const Context& context) {
  if (x.count() == 0 && dalpha != nullptr && !accumulate) fill(*dalpha, 0, context);
  if (x.count() == 0 || (dx == nullptr && dalpha == nullptr)) return;
  run_streams<PreluBackward>({plan_loops(x.shape(), {&x, &dy, dx, &alpha, dalpha}),
                              {Floats(&x), Floats(&dy), Floats(dx), Floats(&alpha), Floats(dalpha)},
                              accumulate},
                             context);
}

}  // namespace tenon::cuda
