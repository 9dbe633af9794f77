#include "dnnl/execution.hpp"

namespace tenon::onednn {
namespace {

// Between the CPU and a GPU, it runs on the GPU's stream.
class Reorder final : public Operation {
 public:
  Reorder(const Desc& src, dnnl_engine& src_engine, const Desc& dst, dnnl_engine& dst_engine,
          const dnnl_primitive_attr* attributes)
      : Operation(dnnl_reorder, {src_engine.device == Device::cpu() ? dst_engine : src_engine, attributes}),
        src_(src),
        dst_(dst) {
    const Dims from = outline_of(src, "src").shape();
    const Dims to = outline_of(dst, "dst").shape();
    require(from == to, "reorder", "src is ", from, " but dst is ", to, "; their shapes must match");
    require(!is_any(src) && !is_any(dst), "reorder", "neither format may be any");
    require_neutral(attr(), "reorder");
    require_support(&src_engine == &dst_engine || src_engine.device.kind != dst_engine.device.kind, "reorder",
                    "one of two different engines must be the CPU");
    declare(role::src, src_, &src_engine);
    declare(role::dst, dst_, &dst_engine);
  }

  void execute(Execution& run) const override {
    copy(blocks_nest({&src_, &dst_}) ? run.buffer(role::src) : run.plain(role::src), run.buffer(role::dst),
         run.context());
  }

 private:
  Desc src_;
  Desc dst_;
};

}  // namespace

extern "C" dnnl_status_t dnnl_reorder_primitive_desc_create(dnnl_primitive_desc_t* pd, const Desc* src,
                                                            dnnl_engine_t src_engine, const Desc* dst,
                                                            dnnl_engine_t dst_engine,
                                                            const_dnnl_primitive_attr_t attr) {
  return guarded([&] {
    give_new(pd, std::make_shared<Reorder>(required(src, "src"), required(src_engine, "src_engine"),
                                           required(dst, "dst"), required(dst_engine, "dst_engine"), attr));
  });
}

}  // namespace tenon::onednn
