#include "dnnl/packing.hpp"

#include "tenon/detail/packing.hpp"

namespace tenon::onednn {
namespace {

std::optional<Layout> pack(Desc& weights, const Dims& order, Device device, int stacked) {
  if (has_runtime_values(weights)) return std::nullopt;
  const auto column_axis = static_cast<int>(order[stacked]);
  auto inner_axis = static_cast<int>(order[order.size() - 1]);
  int64_t depth = 1;
  for (int i = stacked + 1; i < order.size(); ++i) {
    depth *= weights.dims[order[i]];
    if (weights.dims[order[i]] > 1) inner_axis = static_cast<int>(order[i]);
  }
  const int64_t columns = weights.dims[column_axis];
  if (depth == 0 || columns == 0) return std::nullopt;

  const Type type = type_from(weights.data_type, "weights");
  const auto [block, group] = detail::packing_for(type, depth, columns, device);
  // A descriptor pads each axis on its own, but the engine pads only the end of the depth.
  const int64_t inner = weights.dims[inner_axis];
  if (block == 0 || (inner % group != 0 && inner != depth)) return std::nullopt;

  const Block blocks[] = {{column_axis, block}, {inner_axis, group}};
  lay_out(weights, order, std::span(blocks, group > 1 ? 2 : 1));
  return Layout(type, {(columns + block - 1) / block, (depth + group - 1) / group, block, group});
}

}  // namespace

bool lay_out_packed(Desc& weights, const Dims& order, Device device, int stacked) {
  return pack(weights, order, device, stacked).has_value();
}

std::optional<Layout> packed_layout(const Desc& weights, const Dims& order, Device device, int stacked) {
  if (is_plain(weights)) return std::nullopt;
  Desc model = weights;
  const std::optional<Layout> layout = pack(model, order, device, stacked);
  return has_layout(weights, model) ? layout : std::nullopt;
}

Layout with_axes(const Layout& layout, const Dims& axes) {
  Dims shape;
  Dims strides;
  for (const int64_t axis : axes) {
    shape.push_back(layout.shape()[static_cast<int>(axis)]);
    strides.push_back(layout.strides()[static_cast<int>(axis)]);
  }
  return {layout.type(), shape, strides};
}

}  // namespace tenon::onednn
