#include "core/epilogue.hpp"

#include <cmath>

#include "core/loop_plan.hpp"
#include "tenon/detail/fail.hpp"

namespace tenon {
namespace {

using detail::require;
using detail::require_support;

struct StepCheck {
  const char* who;
  int index;
  const char* output_name;
  const Layout& output;

  void operator()(const Activation& step) const {
    check_kind(step.kind, Activation::threshold_pow);
    require(!is_power(step) || std::isfinite(step.beta), who, "epilogue[", index, "] raises to the power ", step.beta,
            "; it must be finite");
  }

  void operator()(const Binary& step) const {
    check_kind(step.kind, Binary::greater_equal);
    check_type(step.operand.type());
    require(broadcasts_to(step.operand.shape(), output.shape()), who, "the operand of epilogue[", index, "] is ",
            step.operand.shape(), " but ", output_name, " is ", output.shape(), "; it must broadcast to ", output_name);
  }

  void operator()(const Prelu& step) const {
    const Layout& alpha = step.alpha;
    check_type(alpha.type());
    require(alpha.count() == 1 || (alpha.rank() == output.rank() && broadcasts_to(alpha.shape(), output.shape())), who,
            "the alpha of epilogue[", index, "] is ", alpha.shape(), " but ", output_name, " is ", output.shape(),
            "; it must be a single element, or broadcast at the rank of ", output_name);
  }

  void operator()(const Accumulate& step) const {
    const Type type = step.type.value_or(output.type());
    check_type(type);
    require(size_of(type) == size_of(output.type()), who, "epilogue[", index, "] reads ", output_name, " as ", type,
            " but it is ", output.type(), "; the two must have one size");
  }

  void check_kind(int kind, int last) const {
    require(0 <= kind && kind <= last, who, "epilogue[", index, "] has the unknown kind ", kind);
  }

  void check_type(Type type) const {
    require_support(computes_in_f32(type), who, "epilogue[", index, "] reads ", type,
                    "; it must be f32, bf16, f16, i32, i8 or u8");
  }
};

}  // namespace

void check_epilogue(const char* who, const Epilogue& epilogue, const char* output_name, const Layout& output,
                    Device device) {
  if (epilogue.empty()) return;
  require_support(device.kind == Device::Kind::cpu, who, "there is no driver for an epilogue on ", device);
  require_support(std::ssize(epilogue) <= max_epilogue_steps, who, "the epilogue has ", epilogue.size(),
                  " steps; it may have at most ", max_epilogue_steps);
  require_support(computes_in_f32(output.type()), who, output_name, " is ", output.type(),
                  "; after an epilogue it must be f32, bf16, f16, i32, i8 or u8");
  int index = 0;
  for (const Step& step : epilogue) std::visit(StepCheck{who, index++, output_name, output}, step);
}

}  // namespace tenon
