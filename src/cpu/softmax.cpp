#include "cpu/softmax.hpp"

#include "cpu/kernels.hpp"
#include "cpu/panels.hpp"

namespace tenon::cpu {

void softmax(const ConstView& x, const View& y, int axis, bool logarithm, float scale, const Context& context) {
  if (x.count() == 0) return;
  const Panels panels({&y, &x}, axis, context);
  panels.run(kernels().softmax.forward(panels.grain(), panels.type()),
             {.pass = Pass::whole, .logarithm = logarithm, .scale = scale});
}

void softmax_backward(const ConstView& y, const ConstView& dy, const View& dx, int axis, bool logarithm,
                      const Context& context) {
  if (y.count() == 0) return;
  const Panels panels({&dx, &y, &dy}, axis, context);
  panels.run(kernels().softmax.backward(panels.grain(), panels.type()), {.pass = Pass::whole, .logarithm = logarithm});
}

}  // namespace tenon::cpu
