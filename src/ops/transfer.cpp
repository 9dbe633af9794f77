#include "core/call.hpp"
#include "core/devices.hpp"
#include "core/loop_plan.hpp"
#include "tenon/copy.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/detail/scratch.hpp"
#include "tenon/runtime.hpp"

namespace tenon {
namespace {

/// Whether the elements of both fill one run of memory, in the same order.
bool are_dense_alike(const Layout& a, const Layout& b) {
  const LoopPlan plan = plan_loops(a.shape(), {&a, &b});
  const LoopAxis& run = plan.axes[0];
  const bool ascends = run.strides[0] == 1 && run.strides[1] == 1 && plan.offsets[0] == 0 && plan.offsets[1] == 0;
  return a.type() == b.type() && a.shape() == b.shape() && run.size == a.count() && (ascends || run.size == 1);
}

/// Between the host and one GPU. What does not match is rearranged on its own side, through a dense copy.
void cross(const ConstView& src, const View& dst, const Context& context) {
  const Device gpu = src.device().kind == Device::Kind::cuda ? src.device() : dst.device();
  const DeviceScope scope(gpu);
  const bool direct = are_dense_alike(src, dst);
  const Layout dense(src.type(), src.shape());
  const int64_t bytes = dense.count() * size_of(dense.type());
  detail::DeviceScratch src_scratch(src.device(), context);
  detail::DeviceScratch dst_scratch(dst.device(), context);

  const void* from = src.data();
  if (!direct && !are_dense_alike(dense, src)) {
    const View packed(src_scratch.take<char>(bytes), dense, src.device());
    copy(src, packed, {context});
    from = packed.data();
  }
  const bool unpacks = !direct && !are_dense_alike(dense, dst);
  void* const to = unpacks ? dst_scratch.take<char>(bytes) : dst.data();
  cuda_backend().move_bytes(from, to, bytes, context.stream);
  synchronize(gpu, context);
  if (!unpacks) return;
  copy(ConstView(to, dense, dst.device()), dst, {context});
  synchronize(dst.device(), context);
}

}  // namespace

void transfer(ConstView src, View dst, const CopyOptions& options) {
  if (src.device() == dst.device()) {
    copy(src, dst, options);
    return synchronize(dst.device(), options.context);
  }
  detail::require(broadcasts_to(src.shape(), dst.shape()), "transfer", "src is ", src.shape(), " but dst is ",
                  dst.shape(), "; src must broadcast to dst");
  detail::require_support(src.device().kind != dst.device().kind, "transfer", "src is on ", src.device(),
                          " and dst is on ", dst.device(), "; one of two different devices must be the CPU");
  detail::require_support(options.epilogue.empty(), "transfer", "there is no driver for an epilogue between devices");
  const Call reading("transfer", options.context, {{"src", src, Argument::input}});
  const Call writing("transfer", options.context, {{"dst", dst, Argument::output}});
  if (dst.count() > 0) cross(src, dst, options.context);
}

}  // namespace tenon
