#include "cpu/matrix_fusion.hpp"

#include <memory>

#include "cpu/matrix_arithmetic.hpp"

namespace tenon::cpu {

void use_packed(MatrixProduct& product, const ConstView& packed) {
  const Dims& shape = packed.shape();
  product.b = {const_cast<void*>(packed.data()), shape[2], shape[3], packed.type()};
  product.b_panel = shape[1] * shape[2] * shape[3];
}

void for_each_step(const Fusion& fusion, const ConstView& c,
                   FunctionRef<void(const Formula&, const ConstView*, Type)> visit) {
  const auto add = [&](const Step& step) {
    const MatrixStep lowered = lower(step, c);
    visit(lowered, operand_of(step, c), lowered.operand.type);
  };
  const auto combine = [&](Binary::Kind kind, const ConstView* operand) {
    if (operand != nullptr) visit({Formula::binary, kind, 0, 0}, operand, operand->type());
  };
  const auto& [bias, alpha, beta, a, b, result, epilogue] = fusion;
  combine(Binary::multiply, a.scale);
  combine(Binary::multiply, b.scale);
  if (alpha != 1) add(Activation{Activation::linear, alpha, -0.0F});
  combine(Binary::add, bias);
  const bool one_zero_point = result.zero_point != nullptr && result.zero_point->count() == 1;
  const std::int32_t zero_point = one_zero_point ? *result.zero_point->data<std::int32_t>() : 0;
  if (beta != 0) add(Accumulate{result.scale != nullptr ? beta * *result.scale->data<float>() : beta, zero_point});
  for (const Step& step : epilogue) add(step);
  combine(Binary::divide, result.scale);
  if (zero_point != 0) add(Activation{Activation::linear, 1, static_cast<float>(zero_point)});
  if (!one_zero_point) combine(Binary::add, result.zero_point);
}

LoweredFusion::LoweredFusion(const Fusion& fusion, const ConstView& c, MatrixProduct& product, Batch& batch)
    : product_(product), batch_(batch) {
  const auto& [bias, alpha, beta, a, b, result, epilogue] = fusion;
  place(MatrixProduct::a_zero_slot, a.zero_point);
  place(MatrixProduct::b_zero_slot, b.zero_point);

  const bool stays_integer = is_byte(product.a.type) && c.type() == Type::i32 && alpha == 1 &&
                             (beta == 0 || beta == 1) && a.scale == nullptr && b.scale == nullptr &&
                             result.scale == nullptr && epilogue.empty() &&
                             (bias == nullptr || bias->type() == Type::i32);
  if (stays_integer) {
    place(MatrixProduct::first_addend, bias);
    place(MatrixProduct::first_addend + 1,
          beta == 1 ? &c : result.zero_point);  // The old `c` has its zero point in it.
    return;
  }

  for_each_step(fusion, c, [&](const Formula& step, const ConstView* operand, Type type) {
    const std::size_t count = product_.steps.size();
    std::construct_at(steps_ + count, MatrixStep{step.kind, step.formula, step.alpha, step.beta});
    product_.steps = {steps_, count + 1};
    place(product_.slots() - 1, operand);
    steps_[count].operand.type = type;
  });
}

void LoweredFusion::place(int slot, const ConstView* tensor) {
  if (tensor == nullptr) return;
  product_[slot] = matrix_of(*tensor);
  batch_.follow(slot, *tensor);
}

}  // namespace tenon::cpu
