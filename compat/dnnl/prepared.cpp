#include "dnnl/prepared.hpp"

namespace tenon::onednn {

void PreparedProduct::prepare(const Operation& operation, const std::optional<Layout>& packed, bool by_outputs) {
  if (operation.fuses() || operation.engine()->device != Device::cpu()) return;
  const Layout* src = nullptr;
  const Layout* weights = nullptr;
  const Layout* bias = nullptr;
  const Layout* dst = nullptr;
  for (const Parameter& parameter : operation.parameters()) {
    const int arg = parameter.role.arg;
    const std::optional<Layout>& layout = arg == DNNL_ARG_WEIGHTS && packed ? packed : parameter.layout;
    if (!layout) return;
    (arg == DNNL_ARG_SRC ? src : arg == DNNL_ARG_WEIGHTS ? weights : arg == DNNL_ARG_BIAS ? bias : dst) = &*layout;
  }
  if (src == nullptr || weights == nullptr || dst == nullptr || src->rank() != dst->rank()) return;
  const auto make = [&](const Layout& b) {
    matmul_ = detail::PreparedMatmul::make(*src, b, packed.has_value(), bias, *dst, operation.math_mode());
  };
  if (packed || !by_outputs) return make(*weights);
  make({weights->type(), {weights->shape()[1], weights->shape()[0]}, {weights->strides()[1], weights->strides()[0]}});
}

}  // namespace tenon::onednn
