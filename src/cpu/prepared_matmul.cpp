#include "tenon/detail/prepared_matmul.hpp"

#include <algorithm>
#include <array>

#include "core/overlap.hpp"
#include "core/profile.hpp"
#include "cpu/matmul.hpp"
#include "cpu/matrix_fusion.hpp"
#include "cpu/matrix_plan.hpp"
#include "tenon/detail/trace.hpp"

namespace tenon::cpu {
namespace {

// A product of more multiply-adds than this takes a hundred times as long as its checks and its plan.
constexpr double most_prepared_terms = 1 << 22;

enum Role { a_role, b_role, bias_role, c_role, roles };

class Prepared final : public detail::PreparedMatmul {
 public:
  /// Each view's pointer is only a mark, by which its matrix is found once the plan has moved it.
  Prepared(const std::array<ConstView, roles>& views, bool has_bias, bool packed, MathMode math_mode)
      : c_(const_cast<void*>(views[c_role].data()), views[c_role]),
        fusion_{.bias = has_bias ? &views[bias_role] : nullptr},
        batch_(c_.shape()),
        product_(product_of({views[a_role], views[b_role], c_, fusion_, packed}, batch_)),
        steps_(fusion_, c_, product_, batch_),
        plan_(plan_product(product_, batch_, math_mode)) {
    for (int slot = 0; slot < product_.slots(); ++slot) {
      const auto* const view =
          std::ranges::find(views, product_[slot].data, [](const ConstView& v) { return v.data(); });
      if (view == views.end()) continue;
      tensors_[count_++] = {static_cast<Role>(view - views.begin()), slot, size_of(view->type()), span_of(*view)};
    }
    c_span_ = span_of(c_);
  }

  bool try_run(const Data& data, const Context& context) const override {
    const void* const pointers[] = {data.a, data.b, data.bias, data.c};
    const auto c = reinterpret_cast<std::intptr_t>(data.c);
    MatrixProduct product = product_;
    MatrixStep bias;
    if (!product.steps.empty()) product.steps = {&(bias = product.steps[0]), 1};
    for (const Tensor& tensor : std::span(tensors_, count_)) {
      const auto start = reinterpret_cast<std::intptr_t>(pointers[tensor.role]);
      const bool apart = start + tensor.span.last < c + c_span_.first || c + c_span_.last < start + tensor.span.first;
      if (start == 0 || (start & (tensor.element_bytes - 1)) != 0 || !(apart || tensor.role == c_role)) return false;
      product[tensor.slot].data = const_cast<void*>(pointers[tensor.role]);
    }
    multiply(product, batch_, plan_, context);
    return true;
  }

 private:
  struct Tensor {
    Role role;
    int slot;
    int64_t element_bytes;
    ByteSpan span;
  };

  View c_;
  Fusion fusion_;
  Batch batch_;
  MatrixProduct product_;
  LoweredFusion steps_;
  MatrixPlan plan_;
  Tensor tensors_[roles];
  int count_ = 0;
  ByteSpan c_span_;
};

}  // namespace
}  // namespace tenon::cpu

namespace tenon::detail {

std::unique_ptr<const PreparedMatmul> PreparedMatmul::make(const Layout& a, const Layout& b, bool packed,
                                                           const Layout* bias, const Layout& c, MathMode math_mode) {
  const double terms = static_cast<double>(c.count()) * static_cast<double>(a.shape()[a.rank() - 1]);
  if (profiling() || tracing()) return nullptr;  // Its calls would pass unseen.
  if (terms == 0 || terms > cpu::most_prepared_terms || overlaps_itself(c)) return nullptr;
  static constexpr std::int32_t marks[cpu::roles] = {};
  const std::array<ConstView, cpu::roles> views = {
      {{marks, a}, {marks + 1, b}, {marks + 2, bias != nullptr ? *bias : c}, {marks + 3, c}}};
  return std::make_unique<cpu::Prepared>(views, bias != nullptr, packed, math_mode);
}

}  // namespace tenon::detail
