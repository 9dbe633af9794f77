#include "tenon/rope.hpp"

#include "alike.hpp"
#include "miopen/api/rope.h"
#include "staging.hpp"

namespace tenon::miopen {
namespace {

/// `rows` consecutive runs of `length` elements of a vector, from element `first` on.
View runs(const View& vector, std::int64_t first, std::int64_t rows, std::int64_t length) {
  const std::int64_t stride = vector.strides()[0];
  return seen_as(vector, {vector.type(), {rows, length}, {length * stride, stride}}, first * stride);
}

void rotate(decltype(rope) function, miopenHandle& handle, const Operand& input, miopenTensorDescriptor_t cos_desc,
            const void* cos_data, miopenTensorDescriptor_t sin_desc, const void* sin_data, const Operand& output) {
  const View x = handle.reals(input.descriptor, input.data, input.name);
  const View y = view_like(handle, x, input.name, output.descriptor, output.data, output.name);
  const View cos = handle.reals(cos_desc, cos_data, "cos");
  const View sin = view_like(handle, cos, "cos", sin_desc, sin_data, "sin");
  const std::int64_t count = x.count();
  require(count % 2 == 0, input.name, "it is ", x.shape(), ", which leaves an element without a partner");

  handle.run([&](const Context& context) {
    Staging staging(handle.device, context);
    // Tables of odd length go in twice, so that no pair straddles their end.
    const std::int64_t copies = 1 + cos.count() % 2;
    const std::int64_t period = copies * cos.count();
    const auto table = [&](const View& given) {
      const View flat = staging.input(given, {given.count()});
      return staging.input(seen_as(flat, {flat.type(), {copies, flat.count()}, {0, flat.strides()[0]}}), {period});
    };
    const View cosines = table(cos);
    const View sines = table(sin);
    const View from = staging.input(x, {count});
    const View to = staging.output(y, {count});
    const auto rotate_runs = [&](std::int64_t first, std::int64_t rows, std::int64_t length) {
      if (rows * length == 0) return;
      function(runs(from, first, rows, length), runs(cosines, 0, 1, length), runs(sines, 0, 1, length),
               runs(to, first, rows, length), {context});
    };
    rotate_runs(0, count / period, period);
    rotate_runs(count - count % period, 1, count % period);
    staging.finish();
  });
}

}  // namespace
}  // namespace tenon::miopen

using namespace tenon;
using namespace tenon::miopen;

miopenStatus_t miopenRoPEForward(miopenHandle_t handle, miopenTensorDescriptor_t xDesc, const void* x,
                                 miopenTensorDescriptor_t cosDesc, const void* cos, miopenTensorDescriptor_t sinDesc,
                                 const void* sin, miopenTensorDescriptor_t yDesc, void* y) {
  return guarded([&] {
    rotate(rope, required(handle, "handle"), {xDesc, x, "x"}, cosDesc, cos, sinDesc, sin, {yDesc, y, "y"});
  });
}

miopenStatus_t miopenRoPEBackward(miopenHandle_t handle, miopenTensorDescriptor_t dyDesc, const void* dy,
                                  miopenTensorDescriptor_t cosDesc, const void* cos, miopenTensorDescriptor_t sinDesc,
                                  const void* sin, miopenTensorDescriptor_t dxDesc, void* dx) {
  return guarded([&] {
    rotate(rope_backward, required(handle, "handle"), {dyDesc, dy, "dy"}, cosDesc, cos, sinDesc, sin,
           {dxDesc, dx, "dx"});
  });
}
