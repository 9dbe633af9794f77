#include <algorithm>

#include "dnnl/execution.hpp"
#include "dnnl/requirements.hpp"
#include "dnnl/reusable.hpp"
#include "tenon/rearrange.hpp"

namespace tenon::onednn {
namespace {

constexpr const char* who = "concat";

class Concat final : public Operation {
 public:
  Concat(const Desc* dst, int axis, std::span<const Desc> sources, const Request& request)
      : Operation(dnnl_concat, request), axis_(axis), sources_(sources.begin(), sources.end()) {
    require_axis(axis, who);
    std::vector<Dims> shapes;
    for (const Desc& source : sources_) {
      shapes.push_back(outline_of(source, "a source").shape());
      require(!is_any(source), who, "the format of a source may not be any");
    }
    const Dims shape = concat_shape(shapes, axis);
    dst_ = dst != nullptr ? *dst : describe(shape.size(), shape.begin(), sources_[0].data_type);
    const Dims given = outline_of(dst_, "dst").shape();
    require(given == shape, who, "dst is ", given, " but the sources make ", shape, " along axis ", axis);
    require_cpu(*this, who);
    require_neutral(attr(), who);

    if (is_any(dst_)) lay_out_dst();
    for (int i = 0; i < std::ssize(sources_); ++i) declare(role::source(i), sources_[i]);
    declare(role::dst, dst_);
  }

  int joined_axis() const override { return axis_; }

  void execute(Execution& run) const override {
    if (has_blocks() && fits(dst_)) return copy_in_blocks(run);
    views_.lend([&](std::vector<ConstView>& views) {
      views.clear();
      for (int i = 0; i < std::ssize(sources_); ++i) views.push_back(run.view(role::source(i)));
      concat(views, run.view(role::dst), {run.context(), axis_});
    });
  }

 private:
  /// Whether each source would start a block of `layout`, and nest with it.
  bool fits(const Desc& layout) const {
    int64_t start = 0;
    for (const Desc& source : sources_) {
      if (start % block_size(layout, axis_) != 0 || !blocks_nest({&source, &layout})) return false;
      start += source.dims[axis_];
    }
    return true;
  }

  void lay_out_dst() {
    const auto first = [&](auto suits) {
      return std::find_if(sources_.begin(), sources_.end(),
                          [&](const Desc& source) { return extent_in_bytes(source) > 0 && suits(source); });
    };
    auto model = first([&](const Desc& source) { return !is_plain(source) && fits(source); });
    if (model == sources_.end()) model = first(is_plain);
    model != sources_.end() ? lay_out_like(dst_, *model) : lay_out(dst_, row_major_order(dst_.ndims));
  }

  void copy_in_blocks(const Execution& run) const {
    const Buffer dst = run.buffer(role::dst);
    Desc part = dst_;
    int64_t start = 0;
    for (int i = 0; i < std::ssize(sources_); start += sources_[i++].dims[axis_]) {
      part.dims[axis_] = sources_[i].dims[axis_];
      part.offset0 = dst_.offset0 + offset_along(dst_, axis_, start);
      copy(run.buffer(role::source(i)), {&part, dst.handle, dst.device}, run.context());
    }
  }

  int axis_;
  std::vector<Desc> sources_;
  Desc dst_ = {};
  Reusable<std::vector<ConstView>> views_;
};

}  // namespace

extern "C" dnnl_status_t dnnl_concat_primitive_desc_create(dnnl_primitive_desc_t* pd, const Desc* dst, int count,
                                                           int axis, const Desc* sources,
                                                           const_dnnl_primitive_attr_t attr, dnnl_engine_t engine) {
  return guarded([&] {
    require(count > 0, who, "there are ", count, " sources");
    give_new(pd, std::make_shared<Concat>(dst, axis, std::span(&required(sources, "sources"), count),
                                          Request{required(engine, "engine"), attr}));
  });
}

}  // namespace tenon::onednn
