#include "ops/product.hpp"

#include "core/epilogue.hpp"
#include "cpu/matrix_arithmetic.hpp"
#include "ops/parameter.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/detail/packing.hpp"

namespace tenon {
namespace {

using detail::require;
using detail::require_support;

bool is_float(Type type) { return type == Type::f32 || type == Type::bf16 || type == Type::f16; }
bool on_cpu(Device device) { return device.kind == Device::Kind::cpu; }

}  // namespace

void check_float_type(const char* who, const char* name, Type type) {
  require_support(is_float(type), who, name, " is ", type, "; it must be f32, bf16 or f16");
}

void check_factor_types(const char* who, const char* a_name, Type a, const char* b_name, Type b, Device device) {
  if (is_float(a) && is_float(b)) return;
  require_support(on_cpu(device) && cpu::is_byte(a) && cpu::is_byte(b), who, a_name, " is ", a, " and ", b_name, " is ",
                  b,
                  on_cpu(device) ? "; both must be among f32, bf16 and f16, or both among i8 and u8"
                                 : "; on CUDA each must be f32, bf16 or f16");
}

void check_result_type(const char* who, const char* name, Type type, Device device) {
  require_support(
      on_cpu(device) ? computes_in_f32(type) : is_float(type), who, name, " is ", type,
      on_cpu(device) ? "; it must be f32, bf16, f16, i32, i8 or u8" : "; on CUDA it must be f32, bf16 or f16");
}

void QuantizationViews::adopt(const Quantization& quantization, Type type, const Dims& shape, Device device) {
  require_support(on_cpu(device), who_, "there is no driver for a quantised ", names_.tensor, " on ", device);
  const auto adopt_part = [&](const char* name, const ConstView& part, Type wanted) {
    require_support(part.type() == wanted, who_, name, " is ", part.type(), "; it must be ", wanted);
    check_parameter(who_, name, part, names_.tensor, shape, quantization.axis);
    return at_rank(part, shape.size(), quantization.axis);
  };
  if (quantization.scale) scale = adopt_part(names_.scale, *quantization.scale, Type::f32);
  if (!quantization.zero_point) return;
  require(!is_float(type), who_, names_.zero_point, " is given but ", names_.tensor, " is ", type,
          "; only integers have a zero point");
  zero_point = adopt_part(names_.zero_point, *quantization.zero_point, Type::i32);
}

void QuantizationViews::require_constant(const char* name, const Layout& part, int first, int end,
                                         const char* what) const {
  for (int axis = first; axis < end; ++axis) {
    require_support(part.shape()[axis] == 1, who_, name, " varies along axis ", axis, " of ", names_.tensor,
                    "; it must be constant along ", what);
  }
}

detail::Packing detail::packing_for(Type type, int64_t depth, int64_t columns, Device device) {
  return on_cpu(device) ? cpu::packing_for(type, depth, columns) : Packing{};
}

void check_packed(const char* who, const char* name, const ConstView& packed, int64_t depth, int64_t columns) {
  const auto [block, group] = detail::packing_for(packed.type(), depth, columns, packed.device());
  require(block > 0, who, name, " is packed, but ", depth, 'x', columns, " of ", packed.type(),
          " has no packed form on ", packed.device());
  const int64_t sizes[] = {divide_up(columns, block), divide_up(depth, group), block, group};
  bool matches = packed.rank() == 4;
  for (int64_t axis = 3, stride = 1; matches && axis >= 0; stride *= sizes[axis--]) {
    matches = packed.shape()[axis] == sizes[axis] && (sizes[axis] == 1 || packed.strides()[axis] == stride);
  }
  if (matches) return;
  fail(ErrorKind::invalid_argument, who, name, " is ", packed.shape(), " with strides ",
       detail::Listed{packed.strides()}, "; packed from ", depth, 'x', columns, " it must be a dense ",
       Dims(sizes, sizes + 4));
}

}  // namespace tenon
