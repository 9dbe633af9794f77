

#include "dnnl/compensation.hpp"
#include "dnnl/fusion.hpp"
#include "dnnl/operations/rnn_quantization.hpp"
#include "dnnl/piecewise.hpp"
#include "dnnl/reusable.hpp"
#include "tenon/copy.hpp"
#include "tenon/detail/copy.hpp"

namespace tenon::onednn {
namespace {

void require_same_shape(const Desc& src, const Desc& dst) {
  require(shape_of(src) == shape_of(dst), "reorder", "src is ", shape_of(src), " but dst is ", shape_of(dst),
          "; their shapes must match");
}

// Between the CPU and a GPU, it runs on the GPU's stream.
class Reorder final : public Operation {
 public:
  Reorder(const Desc& src, dnnl_engine& src_engine, const Desc& dst, dnnl_engine& dst_engine,
          const dnnl_primitive_attr* attributes)
      : Operation(dnnl_reorder, {src_engine.device == Device::cpu() ? dst_engine : src_engine, attributes}),
        src_(src),
        dst_(dst) {
    const Layout from = open_outline_of(src, "src", 1);
    const Layout to = open_outline_of(dst, "dst", 1);
    require_same_shape(src, dst);
    require(!is_any(src) && !is_any(dst), "reorder", "neither format may be any");
    require_support(&src_engine == &dst_engine || src_engine.device.kind != dst_engine.device.kind, "reorder",
                    "one of two different engines must be the CPU");
    open_ = has_runtime_values(src) || has_runtime_values(dst);
    if (compensates()) check_compensation(dst, engine()->device);
    require_support(!open_ || (!quantizes_ && !compensates()), "reorder",
                    "RNN quantisation and compensation need fixed sizes");
    check_attributes(from, to, &src_engine == &dst_engine);
    declare(role::src, src_, &src_engine);
    declare(role::dst, dst_, &dst_engine);
    if (compensates()) need_only(static_cast<int64_t>(dnnl_memory_desc_get_size(&dst_)));
    declare_operands(dst_);
  }

  void execute(Execution& run) const override {
    const Buffer src = blocks_nest({&src_, &dst_}) ? run.buffer(role::src) : run.plain(role::src);
    const Buffer dst = compensates() ? run.plain(role::dst) : run.buffer(role::dst);
    if (open_) require_same_shape(*src.desc, *dst.desc);
    has_steps() ? copy_with_steps(run, src, dst) : copy(src, dst, run.context());
    if (compensates()) write_compensation(dst.view(), run.buffer(role::dst), run.context());
  }

 private:
  struct Options {
    CopyOptions whole;
    CopyOptions piece;
  };

  bool compensates() const { return dst_.extra.flags != 0; }
  bool adjusts() const { return (dst_.extra.flags & dnnl_memory_extra_flag_scale_adjust) != 0; }
  bool has_steps() const { return fuses() || quantizes_ || adjusts(); }

  void copy_with_steps(Execution& run, const Buffer& src, const Buffer& dst) const {
    options_.lend([&](Options& options) {
      auto& [whole, part] = options;
      whole.context = part.context = run.context();
      const Dims shape = shape_of(*dst.desc);
      fuse(Fusion(run), shape, whole.epilogue);
      if (is_plain(*src.desc) && is_plain(*dst.desc)) return tenon::copy(src.view(), dst.view(), whole);
      for (const Piece& piece : cut(shape, {src.desc, dst.desc})) {
        cut_steps(whole.epilogue, piece, part.epilogue);
        tenon::copy(src.view(piece), dst.view(piece), part);
      }
    });
  }

  // A zero point of weights is ignored: clients use one attribute for a product and for its reorders.
  void fuse(const Fusion& fusion, const Dims& shape, Epilogue& steps) const {
    steps.clear();
    if (quantizes_) return append_rnn_quantization(attr(), src_, dst_, steps);
    fusion.subtract_zero_point(shape, steps);
    fusion.append_steps(shape, steps);
    if (adjusts()) steps.emplace_back(times(dst_.extra.scale_adjust));
  }

  void check_attributes(const Layout& src, const Layout& dst, bool one_engine) const {
    if (!quantizes_) refuse_foreign_attributes(attr(), "reorder");
    if (!has_steps()) return;
    require_support(one_engine, "reorder", "between two engines it takes no scales, zero points or post-ops");
    options_.lend([&](Options& options) {
      fuse(Fusion(*this, dst_), dst.shape(), options.whole.epilogue);
      detail::check_copy(src, dst, options.whole, engine()->device);
    });
  }

  Reusable<Options> options_;
  Desc src_;
  Desc dst_;
  bool quantizes_ = has_rnn_quantization(attr());
  bool open_;  // Whether sizes or strides come at execution.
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
